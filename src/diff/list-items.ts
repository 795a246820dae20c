// Finds an item of a merged list again: in another list, or in a field set.
import { canonical, equal, isObject, own, parseJson, type Json, type JsonObject } from "../model/json/json.js";
import {
  ANY,
  isMergedList,
  itemKey,
  itemSchema,
  keyField,
  type ListSchema,
  type Schema,
} from "../model/kinds/schema.js";
import { keepShapeOf } from "../model/shapes.js";
import { memberFor } from "./fast/item-key-cache.js";

export function sameItem(list: ListSchema, left: Json | undefined, right: Json | undefined): boolean {
  if (list.merge !== "keyed" || !isObject(left) || !isObject(right)) return equal(left, right);
  for (const key of list.keys) if (keyField(list, left, key) !== keyField(list, right, key)) return false;
  return true;
}

export function indexOfItem(list: ListSchema, items: readonly Json[], item: Json, from: number): number {
  for (let index = from; index < items.length; index++) if (sameItem(list, item, items[index])) return index;
  return -1;
}

/** Tells items apart as `itemKey` does, and is quicker to make: for most items it is their name. */
export function itemId(list: ListSchema, item: Json): string {
  const name =
    list.merge === "keyed" && list.keys.length === 1 && isObject(item) ? item[list.keys[0] as string] : undefined;
  return typeof name === "string" && name[1] !== ":" ? name : itemKey(list, item);
}

/** Whether two lists have the same items in the same order, as they mostly do. */
export function areAligned(list: ListSchema, left: readonly Json[], right: readonly Json[]): boolean {
  return left.length === right.length && left.every((item, index) => sameItem(list, item, right[index]));
}

/** For each of `items`, the same item in `others`. */
export function partnersIn(
  list: ListSchema,
  items: readonly Json[],
  others: readonly Json[],
): readonly (Json | undefined)[] {
  if (areAligned(list, items, others)) return others;
  const byId = new Map<string, Json>();
  for (const other of others) byId.set(itemId(list, other), other);
  return items.map((item) => byId.get(itemId(list, item)));
}

/** `[name=web]`, for messages. */
export function itemLabel(list: ListSchema, item: Json): string {
  if (list.merge !== "keyed" || !isObject(item)) return `[${canonical(item)}]`;
  const show = (value: Json | undefined): string => (typeof value === "string" ? value : canonical(value ?? null));
  return `[${list.keys.map((key) => `${key}=${show(keyField(list, item, key))}`).join(",")}]`;
}

/** How the server merges this list. Where the schema does not say so, the way that the list is owned does. */
export function mergedAs(
  schema: Schema,
  fields: JsonObject | undefined,
  items: readonly Json[],
): ListSchema | undefined {
  if (isMergedList(schema)) return schema;
  for (const member in fields) {
    if (member.startsWith("v:")) return { type: "list", merge: "set", keys: [], items: ANY };
    const key = member.startsWith("k:") ? parseJson(member.slice(2)) : undefined;
    if (!isObject(key)) continue;
    // A key that some item lacks has a default that we do not know, so it cannot help to find that item.
    const keys = Object.keys(key).filter((name) =>
      items.every((item) => isObject(item) && own(item, name) !== undefined),
    );
    return { type: "list", merge: "keyed", keys, items: itemSchema(schema) };
  }
  return undefined;
}

/** Looks up the items of one list in the field set of that list. */
export class ItemFields {
  readonly #list: ListSchema;
  readonly #fields: JsonObject | undefined;
  #byItemKey: Map<string, Json | undefined> | undefined;

  constructor(list: ListSchema, fields: JsonObject | undefined) {
    this.#list = list;
    this.#fields = fields;
  }

  of(item: Json): JsonObject | undefined {
    const found =
      this.#fields?.[memberFor(this.#list, item) ?? itemKey(this.#list, item)] ??
      this.#byValue().get(itemKey(this.#list, item));
    return isObject(found) ? found : undefined;
  }

  /** Go escapes JSON in its own way, so a member that is not found by its text is parsed and compared by value. */
  #byValue(): Map<string, Json | undefined> {
    this.#byItemKey ??= new Map(
      Object.entries(this.#fields ?? {}).map(([member, fields]) => [
        itemKey(this.#list, parseJson(member.slice(2)) ?? null),
        fields,
      ]),
    );
    return this.#byItemKey;
  }
}

keepShapeOf(new ItemFields({ type: "list", merge: "set", keys: [], items: ANY }, undefined));
