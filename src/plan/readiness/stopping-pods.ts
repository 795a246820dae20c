// A StatefulSet counts a pod that is stopping as ready. Its counts by revision leave that pod out, but they also leave out
// pods of a third revision, which `OnDelete` and a `partition` allow. Only the pods themselves tell the two apart.
import { numberAt, objectAt, stringAt } from "../../model/json/json.js";
import type { ApiObject, Labels } from "../../model/object.js";
import type { Readiness } from "../../model/readiness.js";
import { inProgress } from "./verdicts.js";

export const POD_IS_STOPPING: Readiness = inProgress("one of its pods is stopping");
export const POD_MAY_BE_STOPPING: Readiness = inProgress("it has just changed, and may be stopping a pod");

/** The labels of the pods to look at, if the object's status may hide one that is stopping. */
export function podsInDoubt(object: ApiObject): Labels | undefined {
  if (object.kind !== "StatefulSet" || object.apiVersion !== "apps/v1") return undefined;
  const count = (field: string): number => numberAt(object, "status", field) ?? 0;
  const isRolling = stringAt(object, "status", "currentRevision") !== stringAt(object, "status", "updateRevision");
  const counted = count("updatedReplicas") + (isRolling ? count("currentReplicas") : 0);
  return counted < count("replicas")
    ? ((objectAt(object, "spec", "selector", "matchLabels") ?? {}) as Labels)
    : undefined;
}
