// The scheduler and the kubelet of a cluster with one node: they start Pods, report on them and stop them.
import { listAt, stringAt, valueAt, type JsonObject } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { refOf } from "../../../model/ref.js";
import { timestamp } from "../../../model/time.js";
import { bindPod } from "../binding.js";
import { is } from "../controllers/builtin.js";
import { stopRequestedMs } from "../grace.js";
import { hasFinished, isScheduled, phaseOf, POD, timeAt } from "../pod-state.js";
import { indexKey, prefixOf, select } from "../storage.js";
import { condition, conditionsWith, setStatus, type QueuedBuiltin, type SyncContext } from "../sync.js";
import type { PodOptions } from "../types.js";
import { obstacleToScheduling, obstacleToStart } from "./needs.js";

const NODE_NAME = "node-1";
const NEEDED_KINDS = ["ConfigMap", "Secret", "ServiceAccount", "PersistentVolumeClaim"];

type Settings = Required<Pick<PodOptions, "startMs" | "stopMs" | "fate">>;

export function kubelet(settings: Settings): QueuedBuiltin {
  return {
    name: "kubelet",
    manager: "kubelet",
    subjectsOf: ({ after, object }, storage) => {
      if (is(object, "Pod")) return [refOf(object)];
      if (after === undefined || !NEEDED_KINDS.some((kind) => is(after, kind))) return [];
      return Array.from(select(storage, prefixOf(POD, after.metadata.namespace), indexKey.pending), refOf);
    },
    sync: (pod, context) => {
      if (isTerminating(pod)) return stop(context, pod, settings);
      if (phaseOf(pod) === "Pending") start(context, pod);
      return phaseOf(pod) === "Running" ? run(context, pod, settings) : Infinity;
    },
  };
}

/** All the containers of a Pod share one state. */
function report({ server, nowMs }: SyncContext, pod: ApiObject, phase: string, state: JsonObject, ready = false): void {
  const containerStatuses = listAt(pod, "spec", "containers").map((container) => ({
    name: stringAt(container, "name"),
    image: stringAt(container, "image"),
    imageID: "",
    state,
    lastState: {},
    ready,
    started: ready,
    restartCount: Number(stringAt(state, "waiting", "reason") === "CrashLoopBackOff"),
  }));
  const holds = { PodScheduled: true, Initialized: true, ContainersReady: ready, Ready: ready };
  const changes = Object.entries(holds).map(([type, each]) => [type, condition(pod, nowMs, type, each)] as const);
  const conditions = conditionsWith(pod, Object.fromEntries(changes));
  const startTime = stringAt(pod, "status", "startTime") ?? timestamp(nowMs);
  setStatus(server, pod, { phase, startTime, conditions, containerStatuses });
}

function finish(context: SyncContext, pod: ApiObject, exitCode: number): void {
  const reason = exitCode === 0 ? "Completed" : "Error";
  const terminated = { exitCode, reason, finishedAt: timestamp(context.nowMs) };
  report(context, pod, exitCode === 0 ? "Succeeded" : "Failed", { terminated });
}

const restartPolicyOf = (pod: ApiObject): string => stringAt(pod, "spec", "restartPolicy") ?? "Always";

function start(context: SyncContext, pod: ApiObject): void {
  const { server, nowMs } = context;
  if (!isScheduled(pod)) {
    const obstacle = obstacleToScheduling(server.storage, pod);
    if (obstacle !== undefined) {
      const PodScheduled = condition(pod, nowMs, "PodScheduled", false, obstacle);
      return setStatus(server, pod, { conditions: conditionsWith(pod, { PodScheduled }) });
    }
    bindPod(server, pod, NODE_NAME);
  }
  const waiting = obstacleToStart(server.storage, pod);
  if (waiting !== undefined) return report(context, pod, "Pending", { waiting });
  // A server needs time to become ready. A Pod that runs to its end is ready for as long as it works.
  report(context, pod, "Running", { running: { startedAt: timestamp(nowMs) } }, restartPolicyOf(pod) !== "Always");
}

function run(context: SyncContext, pod: ApiObject, { startMs, fate }: Settings): number {
  const [policy, container] = [restartPolicyOf(pod), ["status", "containerStatuses", 0]];
  // The status of a server that has started is left alone, so that a test can make the Pod unready and ready again.
  if (policy === "Always" && valueAt(pod, [...container, "started"]) !== false) return Infinity;
  const startedMs = timeAt(pod, ...container, "state", "running", "startedAt");
  if (startedMs + startMs > context.nowMs) return startedMs + startMs;
  const outcome = fate(pod);
  if (outcome === "stalls") return Infinity;
  if (outcome === "fails" && policy !== "Never")
    report(context, pod, "Running", { waiting: { reason: "CrashLoopBackOff" } });
  else if (policy !== "Always") finish(context, pod, Number(outcome === "fails"));
  else report(context, pod, "Running", { running: { startedAt: timestamp(startedMs || context.nowMs) } }, true);
  return Infinity;
}

/** A Pod that runs takes its time to stop, and stays ready meanwhile. Then the kubelet deletes it for good. */
function stop(context: SyncContext, pod: ApiObject, { stopMs }: Settings): number {
  const stoppedMs = Math.min(stopRequestedMs(pod) + stopMs, timeAt(pod, "metadata", "deletionTimestamp"));
  if (phaseOf(pod) === "Running" && stoppedMs > context.nowMs) return stoppedMs;
  if (!hasFinished(pod)) finish(context, pod, 137);
  context.client.delete(pod, { gracePeriodSeconds: 0 });
  return Infinity;
}
