// Each of these histories broke a law about pods or claims.
import { expect, test } from "vitest";
import { checkBatch, type Case } from "../../property/batches.js";

const HISTORIES: Record<string, Case> = {
  "a call waits while a StatefulSet with a partition has a pod that is stopping": {
    setup: {
      world: "pods",
      mode: "caching",
      kind: "App",
      parts: ["database", "volumes", "upkeep", "pace", "expiry", "replicas", "stamp"],
    },
    schedule: [
      { change: { spec: { parts: { database: 0, upkeep: 0, pace: 0 } } }, passes: [], recovers: true },
      {
        change: { spec: { parts: { database: 0, upkeep: 1, pace: 1 } } },
        passes: [
          [
            { kind: "meddling", on: "write", at: 8, act: "restart", object: 11 },
            { kind: "server-error", on: "write", at: 1 },
          ],
        ],
        recovers: true,
      },
    ],
  },
  "a ConfigMap stays while pods that a StatefulSet has left name it": {
    setup: {
      world: "pods",
      mode: "caching",
      kind: "ConfigMap",
      parts: ["database", "volumes", "config", "restarts", "census", "upkeep", "replacement", "override", "widget"],
    },
    schedule: [
      { change: { spec: { parts: { database: 2, volumes: 3, config: 0 } } }, passes: [], recovers: true },
      {
        change: { spec: { parts: { database: 2 } } },
        passes: [
          [{ kind: "meddling", on: "write", at: 0, act: "scale", object: 9 }],
          [{ kind: "meddling", on: "read", at: 0, act: "orphan", object: 0 }],
        ],
        recovers: true,
      },
    ],
  },
  "a new owner does not count an earlier owner's Job that only its cache still shows": {
    setup: {
      world: "pods",
      mode: "caching",
      kind: "ConfigMap",
      parts: ["database", "volumes", "pause", "users", "scratch", "migration", "sidecar", "report", "settings"],
    },
    schedule: [
      { change: { spec: { parts: { migration: 2 } } }, passes: [], recovers: true },
      { change: { deletion: "Foreground" }, passes: [], recovers: true },
      {
        change: { spec: { parts: { migration: 2 } } },
        passes: [[{ kind: "lagging-cache", behind: 4 }]],
        recovers: true,
      },
    ],
  },
  "a claim that somebody has expanded keeps its size after a restore": {
    setup: {
      world: "pods",
      mode: "caching",
      kind: "Tenant",
      parts: ["api", "inheritance", "restarts", "retention", "autoscaler", "scratch", "rollout", "annex"],
    },
    schedule: [
      { change: { spec: { parts: { scratch: 0 } } }, passes: [], recovers: true },
      {
        change: { spec: { parts: { scratch: 0 } } },
        passes: [[{ kind: "meddling", on: "write", at: 0, act: "expand", object: 9 }]],
        recovers: true,
      },
      {
        change: { spec: { parts: { scratch: 0 } } },
        passes: [[{ kind: "restore", elsewhere: false }]],
        recovers: false,
      },
    ],
  },
  "a new StatefulSet grows the claims of its name that have other labels": {
    setup: {
      world: "pods",
      mode: "reading",
      kind: "Tenant",
      parts: ["database", "volumes", "password", "licence", "replacement", "users", "replicas", "found"],
    },
    schedule: [
      { change: { spec: { parts: { database: 3 } } }, passes: [], recovers: true },
      { change: { deletion: "Foreground" }, passes: [], recovers: true },
      { change: { spec: { parts: { database: 3, replacement: 2, volumes: 2 } } }, passes: [], recovers: true },
    ],
  },
};

test.each(Object.entries(HISTORIES))("%s", async (_, { setup, schedule }) => {
  expect((await checkBatch(setup, [schedule])).schedules).toBe(1);
});
