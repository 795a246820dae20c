import { applyPlan, objectsOf, snapshot } from "kubeplan";
import { expect, test } from "vitest";
import { configMap } from "../../support/manifests.js";
import { clusterOf, planOf } from "../../support/planning.js";

const state = clusterOf();
const install = planOf({ objects: [configMap("a", { key: "value" })] }, state);
const NO_SNAPSHOT = "snapshot: it is not a snapshot. Pass the `right` of what `snapshot()` returns.";
const BAD_NOW = "options.now: this text is not allowed here. Set it to a date, epoch milliseconds or an RFC 3339 time.";

test.each<[string, any, any, any, string]>([
  ["an Either for the snapshot", snapshot([]), install, {}, NO_SNAPSHOT],
  ["the arguments swapped", install, state, {}, NO_SNAPSHOT],
  [
    "an Either for the plan",
    state,
    { _tag: "Right", right: install },
    {},
    "plan: it is an Either, not a plan. Pass the `right` of what `plan()` returns.",
  ],
  ["no plan", state, undefined, {}, "plan: it is missing. Set it to a plan."],
  ["a list of steps", state, install.steps, {}, "plan: expected a plan, found a list. Set it to a plan."],
  ["a plan without steps", state, { ...install, steps: undefined }, {}, "plan.steps: it is missing. Set it to a list."],
  [
    "a damaged step",
    state,
    { ...install, steps: [{ ...install.steps[0], after: undefined }] },
    {},
    "plan.steps[0].after: it is missing. Set it to a list.",
  ],
  ["a bad time", state, install, { now: "soon" }, BAD_NOW],
  ["null for the options", state, install, null, "options: expected an object, found null. Set it to an object."],
])("applyPlan says what is wrong with %s", (_, given, plan, options, message) => {
  expect(() => applyPlan(given, plan, options)).toThrow(new TypeError(`applyPlan: ${message}`));
});

test("applyPlan takes a plan that lacks only what it does not read", () => {
  const steps = install.steps.map((step) => ({ ...step, reason: undefined, changes: undefined }));
  const applied = applyPlan(state, { manager: install.manager, steps } as any, { now: null } as any);
  expect(objectsOf(applied)).toEqual(objectsOf(applyPlan(state, install)));
  expect(objectsOf(applied).map(({ metadata }) => metadata.name)).toContain("a");
});

test.each([[snapshot([])], [[]], [undefined]])("objectsOf says that %j is no snapshot", (given: any) => {
  expect(() => objectsOf(given)).toThrow(new TypeError(`objectsOf: ${NO_SNAPSHOT}`));
});
