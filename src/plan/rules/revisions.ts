// Whether a workload has pods that were made from an earlier template.
import { applyEntry, entriesOf } from "../../diff/managers.js";
import { listAt, stringAt } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { hasOneRevision, hasPods, partitionOf, statusCount } from "./workloads.js";

/** A workload that is new may adopt pods that an earlier one has left, and has yet to count them. */
export function isUncounted(workload: ApiObject | undefined): boolean {
  return workload === undefined || statusCount(workload, "observedGeneration") === 0;
}

/** Pods below a partition are created from the older revision, however long after the change. */
export function isPartitioned(workload: ApiObject): boolean {
  return partitionOf(workload) > 0;
}

export function hasOlderPods(workload: ApiObject, manager: string): boolean {
  const count = (field: string): number => statusCount(workload, field);
  const isBehind = count("observedGeneration") < (workload.metadata.generation ?? 0);
  if (isPartitioned(workload) && (isBehind || !hasOneRevision(workload))) return true;
  if (!hasPods(workload)) return false;
  if (workload.kind === "CronJob") return hasOlderJobs(workload, manager);
  const all = count("replicas") + count("terminatingReplicas") + count("currentNumberScheduled");
  return isBehind || all > count("updatedReplicas") + count("updatedNumberScheduled");
}

/** A CronJob names each Job after the minute for which it was scheduled. A Job of any other name may be of any age. */
function hasOlderJobs(cronJob: ApiObject, manager: string): boolean {
  const updatedMs = Date.parse(updatedAt(cronJob, manager) ?? "");
  return listAt(cronJob, "status", "active").some((job) => {
    const minute = /-(\d{8,})$/.exec(stringAt(job, "name") ?? "")?.[1];
    return !(Number(minute) * 60_000 > updatedMs);
  });
}

export function updatedAt(workload: ApiObject, manager: string): string | undefined {
  return applyEntry(entriesOf(workload), manager)?.time;
}
