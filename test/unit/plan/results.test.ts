import fc from "fast-check";
import { concatAll } from "fp-ts/lib/Monoid.js";
import { run } from "kubeplan/run";
import { createCluster } from "kubeplan/testing";
import { expect, test } from "vitest";
import { combine, result, Results } from "../../../src/plan/tasks/result.js";
import { planOf } from "../../support/planning.js";

test("combining many results at once gives what the monoid gives", () => {
  const parts = Object.fromEntries(
    Object.keys(Results.empty).map((part) => [part, fc.array(fc.nat(), { maxLength: 2 })]),
  );
  const results = fc.array(fc.record(parts, { requiredKeys: [] }).map((each) => result(each)));
  fc.assert(
    fc.property(results, (all) => void expect(combine(all)).toEqual(concatAll(Results)(all))),
    { seed: 1 },
  );
});

test("a stored plan with the note unknown-option still runs", async () => {
  const empty = planOf([]);
  const notes = [{ code: "unknown-option", target: empty.owner, cause: "kubeplan has no option", remedy: "" }] as const;
  expect(await run({ ...empty, notes }, createCluster().send)).toMatchObject({ state: "converged", notes });
});
