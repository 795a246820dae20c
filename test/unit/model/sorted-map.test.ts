import fc from "fast-check";
import { expect, test } from "vitest";
import { erase, insert, lookup, scan, type SortedMap } from "../../../src/model/sorted-map.js";

const key = fc.string({ unit: fc.constantFrom("a", "b", "c"), minLength: 1, maxLength: 3 });

test("it behaves as a Map whose keys are sorted", () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(key, fc.option(fc.nat())), { size: "medium" }), key, key, (edits, prefix, after) => {
      let map: SortedMap<number>;
      const oracle = new Map<string, number>();
      for (const [each, value] of edits) {
        map = value === null ? erase(map, each) : insert(map, each, value);
        if (value === null) oracle.delete(each);
        else oracle.set(each, value);
      }
      const expected = [...oracle.keys()].filter((each) => each.startsWith(prefix) && each > after).toSorted();
      expect(Array.from(scan(map, prefix, after), (entry) => entry.key)).toEqual(expected);
      for (const [each] of edits) expect(lookup(map, each)).toBe(oracle.get(each));
    }),
  );
});

test("keys in order do not make it a list", () => {
  let map: SortedMap<number>;
  for (let count = 0; count < 4096; count++) map = insert(map, String(count).padStart(4, "0"), count);
  expect(map?.height).toBeLessThanOrEqual(14);
});
