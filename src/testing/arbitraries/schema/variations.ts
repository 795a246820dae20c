// One spec, changed in one field at a time. Most random specs mean nothing to a real operator, and these mostly do.
import type * as fc from "fast-check";
import { withValues } from "../../../model/json/edit.js";
import {
  canonical,
  equal,
  formatPath,
  isList,
  isObject,
  objectAt,
  own,
  stringAt,
  valueAt,
  type Json,
  type JsonObject,
  type Path,
} from "../../../model/json/json.js";
import { hasUnknownRule } from "./cel.js";
import { scalarsFor } from "./scalars.js";
import { childSchema, typeOf } from "./validity.js";
import { optionalValuesOf, pathBelow, propertiesOf, sampleOf, type Overrides } from "./values.js";

/** One field of a spec, and what else it could be. */
export interface Field<Spec> {
  readonly name: string;
  readonly path: Path;
  /** The spec, with the objects that enclose the field if it had none. */
  readonly from: Spec;
  /** The likeliest to matter comes first. `undefined` leaves the field out. */
  readonly values: readonly (Json | undefined)[];
  /** Whether it is of a sort that a correct operator may not show in any object. */
  readonly mayBeInert: boolean;
}

/** What the `specs` of `fromCrd` know besides how to draw a spec. */
export interface Variations<Spec> {
  /** Specs to start from, best first. */
  readonly bases: readonly Spec[];
  readonly fieldsOf: (base: Spec) => Field<Spec>[];
  /** Whether a server accepts the spec, as a new one or in place of `before`. */
  readonly allows: (spec: Spec, before?: Spec) => boolean;
}

export const CREDENTIAL = /pass|pwd|secret|token|key|credential|auth/i;

/** Such a field tells the operator how to work, or tells people something. */
const STEERS =
  /description|comment|note|display|owner|contact|timeout|interval|period|deadline|delay|ttl|expir|retain|retention|keep|preserve|history|backoff|retr|polic|strateg|pause|suspend|force|delet|cleanup|prune|protect|adopt|debug|verbos|log|dry|reconcil|resync|requeue|upgrade|rollout|rolling|surge|unavailable|concurren|parallel|threshold|selector|ignore|exclude|avoid|skip|allow/i;
/** Without an enum, the values that such a field means cannot be guessed. */
const CHOOSES = /(?:mode|type|kind|level|class|format|tier|profile|provider|engine|flavou?r|variant|plan|state|role)$/i;
const DISCLAIMS =
  /deprecat|ignored|unused|not (?:yet )?(?:used|implemented|supported)|no effect|informational|reserved|only/i;
const MAX_DEPTH = 3;

/** A spec with one value set or removed. */
export function withField<Spec>(spec: Spec, path: Path, value: Json | undefined): Spec {
  return (path.length === 0 ? value : withValues(spec as JsonObject, [[path, value]])) as Spec;
}

/** The fields that the spec has come first, and then those that it lacks, the shallow ones first. */
export function fieldsIn(
  base: JsonObject,
  schema: JsonObject,
  given: Overrides,
  allows: Variations<JsonObject>["allows"],
): Field<JsonObject>[] {
  const fields: Field<JsonObject>[] = [];
  const queue = [{ from: base, path: [] as Path, name: "", schema }];
  for (const { from, path, name, schema: declared } of queue) {
    const now = valueAt(from, path);
    if (path.length > 0 && hasUnknownRule(declared) && own(given, name) === undefined) continue;
    const node = declared.type === undefined && now !== undefined ? { ...declared, type: typeOf(now) } : declared;
    const isScalar = node.type !== "object" && node.type !== "array";
    const values = (
      path.length === 0 ? [] : candidates(declared.type === undefined ? declared : node, name, given, now)
    )
      .filter((value) => !equal(value ?? node.default, now ?? node.default))
      .filter((value) => allows(withField(from, path, value)));
    const mayBeInert =
      node.type === "object" ||
      path.length > 2 ||
      STEERS.test(name) ||
      DISCLAIMS.test(stringAt(node, "description") ?? "") ||
      (node.type === "string" && node.enum === undefined && CHOOSES.test(name));
    if (values.length > 0) fields.push({ name: formatPath(path), path, from, values, mayBeInert });

    const inner = now ?? values[0];
    if (isScalar || inner === undefined || (now === undefined && path.length >= MAX_DEPTH)) continue;
    const enclosed = now === undefined ? withField(from, path, inner) : from;
    const below = (key: string | number, childName: string, child: JsonObject | undefined): void => {
      if (valueAt(base, [...path, key]) !== undefined || path.length < MAX_DEPTH || isList(inner))
        queue.push({ from: enclosed, path: [...path, key], name: childName, schema: child ?? {} });
    };
    if (isList(inner) && isObject(inner[0])) below(0, `${name}[]`, objectAt(node, "items"));
    if (!isObject(inner)) continue;
    const known = node.properties === undefined ? [] : propertiesOf(node, name);
    for (const key of new Set([...Object.keys(inner), ...known.map(([each]) => each)]))
      below(key, pathBelow(name, key), known.find(([each]) => each === key)?.[1] ?? childSchema(node, key));
  }
  const isNew = ({ path }: Field<JsonObject>): number => Number(valueAt(base, path) === undefined);
  return fields.toSorted((left, right) => isNew(left) - isNew(right));
}

function candidates(schema: JsonObject, name: string, given: Overrides, now: Json | undefined): (Json | undefined)[] {
  const drawn = (values: fc.Arbitrary<unknown> | undefined): Json[] => (values ? (sampleOf(values, 12) as Json[]) : []);
  const removal = now === undefined || name.endsWith("[]") ? [] : [undefined];
  if (own(given, name) !== undefined) return distinct([...drawn(own(given, name)), ...removal]);
  const type = schema.type ?? (now === undefined || schema["x-kubernetes-int-or-string"] ? undefined : typeOf(now));
  if (type !== "object" && type !== "array") {
    const derived = schema.enum === undefined ? near(now ?? schema.default, name) : [];
    const far = type === "integer" && schema.enum === undefined ? [10, 0] : [];
    const usual = scalarsFor({ ...schema, type }, name).filter((value) => value !== 0 || far.length === 0);
    return distinct([...derived, ...usual, ...removal, ...far]);
  }
  const others = drawn(optionalValuesOf({ ...schema, type }, { path: name, given }))
    .filter((value) => canonical(value).length > 2)
    .toSorted((left, right) => canonical(left).length - canonical(right).length);
  if (isList(now)) {
    const [first] = now;
    const renamed = isObject(first) && typeof first.name === "string" ? [{ ...first, name: `${first.name}-b` }] : [];
    const items = [...renamed, ...near(first, name), ...(schema.items ? others.flatMap((list) => list as Json[]) : [])];
    const longer = items.filter((item) => !now.some((each) => equal(each, item))).map((item) => [...now, item]);
    return distinct([...longer.slice(0, 3), now.slice(0, -1), ...removal]);
  }
  if (isObject(now)) {
    const added = schema.properties === undefined ? others.slice(0, 1) : [];
    return [...added.map((value) => ({ ...objectAt(value), ...now })), ...removal];
  }
  return distinct([...(type === "object" && schema.properties ? [{}] : []), ...others]).slice(0, 3);
}

/** Values like one that the user wrote. Nothing is made from a credential, since reports show these values. */
function near(value: Json | undefined, name: string): Json[] {
  if (typeof value === "number") return [value + 1, ...(value > 1 ? [value - 1] : [])];
  if (typeof value !== "string" || CREDENTIAL.test(name) || /namespace$/i.test(name)) return [];
  // The value of a variable, or a URL with a password, may be one under any name.
  if (name === "value" || /:[^\s:/@]+@(?!sha\d+:)|password=/i.test(value)) return [];
  const bumped = value.replace(/\d+(?=\D*$)/, (digits) => String(Number(digits) + 1));
  return bumped !== value ? [bumped] : /^[a-z][-a-z]*$/i.test(value) && !CHOOSES.test(name) ? [`${value}-b`] : [];
}

function distinct<Value extends Json | undefined>(values: readonly Value[]): Value[] {
  return values.filter((value, index) => values.findIndex((each) => equal(each, value)) === index);
}
