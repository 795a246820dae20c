// A cache must give what the plain function gives, whatever was asked of it before, and also once it is full.
import fc from "fast-check";
import { expect, test } from "vitest";
import { memberFor } from "../../src/diff/fast/item-key-cache.js";
import { CachedPath } from "../../src/diff/hash/path-cache.js";
import { START, stepA, stepB, stepC, stepD, Sum, TEXT } from "../../src/diff/hash/sum.js";
import { cached, cachedByObject } from "../../src/model/cache.js";
import { builtinKind } from "../../src/model/kinds/builtin.js";
import { ANY, childSchema, itemKey, itemSchema, type ListSchema } from "../../src/model/kinds/schema.js";

const OVER_EVERY_LIMIT = 25_000;
const text = fc.oneof(
  fc.constantFrom("spec", "template", "containers", "1", "__proto__", "x".repeat(400)),
  fc.string(),
);

test("cached", () => {
  const plain = (each: string) => `<${each}>`;
  const remembering = cached(plain);
  const texts = fc.sample(text, { seed: 1, numRuns: OVER_EVERY_LIMIT });
  expect(texts.filter((each) => remembering(each) !== plain(each))).toEqual([]);
});

test("cachedByObject", () => {
  const keys = [{ name: "a" }, { name: "b" }];
  const remembering = cachedByObject(({ name }: { name: string }) => [name]);
  expect([...keys, ...keys].map(remembering)).toEqual([["a"], ["b"], ["a"], ["b"]]);
});

test("the name of a list item", () => {
  const keyed = (...keys: string[]): ListSchema => ({ type: "list", merge: "keyed", keys, items: ANY });
  const lists = fc.constantFrom(keyed("name"), keyed("port"), keyed("port", "name"));
  const field = fc.oneof(fc.constantFrom<string | number>(1, "1", "name", "<"), fc.integer(), fc.string());
  const items = fc.tuple(lists, fc.record({ name: field, port: field }));
  const samples = fc.sample(items, { seed: 1, numRuns: OVER_EVERY_LIMIT * 2 });
  expect(samples.filter(([list, item]) => memberFor(list, item) !== itemKey(list, item))).toEqual([]);
});

test("a field path", () => {
  const { schema: root } = builtinKind("apps/v1", "Deployment")!;
  const extended = ({ a, b, c, d }: typeof START, segment: string | number) => {
    const word =
      typeof segment === "string"
        ? new Sum().addLeaf(START, TEXT, segment)
        : { a: segment, b: segment, c: segment, d: segment };
    return { a: stepA(a, word.a), b: stepB(b, word.b), c: stepC(c, word.c), d: stepD(d, word.d) };
  };
  const isRight = (segments: (string | number)[]) => {
    let [path, hash, schema] = [CachedPath.root(root), extended(START, ""), root];
    return segments.every((segment) => {
      const isKey = typeof segment === "string";
      path = isKey ? path.child(segment, undefined) : path.item(segment);
      [hash, schema] = [extended(hash, segment), isKey ? childSchema(schema, segment) : itemSchema(schema)];
      const sameHash = (["a", "b", "c", "d"] as const).every((part) => path[part] === hash[part]);
      return sameHash && path.schema === schema && (!isKey || path.member === `f:${segment}`);
    });
  };
  const paths = fc.array(fc.oneof(text, fc.nat(70)), { maxLength: 5 });
  expect(fc.sample(paths, { seed: 1, numRuns: OVER_EVERY_LIMIT }).filter((each) => !isRight(each))).toEqual([]);
});
