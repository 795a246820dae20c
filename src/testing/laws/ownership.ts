// Reads `managedFields` without the planner's help, so that a fault in the planner cannot hide itself.
import { equal, isEmpty, isObject, objectAt, parseJson, valueAt } from "../../model/json.js";
import type { Json, JsonObject, Path } from "../../model/json.js";
import type { ApiObject } from "../../model/object.js";

/** The managers of the field at `path`, or of the atomic value around it. */
export function managersOf(object: ApiObject, path: Path): string[] {
  const entries = object.metadata.managedFields ?? [];
  return entries.flatMap(({ manager = "", fieldsV1 }) => (covers(fieldsV1, object, path) ? [manager] : []));
}

function covers(fields: JsonObject | undefined, value: Json | undefined, [segment, ...rest]: Path): boolean {
  if (fields === undefined || segment === undefined) return fields !== undefined;
  const child = valueAt(value, [segment]);
  if (child === undefined) return false;
  const key = typeof segment === "string" ? `f:${segment}` : Object.keys(fields).find((each) => names(each, child));
  const below = key === undefined ? undefined : objectAt(fields, key);
  return below !== undefined && (isEmpty(below) ? valueAt(child, rest) !== undefined : covers(below, child, rest));
}

/** Whether `k:{...}` or `v:...` stands for this item of a list. */
function names(key: string, item: Json): boolean {
  const named = parseJson(key.slice(2));
  if (!key.startsWith("k:")) return key.startsWith("v:") && equal(named, item);
  return isObject(named) && isObject(item) && Object.keys(named).every((field) => equal(named[field], item[field]));
}
