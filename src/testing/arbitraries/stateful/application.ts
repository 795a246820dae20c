// From the settings of the stateful parts to what an owner wants.
import type { Desired, Stamp } from "../../../model/desired.js";
import { textFromBase64 } from "../../../model/base64.js";
import { stringAt } from "../../../model/json/json.js";
import { hold, type Hold, type Live } from "../../../model/live.js";
import type { ApiObject } from "../../../model/object.js";
import { refOf, type Ref } from "../../../model/ref.js";
import { configMap } from "../shapes.js";
import type { Settings } from "./settings.js";
import {
  activation,
  backup,
  clients,
  MAX_SHARDS,
  member,
  report,
  shard,
  shardName,
  type Application,
} from "./workloads.js";

/** The database's own controller puts this annotation on a surplus shard. */
export const DRAINED = "example.com/drained";
/** A webhook denies an object with this annotation. */
export const DENIED = "example.com/denied";
export const LICENCE: Ref = { apiVersion: "v1", kind: "Secret", name: "licence" };

/** When the in-memory cluster's clock starts. */
const START_MS = Date.UTC(2026, 0, 1);
const DAY_MS = 86_400_000;

type Derived = ApiObject | Hold;

export interface Wanted extends Pick<Desired, "rollouts" | "finalize" | "paused" | "standardConditions"> {
  readonly objects: readonly ApiObject[];
  readonly stamps: readonly Stamp[];
  readonly derive?: (live: Live<unknown>) => readonly Derived[];
}

const core = (kind: string, name: string): Ref => ({ apiVersion: "v1", kind, name });

export function applicationOf(settings: Settings, { metadata }: ApiObject): Application {
  // Retiring the former manager removes this label, which would change the render after the first pass.
  const { stale: _, ...marks } = (settings.inherits && metadata[settings.inherits]) ?? {};
  const inherited = settings.inherits ? { [settings.inherits]: marks } : {};
  return { ...settings, name: metadata.name, inherited };
}

export function wantedBy(settings: Settings, owner: ApiObject): Wanted {
  const app = applicationOf(settings, owner);
  const { name, config, connection, maxUnavailable } = app;
  const shards = Array.from({ length: shardCount(app) }, (_, index) => shard(app, index));
  const service = { spec: { selector: { shard: shardName(name, 0) }, ports: [{ port: 5432 }] } };
  const derives = [app.password, connection, app.licence, app.drains, app.expiresAfterDays].some(Boolean);
  return {
    objects: [
      ...shards,
      ...(connection ? [member(app, "v1/Service", `${name}-db`, service)] : []),
      ...(config ? [member(app, "v1/ConfigMap", `${name}-${config.name}`, { data: { mode: config.mode } })] : []),
      ...(connection === "inline" ? [] : clients(app)),
      ...(app.report ? [report(app)] : []),
    ],
    stamps: stampsOf(app, [...shards, ...clients(app).filter(({ kind }) => kind === "Deployment")]),
    ...(derives && { derive: (live) => derived(app, live) }),
    ...(maxUnavailable !== undefined && { rollouts: [{ members: allShards(name).toReversed(), maxUnavailable }] }),
    ...(app.backup && { finalize: { objects: [backup(app, app.backup.expires)] } }),
    ...(app.paused && { paused: true }),
    ...(shards.length > 0 && owner.kind !== "ConfigMap" && { standardConditions: true }),
  };
}

export function shardCount({ database, shards = 1 }: Settings): number {
  return database === undefined ? 0 : shards;
}

export function allShards(name: string): Ref[] {
  const type = { apiVersion: "apps/v1", kind: "StatefulSet" };
  return Array.from({ length: MAX_SHARDS }, (_, index) => ({ ...type, name: shardName(name, index) }));
}

function stampsOf({ name, stamped, config, licence }: Application, workloads: readonly ApiObject[]): Stamp[] {
  if (stamped === undefined) return [];
  const settings = core("ConfigMap", `${name}-${config?.name ?? "conf"}`);
  const source = {
    password: core("Secret", `${name}-password`),
    config: settings,
    version: settings,
    licence: licence === "copied" ? core("Secret", `${name}-licence`) : LICENCE,
  }[stamped];
  const value = stamped === "version" ? "resourceVersion" : "content";
  return workloads.map((each) => ({ from: [source], to: refOf(each), key: "example.com/sources", value }));
}

function derived(app: Application, live: Live<unknown>): Derived[] {
  const { name, expiresAfterDays: days } = app;
  const hasExpired = days !== undefined && live.passed(START_MS + days * DAY_MS);
  const rotate = hasExpired ? "expired" : app.password?.rotate;
  const password = app.password && live.generated({ secret: `${name}-password`, key: "password", rotate });
  return [
    ...connectionOf(app, live, password),
    ...licenceOf(app, live),
    ...(app.drains ? undrained(app, live) : []),
    ...(hasExpired ? [configMap(`${name}-notice`, { expired: "yes" })] : []),
  ];
}

function connectionOf(app: Application, live: Live<unknown>, password = "none"): Derived[] {
  const { name, connection } = app;
  if (connection === undefined) return [];
  const secret = core("Secret", `${name}-connection`);
  if (live.get(core("Service", `${name}-db`)) === undefined)
    return (connection === "inline" ? clients(app) : [secret]).map((each) => hold(each, "there is no Service yet"));
  const url = `postgres://admin:${password}@${name}-db`;
  if (connection === "inline") return clients(app, url);
  const awaited = connection === "once-ready" ? allShards(name).slice(0, shardCount(app)) : [];
  if (awaited.some((each) => live.readiness(each).state !== "current")) return [hold(secret, "a shard is not ready")];
  return [member(app, "v1/Secret", secret.name, { stringData: { url } })];
}

function licenceOf(app: Application, live: Live<unknown>): Derived[] {
  if (app.licence === undefined) return [];
  const copy = core("Secret", `${app.name}-licence`);
  const encoded = stringAt(live.get(LICENCE), "data", "key");
  if (encoded === undefined) return [hold(copy, "there is no licence")];
  const key = textFromBase64(encoded);
  if (app.licence === "in-reason") return [hold(copy, `the licence ${key} has run out`)];
  if (app.licence === "as-label") return [configMap(copy.name, {}, { labels: { licence: `${key}!` } })];
  if (app.licence === "inline") return [activation(app, key)];
  return [
    member(app, "v1/Secret", copy.name, { stringData: { key } }, app.licence === "denied" ? { [DENIED]: "true" } : {}),
  ];
}

function undrained(app: Application, live: Live<unknown>): Hold[] {
  const hasData = (surplus: ApiObject | undefined): boolean =>
    surplus !== undefined && surplus.metadata.annotations?.[DRAINED] === undefined;
  return allShards(app.name)
    .slice(shardCount(app))
    .filter((each) => hasData(live.get(each)))
    .map((each) => hold(each, "it still has data"));
}
