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

  const EDITS: Record<string, readonly (object | undefined)[]> = {
    "begins with assumeCurrent": [undefined, { assumeCurrent: true }],
    "gets keys": [{}, { keys: ["a"] }],
    "loses keys": [{ keys: ["a", "b", "c"] }, { keys: ["a"] }],
  };
  for (const [name, [before, after]] of Object.entries(EDITS))
    for (const expires of ["before", "after"])
      scenario(
        `a Job that expires ${expires} its stamp ${name} runs again only for a change that counts`,
        async (world) => {
          const spec = (options: object | undefined, a = "1") => ({
            objects: [configMap("base", { a, b: "1", c: "1" }), seed],
            stamps: options && [{ from: [ref(base)], to: ref(seed), key: "example.com/base", ...options }],
          });
          await world.reconcile(spec(before), BRIEFLY);
          await endJob(world, "seed", "Succeeded");
          await world.converge(spec(before));
          if (expires === "after") await world.converge(spec(after));
          await world.delete(seed);
          await world.expectGone(seed);
          await world.converge(spec(after));
          expect(await world.get(seed)).toBeUndefined();
          // The stored form, which never changes.
          const record = (await world.get(world.owner)).metadata.annotations["kubeplan/completed"];
          expect(record).toMatch("keys" in after! ? /"([\da-f]{32} ){2}[\da-f-]{36} a"/ : /"[\da-f]{32}"/);
          await world.reconcile(spec(after, "2"), BRIEFLY);
          expect(await world.get(seed)).toBeDefined();
        },
      );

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
