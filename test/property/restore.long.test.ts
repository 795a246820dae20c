// A restore from a backup gives every object another uid. That is no reason to run a Job again, or to make another password.
import fc from "fast-check";
import { reconcile } from "kubeplan/run";
import { blueprints, blueprintWorld, createCluster, desiredBy, type Cluster } from "kubeplan/testing";
import { expect, test } from "vitest";
import { exported } from "../support/situations.js";
import { PLAN_OPTIONS } from "./plan-options.js";

const RUNS = Number(process.env.KUBEPLAN_RUNS ?? 30);
const PARTS = ["database", "password", "config", "restarts", "migration", "licence", "connection"] as const;
const world = blueprintWorld(PARTS);
/** A backup leaves out finished Jobs, and what controllers make again. */
const BACKED_UP = /^(?:App|Secret|ConfigMap|Service|StatefulSet)$/;

/** Returns the last outcome, and every write on the way. */
async function settle(cluster: Cluster, owner: any) {
  const outcomes = [];
  for (let pass = 0; pass < 5; pass++) {
    const options = { ...PLAN_OPTIONS, now: cluster.now, sleep: cluster.advance };
    outcomes.push(await reconcile(desiredBy(cluster.get(owner)!), cluster.send, options));
    for (let step = 0; step < 4; step++) cluster.advance(15_000);
  }
  return { last: outcomes.at(-1)!, writes: outcomes.flatMap(({ writes }) => writes) };
}

test("a restored owner runs no finished Job again, deletes nothing, and keeps every Secret's values", async () => {
  let withJobs = 0;
  for (const blueprint of fc.sample(blueprints(PARTS), { seed: 1, numRuns: RUNS, unbiased: true })) {
    const cluster = createCluster({ ...world.cluster, objects: world.objects, log: false });
    const owner = cluster.apply(world.owner(blueprint));
    const installed = await settle(cluster, owner);
    if (installed.last.state !== "converged" || installed.last.unready?.length) continue;
    if (installed.writes.some(({ target }) => target.kind === "Job")) withJobs++;

    const backup = cluster
      .list()
      .filter(({ kind, metadata }) => BACKED_UP.test(kind) && metadata.namespace === "default");
    const objects = world.objects!.filter(({ kind }) => !BACKED_UP.test(kind!));
    const restored = createCluster({ ...world.cluster, objects, log: false });
    for (const each of backup) if (!restored.get(each)) restored.create(exported(each), { manager: "restorer" });
    expect(restored.get(owner)!.metadata.uid).not.toBe(owner.metadata.uid);

    const { last, writes } = await settle(restored, owner);
    const harmful = writes.filter(({ action, target }) => action === "delete" || target.kind === "Job");
    const secrets = backup.filter(({ kind, metadata }) => kind === "Secret" && metadata.name.startsWith("one-"));
    expect([last.state, harmful], JSON.stringify(blueprint)).toEqual(["converged", []]);
    expect(secrets.map((each) => restored.get(each)?.data)).toEqual(secrets.map(({ data }) => data));
  }
  expect(withJobs).toBeGreaterThan(RUNS / 10);
});
