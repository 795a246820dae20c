// Damages JSON values in small ways, for fuzz tests.
import fc from "fast-check";

const cyclic = (): unknown => {
  const value: any = { list: [] };
  value.list.push(value, value);
  return Object.assign(value, { self: value });
};
const nested = (depth: number, wrap: (inner: unknown) => unknown): unknown =>
  Array.from({ length: depth }).reduce(wrap, {});

const TEXTS = ["", ".", "..", "a/b", "a?b#c", "100%", `"'`, "\u001b[31m", "\0", "\ud800", "__proto__", "constructor"];
const KEYS = [
  ...TEXTS,
  "toJSON",
  "items",
  "f:",
  "f:data",
  "k:",
  "k:{",
  "k:null",
  "k:[]",
  'k:{"a":{}}',
  "v:",
  "v:{",
  "i:0",
];

/** What a server or a file could hold. */
export const ODD_JSON: readonly (() => unknown)[] = [
  ...[null, true, 0, -1, 1.5, 2 ** 53, 1e308, "text", "1", ...TEXTS].map((value) => () => value),
  ...[
    "{}",
    "[]",
    "[null]",
    "[[]]",
    "[{}]",
    '["a",1]',
    '{"__proto__":{"polluted":1}}',
    '{"toString":1,"valueOf":1}',
  ].map((json) => () => JSON.parse(json)),
  () => nested(150, (inner) => ({ "f:a": inner })),
  () => nested(1500, (inner) => [inner]),
];

/** What only a program could pass. */
export const ODD_VALUES: readonly (() => unknown)[] = [
  ...ODD_JSON,
  ...[undefined, NaN, Infinity, 7n, 2n ** 64n, Symbol("odd"), () => undefined].map((value) => () => value),
  () => new Date(NaN),
  () => new Map([["a", "b"]]),
  () => Object.create(null),
  () => [undefined],
  () => nested(20_000, (inner) => ({ inner })),
  cyclic,
  cyclic,
];

export interface Damage {
  readonly place: number;
  readonly how: "replace" | "remove" | "rename" | "add";
  readonly value: number;
  readonly key: string;
}

const anyIndex = fc.noBias(fc.nat());

export const damages: fc.Arbitrary<Damage[]> = fc.array(
  fc.record({
    place: anyIndex,
    how: fc.constantFrom("replace", "replace", "replace", "remove", "rename", "add"),
    value: anyIndex,
    key: fc.constantFrom(...KEYS),
  }),
  { minLength: 1, maxLength: 3 },
);

function slotsOf(parent: any): [parent: any, key: string][] {
  if (typeof parent !== "object" || parent === null) return [];
  return Object.keys(parent).flatMap((key): [any, string][] => [[parent, key], ...slotsOf(parent[key])]);
}

/** A damaged copy. `within` picks the parts to damage; by default any part may be, the whole included. */
export function mangled(
  original: unknown,
  all: readonly Damage[],
  odd = ODD_VALUES,
  within?: (copy: any) => unknown[],
): any {
  const holder = { root: JSON.parse(JSON.stringify(original)) };
  const slots = (within?.(holder.root) ?? [holder]).flatMap(slotsOf);
  for (const { place, how, value, key: newKey } of all) {
    const [parent, key] = slots[place % slots.length]!;
    const content = how === "rename" ? parent[key] : odd[value % odd.length]!();
    const isInPlace = how === "replace" || Array.isArray(parent);
    if (!isInPlace && how !== "add") delete parent[key];
    if (!isInPlace && how === "remove") continue;
    const property = { value: content, enumerable: true, writable: true, configurable: true };
    Object.defineProperty(parent, isInPlace ? key : newKey, property);
  }
  return holder.root;
}
