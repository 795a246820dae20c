// Manifests and probes for the full model of pods.
import type { JsonObject } from "../../../src/model/json/json.js";
import type { ApiObject } from "../../../src/model/object.js";
import { createCluster, type Cluster, type ClusterOptions } from "../../../src/testing/index.js";
import { manifest } from "./manifests.js";

export const SECOND = 1000;
/** Long enough for any rollout in these tests, and shorter than a Deployment's progress deadline. */
export const A_WHILE = 500 * SECOND;

export const imageOf = (pod: any): string => pod.spec.containers[0].image;

/** Pods take 10 s to start and 30 s to stop. The images "fails" and "stalls" do as they say. */
export function fullCluster(pods: ClusterOptions["pods"] = {}, more: ClusterOptions = {}): Cluster {
  const fate = (pod: ApiObject) => (["fails", "stalls"] as const).find((each) => each === imageOf(pod)) ?? "succeeds";
  return createCluster({ pods: { model: "full", fate, ...pods }, ...more });
}

export const podSpec = (image: string, more: JsonObject = {}): JsonObject => ({
  containers: [{ name: "main", image }],
  ...more,
});

export const pod = (spec: JsonObject): ApiObject => manifest("v1 Pod", "app", { spec });

export function workload(kind: string, image: string, spec: JsonObject = {}, inPod: JsonObject = {}): ApiObject {
  const labels = { app: "app" };
  const template = { metadata: { labels }, spec: podSpec(image, inPod) };
  return manifest(`apps/v1 ${kind}`, "app", { spec: { selector: { matchLabels: labels }, template, ...spec } });
}

export const jobSpec = (image: string, spec: JsonObject = {}, restartPolicy = "Never"): JsonObject => ({
  template: { spec: podSpec(image, { restartPolicy }) },
  ...spec,
});

export const claimSpec = (storage = "1Gi", more: JsonObject = {}): JsonObject => ({
  accessModes: ["ReadWriteOnce"],
  resources: { requests: { storage } },
  ...more,
});

export const claim = (name: string, spec = claimSpec()): ApiObject =>
  manifest("v1 PersistentVolumeClaim", name, { spec });

export function listOf(cluster: Cluster, type: string): any[] {
  const [apiVersion = "", kind = ""] = type.split(" ");
  return cluster.list({ apiVersion, kind });
}

export const statusOf = (cluster: Cluster, object: ApiObject): any => cluster.get(object)?.status;

export const conditionIn = (status: any, type: string): any =>
  status.conditions?.find((each: any) => each.type === type);

/** Each Pod as its image and state, such as "v1 ready", by name. */
export function podsIn(cluster: Cluster): string[] {
  return listOf(cluster, "v1 Pod").map((each) => {
    const isReady = conditionIn(each.status, "Ready")?.status === "True";
    const state = each.metadata.deletionTimestamp ? "stopping" : isReady ? "ready" : each.status.phase.toLowerCase();
    return `${imageOf(each)} ${state}`;
  });
}

export function makeUnready(cluster: Cluster, name: string): void {
  const status = { conditions: [{ type: "Ready", status: "False" }] };
  cluster.patch(manifest("v1 Pod", name), { status }, { subresource: "status" });
}
