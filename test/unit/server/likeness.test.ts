import { expect, test } from "vitest";
import { Likeness } from "../../../src/testing/server/program/likeness.js";

test("a generated value may differ, but may not be missing", () => {
  const likeness = new Likeness((role) => role);
  const secret = (data: Record<string, string>) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: "a" },
    data,
  });
  const fresh = secret({ password: btoa("first") });
  likeness.noteVarying(likeness.placeOf(fresh, ["data", "password"]));
  expect(likeness.differences(secret({ password: btoa("second") }), fresh, new Map())).toEqual([]);
  expect(likeness.differences(secret({}), fresh, new Map())).toHaveLength(1);
});
