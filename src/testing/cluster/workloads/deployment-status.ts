import { numberAt, valueAt, type JsonObject } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { timestamp } from "../../../model/time.js";
import { conditionOf, POD, timeAt } from "../pod-state.js";
import { condition, conditionsWith, setStatus, type SyncContext } from "../sync.js";
import { dependentsOf } from "./dependents.js";
import { replicasOf } from "./replica-set.js";
import { budgetOf, counted } from "./rollout.js";

const [COMPLETE, PAUSED, TIMED_OUT] = ["NewReplicaSetAvailable", "DeploymentPaused", "ProgressDeadlineExceeded"];
const NO_DEADLINE = 2 ** 31 - 1;

const count = (deployment: ApiObject, field: string): number => counted([deployment], field);
const deadlineOf = (deployment: ApiObject): number =>
  numberAt(deployment, "spec", "progressDeadlineSeconds") ?? NO_DEADLINE;

export const isPaused = (deployment: ApiObject): boolean => valueAt(deployment, ["spec", "paused"]) === true;

export function isRolledOut(deployment: ApiObject): boolean {
  const fields = ["replicas", "updatedReplicas", "availableReplicas"];
  return fields.every((field) => count(deployment, field) === replicasOf(deployment));
}

/** Sums the ReplicaSets up, so terminating Pods are in none of their counts. Returns when the progress deadline runs out. */
export function reportDeployment(
  context: SyncContext,
  deployment: ApiObject,
  newest: ApiObject | undefined,
  sets: readonly ApiObject[],
  isNewRollout: boolean,
): number {
  const { server, nowMs } = context;
  const pods = server.countsTerminating ? sets.flatMap((set) => dependentsOf(context, set, POD)) : [];
  const available = counted(sets, "availableReplicas");
  const counts = {
    observedGeneration: deployment.metadata.generation,
    replicas: counted(sets, "replicas") || undefined,
    updatedReplicas: (newest && counted([newest], "replicas")) || undefined,
    terminatingReplicas: pods.filter(isTerminating).length || undefined,
    readyReplicas: counted(sets, "readyReplicas") || undefined,
    availableReplicas: available || undefined,
    unavailableReplicas: Math.max(0, sets.reduce((total, set) => total + replicasOf(set), 0) - available) || undefined,
  };
  const isAvailable = available >= replicasOf(deployment) - budgetOf(deployment).unavailable;
  const reason = isAvailable ? "MinimumReplicasAvailable" : "MinimumReplicasUnavailable";
  const progress = progressOf(deployment, { ...deployment, status: counts }, isNewRollout, nowMs);
  const conditions = conditionsWith(deployment, {
    Available: condition(deployment, nowMs, "Available", isAvailable, { reason }),
    Progressing: progress,
    ReplicaFailure: sets.map((set) => conditionOf(set, "ReplicaFailure")).findLast(Boolean),
  });
  setStatus(server, deployment, { ...counts, conditions });
  const isTimed = progress !== undefined && ![COMPLETE, PAUSED, TIMED_OUT].includes(progress.reason as string);
  return isTimed ? timeAt(progress, "lastUpdateTime") + deadlineOf(deployment) * 1000 : Infinity;
}

function progressOf(before: ApiObject, after: ApiObject, isNewRollout: boolean, nowMs: number): JsonObject | undefined {
  if (deadlineOf(before) === NO_DEADLINE) return undefined;
  const known = conditionOf(before, "Progressing");
  const now = (reason: string, holds = true): JsonObject =>
    condition(before, nowMs, "Progressing", holds, { reason, lastUpdateTime: timestamp(nowMs) });
  if (isPaused(before))
    return known?.reason === PAUSED || known?.reason === TIMED_OUT ? known : { ...now(PAUSED), status: "Unknown" };
  if (isNewRollout) return now("NewReplicaSetCreated");
  // Once a rollout is complete, Pods that fail later do not start the deadline again.
  if (known?.reason === COMPLETE && count(after, "replicas") === count(after, "updatedReplicas")) return known;
  if (isRolledOut(after)) return now(COMPLETE);
  if (hasProgressed(before, after)) return now("ReplicaSetUpdated");
  if (known === undefined) return now("FoundNewReplicaSet");
  if (known.reason === PAUSED) return { ...now("DeploymentResumed"), status: "Unknown" };
  const isLate = timeAt(known, "lastUpdateTime") + deadlineOf(before) * 1000 <= nowMs;
  return isLate && known.reason !== COMPLETE && known.reason !== TIMED_OUT ? now(TIMED_OUT, false) : known;
}

function hasProgressed(before: ApiObject, after: ApiObject): boolean {
  const outdated = (deployment: ApiObject): number =>
    count(deployment, "replicas") - count(deployment, "updatedReplicas");
  const rises = (field: string): boolean => count(after, field) > count(before, field);
  return outdated(after) < outdated(before) || ["updatedReplicas", "readyReplicas", "availableReplicas"].some(rises);
}
