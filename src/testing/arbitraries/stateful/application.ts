// From the settings of the stateful parts to what an owner wants.
import type { Desired, Stamp } from "../../../model/desired.js";
import type { Live } from "../../../model/live.js";
import type { ApiObject } from "../../../model/object.js";
import { refOf, type Ref } from "../../../model/ref.js";
import { core } from "../shapes.js";
import { derived, derives, LICENCE } from "./derived.js";
import type { Settings } from "./settings.js";
import {
  allShards,
  apiOf,
  backup,
  clients,
  configOf,
  REPLACEABLE,
  fragmentsOf,
  member,
  report,
  shard,
  shardCount,
  shardName,
  type Application,
  type Derived,
} from "./workloads.js";

export interface Wanted extends Pick<Desired, "rollouts" | "finalize" | "paused" | "status" | "standardConditions"> {
  readonly objects: readonly ApiObject[];
  readonly stamps: readonly Stamp[];
  readonly derive?: (live: Live<unknown>) => readonly Derived[];
}

export function applicationOf(settings: Settings, { metadata }: ApiObject): Application {
  // The first pass takes one of these labels off the owner and puts the other on, which would change the render.
  const { stale: _, tier: __, ...marks } = (settings.inherits && metadata[settings.inherits]) ?? {};
  const inherited = settings.inherits ? { [settings.inherits]: marks } : {};
  return { ...settings, name: metadata.name, inherited };
}

export function wantedBy(settings: Settings, owner: ApiObject): Wanted {
  const app = applicationOf(settings, owner);
  const { name, connection, maxUnavailable } = app;
  const shards = Array.from({ length: shardCount(app) }, (_, index) => shard(app, index));
  const rolling = [...allShards(name).toReversed(), ...(app.rollsApi ? [apiOf(app)] : [])];
  const pods = { apiVersion: "v1", kind: "Pod", matchLabels: { shard: shardName(name, 0) } };
  return {
    objects: [
      ...shards.flatMap((each) => [each, ...fragmentsOf(app, each)]),
      ...withoutPods(app).flatMap((each) => each ?? []),
      ...(connection === "inline" ? [] : clients(app)),
      ...(app.report ? [report(app)] : []),
    ],
    stamps: stampsOf(app, [
      ...shards.map(refOf),
      ...(app.api ? [apiOf(app)] : []),
      ...(app.migration?.isStamped ? [{ apiVersion: "batch/v1", kind: "Job", name: `${name}-migrate` }] : []),
    ]),
    ...(derives(app) && { derive: (live) => derived(app, live) }),
    ...(maxUnavailable !== undefined && { rollouts: [{ members: rolling, maxUnavailable }] }),
    ...(app.backup && {
      finalize: app.backup.by === "call" ? { calls: ["deregister"] } : { objects: [backup(app, app.backup)] },
    }),
    ...(app.countsPods &&
      owner.kind !== "ConfigMap" && { status: ({ list }) => ({ counts: { pods: list(pods).length } }) }),
    ...(app.paused && { paused: true }),
    ...((shards.length > 0 || app.broker || app.remark || app.users) &&
      owner.kind !== "ConfigMap" && { standardConditions: true }),
  };
}

function withoutPods(app: Application): (ApiObject | undefined)[] {
  const { name, connection, config, cookie, scratch, autoscaler } = app;
  const service = { selector: { shard: shardName(name, 0) }, ports: [{ port: 5432 }] };
  const claim = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: scratch } } };
  const scaling = {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: `${name}-worker` },
    maxReplicas: 2,
    metrics: [
      { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: autoscaler } } },
    ],
  };
  return [
    connection && member(app, "v1/Service", `${name}-db`, { spec: service }),
    config?.quotesPassword ? undefined : configOf(app),
    cookie === "retyped"
      ? member(app, "v1/Secret", `${name}-password`, { type: "example.com/login" }, REPLACEABLE)
      : undefined,
    scratch ? member(app, "v1/PersistentVolumeClaim", `${name}-scratch`, { spec: claim }) : undefined,
    autoscaler ? member(app, "autoscaling/v2/HorizontalPodAutoscaler", `${name}-worker`, { spec: scaling }) : undefined,
  ];
}

function stampsOf({ name, stamped, stampOptions, config, licence }: Application, workloads: readonly Ref[]): Stamp[] {
  if (stamped === undefined) return [];
  const settings = core("ConfigMap", `${name}-${config?.name ?? "conf"}`);
  const source = {
    password: core("Secret", `${name}-password`),
    config: settings,
    version: settings,
    result: core("Secret", `${name}-bob`),
    licence: licence === "copied" ? core("Secret", `${name}-licence`) : LICENCE,
  }[stamped];
  const value = stamped === "version" ? "resourceVersion" : "content";
  return workloads.map((to) => ({ from: [source], to, key: "example.com/sources", value, ...stampOptions }));
}
