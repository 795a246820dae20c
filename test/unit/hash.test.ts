import { describe, expect, it } from "vitest";
import { hash } from "../../src/diff/hash/hash.js";
import { canonical, type Json } from "../../src/model/json/json.js";

const range = (length: number): number[] => Array.from({ length }, (_, index) => index);
const lanesOf = (digest: string): number[] =>
  range(4).map((lane) => parseInt(digest.slice(lane * 8, lane * 8 + 8), 16));

/** Objects that differ in one or two small places, as successive versions of a manifest do. */
const NEAR_TWINS: readonly ((n: number) => Json)[] = [
  (n) => ({ metadata: { name: `web-${n}` }, spec: { replicas: 1 } }),
  (n) => ({ metadata: { name: "web" }, spec: { replicas: n } }),
  (n) => ({ data: { [`key-${n}`]: "value", other: "value" } }),
  // The entries of a map are added up, so these would collide if their hashes could cancel.
  (n) => ({ a: n % 250, b: Math.floor(n / 250) }),
  (n) => ({ env: [{ value: String(n % 250) }, { value: String(Math.floor(n / 250)) }] }),
  (n) => ({ note: String.fromCharCode(0x4e00 + (n % 250), 0x4e00 + Math.floor(n / 250)) }),
];

function collisions(values: Uint32Array | BigUint64Array): number {
  const sorted = values.toSorted();
  let found = 0;
  for (let index = 1; index < sorted.length; index++) if (sorted[index] === sorted[index - 1]) found++;
  return found;
}

describe("300,000 near-identical objects", () => {
  const digests = NEAR_TWINS.flatMap((make) => range(50_000).map((n) => hash(make(n))));
  const lanes = range(4).map((lane) =>
    Uint32Array.from(digests, (each) => parseInt(each.slice(lane * 8, lane * 8 + 8), 16)),
  );
  const expectedAt = (bits: number): number => (digests.length * (digests.length - 1)) / 2 / 2 ** bits;

  it("have distinct digests of 128 bits", () => {
    expect(digests.filter((digest) => !/^[0-9a-f]{32}$/.test(digest))).toEqual([]);
    expect(new Set(digests).size).toBe(digests.length);
  });

  // Chance gives one collision in 400 million such sets.
  it("do not collide in any two lanes taken together", () => {
    for (const [index, high] of lanes.entries())
      for (const low of lanes.slice(index + 1)) {
        const words = new Uint32Array(2 * digests.length).map((_, at) => (at % 2 ? high : low)[at >> 1] ?? 0);
        expect(collisions(new BigUint64Array(words.buffer))).toBe(0);
      }
  });

  // About 10 are expected in a whole lane, which says little, and 670 in 26 bits of it.
  it.each([
    ["all bits", 32, (word: number) => word],
    ["the high bits", 26, (word: number) => word >>> 6],
    ["the low bits", 26, (word: number) => word % 2 ** 26],
  ])("collide in %s of each lane as often as chance would have it", (_, bits, part) => {
    const expected = expectedAt(bits);
    for (const lane of lanes)
      expect(Math.abs(collisions(lane.map(part)) - expected)).toBeLessThan(5 * Math.sqrt(expected));
  });
});

describe("one flipped bit", () => {
  const SAMPLES = 600;
  const flipAt = (text: string, index: number, mask: number): string =>
    text.slice(0, index) + String.fromCharCode(text.charCodeAt(index) ^ mask) + text.slice(index + 1);

  it.each<[string, number, (n: number, mask: number) => Json]>([
    ["the first character", 16, (n, mask) => flipAt(`image:${n}`, 0, mask)],
    ["the last character", 16, (n, mask) => flipAt(`image:${1000 + n}`, 9, mask)],
    ["a key", 16, (n, mask) => ({ [flipAt("name", 3, mask)]: n })],
    ["a number", 30, (n, mask) => [n, 0x2aaaaaaa ^ mask]],
    ["a nested value", 16, (n, mask) => ({ spec: { containers: [{ n, image: flipAt("app:1", 4, mask) }] } })],
  ])("in %s flips each bit of the digest half the time", (_, inputBits, make) => {
    const before = range(SAMPLES).map((n) => lanesOf(hash(make(n, 0))));
    for (const inputBit of range(inputBits)) {
      const flipped = before.map((old, n) =>
        lanesOf(hash(make(n, 1 << inputBit))).map((word, lane) => word ^ (old[lane] ?? 0)),
      );
      const counts = range(128).map(
        (bit) => flipped.filter((words) => ((words[bit >> 5] ?? 0) >>> (bit & 31)) & 1).length,
      );
      const deviations = counts.map((count) => Math.abs(count - SAMPLES / 2) / Math.sqrt(SAMPLES / 4));
      expect(Math.max(...deviations), `input bit ${inputBit}`).toBeLessThan(5.5);
    }
  });
});

describe("equal JSON", () => {
  it("has one digest in every order of its keys, at any depth", () => {
    const orders = (keys: readonly string[]): string[][] =>
      keys.length === 0
        ? [[]]
        : keys.flatMap((key) => orders(keys.filter((other) => other !== key)).map((rest) => [key, ...rest]));
    const digests = orders(["a", "b", "name", "é", ""]).map((keys) => {
      const inner = Object.fromEntries(keys.map((key) => [key, key.length]));
      return hash(Object.fromEntries(keys.map((key) => [key, [key, inner]])));
    });
    expect(new Set(digests).size).toBe(1);
  });

  it("has one digest before and after a trip through text", () => {
    const value = { absent: undefined, zero: -0, nested: [{ absent: undefined }], lone: "\ud800" };
    expect(hash(JSON.parse(JSON.stringify(value)) as Json)).toBe(hash(value));
  });
});

describe("different JSON", () => {
  function expectDistinct(values: readonly Json[]): void {
    const seen = new Map<string, string>();
    for (const value of values) {
      const [digest, text] = [hash(value), canonical(value)];
      if (seen.has(digest)) expect(text).toBe(seen.get(digest));
      seen.set(digest, text);
    }
  }

  it.each([
    [
      "swapped values",
      '{"a":1,"b":2} {"a":2,"b":1} {"a":"b"} {"b":"a"} [1,2] [2,1] [{"a":1},{"b":2}] [{"b":2},{"a":1}]',
    ],
    [
      "values swapped between maps",
      '{"x":{"a":1},"y":{"a":2}} {"x":{"a":2},"y":{"a":1}} [{"a":1,"b":2},{}] [{},{"a":1,"b":2}]',
    ],
    [
      "moved nesting",
      '{"a":{"b":1},"c":2} {"a":{"b":1,"c":2}} {"a":{"c":2},"b":1} {"b":{"a":1},"c":2} [[1],2] [[1,2]] [1,[2]]',
    ],
    ["split strings", '["ab","c"] ["a","bc"] ["abc"] ["abc",""] {"ab":"c"} {"a":"bc"} ["abcd","efgh"] ["abcdefgh"]'],
    ["repetition", '{} {"a":1,"b":1} {"a":2,"b":2} [] [1,1] [2,2] [{"a":1},{"a":1}] [{},{}]'],
    ["types", 'null "null" true "true" false 0 "0" 1 "1" "" [] {} [null] {"":null} {"0":1} [1] "[]" "{}"'],
    [
      "close numbers",
      "1 -1 1.0000000000000002 4294967296 4294967297 9007199254740991 9007199254740990 5e-324 0 0.5 1e308",
    ],
    [
      "spellings of a letter",
      '"\\u00e9" "e\\u0301" "i" "\\u01e9" "\\ud83d\\ude00" "\\ude00\\ud83d" "\\ud83d" "\\ufffd"',
    ],
    ["keys that every object inherits", '{} {"__proto__":1} {"__proto__":{}} {"constructor":1} {"toString":1}'],
  ])("has different digests despite %s", (_, texts) => {
    const digests = texts.split(" ").map((text) => hash(JSON.parse(text) as Json));
    expect(new Set(digests).size).toBe(digests.length);
  });

  it("has different digests for all short strings of characters at the edges of an encoding", () => {
    const alphabet = ["\0", "\x01", "\x7f", "\x80", "\xff", "\u0100", "\u8000", "\uffff"];
    const upTo = (length: number): string[] =>
      length === 0 ? [""] : ["", ...upTo(length - 1).flatMap((rest) => alphabet.map((first) => first + rest))];
    expectDistinct(upTo(5));
  });

  it("has different digests for all small trees", () => {
    const grow = (parts: readonly Json[]): Json[] => [
      ...parts,
      ...parts.flatMap((left) => [
        [left],
        { a: left },
        { b: left },
        ...parts.flatMap((right) => [[left, right], { a: left, b: right }]),
      ]),
    ];
    expectDistinct(grow(grow([null, 0, "", "a", [], {}])));
  });

  it("has different digests wherever a long string changes", () => {
    const text = "x".repeat(1000);
    expectDistinct([text, ...range(text.length).map((index) => `${text.slice(0, index)}y${text.slice(index + 1)}`)]);
  });
});
