import * as fc from "fast-check";
import { expect, test } from "vitest";
import { manifest } from "./manifests.js";
import { A_WHILE, conditionIn, fullCluster, listOf, podsIn, SECOND, statusOf, workload } from "./workloads.js";

const APP = workload("Deployment", "v1");

function rolledOut(first: typeof APP): ReturnType<typeof fullCluster> {
  const cluster = fullCluster({}, { objects: [first] });
  cluster.advance(A_WHILE);
  return cluster;
}

test("a rolling update keeps within maxSurge and maxUnavailable, and ends", () => {
  const sizes = fc.record({ replicas: fc.integer({ min: 1, max: 5 }), maxSurge: fc.nat(2), maxUnavailable: fc.nat(2) });
  const property = fc.property(sizes, ({ replicas, ...rollingUpdate }) => {
    fc.pre(rollingUpdate.maxSurge + rollingUpdate.maxUnavailable > 0);
    const at = (image: string) => workload("Deployment", image, { replicas, strategy: { rollingUpdate } });
    const cluster = rolledOut(at("v1"));
    cluster.apply(at("v2"));
    for (let tick = 0; tick < 9; tick++, cluster.advance(10 * SECOND)) {
      const pods = podsIn(cluster).filter((each) => !each.endsWith("stopping"));
      expect(pods.length).toBeLessThanOrEqual(replicas + rollingUpdate.maxSurge);
      const ready = pods.filter((each) => each.endsWith("ready"));
      expect(ready.length).toBeGreaterThanOrEqual(replicas - rollingUpdate.maxUnavailable);
    }
    expect(podsIn(cluster)).toEqual(Array(replicas).fill("v2 ready"));
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});

test("a Deployment reports its rollout as complete while an old Pod is still stopping", () => {
  const cluster = rolledOut(APP);
  cluster.apply(workload("Deployment", "v2"));
  cluster.advance(10 * SECOND);
  expect(podsIn(cluster).toSorted()).toEqual(["v1 stopping", "v2 ready"]);
  expect(statusOf(cluster, APP).replicas).toBe(1);
  expect(conditionIn(statusOf(cluster, APP), "Progressing").reason).toBe("NewReplicaSetAvailable");
});

test.for([workload("Deployment", "v2", { strategy: { type: "Recreate" } }), workload("DaemonSet", "v2")])(
  "a $kind that replaces its Pod starts the new one only when the old one has stopped",
  (next) => {
    const cluster = rolledOut({ ...next, spec: { ...(next.spec as object), ...(APP.spec as object) } });
    cluster.apply(next);
    cluster.advance(29 * SECOND);
    expect(podsIn(cluster)).toEqual(["v1 stopping"]);
    cluster.advance(SECOND);
    expect(podsIn(cluster)).toEqual(["v2 running"]);
  },
);

test("a bad template keeps the old Pod, passes the progress deadline, and can be rolled back", () => {
  const cluster = rolledOut(APP);
  cluster.apply(workload("Deployment", "stalls"));
  const progress = () => conditionIn(statusOf(cluster, APP), "Progressing").reason;
  cluster.advance(599 * SECOND);
  expect(progress()).toBe("ReplicaSetUpdated");
  cluster.advance(SECOND);
  expect(progress()).toBe("ProgressDeadlineExceeded");
  expect(podsIn(cluster).toSorted()).toEqual(["stalls running", "v1 ready"]);
  cluster.apply(APP);
  cluster.advance(A_WHILE);
  expect([podsIn(cluster), progress()]).toEqual([["v1 ready"], "NewReplicaSetAvailable"]);
  expect(cluster.get(APP)?.metadata.annotations).toEqual({ "deployment.kubernetes.io/revision": "3" });
  expect(listOf(cluster, "apps/v1 ReplicaSet")).toHaveLength(2);
});

test("a Deployment reports that its Pods are refused, until their ServiceAccount is there", () => {
  const cluster = rolledOut(workload("Deployment", "v1", {}, { serviceAccountName: "app" }));
  expect(conditionIn(statusOf(cluster, APP), "ReplicaFailure").message).toContain("service account default/app");
  cluster.apply(manifest("v1 ServiceAccount", "app"));
  expect(podsIn(cluster)).toEqual(["v1 running"]);
  expect(conditionIn(statusOf(cluster, APP), "ReplicaFailure")).toBeUndefined();
});

test.for([
  ["Background", false, "v1 stopping"],
  ["Foreground", true, "v1 stopping"],
  ["Orphan", false, "v1 ready"],
] as const)("%s deletion", ([propagationPolicy, stays, pod]) => {
  const cluster = rolledOut(APP);
  cluster.delete(APP, { propagationPolicy });
  expect([cluster.get(APP) !== undefined, podsIn(cluster)]).toEqual([stays, [pod]]);
});

test("the workload controllers can be given a delay", () => {
  const cluster = fullCluster({}, { objects: [APP], delaysMs: { workloads: 3 * SECOND } });
  expect(podsIn(cluster)).toEqual([]);
  cluster.advance(A_WHILE);
  expect(podsIn(cluster)).toEqual(["v1 ready"]);
});
