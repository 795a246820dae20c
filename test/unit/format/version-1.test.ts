// The fixtures are what version 1 stored and planned. They are never regenerated: a later version has to read them.
import { readFileSync } from "node:fs";
import { applyPlan, snapshot } from "kubeplan";
import { run } from "kubeplan/run";
import { createCluster } from "kubeplan/testing";
import { expect, it } from "vitest";
import { idsOf, planOf, rightOf } from "../../support/planning.js";

const fixture = (name: string): any =>
  JSON.parse(readFileSync(new URL(`version-1/${name}.json`, import.meta.url), "utf8"));
const [desired, before, firstPlan, after] = ["desired", "before", "plan", "after"].map(fixture);
const now = "2030-01-01T00:00:00Z";

it("finds nothing to write in what version 1 stored", () => {
  expect(planOf(desired, rightOf(snapshot(after)), { now })).toMatchObject({ steps: [], blocked: [] });
});

it("finds all that version 1 recorded when it leaves the spec", () => {
  const emptied = planOf(
    { manager: desired.manager, owner: after.find(({ kind }: any) => kind === "App"), policy: { allowEmpty: true } },
    rightOf(snapshot(after)),
    { now },
  );
  expect(idsOf(emptied)).toEqual(
    expect.arrayContaining([
      "delete:Secret/far/login",
      "delete:Secret/shop/tls",
      "contribute:ServiceAccount/shop/default",
      "release:PersistentVolumeClaim/shop/data",
      "update:App.kubeplan.test/shop/app",
    ]),
  );
});

it("plans the steps that version 1 planned, and simulates its plan", () => {
  const state = rightOf(snapshot(before));
  const [fence, ...rest] = idsOf(firstPlan);
  const orphanWitness = "fold:App.kubeplan.test/shop/app";
  expect(idsOf(planOf(desired, state, { now }))).toEqual([fence, orphanWitness, ...rest]);
  expect(idsOf(planOf(desired, applyPlan(state, firstPlan), { now }))).toEqual([]);
});

it("runs version 1's plan JSON", async () => {
  const cluster = createCluster({ objects: before, without: ["workloads", "cert-manager", "claim-binder"] });
  expect((await run(firstPlan, cluster.send)).state).toBe("converged");
  expect(idsOf(planOf(desired, rightOf(snapshot(cluster.list())), { now }))).toEqual([]);
});
