// Cache: the name of a list item in a field set. Joining that text each time would be most of a walk's cost.
// test/property/caches.test.ts holds it equal to `itemKey`.
import { isObject, type Json } from "../../model/json/json.js";
import { itemKey, keyField, type ListSchema } from "../../model/kinds/schema.js";
import { interned } from "../../model/cache.js";

/** A tree whose branches are the name and the value of each key field in turn. */
interface KeyTree {
  readonly branches: Map<string | number, KeyTree>;
  member?: string;
}

const MAX_NODES = 20_000;
const MAX_VALUE_LENGTH = 256;

const root: KeyTree = { branches: new Map() };
let nodes = 0;

/** `itemKey`, if the item is a text or its keys are numbers and short texts. The item need not be JSON. */
export function memberFor(list: ListSchema, item: Json): string | undefined {
  if (list.merge !== "keyed" || !isObject(item)) return typeof item === "string" ? itemKey(list, item) : undefined;
  if (nodes >= MAX_NODES) {
    root.branches.clear();
    nodes = 0;
  }
  let found = root;
  for (const key of list.keys) {
    const value = keyField(list, item, key);
    if (typeof value !== "number" && (typeof value !== "string" || value.length > MAX_VALUE_LENGTH)) return undefined;
    found = branch(branch(found, key), value);
  }
  return (found.member ??= interned(itemKey(list, item)));
}

function branch({ branches }: KeyTree, label: string | number): KeyTree {
  let next = branches.get(label);
  if (next === undefined) {
    branches.set(typeof label === "string" ? interned(label) : label, (next = { branches: new Map() }));
    nodes++;
  }
  return next;
}
