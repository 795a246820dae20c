import { childSet, isDeclared, isGranularMap, isMember, type FieldSet } from "../diff/field-set.js";
import { areAligned, itemId } from "../diff/list-items.js";
import { mapItems, mapValues } from "../model/json/copy.js";
import {
  equal,
  isEmpty,
  isList,
  isObject,
  own,
  put,
  type Json,
  type JsonObject,
  type MutableJsonObject,
} from "../model/json/json.js";
import { childSchema, isMergedList, itemKey, type ListSchema, type Schema } from "../model/kinds/schema.js";

/** Lays an applied value over a live one. It returns `live` itself, or shares its parts, where they are unchanged. */
export function merge(live: Json | undefined, applied: Json, schema: Schema): Json {
  if (live === undefined) return applied;
  // An applied null claims a collection, but does not empty it.
  if (isGranularMap(live, schema) && !isEmpty(live)) {
    if (applied === null) return live;
    if (isObject(applied)) return mergeMaps(live, applied, schema);
  } else if (isList(live) && isMergedList(schema) && live.length > 0) {
    if (applied === null) return live;
    if (isList(applied)) return mergeLists(live, applied, schema);
  }
  return equal(live, applied) ? live : applied;
}

function mergeMaps(live: JsonObject, applied: JsonObject, schema: Schema): JsonObject {
  let copy: MutableJsonObject | undefined;
  for (const key in applied) {
    const [before, value] = [own(live, key), applied[key]];
    const after = value === undefined ? before : merge(before, value, childSchema(schema, key));
    if (after !== before) put((copy ??= { ...live }), key, after);
  }
  return copy ?? live;
}

/** Applied items come in the applied order. Others' items keep their place before the next item that both lists have. */
function mergeLists(live: readonly Json[], applied: readonly Json[], schema: ListSchema): readonly Json[] {
  const wanted = new Map<string, Json>();
  for (const item of applied) wanted.set(itemId(schema, item), item);
  if (wanted.size === live.length && areAligned(schema, live, applied))
    return mapItems(live, (item, index) => merge(item, applied[index] as Json, schema.items));
  const liveKeys = live.map((item) => itemId(schema, item));
  const existing = new Map<string, Json | undefined>();
  // Live items that share a key are all replaced by the applied one.
  liveKeys.forEach((key, index) => existing.set(key, existing.has(key) ? undefined : live[index]));
  const shared = [...wanted.keys()].filter((key) => existing.has(key));

  const merged: Json[] = [];
  let [position, sharedDone] = [0, 0];
  const keepOthersUntil = (stop: string | undefined): void => {
    for (; position < live.length && liveKeys[position] !== stop; position++) {
      if (!wanted.has(liveKeys[position] as string)) merged.push(live[position] as Json);
    }
  };
  for (const [key, item] of wanted) {
    keepOthersUntil(shared[sharedDone]);
    merged.push(merge(existing.get(key), item, schema.items));
    if (liveKeys[position] === key) position++;
    if (shared[sharedDone] === key) sharedDone++;
  }
  keepOthersUntil(undefined);
  return merged.length === live.length && merged.every((item, index) => item === live[index]) ? live : merged;
}

interface Ownership {
  /** What the applier held before. */
  readonly former: FieldSet;
  /** What everybody holds now. */
  readonly held: FieldSet | undefined;
  /** Whether the applier held something that encloses this value. */
  readonly enclosed: boolean;
  /** Whether something that encloses this value has no holder left. */
  readonly abandoned: boolean;
}

/**
 * Removes what the applier held before and nobody holds now. A declared field counts as held by whoever holds anything
 * in it, so it goes whole, defaults included. A collection that loses its last entry becomes null.
 */
export function removeDropped(object: JsonObject, schema: Schema, former: FieldSet, held: FieldSet): JsonObject {
  return removeBelow(object, schema, { former, held, enclosed: false, abandoned: false }) as JsonObject;
}

function removeBelow(value: Json, schema: Schema, ownership: Ownership): Json {
  if (isList(value) && isMergedList(schema)) {
    const items = value.map((item) => remaining(item, schema.items, itemKey(schema, item), false, ownership));
    if (items.every((item, index) => item === value[index])) return value;
    const kept = items.filter((item) => item !== undefined);
    return kept.length > 0 ? kept : null;
  }
  if (!isGranularMap(value, schema)) return value;
  const kept = mapValues(value, (child, key) =>
    remaining(child, childSchema(schema, key), `f:${key}`, isDeclared(schema, key), ownership),
  );
  return kept !== value && isEmpty(kept) ? null : kept;
}

function remaining(value: Json, schema: Schema, key: string, declared: boolean, outer: Ownership): Json | undefined {
  const former = childSet(outer.former, key);
  if (former === undefined || (declared && isMergedList(schema) && isList(value) && value.length === 0)) return value;
  const held = childSet(outer.held, key);
  const wasOurs = declared || isMember(former);
  const isHeld = declared ? held !== undefined : isMember(held);
  const enclosed = outer.enclosed || wasOurs;
  const abandoned = outer.abandoned || (enclosed && !isHeld);
  return wasOurs && abandoned ? undefined : removeBelow(value, schema, { former, held, enclosed, abandoned });
}
