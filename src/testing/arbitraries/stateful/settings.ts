// The parts of a blueprint that concern pods and data. Each variant sets one aspect of the same small application, so
// that any two of them meet on the same objects.
import type { JsonObject } from "../../../model/json/json.js";

export interface Settings {
  /** The image tag of the StatefulSets. Without one there is no database, and what shapes it has no effect. */
  readonly database?: string;
  readonly replicas?: number;
  readonly ignoresReplicas?: true;
  readonly storage?: string;
  readonly retention?: JsonObject;
  readonly recreates?: true;
  /** The immutable field of the StatefulSets that has another value. */
  readonly moved?: "serviceName" | "selector";
  /** Fields of a StatefulSet that say how its pods are updated. */
  readonly pace?: JsonObject;
  readonly shards?: number;
  readonly maxUnavailable?: number;
  readonly drains?: true;
  readonly adopts?: true;
  readonly password?: { readonly rotate?: string };
  /** Days after the cluster's start at which the password is rotated and a notice appears. */
  readonly expiresAfterDays?: number;
  readonly connection?: "url" | "inline" | "once-ready";
  readonly licence?: "copied" | "as-label" | "in-reason" | "inline" | "denied";
  readonly config?: { readonly name: string; readonly mode: string };
  readonly stamped?: "password" | "config" | "licence" | "version";
  readonly api?: string;
  readonly migration?: { readonly tag: string; readonly expires: boolean };
  readonly report?: string;
  readonly backup?: { readonly expires: boolean };
  readonly paused?: true;
  readonly inherits?: "labels" | "annotations";
  readonly filledIn?: true;
  readonly sidecar?: true;
}

/** What a variant says in a story, and what it sets. */
export type Variant = readonly [says: string, settings: Settings];

/** Pods with this image tag never become ready, and Jobs with it fail. */
export const BROKEN = "broken";

/** Jobs with this image tag run for ever. */
export const ENDLESS = "endless";

export const TOO_LARGE = "4Gi";

const deleting = (...when: string[]): JsonObject => Object.fromEntries(when.map((each) => [each, "Delete"]));

export const STATEFUL_PARTS = {
  database: [
    ["a database", { database: "1" }],
    ["a database of version 2", { database: "2" }],
    ["a database of version 3", { database: "3" }],
    ["a database that never starts", { database: BROKEN }],
  ],
  replicas: [
    ["2 replicas", { replicas: 2 }],
    ["3 replicas", { replicas: 3 }],
    ["1 replica at first, and then any number", { replicas: 1, ignoresReplicas: true }],
  ],
  volumes: [
    ["volumes of 1Gi that may grow", { storage: "1Gi", recreates: true }],
    ["volumes of 2Gi", { storage: "2Gi", recreates: true }],
    ["volumes of 3Gi", { storage: "3Gi", recreates: true }],
    ["volumes of 4Gi, to which no disk can grow", { storage: TOO_LARGE, recreates: true }],
  ],
  retention: [
    ["claims that go with their StatefulSet", { retention: deleting("whenDeleted") }],
    ["claims that go with their replica", { retention: deleting("whenScaled") }],
    ["claims that go with either", { retention: deleting("whenDeleted", "whenScaled") }],
  ],
  replacement: [
    ["leave to replace the database", { recreates: true }],
    ["another serviceName", { recreates: true, moved: "serviceName" }],
    ["another selector", { recreates: true, moved: "selector" }],
  ],
  pace: [
    ["minReadySeconds", { pace: { minReadySeconds: 20 } }],
    ["a partition at 1", { pace: { updateStrategy: { type: "RollingUpdate", rollingUpdate: { partition: 1 } } } }],
    ["updates on delete", { pace: { updateStrategy: { type: "OnDelete" } } }],
  ],
  rollout: [
    ["2 shards that roll one at a time", { shards: 2, maxUnavailable: 1 }],
    ["3 shards that roll one at a time", { shards: 3, maxUnavailable: 1 }],
    ["3 shards that roll two at a time", { shards: 3, maxUnavailable: 2 }],
    ["1 shard, after others that go one at a time", { shards: 1, maxUnavailable: 1 }],
  ],
  drain: [["a hold on surplus shards until they are drained", { drains: true }]],
  adoption: [["the adoption of a database that Helm installed", { adopts: true }]],
  password: [
    ["a generated password", { password: {} }],
    ['a generated password with rotate "a"', { password: { rotate: "a" } }],
    ['a generated password with rotate "b"', { password: { rotate: "b" } }],
  ],
  expiry: [
    ["an expiry after a day", { expiresAfterDays: 1 }],
    ["an expiry after a month", { expiresAfterDays: 30 }],
  ],
  connection: [
    ["a Secret with the database's URL", { connection: "url" }],
    ["the database's URL in the clients' environment", { connection: "inline" }],
    ["a Secret with the URL, held until the database is ready", { connection: "once-ready" }],
  ],
  licence: [
    ["a copy of somebody else's licence Secret", { licence: "copied" }],
    ["the licence in a label, which the server refuses", { licence: "as-label" }],
    ["a hold whose reason quotes the licence", { licence: "in-reason" }],
    ["the licence in the environment of a run-once Job", { licence: "inline" }],
    ["a copy of the licence, which a webhook denies and quotes", { licence: "denied" }],
  ],
  config: [
    ["a ConfigMap for all pods", { config: { name: "conf", mode: "a" } }],
    ["that ConfigMap with other content", { config: { name: "conf", mode: "b" } }],
    ["that ConfigMap under another name", { config: { name: "conf-2", mode: "a" } }],
  ],
  restarts: [
    ["a stamp of the password", { stamped: "password" }],
    ["a stamp of the ConfigMap", { stamped: "config" }],
    ["a stamp of the licence", { stamped: "licence" }],
    ["a stamp of the ConfigMap's resourceVersion", { stamped: "version" }],
  ],
  api: [
    ["an API", { api: "1" }],
    ["an API of version 2", { api: "2" }],
    ["an API that never starts", { api: BROKEN }],
  ],
  migration: [
    ["a migration that expires at once", { migration: { tag: "1", expires: true } }],
    ["a second migration that expires at once", { migration: { tag: "2", expires: true } }],
    ["a migration that stays", { migration: { tag: "3", expires: false } }],
    ["a migration that fails", { migration: { tag: BROKEN, expires: false } }],
  ],
  report: [
    ["an hourly report that never ends", { report: ENDLESS }],
    ["an hourly report", { report: "2" }],
  ],
  backup: [
    ["a backup on deletion", { backup: { expires: false } }],
    ["a backup on deletion that expires at once", { backup: { expires: true } }],
  ],
  pause: [["a pause", { paused: true }]],
  inheritance: [
    ["the owner's labels on members and pods", { inherits: "labels" }],
    ["the owner's annotations on members and pods", { inherits: "annotations" }],
  ],
  succession: [["the retirement of a manager that filled in the owner's spec", { filledIn: true }]],
  sidecar: [["a field that admission drops", { sidecar: true }]],
} as const satisfies Record<string, readonly Variant[]>;

export type StatefulPartName = keyof typeof STATEFUL_PARTS;

export function isStateful(name: string): name is StatefulPartName {
  return Object.hasOwn(STATEFUL_PARTS, name);
}

export function variantOf(name: StatefulPartName, index: number | undefined): Variant | undefined {
  return index === undefined ? undefined : STATEFUL_PARTS[name][index];
}

export function settingsOf(parts: Readonly<Partial<Record<StatefulPartName, number>>>): Settings {
  const chosen = Object.keys(parts)
    .filter(isStateful)
    .map((name) => variantOf(name, parts[name])?.[1]);
  return chosen.reduce<Settings>((all, each) => ({ ...all, ...each }), {});
}
