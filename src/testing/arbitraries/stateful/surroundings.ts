// What the stateful application needs in its cluster, and what other people do to it there.
import { withValues } from "../../../model/json/edit.js";
import { stringAt, valueAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Client, Cluster, ClusterOptions, Mutator } from "../../cluster/types.js";
import { FORMER } from "../fixtures.js";
import { object } from "../shapes.js";
import { allShards, applicationOf, DENIED, DRAINED, LICENCE, shardCount } from "./application.js";
import { BROKEN, ENDLESS, TOO_LARGE, type Settings } from "./settings.js";
import { DROPPED_FIELD, shard } from "./workloads.js";

const HOUR_MS = 3_600_000;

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

export const deniesAndQuotes: Mutator = (sent) => {
  if (sent.metadata.annotations?.[DENIED] === undefined) return undefined;
  throw new Error(`the policy does not allow ${JSON.stringify(sent.data)}`);
};

const hasTag = (pod: ApiObject, tag: string): boolean => JSON.stringify(pod.spec).includes(`:${tag}"`);

export const PODS: NonNullable<ClusterOptions["pods"]> = {
  model: "full",
  startMs: 5000,
  stopMs: 12_000,
  expansion: (claim) =>
    stringAt(claim, "spec", "resources", "requests", "storage") === TOO_LARGE ? "fails" : "succeeds",
  fate: (pod) => (hasTag(pod, BROKEN) ? "fails" : hasTag(pod, ENDLESS) ? "stalls" : "succeeds"),
};

/** The field of the owner's spec that a former manager has filled in. */
const FILLED_IN = "region";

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

export function waitForReport(cluster: Cluster): void {
  cluster.advance(HOUR_MS - (Date.parse(cluster.now()) % HOUR_MS));
}

/** Whether an object, or with `field` a part of it, rightly differs from a fresh install's. `keeps-data` judges those. */
export function dependsOnHistory({ kind, metadata }: ApiObject, field?: string): boolean {
  // A generated value is the one that was made first, and so is all that follows from it.
  if (field === undefined) return /^Secret \w+-password$|^Job \w+-report-\d+$/.test(`${kind} ${metadata.name}`);
  // Members inherit the label that a former manager put on the first owner, and not on its namesake.
  if (field.endsWith("labels.tier")) return metadata.name.includes("-");
  if (kind === "Secret") return field === "data.url";
  return (
    /example\.com\/sources|\.env\[\d+\]\.value$|kubeplan\/(?:completed|still-used)/.test(field) ||
    field === `spec.${FILLED_IN}`
  );
}
