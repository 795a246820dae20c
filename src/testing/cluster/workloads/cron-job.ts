// A CronJob creates a Job from the template that it has at each scheduled time. It never changes a Job afterwards.
import { numberAt, objectAt, stringAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { timestamp } from "../../../model/time.js";
import { RefusedError } from "../client.js";
import { isTrue, timeAt } from "../pod-state.js";
import { setStatus, type Sync, type SyncContext } from "../sync.js";
import { controlledBy, dependentsOf, labelsOf, oldestFirst, tryCreate } from "./dependents.js";
import { hasEnded, isSuspended } from "./job.js";
import { parseSchedule, type Schedule } from "./schedule.js";

const JOB = { group: "batch", kind: "Job" };
const SCHEDULED_FOR = "batch.kubernetes.io/cronjob-scheduled-timestamp";
/** Left to itself, the deletion of a Job would orphan its Pods. */
const WITH_PODS = { propagationPolicy: "Background" };

export const syncCronJob: Sync = (cronJob, context) => {
  const { client, server, nowMs } = context;
  const schedule = parseSchedule(stringAt(cronJob, "spec", "schedule") ?? "");
  const jobs = dependentsOf(context, cronJob, JOB).toSorted(oldestFirst);
  const isOn = !isSuspended(cronJob) && !isTerminating(cronJob);
  const dueMs = isOn ? lastMissedMs(cronJob, schedule, nowMs) : undefined;
  const hasStarted = dueMs !== undefined && start(context, cronJob, jobs, dueMs);

  const successes = jobs.map((job) => timeAt(job, "status", "completionTime"));
  const succeededMs = Math.max(timeAt(cronJob, "status", "lastSuccessfulTime"), ...successes);
  const active = dependentsOf(context, cronJob, JOB)
    .filter((job) => !hasEnded(job))
    .map(({ apiVersion, kind, metadata: { name, namespace, uid } }) => ({ apiVersion, kind, name, namespace, uid }));
  setStatus(server, cronJob, {
    active: active.length > 0 ? active : undefined,
    lastSuccessfulTime: succeededMs === 0 ? undefined : timestamp(succeededMs),
    ...(hasStarted && { lastScheduleTime: timestamp(dueMs) }),
  });
  for (const [type, key] of Object.entries({
    Complete: "successfulJobsHistoryLimit",
    Failed: "failedJobsHistoryLimit",
  })) {
    const newestFirst = jobs.filter((job) => isTrue(job, type)).toReversed();
    for (const job of newestFirst.slice(numberAt(cronJob, "spec", key) ?? Infinity)) client.delete(job, WITH_PODS);
  }
  return isOn ? schedule(nowMs) : Infinity;
};

/** Of the scheduled times that have passed without a Job, only the last one gets one. */
function lastMissedMs(cronJob: ApiObject, schedule: Schedule, nowMs: number): number | undefined {
  const sinceMs = timeAt(cronJob, "status", "lastScheduleTime") || timeAt(cronJob, "metadata", "creationTimestamp");
  const tooLateMs = nowMs - (numberAt(cronJob, "spec", "startingDeadlineSeconds") ?? Infinity) * 1000;
  let missedMs: number | undefined;
  for (let atMs = schedule(sinceMs); atMs <= nowMs; atMs = schedule(atMs)) missedMs = atMs;
  return missedMs !== undefined && missedMs >= tooLateMs ? missedMs : undefined;
}

/** Says whether the Job for this time exists now. */
function start({ client }: SyncContext, cronJob: ApiObject, jobs: readonly ApiObject[], dueMs: number): boolean {
  const name = `${cronJob.metadata.name}-${Math.floor(dueMs / 60_000)}`;
  if (jobs.some(({ metadata }) => metadata.name === name)) return true;
  const active = jobs.filter((job) => !hasEnded(job));
  const policy = stringAt(cronJob, "spec", "concurrencyPolicy");
  if (policy === "Forbid" && active.length > 0) return false;
  if (policy === "Replace") for (const job of active) client.delete(job, WITH_PODS);
  const template = objectAt(cronJob, "spec", "jobTemplate") ?? {};
  const metadata = {
    name,
    namespace: cronJob.metadata.namespace,
    labels: labelsOf(template),
    annotations: { ...objectAt(template, "metadata", "annotations"), [SCHEDULED_FOR]: timestamp(dueMs) },
    ownerReferences: [controlledBy(cronJob)],
  };
  const job: ApiObject = { apiVersion: "batch/v1", kind: "Job", metadata, spec: template.spec };
  return !(tryCreate(client, job) instanceof RefusedError);
}
