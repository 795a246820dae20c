import { identity } from "fp-ts/lib/function.js";
import { fromCompare, type Ord } from "fp-ts/lib/Ord.js";
import { compareText, NONE } from "./json/json.js";

/** Orders things by a text, code unit by code unit, which is the same on every machine. */
export function byText<T>(textOf: (item: T) => string): Ord<T> {
  return fromCompare((left, right) => compareText(textOf(left), textOf(right)));
}

/** Works out each item's text only once, so it may be costly. */
export function sortedBy<T>(items: readonly T[], textOf: (item: T) => string): T[] {
  const keyed = items.map((item) => ({ item, text: textOf(item) }));
  return keyed.toSorted((left, right) => compareText(left.text, right.text)).map(({ item }) => item);
}

/** What `find` gives for each item, unless that is `undefined`. On long lists it is many times quicker than `flatMap`. */
export function filterMap<T, U>(items: readonly T[], find: (item: T) => U | undefined): U[] {
  const all: U[] = [];
  for (const item of items) {
    const found = find(item);
    if (found !== undefined) all.push(found);
  }
  return all;
}

/** `items.flatMap(listOf)`, many times quicker. */
export function concatMap<T, U>(items: readonly T[], listOf: (item: T) => readonly U[] | undefined): U[] {
  const all: U[] = [];
  for (const item of items) for (const found of listOf(item) ?? NONE) all.push(found);
  return all;
}

/** `lists.flat()`, many times quicker. */
export function flatten<T>(lists: readonly (readonly T[] | undefined)[]): T[] {
  return concatMap(lists, identity);
}

/** The items by key, each list in the order given. */
export function groupBy<K, T>(items: Iterable<T>, keyOf: (item: T) => K): ReadonlyMap<K, readonly [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group === undefined) groups.set(key, [item]);
    else group.push(item);
  }
  return groups;
}

/** The very same items, in the same order. */
export function areSame<T>(left: readonly T[] = [], right: readonly T[] = []): boolean {
  return left.length === right.length && left.every((item, index) => item === right[index]);
}
