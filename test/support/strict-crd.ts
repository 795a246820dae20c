import { crd } from "./manifests.js";

const rules = (...each: string[]) => ({ "x-kubernetes-validations": each.map((rule) => ({ rule })) });
const text = (more: object = {}) => ({ type: "string", maxLength: 64, ...more });
const whole = (more: object = {}) => ({ type: "integer", ...more });
const object = (properties: object, more: object = {}) => ({ type: "object", properties, ...more });
const list = (items: object, more: object = {}) => ({ type: "array", maxItems: 8, items, ...more });

const properties = {
  level: text({ pattern: "^(?i)(debug|info)$" }),
  code: text({ pattern: "\\A(?P<area>[[:upper:]]{2})-\\pN{3}\\z" }),
  both: text({ allOf: [{ pattern: "^[a-f]+$" }, { minLength: 3 }, { pattern: "^c" }] }),
  port: whole({ allOf: [{ minimum: 1024 }, { multipleOf: 8 }] }),
  share: { type: "number", minimum: 0, maximum: 1, exclusiveMinimum: true, exclusiveMaximum: true },
  odd: whole(rules("self % 2 == 1 && self > 100")),
  bucket: text(rules("self.startsWith('s3://') && self.endsWith('/')")),
  tag: text(rules("self.matches('^(?i)v[0-9]+$')")),
  every: text({ format: "duration", ...rules("self >= duration('10m')") }),
  disk: text(rules("isQuantity(self) && quantity(self).compareTo(quantity('5Gi')) >= 0")),
  site: text(rules("url(self).getScheme() == 'https'")),
  host: text({ format: "hostname" }),
  range: object({ min: whole(), max: whole({ default: 2 }) }, { required: ["min"], ...rules("self.min < self.max") }),
  source: object({ git: text(), url: text(), path: text() }, { oneOf: [{ required: ["git"] }, { required: ["url"] }] }),
  login: object(
    { user: text(), namespace: text() },
    { allOf: [{ required: ["user"] }], ...rules("has(self.__namespace__)") },
  ),
  tls: object(
    { mode: text(), "secret-name": text() },
    {
      required: ["mode"],
      ...rules("self.mode in ['Off', 'Own']", "(self.mode == 'Own') == has(self.secret__dash__name)"),
    },
  ),
  zones: list(text(), { minItems: 3, "x-kubernetes-list-type": "set" }),
  ports: list(object({ port: whole(), name: text() }, { required: ["port"] }), {
    ...rules("self.all(a, self.exists_one(b, a.port == b.port))"),
  }),
  growing: whole(rules("self >= oldSelf")),
};

/** Every field is required, and a value drawn from its type alone would mostly be refused. */
export const STRICT_CRD = crd("kubeplan.test", "Strict", {
  spec: object(
    { ...properties, address: text(rules("ip(self).family() == 4")) },
    { required: Object.keys(properties), ...rules("self.range.min <= self.ports.size() + 1") },
  ),
});
