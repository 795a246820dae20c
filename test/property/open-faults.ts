// The faults of kubeplan's that the laws have found and that are not fixed. Random histories search on past them.
// hostile.test.ts fails when an example here no longer breaks its law: then move that entry to FIXED_FAULTS.
import type { Blueprint, Law, Schedule } from "kubeplan/testing";
import { delayAfter, deleted, event, FREQUENT, meddling, to, unfinished } from "../support/rounds.js";

export interface FoundFault {
  readonly law: Law;
  /** What the law says. */
  readonly says: RegExp;
  /** What must be in the transcript too, where the message alone would cover other faults. */
  readonly after?: RegExp;
  /** Set if only a whole controller shows it. */
  readonly mode?: "controller";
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

/** A `derive` that waits for the StatefulSet is misled too. */
const NOT_AVAILABLE = /StatefulSet \S+ has \d of its \d pods available|one-connection is held/;

export const OPEN_FAULTS: Readonly<Record<string, FoundFault>> = {
  "orphan-policy-unnoticed": {
    law: "keeps-data",
    says: /^An orphan deletion did not keep a member/,
    example: [to({ remote: 0 }), deleted("Orphan")],
  },
  "deleted-workload-forgets-its-pods": {
    law: "keeps-running",
    says: /^What a pod names is gone: .* was still stopping/,
    after: /somebody else deletes (?:StatefulSet|Deployment)/,
    example: [
      to({ database: 0, config: 0 }),
      to({ database: 0, config: 2 }, meddling("delete", 1), { kind: "crash", on: "write", at: 0 }),
    ],
  },
};

/** Their examples must keep every law. */
export const FIXED_FAULTS: Readonly<Record<string, FoundFault>> = {
  "teardown-forgets-old-pods": {
    law: "keeps-running",
    says: /^What a pod names is gone/,
    example: [
      to({ database: 3, config: 2, backup: 0 }),
      to({ database: 3, config: 0, backup: 0 }),
      deleted("Background"),
    ],
  },
  "on-delete-hides-stopping-pod": {
    law: "truthful",
    says: NOT_AVAILABLE,
    example: [to({ database: 0, pace: 2 }), to({ database: 0, pace: 2 }, meddling("evict"), FREQUENT)],
  },
  "expanded-claim-is-not-declared": {
    law: "truthful",
    says: /lacks the declared/,
    example: [to({ claim: 0 }), to({ claim: 0 }, meddling("expand"))],
  },
  "partition-hides-stopping-pod": {
    law: "truthful",
    says: NOT_AVAILABLE,
    after: /a partition at 1/,
    example: [
      to({ database: 0, pace: 1, replicas: 0 }),
      to({ database: 1, pace: 1, replicas: 0 }),
      to({ database: 1, pace: 1, replicas: 0 }, meddling("evict"), FREQUENT),
    ],
  },
  "password-collected": {
    law: "keeps-data",
    says: /^A generated value is lost before its data: .* was left to garbage collection/,
    example: [to({ database: 0, password: 0 }), deleted("Background")],
  },
  "password-pruned": {
    law: "keeps-data",
    says: /^A generated value is lost before its data: .* went with/,
    example: [to({ database: 0, password: 0 }), to({ database: 0 })],
  },
  "empty-render-forgets-job": {
    law: "keeps-data",
    says: /^A run-once Job runs again/,
    after: /the render is empty/,
    example: [to({ migration: 0 }), to({ migration: 0 }, event("the render is empty"))],
  },
  "retire-empties-spec": {
    law: "keeps-data",
    says: /^Something left the owner's spec: .* spec\.region/,
    example: [to({ succession: 0 })],
  },
  "replacement-loses-claims": {
    law: "keeps-data",
    says: /^A claim is lost: .* went from \d replicas to \d/,
    example: [
      to({ database: 0, retention: 1 }),
      to({ database: 0, retention: 1 }, meddling("scale")),
      to({ database: 0, retention: 1, volumes: 1 }),
    ],
  },
  "replacement-resets-replicas": {
    law: "keeps-running",
    says: /^A pod stopped without need: .* went from \d replicas to \d/,
    example: [to({ database: 0 }), to({ database: 0 }, meddling("scale")), to({ database: 0, volumes: 1 })],
  },
  "retained-claims-go-with-prune": {
    law: "keeps-data",
    says: /^A claim is lost: .* its policy was to retain its claims/,
    example: [...REFERENCE_LEFT_ON_CLAIM, to({})],
  },
  "retained-claims-go-with-replacement": {
    law: "keeps-data",
    says: /^A claim is lost: .* although it is still wanted/,
    example: [...REFERENCE_LEFT_ON_CLAIM, to({ database: 0, replicas: 0, replacement: 2 })],
  },
  "namesake-skips-finalize": {
    law: "keeps-data",
    says: /^(?:A member|The owner) went before finalize had run/,
    after: /the orphan policy[^]*is created again/,
    example: [to({ config: 0, backup: 0 }), deleted("Orphan"), to({ config: 0, backup: 0 }), deleted("Background")],
  },
  "inherited-set-id-reruns-job": {
    law: "keeps-data",
    says: /^A run-once Job runs again/,
    after: /the owner's labels on members/,
    example: [to({ migration: 2, inheritance: 0 })],
  },
  "inherited-set-id-restarts-pods": {
    law: "keeps-running",
    says: /^A pod stopped without need/,
    after: /the owner's labels on members/,
    example: [to({ api: 0, inheritance: 0 })],
  },
  "replacement-undoes-restart": {
    law: "keeps-running",
    says: /^A pod stopped without need: .*restartedAt/,
    example: [to({ database: 0 }), to({ database: 0 }, meddling("restart")), to({ database: 0, volumes: 1 })],
  },
  "stamped-source-goes-before-old-pods": {
    law: "keeps-running",
    says: /^What a pod names is gone: .* ran\.$/,
    after: /a stamp of|of the part "stamp"/,
    example: [to({ api: 0, config: 0, restarts: 1 }), to({ api: 0, restarts: 1 })],
  },
  "namesake-prunes-before-old-pods": {
    law: "keeps-running",
    says: /^What a pod names is gone: .* ran\.$/,
    after: /the orphan policy[^]*is created again/,
    example: [to({ api: 0, config: 2 }), deleted("Orphan"), to({ api: 0, config: 0 })],
  },
  "older-report-loses-its-source": {
    law: "keeps-running",
    says: /^What a pod names is gone: .* while Pod \S+-report-\S+ ran\.$/,
    example: [
      to({ report: 0, config: 0 }),
      to({ report: 0, config: 0 }, event("the next report is due")),
      to({ report: 0, config: 2 }),
      to({ report: 0, config: 2 }, event("the next report is due")),
    ],
  },
  "empty-render-forgets-old-pods": {
    law: "keeps-running",
    says: /^What a pod names is gone: .* ran\.$/,
    after: /the render is empty/,
    example: [
      to({ database: 3, config: 0 }),
      to({ database: 3, config: 2 }),
      to({ database: 3, config: 2 }, event("the render is empty")),
    ],
  },
  "dropped-field-is-converged": {
    law: "truthful",
    says: /lacks the declared spec\.template\.spec\.shareProcessNamespace/,
    example: [to({ api: 0, sidecar: 0 })],
  },
  "renamed-container-is-converged": {
    law: "truthful",
    says: /lacks the declared spec\.\S*containers\[0\]/,
    after: /somebody else changes \S*containers\[0\]\.name/,
    example: CONTAINER_RENAMED,
  },
  "renamed-container-stays": {
    law: "crash-safe",
    says: /has nothing at spec\.\S*containers\[0\]/,
    after: /somebody else changes \S*containers\[0\]\.name/,
    example: CONTAINER_RENAMED,
  },
  "completed-record-confirms-guess": {
    law: "discreet",
    says: /^A hash confirms a guess of a Secret: metadata\.annotations\["kubeplan\/completed"\]/,
    example: [to({ licence: 3 })],
  },
  "job-runs-overlap": {
    law: "keeps-running",
    says: /^Two runs of a Job overlap/,
    example: [unfinished(to({ migration: 0 }, delayAfter(2))), to({ migration: 1 })],
  },
  "source-goes-while-pods-stop": {
    law: "keeps-running",
    says: /^What a pod names is gone: .* was still stopping/,
    example: [to({ database: 0, config: 0 }), to({})],
  },
  "prunes-outrun-budget": {
    law: "keeps-running",
    says: /^A rollout went over its budget/,
    after: /DELETE default\/statefulsets\/one-db\d -> 200\n(?! {4}the cluster deletes StatefulSet)/,
    example: [to({ database: 0, rollout: 0 }), to({ rollout: 0 })],
  },
  "ready-before-min-ready-seconds": {
    law: "truthful",
    says: NOT_AVAILABLE,
    after: /minReadySeconds/,
    example: [to({ database: 0, pace: 0 }, FREQUENT)],
  },
  "rollout-ignores-min-ready-seconds": {
    law: "keeps-running",
    says: /^A rollout went over its budget of \d: after APPLY/,
    after: /minReadySeconds/,
    example: [to({ database: 0, pace: 0, rollout: 0 }), to({ database: 1, pace: 0, rollout: 0 }, FREQUENT)],
  },
  "on-delete-always-ready": {
    law: "truthful",
    says: NOT_AVAILABLE,
    after: /updates on delete/,
    example: [to({ database: 0, pace: 2 })],
  },
  "ready-before-claims-grow": {
    law: "truthful",
    says: /smaller than its declared template/,
    example: [to({ database: 0 }), to({ database: 0, volumes: 3 })],
  },
  "stamp-confirms-guess": {
    law: "discreet",
    says: /^A hash confirms a guess/,
    after: /a stamp of the licence|variant 2 of the part "stamp"/,
    example: [to({ database: 0, restarts: 2 })],
  },
  "first-render-fails-under-another-manager": {
    law: "one-manager",
    says: /as controller and as kubeplan-controller/,
    mode: "controller",
    example: [to({ config: 0 }, event("the render throws"))],
  },
  "paused-status-is-rewritten": {
    law: "quiet",
    says: /./,
    mode: "controller",
    example: [{ ...to({}), change: { spec: { parts: { pause: 0 }, succeeds: true } } }],
  },
  "inherited-records-are-invalid": {
    law: "converges",
    says: /kubeplan has no such choice/,
    example: [to({ config: 0, inheritance: 1 })],
  },
  "inherited-set-id-is-written": {
    law: "quiet",
    says: /./,
    after: /the owner's labels on members/,
    example: [to({ config: 0, inheritance: 0 })],
  },
};

/** The name of the open fault that explains a broken law. */
export function openFault(law: string, detail: string, transcript: readonly string[]): string | undefined {
  return Object.entries(OPEN_FAULTS).find(
    ([, each]) => each.law === law && each.says.test(detail) && (each.after?.test(transcript.join("\n")) ?? true),
  )?.[0];
}

export const isOpenFault = (...broken: Parameters<typeof openFault>): boolean => openFault(...broken) !== undefined;
