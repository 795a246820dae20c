import { expect, test } from "vitest";
import type { ApiObject } from "../../../src/model/object.js";
import { keyOfObject, type World } from "../../../src/testing/laws/world.js";
import { staleCopy } from "../../../src/testing/server/program/assigned.js";
import { blankValue } from "../../../src/testing/server/program/blanks.js";
import { Likeness } from "../../../src/testing/server/program/likeness.js";
import { Placeholders } from "../../../src/testing/server/program/placeholders.js";

const object = (kind: string, content: object, uid = "u"): ApiObject => ({
  apiVersion: "v1",
  kind,
  metadata: { name: "a", uid },
  ...content,
});
const worldOf = (...objects: ApiObject[]) =>
  ({
    cluster: { list: () => objects, get: ({ kind }: ApiObject) => objects.find((each) => each.kind === kind) },
    written: new Set(objects.map(keyOfObject)),
    origins: new Map(objects.map((each) => [keyOfObject(each), { by: "reconciler" }])),
  }) as unknown as World<unknown>;
function learnt(one: World<unknown>, other: World<unknown>): Likeness {
  const likeness = new Likeness((role) => role);
  likeness.learnFields(one, other);
  return likeness;
}
const never = () => false;
const secret = (text: string, key = "password") => worldOf(object("Secret", { data: { [key]: btoa(text) } }));

test.each<[string, (n: number) => unknown, boolean]>([
  ["DB_HOST", (n) => `10.96.0.${n}`, true],
  ["clusterIP", (n) => `10.96.0.${n}`, true],
  ["port", (n) => 30_000 + n, true],
  ["service", (n) => `uid-${n}`, true],
  ["previousIp", (n) => `10.96.0.${n}`, false],
  ["timeout", () => 30_001, false],
])("a copy of an assigned value in %s", (key, copyOf, isJudged) => {
  const world = (n: number, copy: unknown) =>
    worldOf(
      object("Service", { spec: { clusterIP: `10.96.0.${n}`, ports: [{ nodePort: 30_000 + n }] } }, `uid-${n}`),
      object("ConfigMap", { data: copy === undefined ? {} : { [key]: copy } }),
    );
  const installs = [world(1, copyOf(1)), world(2, copyOf(2))] as const;
  const judge = (copy: unknown, isExempt = never) =>
    staleCopy(world(3, copy), installs[0], installs, learnt(...installs), isExempt) !== undefined;
  expect([copyOf(1), copyOf(31), "pending", undefined].map((copy) => judge(copy))).toEqual(Array(4).fill(isJudged));
  expect([judge(copyOf(3)), judge("pending", () => true)]).toEqual([false, false]);
});

test.each([(text: string) => text, (text: string) => `user=me\npassword=${text}\n`])(
  "a generated value may not be empty or constant",
  (around) => {
    const world = (text: string) => secret(around(text));
    const installs = [world("aaaaaaaa"), world("bbbbbbbb")] as const;
    const likeness = learnt(...installs);
    expect(blankValue(world(""), installs[0], installs, likeness, never)).toMatch(/empty/);
    expect(blankValue(world("c"), installs[0], installs, likeness, never)).toBeUndefined();

    const placeholders = new Placeholders(likeness);
    const doubts = (text: string) => placeholders.doubts(world(text), installs, false);
    expect(["changeme", "changeme", "aaaaaaaa", "aaaaaaaa"].map(doubts)).toEqual([false, true, false, false]);
    expect(placeholders.learn(world("from-uid-1"), world("from-uid-2"), installs)).toBe(false);
    expect(placeholders.learn(world("changeme"), world("changeme"), installs)).toBe(true);
    expect(placeholders.difference(world("changeme"), installs, never)).toMatch(/the same each time/);
    expect(placeholders.difference(world("from-uid-1"), installs, never)).toBeUndefined();
  },
);
