// The manifests of the stateful application that run pods.
import { override } from "../../../analysis/override.js";
import { ADOPT, DEPENDS_ON, IGNORE, KEEP, RECREATE, RUN_ONCE } from "../../../model/format.js";
import type { JsonObject } from "../../../model/json/json.js";
import type { Call, Hold, Refusal } from "../../../model/live.js";
import type { ApiObject, Labels } from "../../../model/object.js";
import type { Ref } from "../../../model/ref.js";
import { core, object } from "../shapes.js";
import type { Settings } from "./settings.js";

const MAX_SHARDS = 3;
/** Admission removes these fields from a pod template. */
export const DROPPED_FIELDS = { all: "shareProcessNamespace", creates: "setHostnameAsFQDN" } as const;

/** A webhook denies an object with this annotation. */
export const DENIED = "example.com/denied";

/** Somebody else's Secret that never changes. Those who use its password read it by themselves. */
export const VAULT: Ref = core("Secret", "vault");

export interface Application extends Settings {
  /** The owner's name, with which every member's name starts. */
  readonly name: string;
  /** What is copied from the owner to every member and pod template. */
  readonly inherited: { readonly labels?: Labels | undefined; readonly annotations?: Labels | undefined };
}

export type Derived = ApiObject | Hold | Refusal | Call;

export const shardName = (name: string, index: number): string => `${name}-db${index}`;

export function shardCount({ database, shards = 1 }: Settings): number {
  return database === undefined ? 0 : shards;
}

export function allShards(name: string): Ref[] {
  const type = { apiVersion: "apps/v1", kind: "StatefulSet" };
  return Array.from({ length: MAX_SHARDS }, (_, index) => ({ ...type, name: shardName(name, index) }));
}

export const apiOf = ({ name }: Application): Ref => ({
  apiVersion: "apps/v1",
  kind: "Deployment",
  name: `${name}-api`,
});

export function member(app: Application, type: string, name: string, content: JsonObject, own: Labels = {}): ApiObject {
  const { labels, annotations } = app.inherited;
  return object(type, name, content, { labels: { ...labels }, annotations: { ...annotations, ...own } });
}

export const REPLACEABLE = { [RECREATE]: "true" };

export function configOf(app: Application, dsn?: string): ApiObject | undefined {
  if (app.config === undefined) return undefined;
  const { name, mode, level, immutable } = app.config;
  return member(app, "v1/ConfigMap", `${app.name}-${name}`, { data: { mode, level, dsn }, immutable }, REPLACEABLE);
}

function template(app: Application, image: string, labels: Labels, env: JsonObject[], pod = {}): JsonObject {
  const envFrom = app.config ? [{ configMapRef: { name: `${app.name}-${app.config.name}` } }] : [];
  const container = { name: "main", image: `registry.invalid/${image}`, env, envFrom };
  return {
    metadata: { labels: { ...app.inherited.labels, ...labels }, annotations: { ...app.inherited.annotations } },
    spec: { containers: [container], ...pod },
  };
}

const fromSecret = (name: string, key: string): JsonObject => ({
  name: key.toUpperCase(),
  valueFrom: { secretKeyRef: { name, key } },
});

export function shard(app: Application, index: number): ApiObject {
  const name = shardName(app.name, index);
  const labels = { [app.moved === "selector" ? "instance" : "shard"]: name };
  const env = app.password ? [fromSecret(`${app.name}-password`, "password")] : [];
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: app.storage ?? "1Gi" } } };
  const volumes = app.moved === "volumeClaimTemplates" ? ["data", "log"] : ["data"];
  const spec = {
    serviceName: `${app.name}-${app.moved === "serviceName" ? "peers" : "db"}`,
    selector: { matchLabels: labels },
    template: template(app, `database:${app.database}`, labels, env),
    volumeClaimTemplates: volumes.map((each) => ({ metadata: { name: each }, spec: claim })),
    ...(app.replicas !== undefined && { replicas: app.replicas }),
    ...(app.retention && { persistentVolumeClaimRetentionPolicy: app.retention }),
    ...app.pace,
  };
  const choices = {
    ...(app.recreates && { [RECREATE]: "true" }),
    ...(app.predecessor && { [ADOPT]: "true" }),
    ...(app.keeps && { [KEEP]: "true" }),
    ...(app.ignoresReplicas && { [IGNORE]: "spec.replicas" }),
  };
  const set = member(app, "apps/v1/StatefulSet", name, { spec }, choices);
  return app.patch ? override(set, app.patch) : set;
}

export function fragmentsOf({ fragments }: Application, { metadata: { name } }: ApiObject): ApiObject[] {
  const adding = (variable: string, metadata = {}): ApiObject => {
    const containers = [{ name: "main", env: [{ name: variable, value: "on" }] }];
    return object("apps/v1/StatefulSet", name, { spec: { template: { spec: { containers } } } }, metadata);
  };
  if (fragments === undefined) return [];
  return [adding("AUDIT"), adding("METRICS", fragments === "labelled" ? { labels: { scraped: "yes" } } : {})];
}

function jobSpec(app: Application, image: string, env: JsonObject[], expires: boolean): JsonObject {
  const pod = template(app, image, {}, env, { restartPolicy: "Never" });
  return { backoffLimit: 0, template: pod, ...(expires && { ttlSecondsAfterFinished: 0 }) };
}

/** A run-once Job that expires, so that only the owner's record of it remains. */
export function activation(app: Application, licence: string): ApiObject {
  const spec = jobSpec({ name: app.name, inherited: {} }, "activate:1", [{ name: "LICENCE", value: licence }], true);
  return member(app, "batch/v1/Job", `${app.name}-activate`, { spec }, { [RUN_ONCE]: "true" });
}

/** The API and the migration. With `url`, that is in their environment in place of a reference to its Secret. */
export function clients(app: Application, url?: string): ApiObject[] {
  const { name, api, migration, connection } = app;
  const byReference = connection === undefined ? [] : [fromSecret(`${name}-connection`, "url")];
  const env = url === undefined ? byReference : [{ name: "URL", value: url }];
  const labels = { api: name };
  const pod = template(app, `api:${api}`, labels, env, app.sidecar && { [DROPPED_FIELDS[app.sidecar]]: true });
  const needs = [migration && `batch/Job/${name}-migrate`, app.broker && `example.com/Broker/${name}-broker`];
  const after = needs.some(Boolean) ? { [DEPENDS_ON]: needs.filter(Boolean).join() } : undefined;
  const choices = app.apiIs === "denied" ? { [DENIED]: "true" } : after;
  // A rolling update would never take the API down, whatever the rollout does.
  const strategy = app.rollsApi && { strategy: { type: "Recreate" } };
  const deployment = { spec: { selector: { matchLabels: labels }, template: pod, ...strategy } };
  const job = migration && { spec: jobSpec(app, `migrate:${migration.tag}`, env, migration.expires) };
  return [
    ...(job ? [member(app, "batch/v1/Job", `${name}-migrate`, job, { [RUN_ONCE]: "true" })] : []),
    ...(api && app.apiIs !== "held" ? [member(app, "apps/v1/Deployment", `${name}-api`, deployment, choices)] : []),
  ];
}

export function report(app: Application): ApiObject {
  const jobTemplate = { spec: jobSpec(app, `report:${app.report}`, [], true) };
  const spec = { schedule: "0 * * * *", jobTemplate };
  return member(app, "batch/v1/CronJob", `${app.name}-report`, { spec });
}

/** It names no other member, so it can run whatever became of those. */
export function backup(app: Application, { by, expires, keeps }: NonNullable<Settings["backup"]>): ApiObject {
  const [name, choices] = [`${app.name}-backup`, { ...(keeps && { [KEEP]: "true" }) }];
  if (by === "Backup") return member(app, "example.com/v1/Backup", name, { spec: { of: app.name } }, choices);
  const spec = jobSpec({ name: app.name, inherited: app.inherited }, "backup:1", [], expires === true);
  return member(app, "batch/v1/Job", name, { spec }, choices);
}
