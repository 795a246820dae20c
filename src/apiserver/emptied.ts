// When an apply takes the last key out of a custom resource's map, the merge yields null, and the server refuses it.
// A merge patch can do it, after which the apply of the empty map goes through.
import { isEmpty, isList, isObject, objectAt, own, put } from "../model/json/json.js";
import type { Json, JsonObject, MutableJsonObject } from "../model/json/json.js";
import { childSchema, itemKey, type Schema } from "../model/kinds/schema.js";
import { difference, type FieldSet } from "../diff/field-set.js";
import { ItemFields, mergedAs } from "../diff/list-items.js";
import { mergePatch } from "./patch.js";

/** The merge patch that empties the maps and lists that `body` wants empty and that hold only what is ours alone. */
export function emptyingPatch(
  body: JsonObject,
  live: JsonObject,
  ours: FieldSet,
  others: FieldSet,
  schema: Schema,
): JsonObject | undefined {
  const patch = patchFor({ ...body, metadata: undefined }, live, difference(ours, others), schema);
  return isObject(patch) ? patch : undefined;
}

function patchFor(
  wanted: Json | undefined,
  live: Json | undefined,
  alone: FieldSet | undefined,
  schema: Schema,
): Json | undefined {
  if (alone === undefined || isEmpty(alone)) return undefined;
  if (isList(wanted) && isList(live)) return listPatch(wanted, live, alone, schema);
  if (!isObject(wanted) || !isObject(live)) return undefined;
  const patch: MutableJsonObject = {};
  if (isEmpty(wanted)) {
    for (const key in live) if (objectAt(alone, `f:${key}`) !== undefined) put(patch, key, null);
  }
  for (const key in wanted) {
    const inner = patchFor(wanted[key], own(live, key), objectAt(alone, `f:${key}`), childSchema(schema, key));
    if (inner !== undefined) put(patch, key, inner);
  }
  return isEmpty(patch) ? undefined : patch;
}

/** A merge patch can only replace a list whole. */
function listPatch(wanted: readonly Json[], live: readonly Json[], alone: FieldSet, schema: Schema): Json | undefined {
  const list = mergedAs(schema, alone, live);
  if (list === undefined || live.length === 0) return undefined;
  const fields = new ItemFields(list, alone);
  if (wanted.length === 0) return live.every((item) => fields.of(item) !== undefined) ? [] : undefined;
  const byKey = new Map(wanted.map((item) => [itemKey(list, item), item]));
  const patches = live.map((item) => patchFor(byKey.get(itemKey(list, item)), item, fields.of(item), list.items));
  if (patches.every((patch) => patch === undefined)) return undefined;
  return live.map((item, index) => (patches[index] === undefined ? item : mergePatch(item, patches[index])));
}
