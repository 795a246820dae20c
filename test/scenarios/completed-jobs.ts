// A pass that renders nothing, holds, fails or is blocked does not forget a run-once Job that has expired.
import { expect } from "vitest";
import { hold, type Live } from "kubeplan";
import { configMap, deployment, job, ref } from "../support/manifests.js";
import { BRIEFLY, endJob, runOnce } from "../support/situations.js";
import type { Scenario } from "./scenario.js";

const seed = runOnce(job("seed"));
const base = configMap("base");

const web = deployment("web");

const fail = (): never => {
  throw new Error("a bug");
};

const BETWEEN: Record<string, readonly [spec: any, state: string]> = {
  "renders nothing": [[], "blocked"],
  "holds another member": [{ derive: () => [hold(ref(base), "its source is missing")] }, "waiting"],
  "waits for a workload to be ready": [
    { objects: [base, web], derive: (live: Live) => (live.readiness(ref(web)), []) },
    "converged",
  ],
  "waits for somebody else's workload to exist": [
    { objects: [base], derive: (live: Live) => (live.readiness(ref(web)), []) },
    "converged",
  ],
  "throws in derive": [{ objects: [base], derive: fail }, "invalid"],
  "is refused by the server": [[base, deployment("web", { spec: { replicas: -1 } })], "blocked"],
  "is paused": [{ objects: [base], paused: true }, "waiting"],
};

export function completedJobs(scenario: Scenario): void {
  for (const [name, [between, state]] of Object.entries(BETWEEN)) {
    scenario(`an expired Job does not run again after a pass that ${name}`, async (world) => {
      await world.reconcile([base, seed], BRIEFLY);
      await endJob(world, "seed", "Succeeded");
      await world.converge([base, seed]);
      await world.delete(seed);
      await world.expectGone(seed);
      for (let pass = 0; pass < 2; pass++) expect((await world.reconcile(between, BRIEFLY)).state).toBe(state);
      await world.converge([base, seed]);
      expect(await world.get(seed)).toBeUndefined();
    });
  }

  scenario("an expired Job that was the only member does not run again after an empty render", async (world) => {
    await world.reconcile([seed], BRIEFLY);
    await endJob(world, "seed", "Succeeded");
    await world.converge([seed]);
    await world.delete(seed);
    await world.expectGone(seed);
    await world.reconcile([], BRIEFLY);
    await world.converge([seed]);
    expect(await world.get(seed)).toBeUndefined();
  });
}
