// The binder and a storage driver: each claim gets a volume, and the volume holds a token that stands for its data.
import { quantityAmount } from "../../../diff/quantity.js";
import { objectAt, stringAt, valueAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { refOf } from "../../../model/ref.js";
import { is } from "../controllers/builtin.js";
import { claimsOf, find, indexKey, prefixOf, select, type Storage } from "../storage.js";
import { setStatus, type QueuedBuiltin, type SyncContext } from "../sync.js";
import type { Client, StoredChange } from "../types.js";
import { expand, type ExpansionSettings } from "./expansion.js";

const CLAIM = { group: "", kind: "PersistentVolumeClaim" };
const VOLUME = { group: "", kind: "PersistentVolume" };
const STORAGE_CLASS = { group: "storage.k8s.io", kind: "StorageClass" };
const DRIVER = "disks.kubeplan.invalid";

const isBound = (claim: ApiObject): boolean => stringAt(claim, "status", "phase") === "Bound";
const volumeOf = (storage: Storage, claim: ApiObject): ApiObject | undefined =>
  find(storage, VOLUME, stringAt(claim, "spec", "volumeName") ?? "");
const classOf = (storage: Storage, claim: ApiObject): ApiObject | undefined =>
  find(storage, STORAGE_CLASS, stringAt(claim, "spec", "storageClassName") ?? "");
const freshData = (claim: ApiObject): string => `data-${claim.metadata.uid}`;

/** The claim that a volume is reserved for, if that claim exists. */
function claimOf(storage: Storage, volume: ApiObject): ApiObject | undefined {
  const [name = "", namespace, uid] = ["name", "namespace", "uid"].map((key) =>
    stringAt(volume, "spec", "claimRef", key),
  );
  const claim = find(storage, CLAIM, name, namespace);
  return uid === undefined || uid === claim?.metadata.uid ? claim : undefined;
}

/** The token of the data in a bound claim. A volume that was made by hand has its uid for a token. */
export function dataIn(storage: Storage, claim: ApiObject): string | undefined {
  const volume = volumeOf(storage, claim);
  if (volume === undefined || stringAt(volume, "spec", "claimRef", "uid") !== claim.metadata.uid) return undefined;
  return stringAt(volume, "spec", "csi", "volumeAttributes", "data") ?? volume.metadata.uid;
}

function concerned({ before, after, object }: StoredChange, storage: Storage): (ApiObject | undefined)[] {
  const unbound = (): ApiObject[] => [...select(storage, prefixOf(CLAIM), indexKey.pending)];
  if (is(object, CLAIM.kind)) return [after ?? volumeOf(storage, object)];
  if (is(object, VOLUME.kind)) return [after, claimOf(storage, object), ...(after ? unbound() : [])];
  if (before !== undefined) return [];
  if (is(object, "Pod")) return claimsOf(object).map((name) => find(storage, CLAIM, name, object.metadata.namespace));
  return is(object, STORAGE_CLASS.kind, STORAGE_CLASS.group) ? unbound() : [];
}

export function volumes(settings: ExpansionSettings): QueuedBuiltin {
  return {
    name: "claim-binder",
    manager: "kube-controller-manager",
    subjectsOf: (change, storage) => concerned(change, storage).flatMap((each) => (each ? refOf(each) : [])),
    sync: (object, context) => {
      const volume = volumeOf(context.server.storage, object);
      if (object.kind === VOLUME.kind) reclaim(context, object);
      else if (!isBound(object)) bind(context, object);
      else if (volume !== undefined) return expand(context, object, volume, settings);
      else setStatus(context.server, object, { phase: "Lost", accessModes: undefined, capacity: undefined });
      return Infinity;
    },
  };
}

function bind(context: SyncContext, claim: ApiObject): void {
  const { client, server } = context;
  const isNamed = stringAt(claim, "spec", "volumeName") !== undefined;
  if (isTerminating(claim)) return;
  const volume = isNamed
    ? volumeOf(server.storage, claim)
    : (reserved(server.storage, claim) ?? provision(context, claim));
  if (volume === undefined || !suits(server.storage, volume, claim)) return;
  const { name, namespace, uid } = claim.metadata;
  if (stringAt(volume, "spec", "claimRef", "uid") !== uid)
    client.patch(volume, { spec: { claimRef: { apiVersion: "v1", kind: CLAIM.kind, name, namespace, uid } } });
  setStatus(server, volume, { phase: "Bound" });
  if (!isNamed) client.patch(claim, { spec: { volumeName: volume.metadata.name } });
  const { accessModes, capacity } = objectAt(volume, "spec") ?? {};
  setStatus(server, claim, { phase: "Bound", accessModes, capacity });
}

/** A released volume still names its old claim, so no new claim gets the data until somebody clears `claimRef`. */
function suits(storage: Storage, volume: ApiObject, claim: ApiObject): boolean {
  const isFree = objectAt(volume, "spec", "claimRef") === undefined;
  const [capacity, request] = [
    quantityAmount(valueAt(volume, ["spec", "capacity", "storage"])) ?? 0n,
    quantityAmount(valueAt(claim, ["spec", "resources", "requests", "storage"])) ?? 0n,
  ];
  return (isFree || claimOf(storage, volume)?.metadata.uid === claim.metadata.uid) && capacity >= request;
}

/** A volume that somebody has set aside for the claim. */
function reserved(storage: Storage, { metadata }: ApiObject): ApiObject | undefined {
  const naming = select(storage, prefixOf(VOLUME), indexKey.naming("claimRef", metadata.namespace, metadata.name));
  return [...naming].find((volume) => claimOf(storage, volume) !== undefined);
}

/** A claim without a class gets a volume too, so that a test need not install one. */
function provision({ client, server: { storage } }: SyncContext, claim: ApiObject): ApiObject | undefined {
  const { name, namespace } = claim.metadata;
  const storageClass = classOf(storage, claim);
  if (stringAt(claim, "spec", "storageClassName") && storageClass === undefined) return undefined;
  const isUnused = select(storage, "", indexKey.naming(CLAIM.kind, namespace, name)).next().done;
  if (storageClass?.volumeBindingMode === "WaitForFirstConsumer" && isUnused) return undefined;
  const data = firstData(storage, claim);
  return data === undefined ? undefined : createVolume(client, claim, storageClass, data);
}

/** A cluster's initial objects may hold a bound claim without its volume. That claim gets one, and is not lost. */
export function supplyVolumes(client: Client, storage: Storage): void {
  for (const claim of select(storage, prefixOf(CLAIM))) {
    if (!isBound(claim) || volumeOf(storage, claim) !== undefined) continue;
    const volume = createVolume(client, claim, classOf(storage, claim), freshData(claim));
    client.patch(claim, { spec: { volumeName: volume.metadata.name } });
  }
}

function createVolume(client: Client, claim: ApiObject, storageClass: ApiObject | undefined, data: string): ApiObject {
  const { name, namespace, uid } = claim.metadata;
  const { accessModes, storageClassName, volumeMode } = objectAt(claim, "spec") ?? {};
  const volumeName = stringAt(claim, "spec", "volumeName") ?? `pvc-${uid}`;
  return client.create({
    apiVersion: "v1",
    kind: VOLUME.kind,
    metadata: { name: volumeName, generateName: "pvc-" },
    spec: {
      accessModes,
      storageClassName,
      volumeMode,
      capacity: { storage: valueAt(claim, ["spec", "resources", "requests", "storage"]) },
      claimRef: { apiVersion: "v1", kind: CLAIM.kind, name, namespace, uid },
      persistentVolumeReclaimPolicy: storageClass?.reclaimPolicy ?? "Delete",
      csi: { driver: DRIVER, volumeHandle: volumeName, volumeAttributes: { data } },
    },
  });
}

/** A clone starts with the data of its source, and waits for that. Any other claim starts with data of its own. */
function firstData(storage: Storage, claim: ApiObject): string | undefined {
  if (stringAt(claim, "spec", "dataSource", "kind") !== CLAIM.kind) return freshData(claim);
  const source = find(storage, CLAIM, stringAt(claim, "spec", "dataSource", "name") ?? "", claim.metadata.namespace);
  return source && dataIn(storage, source);
}

/** Once its claim has gone, a volume is deleted with its data, unless its reclaim policy retains it. */
function reclaim({ client, server }: SyncContext, volume: ApiObject): void {
  const wasBound = stringAt(volume, "spec", "claimRef", "uid") !== undefined;
  const phase = !wasBound ? "Available" : claimOf(server.storage, volume) === undefined ? "Released" : "Bound";
  setStatus(server, volume, { phase });
  if (phase === "Released" && stringAt(volume, "spec", "persistentVolumeReclaimPolicy") === "Delete")
    client.delete(volume);
}
