// The parts of a blueprint that concern pods and data. Each variant sets one aspect of the same small application, so
// that any two of them meet on the same objects.
import type { Stamp } from "../../../model/desired.js";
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
  readonly moved?: "serviceName" | "selector" | "volumeClaimTemplates";
  /** Fields of a StatefulSet that say how its pods are updated. */
  readonly pace?: JsonObject;
  readonly shards?: number;
  readonly maxUnavailable?: number;
  /** Whether the API is the last member of the shards' rollout. */
  readonly rollsApi?: true;
  readonly drains?: true;
  /** Who made the first StatefulSet. */
  readonly predecessor?: "helm" | "helm-keeps" | "operator";
  readonly keeps?: true;
  readonly password?: { readonly rotate?: string };
  /** Days after the cluster's start at which the password is rotated and a notice appears. */
  readonly expiresAfterDays?: number;
  readonly connection?: "url" | "inline" | "once-ready" | "omitted";
  /** A second generated value, or another type for the Secret of the first. */
  readonly cookie?: "disposable" | "beside" | "retyped" | "supplied";
  /** What the broker's controller finds fault with, and quotes. */
  readonly broker?: "nothing" | "password" | "licence" | "login" | "vault";
  /** The size of a claim that is a member itself. */
  readonly scratch?: string;
  readonly autoscaler?: number;
  /** The reason of a hold that never ends. */
  readonly remark?: string;
  readonly licence?: "copied" | "as-label" | "in-reason" | "inline" | "denied";
  readonly config?: {
    readonly name: string;
    readonly mode: string;
    readonly level?: string;
    readonly immutable?: true;
    readonly quotesPassword?: true;
  };
  readonly stamped?: "password" | "config" | "licence" | "version" | "result";
  readonly stampOptions?: Pick<Stamp, "keys" | "assumeCurrent">;
  readonly api?: string;
  readonly apiIs?: "held" | "denied";
  readonly migration?: { readonly tag: string; readonly expires: boolean; readonly isStamped?: true };
  readonly report?: string;
  readonly backup?: { readonly by: "Job" | "Backup" | "call"; readonly expires?: true; readonly keeps?: true };
  /** The role of each user in the server. An owner also gets a grant, and a Secret with its URL. */
  readonly users?: Readonly<Record<string, "reader" | "writer" | "owner">>;
  readonly holdsForUsers?: true;
  readonly testsResult?: "type" | "pattern";
  /** Whether the users stay in the server when they leave the spec. */
  readonly retainsUsers?: true;
  /** Whether `derive` leaves the calls out while the database is not ready. */
  readonly callsOnceReady?: true;
  /** Whether it leaves them out while it holds a surplus shard. */
  readonly callsOnceDrained?: true;
  /** Whether the calls come after the first shard even if the spec has none. */
  readonly callsNeedShard?: true;
  /** Another name for the function that makes a user. */
  readonly makesUsersWith?: "addUser";
  readonly upkeep?: "password" | "vacuum" | "enrolment" | "voucher";
  readonly refusesDowngrade?: true;
  /** A user's patch of the StatefulSets. */
  readonly patch?: JsonObject;
  /** Two more manifests of each StatefulSet, which add a variable each. */
  readonly fragments?: "bare" | "labelled";
  readonly countsPods?: true;
  readonly paused?: true;
  readonly inherits?: "labels" | "annotations";
  /** How a former manager has filled in a field of the owner's spec. */
  readonly filledIn?: "patch" | "apply";
  /** The writes from which admission drops a field of the API's pods. */
  readonly sidecar?: "all" | "creates";
}

/** What a variant says in a story, and what it sets. */
export type Variant = readonly [says: string, settings: Settings];

/** Pods with this image tag never become ready, and Jobs with it fail. */
export const BROKEN = "broken";

/** Jobs with this image tag run for ever. */
export const ENDLESS = "endless";

export const TOO_LARGE = "4Gi";

const deleting = (...when: string[]): JsonObject => Object.fromEntries(when.map((each) => [each, "Delete"]));

const inMain = (fields: JsonObject): JsonObject => ({
  spec: { template: { spec: { containers: [{ name: "main", ...fields }] } } },
});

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
    ["a database that is kept", { keeps: true }],
  ],
  replacement: [
    ["leave to replace the database", { recreates: true }],
    ["another serviceName", { recreates: true, moved: "serviceName" }],
    ["another selector", { recreates: true, moved: "selector" }],
    ["a second claim template", { recreates: true, moved: "volumeClaimTemplates" }],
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
    ["a shard and then the API, which roll one at a time", { maxUnavailable: 1, rollsApi: true }],
  ],
  drain: [["a hold on surplus shards until they are drained", { drains: true }]],
  adoption: [
    ["the adoption of a database that Helm installed", { predecessor: "helm" }],
    ["the adoption of a database that Helm was to keep", { predecessor: "helm-keeps" }],
    ["the adoption of a database that an earlier operator made", { predecessor: "operator" }],
  ],
  password: [
    ["a generated password", { password: {} }],
    ['a generated password with rotate "a"', { password: { rotate: "a" } }],
    ['a generated password with rotate "b"', { password: { rotate: "b" } }],
  ],
  cookie: [
    ["a generated cookie that opens nothing", { cookie: "disposable" }],
    ["a generated cookie beside the password", { cookie: "beside" }],
    ["another type for the password's Secret", { cookie: "retyped" }],
    ["a cookie that the user has supplied", { cookie: "supplied" }],
  ],
  expiry: [
    ["an expiry after a day", { expiresAfterDays: 1 }],
    ["an expiry after a month", { expiresAfterDays: 30 }],
  ],
  connection: [
    ["a Secret with the database's URL", { connection: "url" }],
    ["the database's URL in the clients' environment", { connection: "inline" }],
    ["a Secret with the URL, held until the database is ready", { connection: "once-ready" }],
    ["a Secret with the URL, left out while there is no Service", { connection: "omitted" }],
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
    ["that ConfigMap, immutable", { config: { name: "conf", mode: "c", immutable: true } }],
    ["that ConfigMap with a further key", { config: { name: "conf", mode: "a", level: "2" } }],
    ["that ConfigMap with the password in it", { config: { name: "conf", mode: "a", quotesPassword: true } }],
  ],
  restarts: [
    ["a stamp of the password", { stamped: "password" }],
    ["a stamp of the ConfigMap", { stamped: "config" }],
    ["a stamp of the licence", { stamped: "licence" }],
    ["a stamp of the ConfigMap's resourceVersion", { stamped: "version" }],
    ["a stamp of one key of the ConfigMap", { stamped: "config", stampOptions: { keys: ["mode"] } }],
    [
      "a stamp of the ConfigMap that takes pods to be current",
      { stamped: "config", stampOptions: { assumeCurrent: true } },
    ],
    ["a stamp of two keys of the ConfigMap", { stamped: "config", stampOptions: { keys: ["mode", "level"] } }],
    [
      "a stamp of the password that takes pods to be current",
      { stamped: "password", stampOptions: { assumeCurrent: true } },
    ],
    [
      "a stamp of the licence that takes pods to be current",
      { stamped: "licence", stampOptions: { assumeCurrent: true } },
    ],
    ["a stamp of a user's URL", { stamped: "result" }],
  ],
  api: [
    ["an API", { api: "1" }],
    ["an API of version 2", { api: "2" }],
    ["an API that never starts", { api: BROKEN }],
    ["an API that is held", { api: "1", apiIs: "held" }],
    ["an API that a webhook denies", { api: "2", apiIs: "denied" }],
  ],
  broker: [
    ["a broker", { broker: "nothing" }],
    ["a broker whose controller quotes the password", { broker: "password" }],
    ["a broker whose controller quotes the licence", { broker: "licence" }],
    ["a broker whose controller quotes a Secret that it names", { broker: "login" }],
    ["a broker whose controller quotes a Secret that it has found by itself", { broker: "vault" }],
  ],
  scratch: [
    ["a claim of 1Gi", { scratch: "1Gi" }],
    ["a claim of 4Gi, to which no disk can grow", { scratch: TOO_LARGE }],
  ],
  autoscaler: [
    ["an autoscaler that is read in an older version", { autoscaler: 55 }],
    ["that autoscaler with another target", { autoscaler: 70 }],
  ],
  remark: [
    ["a hold with a long reason", { remark: "🔥".repeat(600) }],
    ["a hold with a longer reason", { remark: `a${"🔥".repeat(600)}` }],
  ],
  migration: [
    ["a migration that expires at once", { migration: { tag: "1", expires: true } }],
    ["a second migration that expires at once", { migration: { tag: "2", expires: true } }],
    ["a migration that stays", { migration: { tag: "3", expires: false } }],
    ["a migration that fails", { migration: { tag: BROKEN, expires: false } }],
    ["a migration that expires, and has the stamps too", { migration: { tag: "1", expires: true, isStamped: true } }],
  ],
  report: [
    ["an hourly report that never ends", { report: ENDLESS }],
    ["an hourly report", { report: "2" }],
  ],
  backup: [
    ["a backup on deletion", { backup: { by: "Job" } }],
    ["a backup on deletion that expires at once", { backup: { by: "Job", expires: true } }],
    ["a backup on deletion that is kept", { backup: { by: "Job", keeps: true } }],
    ["a Backup resource on deletion", { backup: { by: "Backup" } }],
    ["a Backup resource on deletion that is kept", { backup: { by: "Backup", keeps: true } }],
    ["a call on deletion", { backup: { by: "call" } }],
  ],
  users: [
    ["a user in the server", { users: { ann: "reader" } }],
    ["two users in the server", { users: { ann: "writer", bob: "reader" } }],
    ["a user with a grant and a URL that follow from its result", { users: { bob: "owner" } }],
    ["a user with a grant and a URL that is held for its result", { users: { bob: "owner" }, holdsForUsers: true }],
    ["a user, and no calls while the database is not ready", { users: { ann: "reader" }, callsOnceReady: true }],
    ["a user that another function makes", { users: { ann: "reader" }, makesUsersWith: "addUser" }],
    ["a user that needs the database, wanted or not", { users: { ann: "reader" }, callsNeedShard: true }],
    [
      "a user, and no calls while a shard is drained",
      { users: { ann: "reader" }, drains: true, callsOnceDrained: true },
    ],
    ["a user with a grant and a URL, if its result passes a test", { users: { bob: "owner" }, testsResult: "type" }],
    [
      "a user with a grant and a URL, if its result fits a pattern",
      { users: { bob: "owner" }, testsResult: "pattern" },
    ],
    ["a guest in the server", { users: { guest: "reader" } }],
    ["a guest in the server that is never dropped", { users: { guest: "reader" }, retainsUsers: true }],
  ],
  upkeep: [
    ["a call that changes the password inside the server", { upkeep: "password" }],
    ["a daily call", { upkeep: "vacuum" }],
    ["a call that logs in with somebody else's Secret", { upkeep: "enrolment" }],
    ["a call with a voucher, and a hold that quotes it", { upkeep: "voucher" }],
  ],
  downgrade: [["the refusal of a downgrade", { refusesDowngrade: true }]],
  override: [
    ["a user's patch that adds a variable", { patch: inMain({ env: [{ name: "DEBUG", value: "on" }] }) }],
    ["a user's patch that sets a limit", { patch: inMain({ resources: { limits: { cpu: "1" } } }) }],
    ["two fragments that add a variable each", { fragments: "bare" }],
    ["those fragments, with a label on the second", { fragments: "labelled" }],
  ],
  census: [["a status that counts pods", { countsPods: true }]],
  pause: [["a pause", { paused: true }]],
  inheritance: [
    ["the owner's labels on members and pods", { inherits: "labels" }],
    ["the owner's annotations on members and pods", { inherits: "annotations" }],
  ],
  succession: [
    ["the retirement of a manager that filled in the owner's spec", { filledIn: "patch" }],
    ["the retirement of a manager that applied a part of the owner's spec", { filledIn: "apply" }],
  ],
  sidecar: [
    ["a field that admission drops", { sidecar: "all" }],
    ["a field that admission drops from a create", { sidecar: "creates" }],
  ],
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
