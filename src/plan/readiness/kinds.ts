// What "ready" means for the built-in kinds that do not say it with a Ready condition alone.
import { quantityAmount } from "../../diff/quantity.js";
import { listAt, numberAt, stringAt, valueAt } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Readiness } from "../../model/readiness.js";
import { condition, current, failed, holds, inProgress } from "./verdicts.js";

type Judge = (object: ApiObject) => Readiness;

const count = (object: ApiObject, field: string): number => numberAt(object, "status", field) ?? 0;
const replicas = (object: ApiObject): number => numberAt(object, "spec", "replicas") ?? 1;

/** The first of the status counts that falls short. */
function shortfall(object: ApiObject, wanted: number, counts: Readonly<Record<string, string>>): Readiness | undefined {
  const short = Object.entries(counts).find(([field]) => count(object, field) < wanted);
  return short && inProgress(`${count(object, short[0])} of ${wanted} pods are ${short[1]}`);
}

function surplus(object: ApiObject): Readiness | undefined {
  const extra = Math.max(0, count(object, "replicas") - replicas(object)) + count(object, "terminatingReplicas");
  return extra > 0 ? inProgress(`${extra} old pods have yet to stop`) : undefined;
}

const NO_DEADLINE = 2 ** 31 - 1;

const deployment: Judge = (object) => {
  const progress = condition(object, "Progressing");
  if (progress?.reason === "ProgressDeadlineExceeded") return failed("its rollout passed its progress deadline");
  const counts = {
    replicas: "created",
    updatedReplicas: "updated",
    availableReplicas: "available",
    readyReplicas: "ready",
  };
  const lagging = shortfall(object, replicas(object), counts) ?? surplus(object);
  if (lagging !== undefined) return lagging;
  // The largest 32-bit number turns the deadline off, and the condition with it.
  const reportsProgress =
    progress !== undefined || (numberAt(object, "spec", "progressDeadlineSeconds") ?? NO_DEADLINE) < NO_DEADLINE;
  if (reportsProgress && (progress?.status !== "True" || progress.reason !== "NewReplicaSetAvailable"))
    return inProgress("its rollout is not complete");
  return holds(object, "Available") ? current : inProgress("it is not available");
};

const statefulSet: Judge = (object) => {
  const isDelayed = (numberAt(object, "spec", "minReadySeconds") ?? 0) > 0;
  const counts = { replicas: "created", readyReplicas: "ready", ...(isDelayed && { availableReplicas: "available" }) };
  const missing = shortfall(object, replicas(object), counts) ?? surplus(object);
  // With OnDelete, pods of an older revision are as the user wants them.
  if (missing !== undefined || stringAt(object, "spec", "updateStrategy", "type") === "OnDelete")
    return missing ?? current;
  const given = numberAt(object, "spec", "updateStrategy", "rollingUpdate", "partition");
  const partition = given ?? 0;
  const lagging =
    shortfall(object, replicas(object) - partition, { updatedReplicas: "updated" }) ??
    (given === undefined ? shortfall(object, replicas(object), { currentReplicas: "updated" }) : undefined);
  const rolling =
    partition === 0 && stringAt(object, "status", "currentRevision") !== stringAt(object, "status", "updateRevision");
  return lagging ?? (rolling ? inProgress("its rollout is not complete") : current);
};

const daemonSet: Judge = (object) => {
  if (
    count(object, "observedGeneration") === 0 ||
    object.metadata.generation === undefined ||
    numberAt(object, "status", "desiredNumberScheduled") === undefined
  )
    return inProgress("its controller has not seen it");
  const counts = {
    currentNumberScheduled: "scheduled",
    updatedNumberScheduled: "updated",
    numberAvailable: "available",
    numberReady: "ready",
  };
  return shortfall(object, count(object, "desiredNumberScheduled"), counts) ?? current;
};

const replicaSet: Judge = (object) => {
  if (holds(object, "ReplicaFailure")) return inProgress("it cannot create its pods");
  const counts = { fullyLabeledReplicas: "created", availableReplicas: "available", readyReplicas: "ready" };
  return shortfall(object, replicas(object), counts) ?? surplus(object) ?? current;
};

/** As in kstatus, a Pod that has finished is current however it ended. */
const pod: Judge = (object) => {
  const phase = stringAt(object, "status", "phase") ?? "Pending";
  if (phase === "Succeeded" || phase === "Failed" || (phase === "Running" && holds(object, "Ready"))) return current;
  const crashing = listAt(object, "status", "containerStatuses").find(
    (each) => stringAt(each, "state", "waiting", "reason") === "CrashLoopBackOff",
  );
  if (crashing !== undefined) return failed(`its container ${stringAt(crashing, "name")} keeps crashing`);
  if (condition(object, "PodScheduled")?.reason === "Unschedulable") return inProgress("it cannot be scheduled");
  return inProgress(phase === "Running" ? "it is running, but not ready" : "it is pending");
};

/** Unlike kstatus, which takes a Job that has started for current. What depends on a migration needs its end. */
const job: Judge = (object) => {
  const failure = ["Failed", "FailureTarget"].find((type) => holds(object, type));
  if (failure !== undefined) return failed(stringAt(condition(object, failure), "message") ?? "it failed");
  if (holds(object, "Complete")) return current;
  if (count(object, "failed") > 0)
    return inProgress(`it is not complete, and ${count(object, "failed")} of its pods have failed`);
  return inProgress(
    stringAt(object, "status", "startTime") === undefined ? "it has not started" : "it is not complete",
  );
};

const claim: Judge = (object) => {
  if (stringAt(object, "status", "phase") !== "Bound") return inProgress("it is not bound");
  const [requested, capacity] = [
    valueAt(object, ["spec", "resources", "requests", "storage"]),
    valueAt(object, ["status", "capacity", "storage"]),
  ];
  const isSmall = (quantityAmount(capacity) ?? Infinity) < (quantityAmount(requested) ?? 0n);
  // What is left then is done when a pod mounts it, so pods must not wait for that.
  if (!isSmall || holds(object, "FileSystemResizePending")) return current;
  const hasFailed = /Infeasible|Failed/.test(stringAt(object, "status", "allocatedResourceStatuses", "storage") ?? "");
  return hasFailed
    ? failed("its volume cannot grow to the requested size")
    : inProgress("its volume has yet to grow to the requested size");
};

const service: Judge = (object) =>
  stringAt(object, "spec", "type") === "LoadBalancer" && stringAt(object, "spec", "clusterIP") === undefined
    ? inProgress("it has no cluster IP")
    : current;

const definition: Judge = (object) => {
  const names = condition(object, "NamesAccepted");
  if (names?.status === "False") return failed(stringAt(names, "message") ?? "its names were not accepted");
  return holds(object, "Established") ? current : inProgress("it is not established");
};

const apiService: Judge = (object) =>
  holds(object, "Available")
    ? current
    : inProgress(stringAt(condition(object, "Available"), "message") ?? "it is not available");

export const BY_KIND: ReadonlyMap<string, Judge> = new Map([
  ["Deployment.apps", deployment],
  ["StatefulSet.apps", statefulSet],
  ["DaemonSet.apps", daemonSet],
  ["ReplicaSet.apps", replicaSet],
  ["Pod", pod],
  ["Job.batch", job],
  ["PersistentVolumeClaim", claim],
  ["Service", service],
  ["CustomResourceDefinition.apiextensions.k8s.io", definition],
  ["APIService.apiregistration.k8s.io", apiService],
]);
