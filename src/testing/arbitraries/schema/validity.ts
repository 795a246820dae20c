// Whether a real server would accept a value of a custom resource. It checks more than the in-memory cluster does.
import {
  canonical,
  childPath,
  equal,
  isList,
  isObject,
  listAt,
  numberAt,
  objectAt,
  own,
  stringAt,
  type Json,
  type JsonObject,
} from "../../../model/json/json.js";
import { ownConstraints } from "../../cluster/constraints.js";
import { brokenRule } from "./cel.js";
import { hasFormat } from "./formats.js";

export const childSchema = (schema: JsonObject, key: string): JsonObject | undefined =>
  objectAt(schema, "properties", key) ?? objectAt(schema, "additionalProperties");

export const branchesOf = (schema: JsonObject, key: "allOf" | "anyOf" | "oneOf"): JsonObject[] =>
  listAt(schema, key).filter(isObject);

/** Why a value would be refused, as `path: reason`, if it would be. `before` is the value that it replaces. */
export function objection(schema: JsonObject, value: Json, before?: Json): string | undefined {
  return firstObjection(
    schema,
    defaulted(value, schema),
    before === undefined ? before : defaulted(before, schema),
    "",
  );
}

export const isValid = (schema: JsonObject, value: Json): boolean => objection(schema, value) === undefined;

function defaulted(value: Json, schema: JsonObject | undefined): Json {
  if (schema === undefined) return value;
  if (isList(value)) return value.map((item) => defaulted(item, objectAt(schema, "items")));
  if (!isObject(value)) return value;
  const keys = new Set([...Object.keys(value), ...Object.keys(objectAt(schema, "properties") ?? {})]);
  const entries = [...keys].flatMap((key): [string, Json][] => {
    const field = own(value, key) ?? objectAt(schema, "properties", key)?.default;
    return field === undefined ? [] : [[key, defaulted(field, childSchema(schema, key))]];
  });
  return Object.fromEntries(entries);
}

function firstObjection(schema: JsonObject, value: Json, before: Json | undefined, at: string): string | undefined {
  const reason = ownObjection(schema, value);
  if (reason !== undefined) return `${at || "the object"}: ${reason}`;
  for (const [key, child, inner, innerBefore] of childrenOf(schema, value, before)) {
    const found = firstObjection(child, inner, innerBefore, childPath(at, key));
    if (found !== undefined) return found;
  }
  const rule = brokenRule(schema, value, before);
  return rule && `${at || "the object"}: breaks the rule ${rule}`;
}

function* childrenOf(
  schema: JsonObject,
  value: Json,
  before: Json | undefined,
): Generator<readonly [string | number, JsonObject, Json, Json | undefined]> {
  const items = objectAt(schema, "items");
  if (isList(value) && items !== undefined) {
    // Only the items of a list of the type `map` have a past.
    const earlier = schema["x-kubernetes-list-type"] === "map" ? listAt(before) : [];
    for (const [index, item] of value.entries())
      yield [index, items, item, earlier.find((each) => equal(keyOf(schema, each), keyOf(schema, item)))];
  }
  for (const [key, field] of Object.entries(objectAt(value) ?? {})) {
    const child = childSchema(schema, key);
    if (child !== undefined && field !== undefined) yield [key, child, field, own(objectAt(before), key)];
  }
}

function keyOf(list: JsonObject, item: Json): Json {
  const keys = listAt(list, "x-kubernetes-list-map-keys") as string[];
  return keys.length === 0 ? item : keys.map((key) => own(objectAt(item), key) ?? null);
}

function ownObjection(schema: JsonObject, value: Json): string | undefined {
  const [type, format] = [stringAt(schema, "type"), stringAt(schema, "format")];
  if (type !== undefined && !hasType(type, value)) return `must be of type ${type}`;
  const [cause] = ownConstraints(value, schema, "");
  if (cause !== undefined) return cause.message;
  if (typeof value === "string" && !hasFormat(format, value)) return `must have the format ${format}`;
  const step = numberAt(schema, "multipleOf");
  if (typeof value === "number" && step && !Number.isInteger(value / step)) return `must be a multiple of ${step}`;
  const missing = isObject(value) && (listAt(schema, "required") as string[]).find((key) => !Object.hasOwn(value, key));
  if (missing) return `must have the field ${missing}`;
  const isKeyed = /^(?:set|map)$/.test(stringAt(schema, "x-kubernetes-list-type") ?? "");
  if (isKeyed && isList(value) && new Set(value.map((item) => canonical(keyOf(schema, item)))).size < value.length)
    return "must not have an item twice";
  return combinedObjection(schema, value);
}

function combinedObjection(schema: JsonObject, value: Json): string | undefined {
  const holds = (branch: JsonObject): boolean => firstObjection(branch, value, undefined, "") === undefined;
  const [any, one, not] = [branchesOf(schema, "anyOf"), branchesOf(schema, "oneOf"), objectAt(schema, "not")];
  if (!branchesOf(schema, "allOf").every(holds)) return "must match every schema of allOf";
  if (any.length > 0 && !any.some(holds)) return "must match a schema of anyOf";
  if (one.length > 0 && one.filter(holds).length !== 1) return "must match exactly one schema of oneOf";
  return not && holds(not) ? "must not match the schema of not" : undefined;
}

export function typeOf(value: Json): string {
  return isList(value) ? "array" : Number.isInteger(value) ? "integer" : typeof value;
}

const hasType = (type: string, value: Json): boolean =>
  typeOf(value) === type || (type === "number" && typeof value === "number");
