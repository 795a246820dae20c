// The hot loops make changed copies by hand. Each must give what immer gives, and leave its input alone.
import fc from "fast-check";
import { expect, test } from "vitest";
import {
  extensible,
  fill,
  mapItems,
  mapValues,
  withEach,
  within,
  withKeys,
  withMetadata,
} from "../../src/model/json/copy.js";
import { produce, withValues } from "../../src/model/json/edit.js";
import { isObject } from "../../src/model/json/json.js";

const key = fc.constantFrom("a", "b", "metadata", "constructor", "__proto__");
const leaf = fc.constantFrom<any>(null, 0, 1, "", "x");
const mapOf = (value: fc.Arbitrary<any>, keys: fc.Arbitrary<string> = key) =>
  fc.array(fc.tuple(keys, value), { maxLength: 4 }).map((entries): any => Object.freeze(Object.fromEntries(entries)));
// immer's drafts cannot take the key `__proto__`, which has a test of its own.
const plainKey = fc.constantFrom("a", "b", "metadata");
const inner = mapOf(leaf, plainKey);
const value = fc.oneof(leaf, inner, fc.array(fc.oneof(leaf, inner), { maxLength: 3 }).map(Object.freeze));
const objects = mapOf(value, plainKey);
const changes = mapOf(fc.option(leaf, { nil: undefined }), plainKey);

const assigned = (object: any, values: any, ...path: string[]) =>
  withValues(
    object,
    Object.entries<any>(values).map(([name, each]) => [[...path, name], each]),
  );

function holds(pair: (object: any, values: any, name: string) => [byHand: unknown, byImmer: unknown]): void {
  const property = fc.property(objects, changes, plainKey, (object, values, name) => {
    const [byHand, byImmer] = pair(object, values, name);
    expect(JSON.stringify(byHand)).toBe(JSON.stringify(byImmer));
    expect(byHand === object).toBe(byImmer === object);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
}

test("withKeys", () => holds((object, values) => [withKeys(object, values), assigned(object, values)]));

test("fill", () =>
  holds((object, values) => {
    const absent = Object.entries(values).filter(([name]) => object[name] === undefined);
    return [fill(object, values), assigned(object, Object.fromEntries(absent))];
  }));

test("within", () =>
  holds((object, values, name) => {
    const withMap = isObject(object[name]) ? object : assigned(object, { [name]: {} });
    return [within(object, [name], (map) => withKeys(map, values)), assigned(withMap, values, name)];
  }));

test("withMetadata", () =>
  holds((object, values) => {
    fc.pre(isObject(object.metadata));
    return [withMetadata(object, values), assigned(object, values, "metadata")];
  }));

test("withEach", () =>
  holds((object, values, name) => [
    withEach(object, name, (item) => withKeys(item, values)),
    produce(object, (draft: any) => {
      if (!Array.isArray(object[name])) return;
      object[name].forEach((item: any, at: number) => isObject(item) && (draft[name][at] = assigned(item, values)));
    }),
  ]));

test("mapValues", () =>
  holds((object, values) => {
    const present = Object.entries(values).filter(([name]) => name in object);
    const byHand = mapValues(object, (each, name) => (name in values ? values[name] : each));
    return [byHand, assigned(object, Object.fromEntries(present))];
  }));

test("mapItems", () => {
  const property = fc.property(fc.array(leaf).map(Object.freeze), leaf, (list: any, next) => {
    const change = (item: any) => (item === 1 ? next : item);
    const byHand = mapItems(list, change);
    const byImmer = produce(list, (draft: any) => list.forEach((item: any, at: number) => (draft[at] = change(item))));
    expect([byHand, byHand === list]).toEqual([byImmer, byImmer === list]);
  });
  fc.assert(property, { seed: 1 });
});

test("extensible", () => {
  const property = fc.property(objects, plainKey, (object, name) => {
    const byHand = Object.assign(extensible(object), { [name]: 2 });
    expect(JSON.stringify(byHand)).toBe(JSON.stringify(assigned(object, { [name]: 2 })));
  });
  fc.assert(property, { seed: 1 });
});

test("keys such as __proto__ stay ordinary keys", () => {
  const property = fc.property(mapOf(leaf), mapOf(leaf), (object, values) => {
    expect(JSON.stringify(extensible(object))).toBe(JSON.stringify(object));
    expect(JSON.stringify(withKeys(object, values))).toBe(JSON.stringify({ ...object, ...values }));
  });
  fc.assert(property, { seed: 1 });
});
