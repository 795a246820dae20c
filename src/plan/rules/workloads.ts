// What a workload's spec and status tell about its pods.
import { REVISION } from "../../model/format.js";
import { isEmpty, listAt, NONE, numberAt, objectAt, stringAt, words } from "../../model/json/json.js";
import type { ApiObject, Labels } from "../../model/object.js";
import { formatGroupKind, identityOf, type Ref } from "../../model/ref.js";
import type { Unknown, View } from "../../snapshot/view.js";
import type { Member } from "../input/member.js";
import { POD } from "../input/well-known.js";
import { holds } from "../readiness/verdicts.js";
import { waitForPodsStep, type Address } from "../tasks/steps.js";
import type { UnorderedStep } from "../tasks/task.js";

const REPLICATED = words("Deployment.apps StatefulSet.apps DaemonSet.apps ReplicaSet.apps ReplicationController");

export const statusCount = (workload: ApiObject, field: string): number => numberAt(workload, "status", field) ?? 0;

/** The counts in a status lag behind the pods, so a controller that has seen the workload is taken to have made some. */
export function hasPods(workload: ApiObject): boolean {
  const isSeen =
    statusCount(workload, "observedGeneration") > 0 || workload.metadata.annotations?.[REVISION] !== undefined;
  const counted = ["replicas", "terminatingReplicas", "currentNumberScheduled"].some(
    (each) => statusCount(workload, each) > 0,
  );
  return (
    counted ||
    listAt(workload, "status", "active").length > 0 ||
    (isSeen && (numberAt(workload, "spec", "replicas") ?? 0) > 0)
  );
}

/** Whether deleting it may leave pods to stop. One that was scaled to zero a moment ago still has some, and counts none. */
export function mayHavePods(workload: ApiObject): boolean {
  const kind = formatGroupKind(identityOf(workload));
  if (kind === "Job.batch") return !holds(workload, "Complete");
  if (kind === "CronJob.batch") return true;
  const isNewAndEmpty = workload.metadata.generation === 1 && numberAt(workload, "spec", "replicas") === 0;
  return REPLICATED.has(kind) && (!isNewAndEmpty || hasPods(workload));
}

export function selectorOf(workload: ApiObject): Labels {
  return (objectAt(workload, "spec", "selector", "matchLabels") ?? {}) as Labels;
}

/**
 * A StatefulSet that deletes the claims of its surplus pods makes each such pod its claim's owner. A foreground deletion then
 * never ends, because the pod waits for the claim and the claim for the pod.
 */
function mayDeadlock(workload: ApiObject): boolean {
  const isSeen = statusCount(workload, "observedGeneration") === workload.metadata.generation;
  return (
    stringAt(workload, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") === "Delete" &&
    (!isSeen || statusCount(workload, "replicas") > (numberAt(workload, "spec", "replicas") ?? 1))
  );
}

/** A test cluster often has only an API server, where a foreground deletion never ends. There no workload gets a status. */
function mayLackControllers(workload: ApiObject): boolean {
  const isSeen =
    statusCount(workload, "observedGeneration") > 0 || stringAt(workload, "status", "startTime") !== undefined;
  return !isSeen && !hasPods(workload) && !isEmpty(selectorOf(workload));
}

/** How to delete an object so that its pods have stopped when the steps are done. `after` follows the wait for its end. */
export function withItsPods(
  live: ApiObject,
  address: Address,
): { readonly propagationPolicy: "Foreground" | "Background"; readonly after: readonly UnorderedStep[] } {
  if (!mayHavePods(live)) return { propagationPolicy: "Background", after: NONE };
  if (!mayDeadlock(live) && !mayLackControllers(live)) return { propagationPolicy: "Foreground", after: NONE };
  const wait = waitForPodsStep(address, selectorOf(live), "it is gone only when its pods have stopped");
  return { propagationPolicy: "Background", after: [wait] };
}

export function partitionOf(workload: ApiObject): number {
  return numberAt(workload, "spec", "updateStrategy", "rollingUpdate", "partition") ?? 0;
}

export function hasOneRevision(workload: ApiObject): boolean {
  return stringAt(workload, "status", "currentRevision") === stringAt(workload, "status", "updateRevision");
}

/** The workload's pods in the snapshot. If it may lack some, `unknown` says why, and the plan asks for their list. */
export function podsOf(
  workload: ApiObject,
  namespace: string,
  view: View,
): { readonly pods: readonly ApiObject[]; readonly unknown: Unknown | undefined } {
  const labels = selectorOf(workload);
  const unknown = view.unlisted(POD, "v1", namespace, labels);
  return { pods: view.select(POD, namespace, labels), unknown };
}

/** A member's pods, for a decision that is not worth a watch of them. */
export function podsReadOnce({ manifest, namespace }: Member, view: View): readonly ApiObject[] {
  return view.once((once) => podsOf(manifest, namespace, once).pods);
}

/** A StatefulSet's pods have its name and an ordinal. */
export function isNamedAfter(statefulSet: string, pod: ApiObject): boolean {
  return pod.metadata.name.replace(/-\d+$/, "") === statefulSet;
}

/** For a StatefulSet that is gone. Its pods may have been listed before garbage collection took its references off them. */
export function isLeftBy(name: string, pod: ApiObject): boolean {
  const { ownerReferences = NONE } = pod.metadata;
  return (
    isNamedAfter(name, pod) &&
    ownerReferences.every((each) => !each.controller || (each.kind === "StatefulSet" && each.name === name))
  );
}

/** The kinds for whose sake `permissions` asks for the right to list pods. */
export const WITH_LISTED_PODS = words("Deployment.apps StatefulSet.apps");

export function mayBeNamedByPods({ apiVersion, kind }: Pick<Ref, "apiVersion" | "kind">): boolean {
  return apiVersion === "v1" && (kind === "ConfigMap" || kind === "Secret" || kind === "ServiceAccount");
}
