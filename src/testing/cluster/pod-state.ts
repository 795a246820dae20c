// The questions that controllers ask about a Pod.
import { isObject, listAt, numberAt, stringAt, type JsonObject } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";

export const POD = { group: "", kind: "Pod" };

export function conditionOf(object: ApiObject, type: string): JsonObject | undefined {
  return listAt(object, "status", "conditions")
    .filter(isObject)
    .find((each) => each.type === type);
}

export const isTrue = (object: ApiObject, type: string): boolean => conditionOf(object, type)?.status === "True";

/** The time in a field, or 0 if there is none. */
export function timeAt(object: JsonObject | undefined, ...path: (string | number)[]): number {
  return Date.parse(stringAt(object, ...path) ?? "") || 0;
}

export const phaseOf = (pod: ApiObject): string => stringAt(pod, "status", "phase") ?? "Pending";
export const isScheduled = (pod: ApiObject): boolean => stringAt(pod, "spec", "nodeName") !== undefined;
export const hasFinished = (pod: ApiObject): boolean => phaseOf(pod) === "Succeeded" || phaseOf(pod) === "Failed";
export const isActive = (pod: ApiObject): boolean => !hasFinished(pod) && !isTerminating(pod);
export const isReady = (pod: ApiObject): boolean => phaseOf(pod) === "Running" && isTrue(pod, "Ready");

/** When the Pod will have been ready for its workload's `minReadySeconds`. Infinity if it is not ready. */
export function availableFromMs(pod: ApiObject, workload: ApiObject): number {
  if (!isReady(pod)) return Infinity;
  const waitMs = (numberAt(workload, "spec", "minReadySeconds") ?? 0) * 1000;
  return waitMs === 0 ? 0 : timeAt(conditionOf(pod, "Ready"), "lastTransitionTime") + waitMs;
}

/** When the next of these Pods becomes available. Infinity if none is waiting for that. */
export function nextAvailableMs(pods: readonly ApiObject[], workload: ApiObject, nowMs: number): number {
  return Math.min(...pods.map((pod) => availableFromMs(pod, workload)).filter((atMs) => atMs > nowMs));
}
