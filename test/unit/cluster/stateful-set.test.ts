import { expect, test } from "vitest";
import type { JsonObject } from "../../../src/model/json/json.js";
import type { Cluster } from "../../../src/testing/index.js";
import { manifest } from "./manifests.js";
import {
  A_WHILE,
  claim,
  claimSpec,
  fullCluster,
  listOf,
  makeUnready,
  podsIn,
  SECOND,
  statusOf,
  workload,
} from "./workloads.js";

const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: claimSpec() }];
const set = (image: string, spec: JsonObject = {}) =>
  workload("StatefulSet", image, { replicas: 2, volumeClaimTemplates, ...spec });
const retaining = (whenDeleted: string, whenScaled: string, replicas = 2) =>
  set("v1", { replicas, persistentVolumeClaimRetentionPolicy: { whenDeleted, whenScaled } });
const SET = set("v1");

function after(...specs: ReturnType<typeof set>[]): Cluster {
  const cluster = fullCluster();
  for (const spec of specs) {
    cluster.apply(spec);
    cluster.advance(A_WHILE);
  }
  return cluster;
}

function deletePod(cluster: Cluster, name: string): void {
  cluster.delete(manifest("v1 Pod", name));
  cluster.advance(A_WHILE);
}

const claimsIn = (cluster: Cluster): string[] =>
  listOf(cluster, "v1 PersistentVolumeClaim").map(({ metadata }) => metadata.name);

test("an update replaces one Pod at a time, from the highest ordinal, and keeps the data", () => {
  const cluster = after(SET);
  const data = cluster.dataOf(claim("data-app-1"));
  cluster.apply(set("v2"));
  const stages = [0, 30, 10, 30, 10].map((seconds) => (cluster.advance(seconds * SECOND), podsIn(cluster).join(", ")));
  expect(stages).toEqual([
    "v1 ready, v1 stopping",
    "v1 ready, v2 running",
    "v1 stopping, v2 ready",
    "v2 running, v2 ready",
    "v2 ready, v2 ready",
  ]);
  const { currentRevision, updateRevision } = statusOf(cluster, SET);
  expect(currentRevision).toBe(updateRevision);
  expect(data).toBeDefined();
  expect(cluster.dataOf(claim("data-app-1"))).toBe(data);
});

test("a Pod counts as available, and lets the next one start, only after minReadySeconds", () => {
  const cluster = fullCluster({}, { objects: [set("v1", { minReadySeconds: 20 })] });
  cluster.advance(29 * SECOND);
  expect(statusOf(cluster, SET)).toMatchObject({ replicas: 1, readyReplicas: 1, availableReplicas: 0 });
  cluster.advance(SECOND);
  expect(statusOf(cluster, SET)).toMatchObject({ replicas: 2, readyReplicas: 1, availableReplicas: 1 });
});

test("a Pod below the partition comes back from the older revision", () => {
  const cluster = after(SET, set("v2", { updateStrategy: { rollingUpdate: { partition: 1 } } }));
  deletePod(cluster, "app-0");
  expect(podsIn(cluster)).toEqual(["v1 ready", "v2 ready"]);
});

test("with OnDelete, only a Pod that is deleted is updated", () => {
  const updateStrategy = { type: "OnDelete" };
  const cluster = after(set("v1", { updateStrategy }), set("v2", { updateStrategy }));
  deletePod(cluster, "app-0");
  expect(podsIn(cluster)).toEqual(["v2 ready", "v1 ready"]);
});

test("an ordered set stays stuck on a bad Pod after its template is mended, and a parallel one does not", () => {
  const history = (podManagementPolicy: string) =>
    after(...["v1", "fails", "v2"].map((image) => set(image, { podManagementPolicy })));
  expect(podsIn(history("Parallel"))).toEqual(["v2 ready", "v2 ready"]);
  const ordered = history("OrderedReady");
  expect(podsIn(ordered)).toEqual(["v1 ready", "fails running"]);
  deletePod(ordered, "app-1");
  expect(podsIn(ordered)).toEqual(["v2 ready", "v2 ready"]);
});

test.for([
  ["Retain", "Retain", ["data-app-0", "data-app-1"], ["data-app-0", "data-app-1"]],
  ["Retain", "Delete", ["data-app-0"], ["data-app-0"]],
  ["Delete", "Retain", ["data-app-0", "data-app-1"], []],
  ["Delete", "Delete", ["data-app-0"], []],
] as const)("whenDeleted %s, whenScaled %s", ([whenDeleted, whenScaled, onceScaled, onceDeleted]) => {
  const cluster = after(retaining(whenDeleted, whenScaled), retaining(whenDeleted, whenScaled, 1));
  expect(claimsIn(cluster)).toEqual(onceScaled);
  cluster.delete(SET);
  cluster.advance(A_WHILE);
  expect(claimsIn(cluster)).toEqual(onceDeleted);
});

test("a change to Retain misses the claims of removed replicas and of unready Pods", () => {
  const cluster = after(retaining("Delete", "Retain", 3), retaining("Delete", "Retain", 2));
  makeUnready(cluster, "app-1");
  cluster.apply(retaining("Retain", "Retain", 2));
  cluster.delete(SET);
  cluster.advance(A_WHILE);
  expect(claimsIn(cluster)).toEqual(["data-app-0"]);
});

test("a foreground deletion in mid-scale-down never ends, because a Pod and its claim wait for each other", () => {
  const cluster = after(retaining("Retain", "Delete"));
  cluster.apply(retaining("Retain", "Delete", 0));
  cluster.delete(SET, { propagationPolicy: "Foreground" });
  cluster.advance(A_WHILE);
  expect([cluster.get(SET)?.kind, podsIn(cluster), claimsIn(cluster)]).toEqual([
    "StatefulSet",
    ["v1 stopping"],
    ["data-app-0"],
  ]);
});

test("a set that is created again adopts its orphans, and without replicas deletes the data of all but one", () => {
  const cluster = after(retaining("Retain", "Delete"));
  const first = listOf(cluster, "v1 Pod")[0].metadata.uid;
  cluster.delete(SET, { propagationPolicy: "Orphan" });
  cluster.apply(set("v1", { replicas: undefined, persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" } }));
  cluster.advance(A_WHILE);
  expect(listOf(cluster, "v1 Pod").map(({ metadata }) => metadata.uid)).toEqual([first]);
  expect(claimsIn(cluster)).toEqual(["data-app-0"]);
});

test("a set that is created again while its claims are going gets new, empty ones", () => {
  const cluster = after(retaining("Delete", "Retain"));
  const data = cluster.dataOf(claim("data-app-0"));
  cluster.delete(SET);
  cluster.apply(SET);
  cluster.advance(A_WHILE);
  expect(podsIn(cluster)).toEqual(["v1 ready", "v1 ready"]);
  expect([undefined, data]).not.toContain(cluster.dataOf(claim("data-app-0")));
});
