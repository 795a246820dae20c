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
  "an outcome reads pods for an owner without a status": {
    setup: {
      world: "pods",
      mode: "reading",
      kind: "ConfigMap",
      parts: ["database", "config", "restarts", "downgrade", "pace", "backup", "misfit"],
    },
    schedule: [
      { change: { spec: { parts: { database: 2, misfit: 0 } } }, passes: [], recovers: true },
      {
        change: { spec: { parts: { database: 2, pace: 2, misfit: 0 } } },
        passes: [[{ kind: "meddling", on: "write", at: 0, act: "inject", object: 1 }]],
        recovers: true,
      },
    ],
  },
  "a new owner keeps the number of pods that somebody orphaned": {
    setup: {
      world: "pods",
      mode: "caching",
      kind: "App",
      parts: ["database", "succession", "inheritance", "api", "sidecar", "contribution"],
    },
    schedule: [
      {
        change: { spec: { parts: { database: 2 } } },
        passes: [[{ kind: "meddling", on: "read", at: 0, act: "scale", object: 1 }]],
        recovers: false,
      },
      {
        change: { spec: { parts: { database: 1 } } },
        passes: [[{ kind: "meddling", on: "read", at: 8, act: "scale", object: 5 }]],
        recovers: true,
      },
      {
        change: { spec: { parts: { database: 2 } } },
        passes: [
          [{ kind: "meddling", on: "read", at: 0, act: "wipe", object: 8 }],
          [{ kind: "meddling", on: "write", at: 0, act: "orphan", object: 5 }],
        ],
        recovers: false,
      },
      { change: { deletion: "Foreground" }, passes: [], recovers: true },
      { change: { spec: { parts: { database: 1 } } }, passes: [], recovers: true },
    ],
  },
  "a new owner is not ready while a claim that it inherits is small": {
    setup: {
      world: "pods",
      mode: "caching",
      kind: "App",
      parts: ["database", "volumes", "succession", "cookie", "replicas", "migration", "contribution"],
    },
    schedule: [
      {
        change: { spec: { parts: { database: 0 } } },
        passes: [
          [{ kind: "spec-change", on: "write", at: 4 }],
          [{ kind: "meddling", on: "write", at: 1, act: "orphan", object: 8 }],
        ],
        recovers: false,
      },
      { change: { spec: { parts: { database: 0, volumes: 3 } } }, passes: [], recovers: false },
      { change: { deletion: "Orphan" }, passes: [], recovers: true },
      { change: { spec: { parts: { database: 0, volumes: 3 } } }, passes: [], recovers: true },
    ],
  },
  "an empty render rotates nothing": {
    setup: {
      world: "pods",
      mode: "caching",
      kind: "Fleet",
      parts: [
        "api",
        "password",
        "restarts",
        "cookie",
        "contribution",
        "replacement",
        "migration",
        "volumes",
        "census",
        "rbac",
      ],
    },
    schedule: [
      { change: { spec: { parts: { api: 0, restarts: 0, migration: 1, password: 1 } } }, passes: [], recovers: true },
      {
        change: { spec: { parts: { api: 0, password: 2, restarts: 0, migration: 3 } } },
        passes: [[{ kind: "event", name: "the render has only its password", on: "write", at: 3 }]],
        recovers: true,
      },
    ],
  },
  "a second owner is no sign of an orphan deletion": {
    setup: {
      world: "pods",
      mode: "reading",
      kind: "Tenant",
      parts: ["database", "inheritance", "config", "remark", "expiry", "connection", "held"],
    },
    schedule: [
      {
        change: { spec: { parts: { config: 1, held: 1 } } },
        passes: [[{ kind: "lagging-cache", behind: 2 }]],
        recovers: true,
      },
      {
        change: { spec: { parts: { config: 0, held: 1 } } },
        passes: [[{ kind: "meddling", on: "read", at: 0, act: "share", object: 10 }]],
        recovers: true,
      },
      { change: { deletion: "Foreground" }, passes: [], recovers: true },
    ],
  },
  "an anchor that could not be read is not taken for missing": {
    setup: {
      world: "pods",
      mode: "reading",
      kind: "App",
      parts: [
        "database",
        "password",
        "restarts",
        "downgrade",
        "upkeep",
        "report",
        "autoscaler",
        "replacement",
        "exposure",
      ],
    },
    schedule: [
      { change: { spec: { parts: { upkeep: 0, report: 0, autoscaler: 0, password: 2 } } }, passes: [], recovers: true },
      {
        change: { deletion: "Namespace" },
        passes: [[{ kind: "server-error", on: "read", at: 3 }], [{ kind: "stale-owner" }]],
        recovers: true,
      },
    ],
  },
  "a by-product outlasts a lingering workload that names it": {
    setup: { world: "plain", parts: ["sweep", "web", "certificates"], kind: "App", mode: "caching" },
    schedule: [
      {
        change: {
          spec: { parts: { sweep: 0, certificates: 3 }, policy: { adopt: true, recreate: true, whenMissing: "hold" } },
        },
        passes: [],
        recovers: true,
      },
      {
        change: { spec: { parts: { sweep: 1, web: 3 }, policy: { adopt: true, recreate: true, whenMissing: "hold" } } },
        passes: [[{ kind: "foreign-finalizer", on: "write", at: 2, object: 5 }]],
        recovers: true,
      },
      { change: { deletion: "Foreground" }, passes: [], recovers: true },
    ],
  },
  "a released object without managedFields is adopted again": {
    setup: { world: "all", mode: "caching", kind: "Tenant" },
    schedule: [
      {
        change: {
          spec: { parts: { account: 0, rbac: 2 }, policy: { adopt: true, recreate: true, whenMissing: "hold" } },
        },
        passes: [[{ kind: "event", name: "the licence is renewed", on: "write", at: 7 }]],
        recovers: false,
      },
      { change: { deletion: "Orphan" }, passes: [], recovers: true },
      {
        change: {
          spec: { parts: { account: 0, rbac: 2 }, policy: { adopt: true, recreate: true, whenMissing: "hold" } },
        },
        passes: [],
        recovers: true,
      },
    ],
  },
  "a new StatefulSet keeps what the pods that it adopts name": {
    setup: {
      world: "pods",
      mode: "caching",
      kind: "Fleet",
      parts: ["database", "volumes", "adoption", "inheritance", "report", "migration", "config", "drain", "token"],
    },
    schedule: [
      { change: { spec: { parts: { config: 2, drain: 0, database: 0 } } }, passes: [], recovers: true },
      { change: { deletion: "Background" }, passes: [], recovers: true },
      {
        change: { spec: { parts: { config: 1, drain: 0, database: 2 } } },
        passes: [[{ kind: "throttled", on: "read", at: 2 }]],
        recovers: false,
      },
      {
        change: { spec: { parts: { config: 3, drain: 0 } } },
        passes: [[{ kind: "meddling", on: "write", at: 8, act: "orphan", object: 10 }]],
        recovers: true,
      },
      { change: { spec: { parts: { config: 2, drain: 0, database: 0 } } }, passes: [], recovers: false },
    ],
  },
  "a bare render does not end finalize": {
    setup: { world: "pods", mode: "caching", kind: "App", parts: ["database", "backup"] },
    schedule: [
      { change: { spec: { parts: { database: 0, backup: 0 } } }, passes: [], recovers: true },
      {
        change: { spec: { parts: { database: 0, backup: 0 } } },
        passes: [[{ kind: "event", name: "the render is bare", on: "read", at: 0 }]],
        recovers: false,
      },
      {
        change: { deletion: "Background" },
        passes: [[{ kind: "delay", seconds: 1, on: "write", at: 99 }]],
        recovers: true,
      },
    ],
  },
  "a by-product stays while a create-only workload names it": {
    setup: { world: "plain", parts: ["certificates", "web"], kind: "Fleet", mode: "caching" },
    schedule: [
      {
        change: {
          spec: {
            parts: { certificates: 3, web: 2 },
            policy: { adopt: true, recreate: true, allowEmpty: false, whenMissing: "hold" },
          },
        },
        passes: [],
        recovers: true,
      },
      {
        change: {
          spec: {
            parts: { web: 3 },
            choice: ["certificates", "ignore"],
            policy: { adopt: true, recreate: true, deadlineMs: 0 },
          },
        },
        passes: [],
        recovers: true,
      },
      {
        change: { spec: { parts: { web: 2 }, choice: ["web", "create-only"], policy: { allowEmpty: false } } },
        passes: [],
        recovers: true,
      },
    ],
  },
};

test.each(Object.entries(HISTORIES))("%s", async (_, { setup, schedule }) => {
  expect((await checkBatch(setup, [schedule])).schedules).toBe(1);
});
