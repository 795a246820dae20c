// Reads `managedFields` without the planner's help, so that a fault in the planner cannot hide itself.
import { equal, isEmpty, isObject, objectAt, parseJson, valueAt } from "../../model/json/json.js";
import type { Json, JsonObject, Path } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";

/** The managers of the field at `path`, or else of the nearest value around it that is owned as a whole. */
export function managersOf(object: ApiObject, path: Path): string[] {
  const entries = object.metadata.managedFields ?? [];
  const distances = entries.map(({ fieldsV1 }) => distance(fieldsV1, object, path));
  const nearest = Math.min(...distances);
  return entries.flatMap(({ manager = "" }, index) =>
    nearest < Infinity && distances[index] === nearest ? manager : [],
  );
}

/** How many segments of the path are left where `fields` ends. Infinite if it does not lead that way. */
function distance(fields: JsonObject | undefined, value: Json | undefined, [segment, ...rest]: Path): number {
  if (fields === undefined) return Infinity;
  if (segment === undefined) return 0;
  const child = valueAt(value, [segment]);
  if (child === undefined) return Infinity;
  const key = typeof segment === "string" ? `f:${segment}` : Object.keys(fields).find((each) => names(each, child));
  const below = key === undefined ? undefined : objectAt(fields, key);
  return below !== undefined && isEmpty(below) ? rest.length : distance(below, child, rest);
}

/** Whether one of `managers` has applied it, and not only patched it. */
export function isAppliedBy({ metadata }: ApiObject, managers: ReadonlySet<string>): boolean {
  return (metadata.managedFields ?? []).some(
    ({ manager = "", operation }) => operation === "Apply" && managers.has(manager),
  );
}

/** Whether `k:{...}` or `v:...` stands for this item of a list. */
function names(key: string, item: Json): boolean {
  const named = parseJson(key.slice(2));
  if (!key.startsWith("k:")) return key.startsWith("v:") && equal(named, item);
  return isObject(named) && isObject(item) && Object.keys(named).every((field) => equal(named[field], item[field]));
}
