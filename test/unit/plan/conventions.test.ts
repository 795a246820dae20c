// Custom resources without a Ready condition.
import { readinessOf } from "kubeplan";
import { expect, it } from "vitest";

const conditions = (all: Record<string, string>, more = {}) => ({
  conditions: Object.entries(all).map(([type, status]) => ({ type, status, ...more })),
});

const STATUSES: Record<string, unknown[]> = {
  current: [
    undefined,
    { phase: "Running" },
    { phase: "Cluster in healthy state" },
    { state: "ready" },
    { health: "green" },
    { phase: "Whatever" },
    conditions({ Available: "True", Degraded: "False", BackupReady: "False" }),
    conditions({ Available: "True", Progressing: "True" }, { reason: "NewReplicaSetAvailable" }),
    conditions({ NoErrors: "True", Paused: "False" }),
    { parents: [conditions({ Accepted: "True", ResolvedRefs: "True" })] },
    { ...conditions({ Ready: "True" }), phase: "Failed" },
  ],
  "in-progress": [
    { phase: "Pending" },
    { phase: "Setting up primary" },
    { state: "NOT_READY" },
    { status: "InProgress" },
    { health: { status: "Degraded" } },
    { health: "red" },
    { ready: false },
    { replicas: 3, readyReplicas: 2 },
    conditions({ Available: "False" }),
    conditions({ Synced: "Unknown" }),
    conditions({ ClusterReady: "False" }),
    conditions({ Available: "True", Degraded: "True" }),
    conditions({ Progressing: "True" }),
    conditions({ Programmed: "True" }, { observedGeneration: 1 }),
    { parents: [conditions({ Accepted: "True" }), conditions({ ResolvedRefs: "False" })] },
    { listeners: [conditions({ Conflicted: "True" })] },
  ],
  failed: [
    { phase: "Failed" },
    { state: "CreateError" },
    conditions({ Succeeded: "False" }),
    conditions({ ReconcileError: "True" }),
  ],
};

it.each(Object.entries(STATUSES).flatMap(([state, all]) => all.map((status) => [status, state])))(
  "%j is %s",
  (status, state) => {
    expect(
      readinessOf({ apiVersion: "example.com/v1", kind: "Base", metadata: { name: "x", generation: 2 }, status }).state,
    ).toBe(state);
  },
);
