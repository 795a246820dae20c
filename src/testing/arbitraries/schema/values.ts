// Arbitrary values for a schema. Each part is generated from its own limits, and kept only if its rules accept it.
import * as fc from "fast-check";
import {
  canonical,
  isObject,
  listAt,
  numberAt,
  objectAt,
  own,
  type Json,
  type JsonObject,
} from "../../../model/json/json.js";
import { wireForm } from "../../cluster/client.js";
import { hasUnknownRule, namesInCel, rulesOf } from "./cel.js";
import { scalarsFor } from "./scalars.js";
import { branchesOf, isValid } from "./validity.js";

export type Overrides = Readonly<Record<string, fc.Arbitrary<unknown>>>;

/** Where in a spec a value is wanted. */
export interface Place {
  /** Such as `users[].name`. */
  readonly path: string;
  readonly given: Overrides;
  /** The rules of the enclosing objects that name this field. */
  readonly mentions?: readonly string[];
}

/** Thrown for a field that gets no valid value. An optional field is then left out. */
class NoValue extends TypeError {}

/** Deeper than this, only what is required or named by a rule is filled in. */
const MAX_DEPTH = 4;
const [FEW, MANY] = [20, 1000];

export const sampleOf = <T>(values: fc.Arbitrary<T>, numRuns: number): T[] => fc.sample(values, { numRuns, seed: 0 });

export const pathBelow = (path: string, key: string): string => (path === "" ? key : `${path}.${key}`);

export function valuesOf(schema: JsonObject, place: Place): fc.Arbitrary<Json> {
  const values = (own(place.given, place.path) as fc.Arbitrary<Json> | undefined) ?? generated(schema, place);
  // Any spec may follow any other, so what a rule compares with its past has to stay as it is.
  const isFixed =
    rulesOf(schema).some((rule) => /\boldSelf\b(?!\s*\.\s*\??\w+\b(?!\s*\())/.test(rule)) ||
    (schema.type !== "object" && place.mentions?.some((rule) => /\boldSelf\b/.test(rule)));
  return isFixed ? fc.constantFrom(...sampleOf(values, 1)) : values;
}

/** Returns nothing where `valuesOf` would throw for want of a valid value. */
export function optionalValuesOf(schema: JsonObject, place: Place): fc.Arbitrary<Json> | undefined {
  try {
    return hasUnknownRule(schema) && !isGiven(place) ? undefined : valuesOf(schema, place);
  } catch (error) {
    if (error instanceof NoValue) return undefined;
    throw error;
  }
}

const isGiven = ({ path, given }: Place): boolean =>
  Object.keys(given).some((each) => each === path || each.startsWith(`${path}.`) || each.startsWith(`${path}[`));

function generated(schema: JsonObject, place: Place): fc.Arbitrary<Json> {
  const oneOf = (values: readonly Json[]): fc.Arbitrary<Json> => {
    if (values.length > 0) return fc.constantFrom(...values);
    throw new NoValue(`fromCrd finds no value for ${place.path || "the spec"}. Give one, or give a sample.`);
  };
  const isOpen = schema.type === undefined && schema["x-kubernetes-preserve-unknown-fields"] === true;
  if (schema["x-kubernetes-embedded-resource"])
    return oneOf(
      [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } }].filter((each) => isValid(schema, each)),
    );
  if (schema.type !== "array" && schema.type !== "object" && !isOpen)
    return oneOf(scalarsFor(schema, place.path, place.mentions));
  const values = schema.type === "array" ? lists(schema, place) : maps(schema, place);
  if (!Object.keys(schema).some((key) => JUDGES_THE_WHOLE.test(key))) return values;
  const fits = (value: Json): boolean => isValid(schema, value);
  // A filter that passes few values is slow, and one that passes none never ends.
  if (sampleOf(values, FEW).filter(fits).length >= FEW / 4) return values.filter(fits);
  return oneOf(sampleOf(values, MANY).filter(fits));
}

const JUDGES_THE_WHOLE = /^(?:x-kubernetes-(?:validations|list-map-keys)|allOf|anyOf|oneOf|not|enum|m..Properties)$/;

function lists(schema: JsonObject, place: Place): fc.Arbitrary<Json> {
  const keys = listAt(schema, "x-kubernetes-list-map-keys") as string[];
  const item = objectAt(schema, "items") ?? {};
  const parts = [schema, ...branchesOf(schema, "allOf")];
  const minLength = Math.max(...parts.map((part) => numberAt(part, "minItems") ?? 0));
  const allOf = [...listAt(item, "allOf"), ...parts.slice(1).map((part) => objectAt(part, "items") ?? {})];
  const items = valuesOf(
    { ...item, required: [...listAt(item, "required"), ...keys], ...(allOf.length > 0 && { allOf }) },
    { ...place, path: `${place.path}[]`, mentions: [...(place.mentions ?? []), ...rulesOf(schema)] },
  );
  const limits = { minLength, maxLength: Math.min(numberAt(schema, "maxItems") ?? Infinity, Math.max(minLength, 2)) };
  // Items with a name are nearly always meant to have different ones.
  const names = keys.length > 0 ? keys : objectAt(item, "properties", "name") ? ["name"] : undefined;
  const selector = (value: Json): string => canonical(names?.map((key) => objectAt(value)?.[key] ?? null) ?? value);
  if (minLength <= 1 || new Set(sampleOf(items, FEW * minLength).map(selector)).size >= minLength)
    return fc.uniqueArray(items, { ...limits, selector });
  // There are too few different items, so texts get a number.
  return fc
    .array(items, limits)
    .map((list) =>
      list.map((each, index) => (typeof each === "string" && isValid(item, each + index) ? each + index : each)),
    );
}

/** The fields that an object may have. A map gets two. */
export function propertiesOf(schema: JsonObject, path: string): [string, JsonObject][] {
  const others = objectAt(schema, "additionalProperties");
  const keys = /(?:requests|limits)$/.test(path) ? ["cpu", "memory"] : ["a", "b"];
  const properties =
    objectAt(schema, "properties") ?? (others && Object.fromEntries(keys.map((key) => [key, others]))) ?? {};
  return Object.keys(properties).map((key) => {
    const field = objectAt(properties, key) ?? {};
    const added = branchesOf(schema, "allOf")
      .map((part) => objectAt(part, "properties", key))
      .filter(isObject);
    return [key, added.length > 0 ? { ...field, allOf: [...listAt(field, "allOf"), ...added] } : field];
  });
}

function maps(schema: JsonObject, place: Place): fc.Arbitrary<Json> {
  const properties = propertiesOf(schema, place.path);
  const required = [
    ...[schema, ...branchesOf(schema, "allOf")].flatMap((part) => listAt(part, "required")),
    ...properties.slice(0, numberAt(schema, "minProperties") ?? 0).map(([key]) => key),
  ];
  const alternatives = [...branchesOf(schema, "oneOf"), ...branchesOf(schema, "anyOf")];
  const rules = [...(place.mentions ?? []), ...rulesOf(schema)];
  const fields = properties.flatMap(([key, field]) => {
    const naming = new RegExp(
      String.raw`\.\??(?:${namesInCel(key)
        .join("|")
        .replaceAll(/[^\w|]/g, ".")})\b`,
    );
    const below = { ...place, path: pathBelow(place.path, key), mentions: rules.filter((rule) => naming.test(rule)) };
    if (required.includes(key)) return [[key, valuesOf(field, below)] as const];
    const isNamed = below.mentions.length > 0 || alternatives.some((each) => listAt(each, "required").includes(key));
    const isTooDeep = place.path.split(".").length >= MAX_DEPTH && !isNamed && !isGiven(below);
    const values = isTooDeep || (isNamed && hasUnknownRule(schema)) ? undefined : optionalValuesOf(field, below);
    if (values === undefined) return [];
    // A field that cannot change must not come and go either.
    if (rulesOf(field).some((rule) => rule.includes("oldSelf"))) return [[key, values] as const];
    if (below.mentions.some((rule) => rule.includes("oldSelf"))) return isGiven(below) ? [[key, values] as const] : [];
    // Of many optional fields, a few are set.
    const absent = { arbitrary: fc.constant(undefined), weight: isNamed ? 2 : Math.ceil(properties.length / 4) };
    return [[key, fc.oneof(absent, { arbitrary: values, weight: 2 })] as const];
  });
  return fc.record(Object.fromEntries(fields)).map(wireForm);
}
