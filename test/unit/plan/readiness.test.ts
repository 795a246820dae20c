import { readinessOf } from "kubeplan";
import { expect, it } from "vitest";

const is = (type: string, status = "True", rest = {}) => ({ type, status, ...rest });
const all = (count: number, ...fields: string[]) => Object.fromEntries(fields.map((field) => [field, count]));
const rolled = {
  ...all(2, "replicas", "updatedReplicas", "readyReplicas", "availableReplicas", "fullyLabeledReplicas"),
  observedGeneration: 3,
  conditions: [is("Available")],
};
const scheduled = {
  ...all(
    2,
    "desiredNumberScheduled",
    "currentNumberScheduled",
    "updatedNumberScheduled",
    "numberAvailable",
    "numberReady",
  ),
  observedGeneration: 3,
};

it.each<[string, any, string, any?]>([
  ["apps/v1 Deployment", rolled, "current"],
  ["apps/v1 Deployment", undefined, "in-progress"],
  ["apps/v1 Deployment", { ...rolled, observedGeneration: 2 }, "in-progress"],
  ["apps/v1 Deployment", { ...rolled, updatedReplicas: 1 }, "in-progress"],
  ["apps/v1 Deployment", { ...rolled, replicas: 3 }, "in-progress"],
  [
    "apps/v1 Deployment",
    { ...rolled, conditions: [is("Progressing", "False", { reason: "ProgressDeadlineExceeded" })] },
    "failed",
  ],
  ["apps/v1 StatefulSet", { ...rolled, currentReplicas: 2 }, "current"],
  ["apps/v1 StatefulSet", rolled, "in-progress"],
  ["apps/v1 StatefulSet", { ...rolled, currentRevision: "a", updateRevision: "b" }, "in-progress"],
  [
    "apps/v1 StatefulSet",
    { ...rolled, updatedReplicas: 1, updateRevision: "b" },
    "current",
    { updateStrategy: { rollingUpdate: { partition: 1 } } },
  ],
  ["apps/v1 StatefulSet", {}, "in-progress", { updateStrategy: { type: "OnDelete" } }],
  ["apps/v1 DaemonSet", scheduled, "current"],
  ["apps/v1 DaemonSet", { ...scheduled, numberReady: 1 }, "in-progress"],
  ["apps/v1 DaemonSet", { observedGeneration: 2 }, "in-progress"],
  ["apps/v1 DaemonSet", { desiredNumberScheduled: 0 }, "in-progress"],
  ["apps/v1 ReplicaSet", rolled, "current"],
  ["apps/v1 ReplicaSet", { ...rolled, conditions: [is("ReplicaFailure")] }, "in-progress"],
  ["v1 Pod", { phase: "Running", conditions: [is("Ready")] }, "current"],
  [
    "v1 Pod",
    { phase: "Running", containerStatuses: [{ name: "a", state: { waiting: { reason: "CrashLoopBackOff" } } }] },
    "failed",
  ],
  ["v1 Pod", { phase: "Pending" }, "in-progress"],
  ["batch/v1 Job", {}, "in-progress"],
  ["batch/v1 Job", { startTime: "2030-01-01T00:00:00Z" }, "in-progress"],
  ["batch/v1 Job", { startTime: "2030-01-01T00:00:00Z", failed: 2 }, "in-progress"],
  ["batch/v1 Job", { conditions: [is("Complete")] }, "current"],
  ["batch/v1 Job", { conditions: [is("Failed")] }, "failed"],
  ["v1 PersistentVolumeClaim", { phase: "Pending" }, "in-progress"],
  ["v1 PersistentVolumeClaim", { phase: "Bound" }, "current"],
  ["apiextensions.k8s.io/v1 CustomResourceDefinition", { conditions: [is("Established")] }, "current"],
  ["apiextensions.k8s.io/v1 CustomResourceDefinition", { conditions: [is("NamesAccepted", "False")] }, "failed"],
  ["apiregistration.k8s.io/v1 APIService", { conditions: [is("Available", "False")] }, "in-progress"],
  ["v1 ConfigMap", undefined, "current"],
  ["a.test/v1 Deployment", undefined, "current"],
  ["a.test/v1 Thing", { conditions: [is("Ready", "Unknown")] }, "in-progress"],
  ["a.test/v1 Thing", { conditions: [is("Ready", "True", { observedGeneration: 2 })] }, "in-progress"],
  ["a.test/v1 Thing", { conditions: [is("Ready"), is("Reconciling")] }, "in-progress"],
  ["a.test/v1 Thing", { conditions: [is("Stalled")] }, "failed"],
])("a %s with status %j is %s", (type, status, state, spec) => {
  const [apiVersion, kind] = type.split(" ") as [string, string];
  expect(
    readinessOf({ apiVersion, kind, metadata: { name: "x", generation: 3 }, spec: { replicas: 2, ...spec }, status })
      .state,
  ).toBe(state);
});

it("puts deletion first, and then the caller's rules", () => {
  const rules = [() => undefined, () => ({ state: "failed" as const, message: "no" })];
  const object = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "x" } };
  expect(readinessOf(object, rules).state).toBe("failed");
  expect(
    readinessOf({ ...object, metadata: { name: "x", deletionTimestamp: "2030-01-01T00:00:00Z" } }, rules).state,
  ).toBe("terminating");
});
