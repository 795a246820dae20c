import fc from "fast-check";
import { expect, test } from "vitest";
import { appliedFields, difference, extract, intersection, union, type FieldSet } from "../../../src/diff/field-set.js";
import { isObject, type JsonObject } from "../../../src/model/json/json.js";
import { builtinKind } from "../../../src/model/kinds/builtin.js";
import type { Kind } from "../../../src/model/kinds/kind.js";

const POD = builtinKind("v1", "Pod") as Kind;

/** The oracle: a set as the plain list of its members. */
function members(set: FieldSet, parent = ""): string[] {
  const paths = Object.entries(set).flatMap(([key, child]) => {
    if (key === ".") return [parent];
    return isObject(child) && Object.keys(child).length > 0 ? members(child, `${parent}/${key}`) : [`${parent}/${key}`];
  });
  return paths.toSorted();
}

const sets = fc
  .array(fc.array(fc.constantFrom("f:a", "f:b", 'k:{"name":"c"}'), { minLength: 1, maxLength: 3 }))
  .map((paths) =>
    paths.map((path) => path.reduceRight<FieldSet>((below, key) => ({ [key]: below }), {})).reduce(union, {}),
  );

test("the operations act on members", () => {
  fc.assert(
    fc.property(sets, sets, (left, right) => {
      const [inLeft, inRight] = [members(left), members(right)];
      expect(members(union(left, right))).toEqual([...new Set([...inLeft, ...inRight])].toSorted());
      expect(members(intersection(left, right))).toEqual(inLeft.filter((path) => inRight.includes(path)));
      expect(members(difference(left, right))).toEqual(inLeft.filter((path) => !inRight.includes(path)));
    }),
  );
});

test("a malformed set is only a smaller one", () => {
  const malformed = JSON.parse('{"f:a":1,"f:b":null,"f:c":[],"k:{":{},"__proto__":{"f:d":{}}}') as FieldSet;
  expect(Object.keys(union(malformed, {}))).toEqual(["k:{", "__proto__"]);
  expect(extract({ a: 1, b: 2 }, malformed, POD.schema)).toBeUndefined();
});

const pod = (container: JsonObject): JsonObject => ({ spec: { containers: [{ name: "web", ...container }] } });

test("an apply records neither identity nor status, and spells keys as Go does", () => {
  const body = {
    kind: "Pod",
    metadata: { name: "p" },
    status: { phase: "x" },
    ...pod({ env: [{ name: "a<b" }], ports: [{ containerPort: 80 }] }),
  };
  expect(appliedFields(body, POD)).toEqual({
    "f:spec": {
      "f:containers": {
        'k:{"name":"web"}': {
          ".": {},
          "f:name": {},
          "f:env": { 'k:{"name":"a\\u003cb"}': { ".": {}, "f:name": {} } },
          "f:ports": { 'k:{"containerPort":80,"protocol":"TCP"}': { ".": {}, "f:containerPort": {} } },
        },
      },
    },
  });
});

test("extract keeps what is owned, and the keys that locate it", () => {
  const owned = { "f:spec": { "f:containers": { 'k:{"name":"web"}': { "f:image": {} } } } };
  expect(extract(pod({ image: "i", tty: true }), owned, POD.schema)).toEqual(pod({ image: "i" }));
});
