import { expect, test } from "vitest";
import type { JsonObject } from "../../../src/model/json/json.js";
import { manifest } from "./manifests.js";
import {
  A_WHILE,
  claim,
  claimSpec,
  conditionIn,
  fullCluster,
  listOf,
  pod,
  podsIn,
  podSpec,
  SECOND,
  statusOf,
} from "./workloads.js";

const disks = (more: JsonObject = {}) =>
  manifest("storage.k8s.io/v1 StorageClass", "disks", {
    provisioner: "a.test/disks",
    allowVolumeExpansion: true,
    ...more,
  });
const data = (size = "1Gi", more: JsonObject = {}) =>
  claim("data", claimSpec(size, { storageClassName: "disks", ...more }));
const DATA = data();
const USER = pod(podSpec("v1", { volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }] }));

test("a claim keeps its data until its Pod has stopped, and comes back with other data", () => {
  const cluster = fullCluster({}, { objects: [disks(), DATA, USER] });
  const token = cluster.dataOf(DATA);
  cluster.delete(DATA);
  cluster.delete(USER);
  cluster.advance(29 * SECOND);
  expect(token).toBeDefined();
  expect(cluster.dataOf(DATA)).toBe(token);
  cluster.advance(SECOND);
  expect([cluster.dataOf(DATA), listOf(cluster, "v1 PersistentVolume")]).toEqual([undefined, []]);
  cluster.apply(DATA);
  expect([undefined, token]).not.toContain(cluster.dataOf(DATA));
});

test("a retained volume gives its data to a new claim, once it no longer names the old one", () => {
  const cluster = fullCluster({}, { objects: [disks({ reclaimPolicy: "Retain" }), DATA] });
  const [token, [volume]] = [cluster.dataOf(DATA), listOf(cluster, "v1 PersistentVolume")];
  cluster.delete(DATA);
  cluster.apply(data("1Gi", { volumeName: volume.metadata.name }));
  expect([statusOf(cluster, volume).phase, statusOf(cluster, DATA).phase]).toEqual(["Released", "Pending"]);
  cluster.patch(volume, { spec: { claimRef: null } });
  expect(cluster.dataOf(DATA)).toBe(token);
});

test("a clone waits for its source, and has the same data", () => {
  const clone = claim("clone", claimSpec("1Gi", { dataSource: { kind: "PersistentVolumeClaim", name: "data" } }));
  const cluster = fullCluster({}, { objects: [disks(), clone] });
  expect(statusOf(cluster, clone).phase).toBe("Pending");
  cluster.apply(DATA);
  expect(statusOf(cluster, clone).phase).toBe("Bound");
  expect(cluster.dataOf(clone)).toBe(cluster.dataOf(DATA));
});

test("a claim waits for its class, and for its first Pod if the class says so", () => {
  const cluster = fullCluster({}, { objects: [DATA] });
  const phases = [disks({ volumeBindingMode: "WaitForFirstConsumer" }), USER].map((next) => {
    const { phase } = statusOf(cluster, DATA);
    cluster.apply(next);
    return phase;
  });
  expect([phases, podsIn(cluster)]).toEqual([["Pending", "Pending"], ["v1 running"]]);
});

test("a claim whose volume is forced away is lost", () => {
  const cluster = fullCluster({}, { objects: [disks(), DATA] });
  const [volume] = listOf(cluster, "v1 PersistentVolume");
  cluster.delete(volume);
  expect(cluster.dataOf(DATA)).toBeDefined();
  cluster.patch(volume, { metadata: { finalizers: null } });
  expect([statusOf(cluster, DATA).phase, cluster.dataOf(DATA)]).toEqual(["Lost", undefined]);
});

test("a claim that is given as bound has data", () => {
  const bound = { ...data("1Gi", { volumeName: "old" }), status: { phase: "Bound", capacity: { storage: "1Gi" } } };
  const cluster = fullCluster({}, { objects: [disks(), { ...bound, metadata: { name: "data", uid: "given" } }] });
  expect(cluster.dataOf(DATA)).toBeDefined();
});

test("an expansion takes time, and one that fails can be tried again at a smaller size", () => {
  const expansion = (each: any) => (each.spec.resources.requests.storage === "9Ti" ? "fails" : "succeeds");
  const cluster = fullCluster({ expansion }, { objects: [disks(), DATA] });
  const token = cluster.dataOf(DATA);
  cluster.apply(data("9Ti"));
  cluster.advance(A_WHILE);
  expect(statusOf(cluster, DATA)).toMatchObject({
    capacity: { storage: "1Gi" },
    allocatedResourceStatuses: { storage: "ControllerResizeInfeasible" },
  });
  expect(() => cluster.apply(DATA)).toThrow("can not be less than status.capacity");
  cluster.apply(data("2Gi"));
  cluster.advance(9 * SECOND);
  expect(statusOf(cluster, DATA).capacity).toEqual({ storage: "1Gi" });
  expect(conditionIn(statusOf(cluster, DATA), "ControllerResizeError")).toBeUndefined();
  cluster.advance(SECOND);
  expect(statusOf(cluster, DATA).capacity).toEqual({ storage: "2Gi" });
  expect([statusOf(cluster, DATA).conditions, cluster.dataOf(DATA)]).toEqual([undefined, token]);
});
