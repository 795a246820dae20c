// The controllers of the simple model of `pods`: work starts at once, and ends later, well or badly.
import { equal, type JsonObject, numberAt, valueAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { holds } from "../../../plan/readiness/verdicts.js";
import type { PodOptions } from "../types.js";
import { alive, is, type Builtin } from "./builtin.js";
import { statefulPods } from "./stateful-pods.js";
import { workloads } from "./workloads.js";

export function withPods({ startMs, fate }: Required<Pick<PodOptions, "startMs" | "fate">>): Builtin[] {
  const end: Builtin = {
    ...workloads,
    delayMs: startMs,
    react: (change, client, server) => {
      const current = alive(client, change.object);
      if (
        current === undefined ||
        current.metadata.uid !== change.object.metadata.uid ||
        hasEnded(current) ||
        isSuspended(current)
      )
        return;
      const outcome = fate(current);
      if (outcome === "succeeds") workloads.react(change, client, server);
      const status =
        outcome === "fails" && equal(current.spec, change.object.spec) ? failureOf(current, client.now()) : undefined;
      if (status !== undefined) client.patch(current, { status }, { subresource: "status" });
    },
  };
  return [start, end, jobTtl, statefulPods];
}

const isJob = (object: ApiObject): boolean => is(object, "Job", "batch");
export const isSuspended = (job: ApiObject): boolean => valueAt(job, ["spec", "suspend"]) === true;
export const hasEnded = (object: ApiObject): boolean =>
  isJob(object) && (holds(object, "Complete") || holds(object, "Failed"));

export function failureOf(object: ApiObject, lastTransitionTime: string): JsonObject | undefined {
  const condition = (type: string, status: string, reason: string): JsonObject => ({
    conditions: [{ type, status, reason, lastTransitionTime }],
  });
  if (isJob(object)) return { failed: 1, ...condition("Failed", "True", "BackoffLimitExceeded") };
  if (is(object, "Deployment", "apps")) return condition("Progressing", "False", "ProgressDeadlineExceeded");
  return is(object, "Pod") ? { phase: "Failed" } : undefined;
}

const start: Builtin = {
  name: "workload-start",
  watches: (change) => workloads.watches(change) && !is(change.object, "Pod"),
  react: ({ before, object }, client) => {
    const current = alive(client, object);
    if (current === undefined || current.metadata.uid !== object.metadata.uid) return;
    const isNew = !equal(valueAt(before, ["spec", "template"]), valueAt(object, ["spec", "template"]));
    const status = isJob(current) ? startOfJob(current, client.now()) : startOfRollout(object, isNew);
    if (status !== undefined) client.patch(current, { status }, { subresource: "status" });
  },
};

function startOfJob(job: ApiObject, startTime: string): JsonObject | undefined {
  return isSuspended(job) || valueAt(job, ["status", "startTime"]) ? undefined : { startTime };
}

/** A Deployment keeps its old pods until the new ones are ready. The other kinds stop theirs first. */
function startOfRollout({ kind, metadata, spec }: ApiObject, isNew: boolean): JsonObject {
  const seen = { observedGeneration: metadata.generation };
  if (!isNew) return seen;
  if (kind === "DaemonSet")
    return {
      ...seen,
      desiredNumberScheduled: 1,
      currentNumberScheduled: 1,
      updatedNumberScheduled: 0,
      numberReady: 0,
      numberAvailable: 0,
    };
  const replicas = numberAt(spec, "replicas") ?? 1;
  if (kind === "Deployment") return { ...seen, replicas, updatedReplicas: 0 };
  return {
    ...seen,
    replicas,
    readyReplicas: 0,
    availableReplicas: 0,
    ...(kind === "StatefulSet" && { updatedReplicas: 0 }),
  };
}

const ttlOf = (job: ApiObject): number | undefined => numberAt(job, "spec", "ttlSecondsAfterFinished");
const expires = (job: ApiObject | undefined): boolean => job !== undefined && hasEnded(job) && ttlOf(job) !== undefined;

const jobTtl: Builtin = {
  name: "job-ttl",
  watches: ({ before, after }) => expires(after) && !expires(before),
  delayOf: ({ object }) => (ttlOf(object) ?? 0) * 1000,
  react: ({ object }, client) => {
    const current = client.get(object);
    if (current?.metadata.uid === object.metadata.uid && expires(current))
      client.delete(object, { propagationPolicy: "Foreground" });
  },
};
