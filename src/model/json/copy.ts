// Hot loop: changed copies without immer, for code that runs for every object. With immer, a simulated write takes a
// quarter longer, and adding a label takes 60 times as long. Anywhere else, use `withValues` from edit.ts.
// As with immer, an edit that changes nothing returns its input. test/property/copy.test.ts compares each with immer.
import { isList, isObject, own, put, type Json, type JsonObject, type MutableJsonObject } from "./json.js";

/** A shallow copy to add keys to. V8 gives a spread copy a new shape for each added key, which slows every later walk. */
export function extensible<T extends object>(object: T | undefined): { -readonly [Key in keyof T]: T[Key] } {
  return object !== undefined && Object.hasOwn(object, "__proto__") ? { ...object } : Object.assign({}, object);
}

/** `{ ...base, ...more }`, for the same reason. */
export function extended<Base extends object, More extends object>(base: Base, more: More): Base & More {
  return Object.assign({}, base, more);
}

/** Sets keys, or removes those given as `undefined`. */
export function withKeys<T extends JsonObject>(object: T, changes: JsonObject): T {
  let changed = false;
  for (const key in changes) changed ||= changes[key] !== own(object, key);
  if (!changed) return object;
  const copy: MutableJsonObject = {};
  for (const key in object) {
    const value = Object.hasOwn(changes, key) ? changes[key] : object[key];
    if (value !== undefined) put(copy, key, value);
  }
  for (const key in changes) if (changes[key] !== undefined) put(copy, key, changes[key]);
  return copy as T;
}

/** Sets the keys that are absent. */
export function fill<T extends JsonObject>(object: T, defaults: JsonObject): T {
  let copy: MutableJsonObject | undefined;
  for (const key in defaults) {
    if (own(object, key) === undefined && defaults[key] !== undefined)
      put((copy ??= { ...object }), key, defaults[key]);
  }
  return (copy as T | undefined) ?? object;
}

/** Changes the map at a path, which is made if it is absent. */
export function within<T extends JsonObject>(
  object: T,
  [key, ...rest]: readonly string[],
  change: (map: JsonObject) => JsonObject,
): T {
  if (key === undefined) return change(object) as T;
  const child = own(object, key);
  return withKeys(object, { [key]: within(isObject(child) ? child : {}, rest, change) });
}

export function withMetadata<T extends { readonly metadata: JsonObject }>(object: T, changes: JsonObject): T {
  return withKeys(object, { metadata: withKeys(object.metadata, changes) });
}

export function mapItems(list: readonly Json[], change: (item: Json, index: number) => Json): readonly Json[] {
  let copy: Json[] | undefined;
  list.forEach((item, index) => {
    const changed = change(item, index);
    if (changed !== item) (copy ??= [...list])[index] = changed;
  });
  return copy ?? list;
}

/** Changes each map in the list under a key. */
export function withEach<T extends JsonObject>(object: T, key: string, change: (item: JsonObject) => JsonObject): T {
  const list = own(object, key);
  if (!isList(list)) return object;
  return withKeys(object, { [key]: mapItems(list, (item) => (isObject(item) ? change(item) : item)) });
}

/** Changes each value of a map, and drops those that become `undefined`. */
export function mapValues(map: JsonObject, change: (value: Json, key: string) => Json | undefined): JsonObject {
  let changes: MutableJsonObject | undefined;
  for (const key in map) {
    const value = map[key];
    const changed = value === undefined ? undefined : change(value, key);
    if (changed !== value) put((changes ??= {}), key, changed);
  }
  return changes === undefined ? map : withKeys(map, changes);
}
