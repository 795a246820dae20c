// What the stateful application needs in its cluster, and what other people do to it there.
import { textFromBase64 } from "../../../model/base64.js";
import { GENERATED, HELM_POLICY } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import { stringAt, valueAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Client, Cluster, ClusterOptions, Controller, Mutator } from "../../cluster/types.js";
import { claimOf } from "../../faults/meddling.js";
import { FILLED_IN, FORMER, HOME } from "../fixtures.js";
import { definition, object, OPEN } from "../shapes.js";
import { applicationOf } from "./application.js";
import { VOUCHER } from "./calls.js";
import { DRAINED, LICENCE } from "./derived.js";
import { BROKEN, ENDLESS, TOO_LARGE, type Settings } from "./settings.js";
import { allShards, DENIED, DROPPED_FIELDS, shard, shardCount, VAULT } from "./workloads.js";

const HOUR_MS = 3_600_000;
const RENEWED = "vj3-second-wm8";

/** Its suffix is an ordinary word, which is also in every image. */
const licence = (namespace = HOME, key = "qz7-first-xk4"): ApiObject =>
  object("v1/Secret", LICENCE.name, { stringData: { key, suffix: "invalid" } }, { namespace });

/** What the user has put in the owner's namespace. */
export const usersSecrets = (namespace = HOME): ApiObject[] => [
  licence(namespace),
  object("v1/Secret", VAULT.name, { stringData: { password: "h2x-vault-9qc" } }, { namespace }),
];

const REPORTED_KINDS = ["Broker", "Backup"];

export const STATEFUL_OBJECTS: readonly ApiObject[] = [
  ...REPORTED_KINDS.map((kind) => definition("example.com", kind, { spec: OPEN, status: OPEN })),
  ...usersSecrets(),
  // Only so do the oracles know that the voucher is a secret.
  object("v1/Secret", "vouchers", { stringData: { issued: VOUCHER } }, { namespace: HOME }),
  object(
    "storage.k8s.io/v1/StorageClass",
    "standard",
    { provisioner: "example.com/disks", allowVolumeExpansion: true },
    { annotations: { "storageclass.kubernetes.io/is-default-class": "true" } },
  ),
];

export const dropsField: Mutator = (sent, stored) => {
  const path = [DROPPED_FIELDS.all, ...(stored || sent.kind !== "Deployment" ? [] : [DROPPED_FIELDS.creates])]
    .map((field) => ["spec", "template", "spec", field])
    .find((each) => valueAt(sent, each) !== undefined);
  return path && withValues(sent, [[path, undefined]]);
};

export const deniesAndQuotes: Mutator = (sent) => {
  if (sent.metadata.annotations?.[DENIED] === undefined) return undefined;
  throw new Error(`the policy does not allow ${JSON.stringify(sent.data)}`);
};

/** The controller of Brokers and Backups. It cannot reach any URL or use any login, and quotes what it has tried. */
export const reporter = {
  name: "reporter",
  delayMs: 8000,
  watches: ({ before, after }) =>
    after !== undefined &&
    REPORTED_KINDS.includes(after.kind) &&
    before?.metadata.generation !== after.metadata.generation,
  react: ({ object: seen }, client) => {
    const live = client.get(seen);
    if (live === undefined || live.metadata.uid !== seen.metadata.uid) return;
    const [name, key] = stringAt(live, "spec", "findsLogin")
      ? [VAULT.name, "password"]
      : [stringAt(live, "spec", "secretName"), "login"];
    const login = name && stringAt(client.get({ ...VAULT, namespace: live.metadata.namespace, name }), "data", key);
    const tried = stringAt(live, "spec", "url") ?? (name && textFromBase64(login ?? "bm9uZQ=="));
    const ready = tried ? { status: "False", message: `cannot log in with ${tried}` } : { status: "True" };
    client.patch(live, { status: { conditions: [{ type: "Ready", ...ready }] } }, { subresource: "status" });
  },
} satisfies Controller;

const hasTag = (pod: ApiObject, tag: string): boolean => JSON.stringify(pod.spec).includes(`:${tag}"`);

export const PODS: NonNullable<ClusterOptions["pods"]> = {
  model: "full",
  startMs: 5000,
  stopMs: 12_000,
  countsTerminating: true,
  expansion: (claim) =>
    stringAt(claim, "spec", "resources", "requests", "storage") === TOO_LARGE ? "fails" : "succeeds",
  fate: (pod) => (hasTag(pod, BROKEN) ? "fails" : hasTag(pod, ENDLESS) ? "stalls" : "succeeds"),
};

/** What Helm and an earlier version of the controller left. */
export function addPredecessors(client: Client, settings: Settings, manifest: ApiObject): void {
  const { apiVersion, kind, metadata } = manifest;
  const spec = kind === "ConfigMap" ? undefined : { [FILLED_IN]: { name: "north" } };
  const named = { apiVersion, kind, metadata: { name: metadata.name, namespace: metadata.namespace } };
  if (spec && settings.filledIn === "patch") client.patch(named, { spec }, { manager: FORMER });
  if (spec && settings.filledIn === "apply")
    client.apply({ ...named, metadata: { ...named.metadata, labels: { stale: "yes" } }, spec }, { manager: FORMER });
  const { predecessor, inherits: _, keeps: __, ...asItWas } = settings;
  if (predecessor === undefined || settings.database === undefined) return;
  const uid = predecessor === "operator" ? client.get(manifest)?.metadata.uid : undefined;
  const set = withValues(shard(applicationOf(asItWas, manifest), 0), [
    [["metadata", "namespace"], metadata.namespace],
    [["spec", "replicas"], settings.replicas ?? (predecessor === "helm" ? 2 : undefined)],
    [["metadata", "annotations", HELM_POLICY], predecessor === "helm-keeps" ? "keep" : undefined],
    [["metadata", "ownerReferences"], uid && [{ apiVersion, kind, name: metadata.name, uid, controller: true }]],
  ]);
  client.create(set, { manager: predecessor === "operator" ? "earlier-operator" : "helm" });
}

export function renewLicence(client: Client, namespace: string | undefined): void {
  client.apply(licence(namespace, RENEWED));
}

/** Returns what puts it back. A reconciler that has never seen it may generate one meanwhile, which the user then replaces. */
export function withdrawLicence(client: Client, namespace: string | undefined): () => unknown {
  const keyNow = (): string => textFromBase64(stringAt(client.get(licence(namespace)), "data", "key") ?? "");
  const key = keyNow();
  const isGenerated = (): boolean => client.get(licence(namespace))?.metadata.annotations?.[GENERATED] !== undefined;
  // An event without an ending would happen to the fresh install too.
  if (key === "" || isGenerated()) return () => undefined;
  client.delete(licence(namespace));
  return () => {
    const next = keyNow() === RENEWED ? RENEWED : key;
    if (isGenerated()) client.delete(licence(namespace));
    return client.apply(licence(namespace, next));
  };
}

/** The claim stays, terminating, for as long as its pod does. Returns what deletes that pod. */
export function deleteClaimInUse(client: Client): () => unknown {
  const pod = client.list({ apiVersion: "v1", kind: "Pod" }).find((each) => claimOf(each) !== undefined);
  if (pod === undefined) return () => undefined;
  const { namespace, uid } = pod.metadata;
  const claim = client.get({ apiVersion: "v1", kind: "PersistentVolumeClaim", namespace, name: claimOf(pod) ?? "" });
  if (claim) client.delete(claim);
  return () => client.get(pod)?.metadata.uid === uid && client.delete(pod);
}

/** Then its `managedFields` no longer show how it is deleted. */
export function disownFinalizers(client: Client, owner: ApiObject): void {
  const managedFields = client
    .get(owner)
    ?.metadata.managedFields?.map((entry) =>
      withValues(entry, [[["fieldsV1", "f:metadata", "f:finalizers"], undefined]]),
    );
  if (managedFields) client.patch(owner, { metadata: { managedFields } });
}

export function drainShards(client: Client, settings: Settings, { name, namespace }: ApiObject["metadata"]): void {
  for (const surplus of allShards(name)
    .slice(shardCount(settings))
    .map((each) => ({ ...each, namespace })))
    if (client.get(surplus)) client.patch(surplus, { metadata: { annotations: { [DRAINED]: "true" } } });
}

export function waitForReport(cluster: Cluster): void {
  cluster.advance(HOUR_MS - (Date.parse(cluster.now()) % HOUR_MS));
}

/** Whether an object, or with `field` a part of it, rightly differs from a fresh install's. `keeps-data` judges those. */
export function dependsOnHistory({ kind, metadata }: ApiObject, field?: string): boolean {
  // A generated value is the one that was made first, and so is all that follows from it. A guest may have been left in the server.
  if (field === undefined)
    return /^Secret \w+-(?:password|server-guest)$|^Job \w+-report-\d+$/.test(`${kind} ${metadata.name}`);
  // Only the first spec of a history has a predecessor.
  if (field.includes(HELM_POLICY)) return true;
  if (kind === "StatefulSet" && field === "spec.replicas")
    return !metadata.managedFields?.some(({ fieldsV1 }) => valueAt(fieldsV1, ["f:spec", "f:replicas"]));
  if (kind === "Broker") return /^spec\.url|^status/.test(field);
  if (kind === "Secret") return /^data\.(?:url|password|by)$/.test(field);
  if (field === "data.dsn") return true;
  // Others scale, and a message is masked more heavily after a rotation.
  if (/^status\.(?:counts\.pods|conditions\[\d\]\.message)$/.test(field)) return true;
  return (
    /example\.com\/sources|\.env\[\d+\]\.value$|kubeplan\/(?:completed|still-used)/.test(field) ||
    field.startsWith(`spec.${FILLED_IN}`)
  );
}
