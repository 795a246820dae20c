// What the stateful application needs in its cluster, and what other people do to it there.
import { withValues } from "../../../model/json/edit.js";
import { objectAt, stringAt, valueAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Client, ClusterOptions, Mutator } from "../../cluster/types.js";
import { FORMER } from "../fixtures.js";
import { object } from "../shapes.js";
import { allShards, applicationOf, DRAINED, LICENCE, shardCount } from "./application.js";
import { BROKEN, TOO_LARGE, type Settings } from "./settings.js";
import { DROPPED_FIELD, shard } from "./workloads.js";

const licence = (key: string): ApiObject => object("v1/Secret", LICENCE.name, { stringData: { key } });

export const STATEFUL_OBJECTS: readonly ApiObject[] = [
  licence("qz7-first-xk4"),
  object(
    "storage.k8s.io/v1/StorageClass",
    "standard",
    { provisioner: "example.com/disks", allowVolumeExpansion: true },
    { annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
  ),
];

const DROPPED = ["spec", "template", "spec", DROPPED_FIELD];

export const dropsField: Mutator = (sent) =>
  valueAt(sent, DROPPED) === undefined ? undefined : withValues(sent, [[DROPPED, undefined]]);

export const PODS: NonNullable<ClusterOptions["pods"]> = {
  model: "full",
  startMs: 5000,
  stopMs: 12_000,
  expansion: (claim) =>
    stringAt(claim, "spec", "resources", "requests", "storage") === TOO_LARGE ? "fails" : "succeeds",
  fate: (pod) => (JSON.stringify(pod.spec).includes(`:${BROKEN}"`) ? "fails" : "succeeds"),
};

/** The field of the owner's spec that a former manager has filled in. */
export const FILLED_IN = "region";

/** What Helm and an earlier version of the controller left. */
export function addPredecessors(client: Client, settings: Settings, manifest: ApiObject): void {
  if (settings.filledIn && manifest.kind !== "ConfigMap")
    client.patch(manifest, { spec: { [FILLED_IN]: "north" } }, { manager: FORMER });
  if (!settings.adopts || settings.database === undefined) return;
  const { adopts: _, inherits: __, ...asHelmHadIt } = settings;
  client.create(shard(applicationOf(asHelmHadIt, manifest), 0), { manager: "helm" });
}

export function renewLicence(client: Client): void {
  client.apply(licence("vj3-second-wm8"));
}

export function drainShards(client: Client, settings: Settings, name: string): void {
  for (const surplus of allShards(name).slice(shardCount(settings)))
    if (client.get(surplus)) client.patch(surplus, { metadata: { annotations: { [DRAINED]: "true" } } });
}

/** As `kubectl create job --from` does. */
export function startReport(client: Client, name: string): void {
  const cronJob = client.get({ apiVersion: "batch/v1", kind: "CronJob", name: `${name}-report` });
  if (cronJob === undefined) return;
  const uid = stringAt(cronJob, "metadata", "uid");
  const ownerReferences = [{ apiVersion: "batch/v1", kind: "CronJob", name: `${name}-report`, uid, controller: true }];
  const spec = objectAt(cronJob, "spec", "jobTemplate", "spec");
  client.create(object("batch/v1/Job", `${name}-report-now`, { spec }, { ownerReferences }));
}

/** Whether an object, or with `field` a part of it, rightly differs from a fresh install's. `keeps-data` judges those. */
export function dependsOnHistory({ kind, metadata }: ApiObject, field?: string): boolean {
  // A generated value is the one that was made first, and so is all that follows from it.
  if (field === undefined) return /^Secret \w+-password$|^Job \w+-report-now$/.test(`${kind} ${metadata.name}`);
  if (kind === "Secret") return field === "data.url";
  return /example\.com\/sources|\.env\[\d+\]\.value$|kubeplan\/completed/.test(field) || field === `spec.${FILLED_IN}`;
}
