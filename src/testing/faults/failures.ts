// Pods and Jobs that fail through no fault of the reconciler's.
import { numberAt, objectAt, stringAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { failureOf, hasEnded, isSuspended } from "../cluster/controllers/pods.js";
import { isReady } from "../cluster/pod-state.js";
import type { Client } from "../cluster/types.js";

const AS_KUBELET = { manager: "kubelet", subresource: "status" } as const;

const readyField = ({ kind }: ApiObject): readonly string[] =>
  kind === "DaemonSet" ? ["numberReady", "numberAvailable"] : ["readyReplicas", "availableReplicas"];

export function runsPods(object: ApiObject): boolean {
  if (isTerminating(object)) return false;
  if (object.apiVersion === "v1")
    return object.kind === "Pod" && object.metadata.ownerReferences?.[0]?.apiVersion !== "apps/v1";
  return object.apiVersion === "apps/v1" && readyField(object).some((key) => numberAt(object, "status", key));
}

/** For the full model of pods, whose controllers would at once correct a workload's counts. */
export function isReadyPod(object: ApiObject): boolean {
  return (
    object.kind === "Pod" &&
    stringAt(object, "spec", "restartPolicy") === "Always" &&
    isReady(object) &&
    !isTerminating(object)
  );
}

/** Its readiness probe fails until the function that this returns is called. */
export function failProbe(client: Client, pod: ApiObject): () => boolean {
  const report = (status: string): unknown =>
    client.patch(
      pod,
      { status: { conditions: [{ type: "Ready", status, lastTransitionTime: client.now() }] } },
      AS_KUBELET,
    );
  report("False");
  return () => {
    const isSame = client.get(pod)?.metadata.uid === pod.metadata.uid;
    if (isSame) report("True");
    return isSame;
  };
}

export function isRunningJob(object: ApiObject): boolean {
  return (
    object.apiVersion === "batch/v1" &&
    object.kind === "Job" &&
    !hasEnded(object) &&
    !isSuspended(object) &&
    !isTerminating(object)
  );
}

/** A Job or a bare Pod fails for good. A workload's pods come back when the function that this returns is called. */
export function fail(client: Client, object: ApiObject): (() => boolean) | undefined {
  if (object.apiVersion !== "apps/v1")
    return void client.patch(object, { status: failureOf(object, client.now()) }, AS_KUBELET);
  const counts = (less: number): Record<string, number> =>
    Object.fromEntries(
      readyField(object).map((key) => [key, Math.max(0, (numberAt(objectAt(object, "status"), key) ?? 0) - less)]),
    );
  client.patch(object, { status: counts(1) }, AS_KUBELET);
  return () => {
    const { uid, generation } = client.get(object)?.metadata ?? {};
    const isSame = uid === object.metadata.uid && generation === object.metadata.generation;
    if (isSame) client.patch(object, { status: counts(0) }, AS_KUBELET);
    return isSame;
  };
}
