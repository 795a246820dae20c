// The faults that the laws have found in kubeplan, each as its shrunk history. They must keep every law from now on.
import type { Blueprint, Law, Schedule } from "kubeplan/testing";
import { delayAfter, deleted, event, FREQUENT, meddling, to, unfinished } from "../support/rounds.js";
import type { Trial } from "./hostile.js";

interface FoundFault extends Pick<Trial, "mode" | "kind"> {
  /** The law that it broke. */
  readonly law: Law;
  readonly example: Schedule<Blueprint>;
}

/** The claim of a removed replica keeps the ownerReference that an earlier retention policy gave it. */
const REFERENCE_LEFT_ON_CLAIM = [
  to({ database: 0, retention: 0, replicas: 1 }),
  to({ database: 0, retention: 0, replicas: 0 }),
  to({ database: 0, replicas: 0 }),
];

const CONTAINER_RENAMED = [
  to({ database: 0 }),
  to({ database: 0 }, { kind: "drift", edit: "change", object: 0, field: 3, on: "read", at: 0 }),
];

export const FOUND_FAULTS: Readonly<Record<string, FoundFault>> = {
  "orphan-policy-unnoticed": { law: "keeps-data", example: [to({ remote: 0 }), deleted("Orphan")] },
  "deleted-workload-forgets-its-pods": {
    law: "keeps-running",
    example: [
      to({ database: 0, config: 0 }),
      to({ database: 0, config: 2 }, meddling("delete", 1), { kind: "crash", on: "write", at: 0 }),
    ],
  },
  "teardown-forgets-old-pods": {
    law: "keeps-running",
    example: [
      to({ database: 3, config: 2, backup: 0 }),
      to({ database: 3, config: 0, backup: 0 }),
      deleted("Background"),
    ],
  },
  "on-delete-hides-stopping-pod": {
    law: "truthful",
    example: [to({ database: 0, pace: 2 }), to({ database: 0, pace: 2 }, meddling("evict"), FREQUENT)],
  },
  "expanded-claim-is-not-declared": {
    law: "truthful",
    example: [to({ claim: 0 }), to({ claim: 0 }, meddling("expand"))],
  },
  "partition-hides-stopping-pod": {
    law: "truthful",
    example: [
      to({ database: 0, pace: 1, replicas: 0 }),
      to({ database: 1, pace: 1, replicas: 0 }),
      to({ database: 1, pace: 1, replicas: 0 }, meddling("evict"), FREQUENT),
    ],
  },
  "password-collected": { law: "keeps-data", example: [to({ database: 0, password: 0 }), deleted("Background")] },
  "password-pruned": { law: "keeps-data", example: [to({ database: 0, password: 0 }), to({ database: 0 })] },
  "empty-render-forgets-job": {
    law: "keeps-data",
    example: [to({ migration: 0 }), to({ migration: 0 }, event("the render is empty"))],
  },
  "retire-empties-spec": { law: "keeps-data", example: [to({ succession: 0 })] },
  "replacement-loses-claims": {
    law: "keeps-data",
    example: [
      to({ database: 0, retention: 1 }),
      to({ database: 0, retention: 1 }, meddling("scale")),
      to({ database: 0, retention: 1, volumes: 1 }),
    ],
  },
  "replacement-resets-replicas": {
    law: "keeps-running",
    example: [to({ database: 0 }), to({ database: 0 }, meddling("scale")), to({ database: 0, volumes: 1 })],
  },
  "retained-claims-go-with-prune": { law: "keeps-data", example: [...REFERENCE_LEFT_ON_CLAIM, to({})] },
  "retained-claims-go-with-replacement": {
    law: "keeps-data",
    example: [...REFERENCE_LEFT_ON_CLAIM, to({ database: 0, replicas: 0, replacement: 2 })],
  },
  "namesake-skips-finalize": {
    law: "keeps-data",
    example: [to({ config: 0, backup: 0 }), deleted("Orphan"), to({ config: 0, backup: 0 }), deleted("Background")],
  },
  "inherited-set-id-reruns-job": { law: "keeps-data", example: [to({ migration: 2, inheritance: 0 })] },
  "inherited-set-id-restarts-pods": { law: "keeps-running", example: [to({ api: 0, inheritance: 0 })] },
  "replacement-undoes-restart": {
    law: "keeps-running",
    example: [to({ database: 0 }), to({ database: 0 }, meddling("restart")), to({ database: 0, volumes: 1 })],
  },
  "stamped-source-goes-before-old-pods": {
    law: "keeps-running",
    example: [to({ api: 0, config: 0, restarts: 1 }), to({ api: 0, restarts: 1 })],
  },
  "namesake-prunes-before-old-pods": {
    law: "keeps-running",
    example: [to({ api: 0, config: 2 }), deleted("Orphan"), to({ api: 0, config: 0 })],
  },
  "older-report-loses-its-source": {
    law: "keeps-running",
    example: [
      to({ report: 0, config: 0 }),
      to({ report: 0, config: 0 }, event("the next report is due")),
      to({ report: 0, config: 2 }),
      to({ report: 0, config: 2 }, event("the next report is due")),
    ],
  },
  "empty-render-forgets-old-pods": {
    law: "keeps-running",
    example: [
      to({ database: 3, config: 0 }),
      to({ database: 3, config: 2 }),
      to({ database: 3, config: 2 }, event("the render is empty")),
    ],
  },
  "dropped-field-is-converged": { law: "truthful", example: [to({ api: 0, sidecar: 0 })] },
  "renamed-container-is-converged": { law: "truthful", example: CONTAINER_RENAMED },
  "renamed-container-stays": { law: "crash-safe", example: CONTAINER_RENAMED },
  "completed-record-confirms-guess": { law: "discreet", example: [to({ licence: 3 })] },
  "job-runs-overlap": {
    law: "keeps-running",
    example: [unfinished(to({ migration: 0 }, delayAfter(2))), to({ migration: 1 })],
  },
  "source-goes-while-pods-stop": { law: "keeps-running", example: [to({ database: 0, config: 0 }), to({})] },
  "prunes-outrun-budget": { law: "keeps-running", example: [to({ database: 0, rollout: 0 }), to({ rollout: 0 })] },
  "ready-before-min-ready-seconds": { law: "truthful", example: [to({ database: 0, pace: 0 }, FREQUENT)] },
  "rollout-ignores-min-ready-seconds": {
    law: "keeps-running",
    example: [to({ database: 0, pace: 0, rollout: 0 }), to({ database: 1, pace: 0, rollout: 0 }, FREQUENT)],
  },
  "on-delete-always-ready": { law: "truthful", example: [to({ database: 0, pace: 2 })] },
  "ready-before-claims-grow": { law: "truthful", example: [to({ database: 0 }), to({ database: 0, volumes: 3 })] },
  "stamp-confirms-guess": { law: "discreet", example: [to({ database: 0, restarts: 2 })] },
  "first-render-fails-under-another-manager": {
    law: "one-manager",
    mode: "controller",
    example: [to({ config: 0 }, event("the render throws"))],
  },
  "paused-status-is-rewritten": {
    law: "quiet",
    mode: "controller",
    example: [{ ...to({}), change: { spec: { parts: { pause: 0 }, succeeds: true } } }],
  },
  "inherited-records-are-invalid": { law: "converges", example: [to({ config: 0, inheritance: 1 })] },
  "inherited-set-id-is-written": { law: "quiet", example: [to({ config: 0, inheritance: 0 })] },
  "derive-holds-what-it-awaits": {
    law: "converges",
    mode: "reading",
    kind: "Tenant",
    example: [to({ connection: 2, config: 0 }), to({ connection: 2, config: 0, backup: 4, database: 1 })],
  },
  "orphaned-claims-lose-password": {
    law: "keeps-data",
    mode: "reading",
    example: [
      to({ database: 3, retention: 0, password: 2, backup: 3 }),
      {
        change: { deletion: "Namespace" },
        passes: [[{ kind: "meddling", on: "read", at: 0, act: "orphan", object: 5 }]],
        recovers: true,
      },
    ],
  },
  "old-cache-reruns-job": {
    law: "keeps-data",
    example: [
      to({ connection: 2, api: 2, licence: 3 }),
      to({ connection: 2, api: 2, licence: 3 }, { kind: "lagging-cache", behind: 14 }),
    ],
  },
  "namesake-misses-small-claim": {
    law: "truthful",
    mode: "reading",
    kind: "Tenant",
    example: [
      to({ database: 0 }),
      to({ database: 0, volumes: 3 }),
      deleted("Orphan"),
      to({ database: 0, volumes: 3 }, { kind: "meddling", on: "read", at: 0, act: "share", object: 0 }),
    ],
  },
  "old-message-leaks-named-secret": {
    law: "discreet",
    example: [
      unfinished(to({ broker: 3 }, { kind: "time-passes", on: "read", at: 0, hours: 768 })),
      deleted("Orphan"),
      unfinished(to({ broker: 1 })),
    ],
  },
  "namesake-prunes-what-pod-names": {
    law: "keeps-running",
    kind: "Fleet",
    example: [to({ database: 0, config: 2 }), deleted("Orphan"), to({ config: 1 })],
  },
  "replacement-drops-helm-keep": {
    law: "keeps-data",
    example: [to({ database: 3, adoption: 1 }), to({ database: 3, adoption: 1, replacement: 2 }), to({})],
  },
  "namespace-pruned-around-unseen-claim": {
    law: "keeps-data",
    mode: "caching",
    kind: "Fleet",
    example: [
      { change: { spec: { parts: { annex: 0 }, policy: { recreate: true } } }, passes: [], recovers: true },
      { change: { spec: { parts: { annex: 3, widget: 1, remote: 1 } } }, passes: [], recovers: true },
      {
        change: { spec: { parts: { widget: 2, remote: 0 }, policy: { adopt: true, recreate: true } } },
        passes: [[{ kind: "lagging-cache", behind: 8 }]],
        recovers: false,
      },
    ],
  },
  "orphaned-member-never-had-a-reference": {
    law: "keeps-data",
    mode: "caching",
    kind: "App",
    example: [
      {
        change: { spec: { parts: { database: 1, volumes: 3, backup: 1 } } },
        passes: [[{ kind: "frequent-passes" }]],
        recovers: false,
      },
      {
        change: { spec: { parts: { database: 1 } } },
        passes: [[{ kind: "time-passes", on: "write", at: 4, hours: 9600 }]],
        recovers: false,
      },
      { change: { deletion: "Orphan" }, passes: [], recovers: true },
    ],
  },
  "orphan-deletion-behind-a-lagging-cache": {
    law: "keeps-data",
    mode: "caching",
    kind: "Fleet",
    example: [
      { change: { spec: { parts: { certificates: 2 } } }, passes: [], recovers: true },
      { change: { deletion: "Orphan" }, passes: [[{ kind: "lagging-cache", behind: 1 }]], recovers: true },
    ],
  },
  "job-runs-again-when-jobs-cannot-be-listed": {
    law: "keeps-data",
    mode: "reading",
    example: [
      { change: { spec: { parts: { database: 1, migration: 1 } } }, passes: [], recovers: true },
      {
        change: { spec: { parts: { database: 2, migration: 1 } } },
        passes: [[{ kind: "forbidden", on: "read", at: 2 }]],
        recovers: true,
      },
    ],
  },
};
