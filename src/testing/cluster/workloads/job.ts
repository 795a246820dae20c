// A Job runs Pods until enough have succeeded, or too many have failed.
import { listAt, numberAt, stringAt, valueAt, type JsonObject } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { timestamp } from "../../../model/time.js";
import { conditionOf, hasFinished, isActive, isReady, isTrue, POD, timeAt } from "../pod-state.js";
import { condition, conditionsWith, countOf, setStatus, type Sync, type SyncContext } from "../sync.js";
import { dependentsOf } from "./dependents.js";
import { createJobPods, isTracked, releasePod, retryAtMs, tallyOf, type Tally } from "./job-pods.js";
import { mostUsefulFirst } from "./replica-set.js";

/** How a Job ends. It reports `target` at once, and `final` when its last Pod has stopped. */
interface Ending {
  readonly target: "FailureTarget" | "SuccessCriteriaMet";
  readonly final: "Failed" | "Complete";
  readonly reason: string | undefined;
}

const failure = (reason: string | undefined): Ending => ({ target: "FailureTarget", final: "Failed", reason });
const SUCCESS: Ending = { target: "SuccessCriteriaMet", final: "Complete", reason: "CompletionsReached" };

export const isSuspended = (object: ApiObject): boolean => valueAt(object, ["spec", "suspend"]) === true;
export const hasEnded = (job: ApiObject): boolean => isTrue(job, "Complete") || isTrue(job, "Failed");

export const syncJob: Sync = (job, context) => {
  const { client, nowMs } = context;
  if ((stringAt(job, "spec", "managedBy") ?? "kubernetes.io/job-controller") !== "kubernetes.io/job-controller")
    return Infinity;
  const found = dependentsOf(context, job, POD);
  if (hasEnded(job)) return cleanUp(context, job, found);

  const tally = tallyOf(job, found);
  const isResumed = !isSuspended(job) && isTrue(job, "Suspended");
  const startedMs = (isResumed ? 0 : timeAt(job, "status", "startTime")) || (isSuspended(job) ? 0 : nowMs);
  const activeSeconds = isSuspended(job) ? undefined : numberAt(job, "spec", "activeDeadlineSeconds");
  const deadlineMs = startedMs + (activeSeconds ?? Infinity) * 1000;
  const ending = endingOf(job, found, tally, deadlineMs <= nowMs);
  for (const pod of ending || isTerminating(job) ? found : tally.newlyCounted) releasePod(client, pod);

  const active = found.filter(isActive).toSorted(mostUsefulFirst);
  const wanted = ending || isSuspended(job) ? 0 : wantedPods(job, tally, active.length);
  const retryMs = retryAtMs(found);
  if (!isTerminating(job)) {
    for (const pod of active.slice(wanted)) {
      releasePod(client, pod);
      client.delete(pod);
    }
    if (retryMs <= nowMs) createJobPods(client, job, found, tally, wanted);
  }

  // Pods that are still there when the Job fails count as failed too.
  const cutShort = found.filter((pod) => isTracked(pod) && !tally.newlyCounted.includes(pod));
  const failed = tally.failed + (ending?.final === "Failed" ? cutShort.length : 0);
  report(context, job, { ...tally, failed }, ending, startedMs);
  return ending ? Infinity : Math.min(deadlineMs, retryMs > nowMs ? retryMs : Infinity);
};

function endingOf(job: ApiObject, pods: readonly ApiObject[], tally: Tally, isLate: boolean): Ending | undefined {
  if (isTrue(job, "FailureTarget")) return failure(stringAt(conditionOf(job, "FailureTarget"), "reason"));
  if (isTrue(job, "SuccessCriteriaMet")) return SUCCESS;
  // The kubelet would go on restarting a container that crashes, until the limit is reached.
  const crashes = (pod: ApiObject): boolean =>
    listAt(pod, "status", "containerStatuses").some(
      (each) => stringAt(each, "state", "waiting", "reason") === "CrashLoopBackOff",
    );
  if (tally.failed > (numberAt(job, "spec", "backoffLimit") ?? 6) || pods.filter(isActive).some(crashes))
    return failure("BackoffLimitExceeded");
  if (isLate) return failure("DeadlineExceeded");
  return tally.succeeded >= (numberAt(job, "spec", "completions") ?? 1) && !pods.some(isActive) ? SUCCESS : undefined;
}

function wantedPods(job: ApiObject, { succeeded }: Tally, active: number): number {
  const [parallelism = 1, completions] = ["parallelism", "completions"].map((key) => numberAt(job, "spec", key));
  if (completions === undefined) return succeeded > 0 ? active : parallelism;
  return Math.max(0, Math.min(parallelism, completions - succeeded));
}

function report(
  context: SyncContext,
  job: ApiObject,
  tally: Tally,
  ending: Ending | undefined,
  startedMs: number,
): void {
  const { server, nowMs } = context;
  const running = dependentsOf(context, job, POD).filter((pod) => !hasFinished(pod));
  const changes: Record<string, JsonObject> = {};
  const note = (type: string, holds: boolean, reason: string | undefined): void => {
    changes[type] = condition(job, nowMs, type, holds, { reason });
  };
  if (ending !== undefined) note(ending.target, true, ending.reason);
  else if (!isTerminating(job) && isSuspended(job) !== isTrue(job, "Suspended"))
    note("Suspended", isSuspended(job), isSuspended(job) ? "JobSuspended" : "JobResumed");
  if (ending !== undefined && running.length === 0) note(ending.final, true, ending.reason);
  setStatus(server, job, {
    startTime: startedMs === 0 ? undefined : timestamp(startedMs),
    completionTime: changes.Complete && timestamp(nowMs),
    active: countOf(running.filter(isActive)),
    ready: running.filter(isActive).filter(isReady).length,
    terminating: running.filter(isTerminating).length,
    succeeded: tally.succeeded || undefined,
    failed: tally.failed || undefined,
    completedIndexes: tally.completedIndexes,
    conditions: conditionsWith(job, changes),
  });
}

/** A Job that has ended waits for its TTL. It has active Pods only if a test has written its end into the status. */
function cleanUp({ client, nowMs }: SyncContext, job: ApiObject, pods: readonly ApiObject[]): number {
  for (const pod of pods) {
    releasePod(client, pod);
    if (isActive(pod)) client.delete(pod);
  }
  const endedMs = timeAt(conditionOf(job, isTrue(job, "Complete") ? "Complete" : "Failed"), "lastTransitionTime");
  const expiresMs = endedMs + (numberAt(job, "spec", "ttlSecondsAfterFinished") ?? Infinity) * 1000;
  if (expiresMs > nowMs) return expiresMs;
  if (!isTerminating(job)) client.delete(job, { propagationPolicy: "Foreground" });
  return Infinity;
}
