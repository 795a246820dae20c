// Specs from a CRD's schema. Values are few and small, so that successive specs overlap.
import * as fc from "fast-check";
import {
  canonical,
  isObject,
  listAt,
  numberAt,
  objectAt,
  stringAt,
  type Json,
  type JsonObject,
  own,
} from "../../model/json/json.js";
import type { KubeObject } from "../../model/object.js";
import { wireForm } from "../cluster/client.js";
import { brokenConstraints } from "../cluster/constraints.js";

interface FromCrd {
  readonly specs: fc.Arbitrary<JsonObject>;
  readonly owner: (spec: JsonObject) => KubeObject;
  readonly objects: readonly KubeObject[];
}

type Overrides = Readonly<Record<string, fc.Arbitrary<unknown>>>;

/** Deeper than this, only what is required is filled in. */
const MAX_DEPTH = 4;

/** Texts that a field of such a name or format is likely to need. The first match counts. */
const TEXTS: readonly (readonly [RegExp, readonly string[]])[] = [
  [/^date-time /, ["2026-01-01T00:00:00Z", "2027-01-01T00:00:00Z"]],
  [/^date /, ["2026-01-01", "2027-01-01"]],
  [/^ipv4 /, ["192.0.2.1", "192.0.2.2"]],
  [/^ipv6 /, ["2001:db8::1", "2001:db8::2"]],
  [/^cidr /, ["192.0.2.0/24", "198.51.100.0/24"]],
  [/^email /, ["a@example.com", "b@example.com"]],
  [/^uuid /, ["11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"]],
  [/^byte /, ["YQ==", "Yg=="]],
  [/^uri |(?:url|uri|endpoint)$/i, ["https://a.example", "https://b.example"]],
  [/^duration |(?:duration|interval|timeout|ttl)$/i, ["1h", "24h"]],
  [/(?:storage|size|memory|capacity)$/i, ["1Gi", "2Gi"]],
  [/cpu$/i, ["100m", "1"]],
  [/image$/i, ["example.com/app:1", "example.com/app:2"]],
  [/version$/i, ["1.0.0", "1.1.0"]],
  [/schedule$/i, ["0 * * * *", "0 0 * * *"]],
  [/namespace$/i, ["default"]],
];

/**
 * The options `specs`, `owner` and `objects` for the owners that a CRD defines, in its storage version. `fields` replaces
 * the values of single fields, by paths such as `backup.bucket` or `users[].name`.
 */
export function fromCrd(crd: KubeObject, fields: Overrides = {}): FromCrd {
  const definition = isObject(crd) ? wireForm(crd) : {};
  const version = listAt(definition, "spec", "versions").find((each) => isObject(each) && each.storage === true);
  const schema = objectAt(version, "schema", "openAPIV3Schema", "properties", "spec");
  if (definition.kind !== "CustomResourceDefinition" || schema?.properties === undefined)
    throw new TypeError(
      "fromCrd needs a CustomResourceDefinition whose storage version lists the fields of `spec`. Otherwise write `specs` and `owner` yourself.",
    );
  for (const [path, values] of Object.entries(fields)) {
    if (!hasField(schema, path))
      throw new TypeError(`The CRD's spec has no field ${path}. Write a path such as users[].name.`);
    if (typeof values?.generate !== "function")
      throw new TypeError(`The values for ${path} must be a fast-check arbitrary, such as fc.constant(1).`);
  }
  const specs = valuesOf(schema, "", fields);
  const type = {
    apiVersion: `${stringAt(definition, "spec", "group")}/${stringAt(version, "name")}`,
    kind: stringAt(definition, "spec", "names", "kind") ?? "",
  };
  return {
    specs: specs as fc.Arbitrary<JsonObject>,
    owner: (spec) => ({ ...type, metadata: { name: "example" }, spec }),
    objects: [crd],
  };
}

function hasField(schema: JsonObject, path: string): boolean {
  const below = (parent: JsonObject | undefined, step: string): JsonObject | undefined =>
    step === "[]"
      ? objectAt(parent, "items")
      : (objectAt(parent, "properties", step) ?? objectAt(parent, "additionalProperties"));
  return (path.match(/\[\]|[^.[\]]+/g) ?? []).reduce<JsonObject | undefined>(below, schema) !== undefined;
}

function valuesOf(schema: JsonObject, path: string, given: Overrides): fc.Arbitrary<Json> {
  const values = (own(given, path) as fc.Arbitrary<Json> | undefined) ?? generated(schema, path, given);
  const isFixed = listAt(schema, "x-kubernetes-validations").some((each) =>
    /^\s*(?:self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$/.test(stringAt(each, "rule") ?? ""),
  );
  return isFixed ? fc.constantFrom(...fc.sample(values, { numRuns: 1, seed: 0 })) : values;
}

function generated(schema: JsonObject, path: string, given: Overrides): fc.Arbitrary<Json> {
  if (schema.type === "array") return lists(schema, path, given);
  if (schema.type === "object") return maps(schema, path, given);
  const fits = (value: Json): boolean => brokenConstraints(value, undefined, schema).length === 0;
  const candidates = [...(schema.default === undefined ? [] : [schema.default]), ...scalars(schema, path)].filter(fits);
  const values = candidates.length > 0 ? candidates : matching(schema).filter(fits).slice(0, 2);
  if (values.length === 0) throw new TypeError(`fromCrd finds no value for ${path}. Give one in its second argument.`);
  return fc.constantFrom(...new Set(values));
}

function scalars(schema: JsonObject, path: string): readonly Json[] {
  if (schema.enum !== undefined) return listAt(schema, "enum");
  if (schema.type === "boolean") return [false, true];
  if (schema.type === "integer" || schema.type === "number") {
    const [least, most = Infinity] = [numberAt(schema, "minimum"), numberAt(schema, "maximum")];
    const step = numberAt(schema, "multipleOf") ?? 1;
    const first = Math.ceil(Math.min(Math.max(least ?? 1, (least ?? 1) === 0 ? 0 : 1), most) / step);
    return [0, 1, 2].map((offset) => (first + offset) * step);
  }
  const likely = TEXTS.find(([name]) => name.test(`${stringAt(schema, "format") ?? ""} ${path}`))?.[1];
  if (schema["x-kubernetes-int-or-string"]) return likely ?? (schema.pattern ? ["1Gi", "2Gi"] : [1, 2]);
  return likely ?? ["a", "b"].map((letter) => letter.repeat(numberAt(schema, "minLength") || 1));
}

/** Shortest first. */
function matching(schema: JsonObject): string[] {
  const texts = fc.stringMatching(new RegExp(stringAt(schema, "pattern") ?? "^[a-z]+$"));
  return fc
    .sample(texts, { numRuns: 200, seed: 0 })
    .filter(Boolean)
    .toSorted((left, right) => left.length - right.length);
}

function lists(schema: JsonObject, path: string, given: Overrides): fc.Arbitrary<Json> {
  const keys = listAt(schema, "x-kubernetes-list-map-keys") as string[];
  const item = objectAt(schema, "items") ?? {};
  const items = valuesOf({ ...item, required: [...listAt(item, "required"), ...keys] }, `${path}[]`, given);
  const minLength = numberAt(schema, "minItems") ?? 0;
  const limits = { minLength, maxLength: Math.min(numberAt(schema, "maxItems") ?? Infinity, Math.max(minLength, 2)) };
  // Items with a name are nearly always meant to have different ones.
  const names = keys.length > 0 ? keys : objectAt(item, "properties", "name") ? ["name"] : undefined;
  const selector = (value: Json): string => canonical(names?.map((key) => objectAt(value)?.[key] ?? null) ?? value);
  return minLength > 2 ? fc.array(items, limits) : fc.uniqueArray(items, { ...limits, selector });
}

function maps(schema: JsonObject, path: string, given: Overrides): fc.Arbitrary<Json> {
  const others = objectAt(schema, "additionalProperties");
  const keys = /(?:requests|limits)$/.test(path) ? ["cpu", "memory"] : ["a", "b"];
  const properties =
    objectAt(schema, "properties") ?? (others && Object.fromEntries(keys.map((key) => [key, others]))) ?? {};
  // Of fields that exclude each other, the first is used.
  const [chosen = [], ...excluded] = listAt(schema, "oneOf").map((each) => listAt(each, "required"));
  const required = [
    ...listAt(schema, "required"),
    ...chosen,
    ...Object.keys(properties).slice(0, numberAt(schema, "minProperties") ?? 0),
  ];
  const depth = path.split(".").length;
  const fields = Object.entries(properties).flatMap(([key, field]) => {
    // A field that cannot change must not come and go either.
    const isNeeded = required.includes(key) || canonical(listAt(field, "x-kubernetes-validations")).includes("oldSelf");
    const at = path === "" ? key : `${path}.${key}`;
    const isGiven = Object.keys(given).some(
      (each) => each === at || each.startsWith(`${at}.`) || each.startsWith(`${at}[`),
    );
    if (!isNeeded && !isGiven && (depth >= MAX_DEPTH || excluded.flat().includes(key))) return [];
    const values = valuesOf(objectAt(field) ?? {}, at, given);
    // Of many optional fields, a few are set.
    const absent = { arbitrary: fc.constant(undefined), weight: Math.ceil(Object.keys(properties).length / 4) };
    return [[key, isNeeded ? values : fc.oneof(absent, { arbitrary: values, weight: 2 })] as const];
  });
  return fc.record(Object.fromEntries(fields)).map(wireForm);
}
