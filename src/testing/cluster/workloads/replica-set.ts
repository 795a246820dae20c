import { numberAt } from "../../../model/json/json.js";
import { hasLabels, isTerminating, type ApiObject } from "../../../model/object.js";
import { RefusedError } from "../client.js";
import { availableFromMs, isActive, isReady, isScheduled, nextAvailableMs, phaseOf, POD } from "../pod-state.js";
import { condition, conditionsWith, countOf, setStatus, type Sync } from "../sync.js";
import type { Client } from "../types.js";
import { claimDependents, dependentsOf, labelsOf, oldestFirst, podFrom, templateOf, tryCreate } from "./dependents.js";

export const replicasOf = (workload: ApiObject): number => numberAt(workload, "spec", "replicas") ?? 1;

/** Keeps the number of Pods. A terminating Pod does not count, so its successor starts while it stops. */
export const syncReplicaSet: Sync = (set, context) => {
  const { client, server, nowMs } = context;
  const found = claimDependents(context, set, POD).filter(isActive);
  const refusal = isTerminating(set) ? undefined : scalePods(client, set, found);
  const pods = dependentsOf(context, set, POD).filter(isActive);
  const failure = refusal && { reason: "FailedCreate", message: refusal.message };
  setStatus(server, set, {
    observedGeneration: set.metadata.generation,
    replicas: pods.length,
    fullyLabeledReplicas: countOf(pods.filter(({ metadata }) => hasLabels(metadata.labels, labelsOf(templateOf(set))))),
    readyReplicas: countOf(pods.filter(isReady)),
    availableReplicas: countOf(pods.filter((pod) => availableFromMs(pod, set) <= nowMs)),
    conditions: conditionsWith(set, {
      ReplicaFailure: failure && condition(set, nowMs, "ReplicaFailure", true, failure),
    }),
  });
  return nextAvailableMs(pods, set, nowMs);
};

function scalePods(client: Client, set: ApiObject, pods: readonly ApiObject[]): RefusedError | undefined {
  for (const surplus of pods.toSorted(mostUsefulFirst).slice(replicasOf(set))) client.delete(surplus);
  for (let count = pods.length; count < replicasOf(set); count++) {
    const created = tryCreate(client, podFrom(set, templateOf(set)));
    // A terminating namespace is no failure of the ReplicaSet's.
    if (created instanceof RefusedError) return isNamespaceGoing(client, set) ? undefined : created;
  }
  return undefined;
}

function isNamespaceGoing(client: Client, { metadata }: ApiObject): boolean {
  const namespace = client.get({ apiVersion: "v1", kind: "Namespace", name: metadata.namespace ?? "" });
  return namespace === undefined || isTerminating(namespace);
}

/** The Pods that have got the least far are the first to be deleted, and among equals the youngest. */
export function mostUsefulFirst(left: ApiObject, right: ApiObject): number {
  const progress = (pod: ApiObject): number =>
    Number(isScheduled(pod)) + Number(phaseOf(pod) === "Running") + Number(isReady(pod));
  return progress(right) - progress(left) || oldestFirst(left, right);
}
