import { inspect } from "node:util";
import { expect, test } from "vitest";
import { explain, maskPlan } from "../../../src/explain/index.js";
import { LAST_APPLIED } from "../../../src/model/format.js";
import { PlanCodec, type Step } from "../../../src/model/step.js";
import { prepare } from "../../../src/index.js";
import { secret } from "../../support/manifests.js";
import { desire, rightOf } from "../../support/planning.js";
import { planOf, ref, step, update } from "./plans.js";

const VALUE = "aHVudGVyMg==";
const TARGET = ref("Secret", "db");
const SECRET = { apiVersion: "v1", kind: "Secret", data: { password: VALUE } };
const annotations = { [LAST_APPLIED]: JSON.stringify(SECRET) };
const base = step(TARGET, "why");
const fence = { uid: "u", deleting: false, records: "r" };

test.each<[string, Step]>([
  ["a body", { ...base, action: "create", body: SECRET, changes: [] }],
  ["stringData", update(TARGET, [], { stringData: { password: VALUE } })],
  ["data that is no map", update(TARGET, [], { data: VALUE })],
  ["a patch", { ...base, action: "patch", purpose: "fold", body: { data: SECRET.data }, changes: [] }],
  ["a replacement", { ...base, action: "delete", body: {}, replacement: SECRET }],
  ["an assumed owner", { ...base, action: "confirm", fence, assumed: SECRET }],
  ["a digest", { ...update(TARGET, []), seen: VALUE }],
  ["kubectl's annotation", update(TARGET, [], { metadata: { annotations } })],
  ["a change of data", update(TARGET, [{ op: "add", path: "data.password", after: VALUE }])],
  ["a change of annotations", update(TARGET, [{ op: "remove", path: "metadata.annotations", before: annotations }])],
  ["an embedded Secret", update(ref("Bundle", "b"), [{ op: "add", path: "x", after: [SECRET] }], { x: [SECRET] })],
])("masks %s", (_, secretStep) => {
  const plan = planOf([secretStep]);
  const masked = maskPlan(plan);
  expect(JSON.stringify(masked) + explain(plan, { showBodies: true })).not.toContain(VALUE);
  expect(PlanCodec.is(masked)).toBe(true);
  expect(JSON.stringify(plan)).toContain(VALUE);
});

test("keeps a Secret's keys and removals, and all of other objects", () => {
  const other = update(ref("ConfigMap", "c"), [{ op: "add", path: "data.a", after: "1" }], { data: { a: "1" } });
  expect(maskPlan(planOf([update(TARGET, [], { data: { a: VALUE, b: null } }), other])).steps).toEqual([
    update(TARGET, [], { data: { a: "(secret)", b: null } }),
    other,
  ]);
});

test("shows a changed value only on request", () => {
  const plan = planOf([update(TARGET, [{ op: "replace", path: "data.password", secret: true }], SECRET)]);
  expect(explain(plan)).toContain("~ data.password: (secret)");
  expect(explain(plan, { showSecrets: true })).toContain(`~ data.password: "${VALUE}"`);
});

test("prints no Secret of a prepared spec when that is inspected", () => {
  const prepared = rightOf(prepare(desire([secret("login", { password: "hunter2-Zq" })])));
  expect(inspect(prepared, { depth: null, showHidden: true })).not.toContain("hunter2");
});
