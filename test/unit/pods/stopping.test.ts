// A workload is gone only when its pods have stopped.
import { expect, it } from "vitest";
import { account, configMap, deployment, job, ref, statefulSet } from "../../support/manifests.js";
import { claimTemplate, image, withPods } from "../../support/pods.js";
import { recreating, runOnce } from "../../support/situations.js";

const base = configMap("base");
const pod = { serviceAccountName: "runner" };
const endless = { pods: { fate: () => "stalls" as const } };

it.each([
  ["StatefulSet", statefulSet("w", { pod, spec: { replicas: 2 } })],
  ["DaemonSet", { ...deployment("w", { pod }), kind: "DaemonSet" }],
  ["Job", job("w", { pod })],
])("prunes the account of a %s only once its pods have stopped", async (kind, workload) => {
  const { runFor, pods, live } = await withPods(kind === "Job" ? endless : {});
  await runFor(30, [base, account("runner"), workload]);
  expect(pods()).not.toEqual([]);
  await runFor(90, [base], () => expect(pods().length === 0 || live(account("runner")) !== undefined).toBe(true));
  expect([pods(), live(account("runner"))]).toEqual([[], undefined]);
});

it("counts a pruned member against its rollout's budget until its pods have stopped", async () => {
  const { runFor, pods } = await withPods();
  const shards = ["a", "b", "c"].map((name) => deployment(name));
  const rollouts = [{ members: shards.map(ref) }];
  await runFor(20, { objects: [base, ...shards], rollouts });
  const stopping = new Set<number>();
  await runFor(150, { objects: [base], rollouts }, () => {
    stopping.add(pods().filter(({ metadata }) => metadata.deletionTimestamp).length);
  });
  expect([Math.max(...stopping), pods()]).toEqual([1, []]);
});

it.each([
  ["its template changes", (tag: string) => recreating(job("load", { container: image(tag) })), undefined],
  ["somebody deletes it in the background", (_tag: string) => runOnce(job("load")), "Background"],
  ["somebody deletes it and orphans its pod", (_tag: string) => runOnce(job("load")), "Orphan"],
])("starts no second run of a Job beside the first when %s", async (_, load, propagationPolicy) => {
  const { cluster, runFor, pods, live } = await withPods(endless);
  await runFor(10, [load("1")]);
  const [first] = pods();
  if (propagationPolicy) cluster.delete(live(load("1")), { propagationPolicy });
  const check = () => expect(pods().length).toBeLessThan(2);
  await runFor(20, [load("2")], check);
  cluster.delete(first);
  await runFor(60, [load("2")], check);
  expect(pods().map(({ metadata }) => metadata.uid === first.metadata.uid)).toEqual([false]);
});

/** A StatefulSet whose foreground deletion would never end, because a surplus pod and its claim wait for each other. */
async function scalingDown() {
  const made = await withPods();
  const policy = { persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" } };
  const db = (replicas: number) => statefulSet("db", { pod, spec: { replicas, ...claimTemplate("1Gi"), ...policy } });
  await made.runFor(50, [base, account("runner"), db(4)]);
  await made.runFor(5, [base, account("runner"), db(1)]);
  expect(made.pods()).toHaveLength(4);
  return made;
}

it("prunes a StatefulSet with whenScaled: Delete in the middle of a scale-down", async () => {
  const { runFor, pods, live } = await scalingDown();
  const { state } = await runFor(180, [base]);
  expect([state, live(statefulSet("db")), pods()]).toEqual(["converged", undefined, []]);
});

it("keeps the account of such a StatefulSet while the pass waits for its pods", async () => {
  const { world, cluster, pods } = await scalingDown();
  const left: unknown[] = [];
  await world.reconcile([base], { waitMs: 120_000 }, (request) => {
    if (request.method === "DELETE" && request.path.includes("serviceaccounts")) left.push(pods());
    return cluster.send(request);
  });
  expect(left).toEqual([[]]);
});

it("takes such a StatefulSet for gone only once its pods have stopped", async () => {
  const { world, pods } = await scalingDown();
  const { state } = await world.reconcile([base, account("runner")], { waitMs: 120_000 });
  expect([state, pods()]).toEqual(["converged", []]);
});

it("keeps the account of such a StatefulSet when its pods outlast the wait", async () => {
  const { pass, pods, live } = await scalingDown();
  await pass([base]);
  await pass([base]);
  expect([pods().length > 0, live(account("runner"))?.kind]).toEqual([true, "ServiceAccount"]);
});

it("keeps what the stopping pods of a workload name, although somebody else has deleted that workload", async () => {
  const { world, cluster, runFor, pods, live } = await withPods();
  const db = statefulSet("db", { pod });
  await runFor(20, [base, account("runner"), db]);
  await world.delete(db);
  cluster.advance(1000);
  const counts = new Set<number>();
  const { state } = await runFor(90, [base], () => counts.add(live(account("runner")) ? -1 : pods().length));
  expect([state, [...counts]]).toEqual(["converged", [-1, 0]]);
});
