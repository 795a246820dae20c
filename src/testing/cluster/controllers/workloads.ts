import { equal, listAt, numberAt, own, stringAt, valueAt, type JsonObject } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import { alive, type Builtin } from "./builtin.js";

/** Makes a condition with the status True. */
type Met = (type: string, reason?: string) => JsonObject;
type Ready = (object: ApiObject, met: Met, now: string) => JsonObject | undefined;

function replicated({ spec, metadata }: ApiObject): JsonObject {
  const replicas = numberAt(spec, "replicas") ?? 1;
  return { observedGeneration: metadata.generation, replicas, readyReplicas: replicas, availableReplicas: replicas };
}

/** The status of each kind once all is well. A DaemonSet has one node to run on. */
const READY: Readonly<Record<string, Ready>> = {
  "apps/v1 Deployment": (object, met) => ({
    ...replicated(object),
    updatedReplicas: numberAt(object, "spec", "replicas"),
    conditions: [met("Available", "MinimumReplicasAvailable"), met("Progressing", "NewReplicaSetAvailable")],
  }),
  "apps/v1 ReplicaSet": (object) => ({
    ...replicated(object),
    fullyLabeledReplicas: numberAt(object, "spec", "replicas"),
  }),
  "apps/v1 StatefulSet": (object) => {
    const replicas = numberAt(object, "spec", "replicas");
    const revision = `${object.metadata.name}-${object.metadata.generation}`;
    const revisions = { currentRevision: revision, updateRevision: revision };
    return { ...replicated(object), ...revisions, currentReplicas: replicas, updatedReplicas: replicas };
  },
  "apps/v1 DaemonSet": ({ metadata }) => ({
    observedGeneration: metadata.generation,
    desiredNumberScheduled: 1,
    currentNumberScheduled: 1,
    updatedNumberScheduled: 1,
    numberReady: 1,
    numberAvailable: 1,
  }),
  "batch/v1 Job": ({ spec, status }, met, now) => {
    if (valueAt(spec, ["suspend"]) === true || listAt(status, "conditions").length > 0) return undefined;
    const conditions = [met("SuccessCriteriaMet", "CompletionsReached"), met("Complete", "CompletionsReached")];
    return { startTime: now, completionTime: now, succeeded: numberAt(spec, "completions") ?? 1, conditions };
  },
  "v1 Pod": ({ status }, met) => {
    const conditions = ["PodScheduled", "Initialized", "ContainersReady", "Ready"].map((type) => met(type));
    return (stringAt(status, "phase") ?? "Pending") === "Pending" ? { phase: "Running", conditions } : undefined;
  },
};

const readyOf = ({ apiVersion, kind }: ApiObject): Ready | undefined => own(READY, `${apiVersion} ${kind}`);

/** Reports each new spec as rolled out. It ignores writes to status, so a test can make a workload fail. */
export const workloads: Builtin = {
  name: "workloads",
  watches: ({ before, after }) =>
    after !== undefined &&
    readyOf(after) !== undefined &&
    (before === undefined || before.metadata.generation !== after.metadata.generation),
  react: ({ object }, client) => {
    const current = alive(client, object);
    // A newer spec has a reaction of its own, which may be due later.
    if (current === undefined || current.metadata.uid !== object.metadata.uid || !equal(current.spec, object.spec))
      return;
    const met: Met = (type, reason) => {
      const known = listAt(current, "status", "conditions").find(
        (condition) => stringAt(condition, "type") === type && stringAt(condition, "status") === "True",
      );
      const lastTransitionTime = stringAt(known, "lastTransitionTime") ?? client.now();
      return { type, status: "True", reason, lastTransitionTime };
    };
    const status = readyOf(current)?.(current, met, client.now());
    if (status !== undefined) client.patch(current, { status }, { subresource: "status" });
  },
};
