// What the stateful application derives from the cluster.
import { textFromBase64 } from "../../../model/base64.js";
import { numberAt, stringAt } from "../../../model/json/json.js";
import { hold, refuse, type Hold, type Live, type Refusal } from "../../../model/live.js";
import type { ApiObject } from "../../../model/object.js";
import { refOf, type Ref } from "../../../model/ref.js";
import { configMap, core } from "../shapes.js";
import { callsOf, heldForCalls } from "./calls.js";
import {
  activation,
  allShards,
  apiOf,
  clients,
  configOf,
  DENIED,
  member,
  shardCount,
  VAULT,
  type Application,
  type Derived,
} from "./workloads.js";

/** The database's own controller puts this annotation on a surplus shard. */
export const DRAINED = "example.com/drained";
export const LICENCE: Ref = core("Secret", "licence");

/** When the in-memory cluster's clock starts. */
const START_MS = Date.UTC(2026, 0, 1);
const DAY_MS = 86_400_000;

const DERIVING = [
  "password",
  "cookie",
  "expiresAfterDays",
  "connection",
  "licence",
  "drains",
  "broker",
  "autoscaler",
  "remark",
  "apiIs",
  "users",
  "upkeep",
  "refusesDowngrade",
] as const;

export function derives(app: Application): boolean {
  return app.config?.quotesPassword || DERIVING.some((setting) => app[setting] !== undefined);
}

export function passwordOf(app: Application, live: Live<unknown>): string | undefined {
  const rotate = hasExpired(app, live) ? "expired" : app.password?.rotate;
  return app.password && live.generated({ secret: `${app.name}-password`, key: "password", rotate });
}

function hasExpired({ expiresAfterDays: days }: Application, live: Live<unknown>): boolean {
  return days !== undefined && live.passed(START_MS + days * DAY_MS);
}

export function derived(app: Application, live: Live<unknown>): Derived[] {
  const { name, cookie } = app;
  const generated = passwordOf(app, live);
  const password = generated ?? "none";
  const connection = connectionOf(app, live, password);
  // As in a function that returns early, the cookie and the calls are not asked for while the connection is held.
  const draining = app.drains ? undrained(app, live) : [];
  const goesOn = ![...connection, ...(app.callsOnceDrained ? draining : [])].some((each) => "hold" in each);
  if (cookie === "disposable" && goesOn) live.generated({ secret: `${name}-cookie`, key: "cookie", keep: false });
  if (cookie === "beside") live.generated({ secret: `${name}-password`, key: "cookie" });
  if (cookie === "supplied") live.generated({ secret: LICENCE.name, key: "key" });
  return [
    ...connection,
    ...[(app.config?.quotesPassword && configOf(app, `password=${password}`)) || []].flat(),
    ...(goesOn ? callsOf(app, live, generated) : heldForCalls(app)),
    ...(app.refusesDowngrade ? downgrades(app, live) : []),
    ...licenceOf(app, live),
    ...brokerOf(app, live, password),
    ...draining,
    ...(app.autoscaler ? [autoscalerTarget(app, live)] : []),
    ...(app.remark ? [hold(core("ConfigMap", `${name}-remark`), app.remark)] : []),
    ...(app.apiIs === "held" ? [hold(apiOf(app), "it is not its turn")] : []),
    ...(hasExpired(app, live) ? [configMap(`${name}-notice`, { expired: "yes" })] : []),
  ];
}

function connectionOf(app: Application, live: Live<unknown>, password: string): Derived[] {
  const { name, connection } = app;
  if (connection === undefined) return [];
  const secret = core("Secret", `${name}-connection`);
  if (live.get(core("Service", `${name}-db`)) === undefined) {
    const waiting = connection === "inline" ? clients(app).map(refOf) : connection === "omitted" ? [] : [secret];
    return waiting.map((each) => hold(each, "there is no Service yet"));
  }
  const url = `postgres://admin:${password}@${name}-db`;
  if (connection === "inline") return clients(app, url);
  const awaited = connection === "once-ready" ? allShards(name).slice(0, shardCount(app)) : [];
  if (awaited.some((each) => live.readiness(each).state !== "current")) return [hold(secret, "a shard is not ready")];
  const version = awaited.length > 0 ? app.database : undefined;
  return [member(app, "v1/Secret", secret.name, { stringData: { url, version } })];
}

export function licenceKey(live: Live<unknown>): string | undefined {
  const encoded = stringAt(live.get(LICENCE), "data", "key");
  return encoded && textFromBase64(encoded);
}

function licenceOf(app: Application, live: Live<unknown>): Derived[] {
  if (app.licence === undefined) return [];
  const [copy, key] = [core("Secret", `${app.name}-licence`), licenceKey(live)];
  if (key === undefined) return [hold(copy, "there is no licence")];
  if (app.licence === "in-reason") return [hold(copy, `the licence ${key} has run out`)];
  if (app.licence === "as-label") return [configMap(copy.name, {}, { labels: { licence: `${key}!` } })];
  if (app.licence === "inline") return [activation(app, key)];
  return [
    member(app, "v1/Secret", copy.name, { stringData: { key } }, app.licence === "denied" ? { [DENIED]: "true" } : {}),
  ];
}

function brokerOf(app: Application, live: Live<unknown>, password: string): ApiObject[] {
  const { name, broker } = app;
  if (broker === undefined) return [];
  const resource = (spec: Record<string, string>): ApiObject =>
    member(app, "example.com/v1/Broker", `${name}-broker`, { spec: { plan: "small", ...spec } });
  if (broker === "nothing") return [resource({})];
  if (broker === "vault") return live.get(VAULT) ? [resource({ findsLogin: "yes" })] : [];
  if (broker !== "login") return [resource({ url: `mq://${broker === "password" ? password : licenceKey(live)}@mq` })];
  const login = member(app, "v1/Secret", `${name}-login`, { stringData: { login: "k8w-guest-p2v" } });
  return [login, resource({ secretName: login.metadata.name })];
}

function autoscalerTarget({ name }: Application, live: Live<unknown>): ApiObject {
  const older = live.get({ apiVersion: "autoscaling/v1", kind: "HorizontalPodAutoscaler", name: `${name}-worker` });
  return configMap(`${name}-target`, { cpu: String(numberAt(older, "spec", "targetCPUUtilizationPercentage")) });
}

function downgrades(app: Application, live: Live<unknown>): Refusal[] {
  const versionOf = (set: ApiObject | undefined): number =>
    Number(stringAt(set, "spec", "template", "spec", "containers", 0, "image")?.split(":")[1]);
  return allShards(app.name)
    .slice(0, shardCount(app))
    .filter((each) => versionOf(live.get(each)) > Number(app.database))
    .map((each) => refuse(each, "Downgrade", "its data is in a later format"));
}

function undrained(app: Application, live: Live<unknown>): Hold[] {
  const hasData = (surplus: ApiObject | undefined): boolean =>
    surplus !== undefined && surplus.metadata.annotations?.[DRAINED] === undefined;
  return allShards(app.name)
    .slice(shardCount(app))
    .filter((each) => hasData(live.get(each)))
    .map((each) => hold(each, "it still has data"));
}
