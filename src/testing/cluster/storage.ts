import { listAt, stringAt, numberAt, words } from "../../model/json/json.js";
import { definedBy, isDefinition } from "../../model/kinds/custom.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import { formatGroupKind, identityOf, type GroupKind, type Identity } from "../../model/ref.js";
import { ACCOUNT_NAME } from "../../model/format.js";
import { erase, insert, lookup, scan, type SortedMap } from "../../model/sorted-map.js";

/** The stored objects, and an index that keeps lists and controllers from reading more than they need. */
export interface Storage {
  readonly objects: SortedMap<ApiObject>;
  /** From an index key followed by an object's key, to that key. */
  readonly index: SortedMap<string>;
}

export const TOKEN_TYPE = "kubernetes.io/service-account-token";

/** Keys sort as etcd's do: by kind, then by `namespace/name`. */
export function storageKey(identity: Identity): string {
  return prefixOf(identity, identity.namespace) + identity.name;
}

export function prefixOf(groupKind: GroupKind, namespace?: string): string {
  return `${formatGroupKind(groupKind)}/${namespace === undefined ? "" : `${namespace}/`}`;
}

export function find(storage: Storage, groupKind: GroupKind, name: string, namespace = ""): ApiObject | undefined {
  return lookup(storage.objects, prefixOf(groupKind, namespace) + name);
}

/** What objects can be looked up by. */
export const indexKey = {
  label: (key: string, value: string): string => `label ${key}=${value}\n`,
  ownedBy: (uid: string | undefined): string => `owner ${uid}\n`,
  /** The Pods of a claim, the tokens of a ServiceAccount, the Certificates of a Secret, the volumes of a `claimRef`. */
  naming: (kind: string, namespace: string | undefined, name: string): string => `names ${kind}/${namespace}/${name}\n`,
  defining: (groupKind: GroupKind): string => `defines ${formatGroupKind(groupKind)}\n`,
  aggregating: "aggregates\n",
  /** The Pods and claims that are waiting for something. */
  pending: "pending\n",
  /** The objects that a workload could adopt. */
  uncontrolled: "uncontrolled\n",
  allocated: (value: string | number): string => `holds ${value}\n`,
};

export function claimsOf(pod: ApiObject): string[] {
  return listAt(pod, "spec", "volumes").flatMap(
    (volume) => stringAt(volume, "persistentVolumeClaim", "claimName") ?? [],
  );
}

/** A Service's cluster IP and node ports, each with its field. */
export function allocationsOf(object: ApiObject | undefined): (readonly [field: string, value: string | number])[] {
  if (object?.kind !== "Service" || object.apiVersion !== "v1") return [];
  const all = [
    ["spec.clusterIPs", stringAt(object, "spec", "clusterIP")] as const,
    ["spec.healthCheckNodePort", numberAt(object, "spec", "healthCheckNodePort")] as const,
    ...listAt(object, "spec", "ports").map(
      (port, index) => [`spec.ports[${index}].nodePort`, numberAt(port, "nodePort")] as const,
    ),
  ];
  return all.flatMap(([field, value]) => (value && value !== "None" ? [[field, value] as const] : []));
}

const MAY_WAIT = words("Pod PersistentVolumeClaim");
const ADOPTABLE = words("Pod ReplicaSet ControllerRevision");

function indexKeysOf(object: ApiObject | undefined): string[] {
  if (object === undefined) return [];
  const { labels, ownerReferences, namespace, annotations } = object.metadata;
  const indexKeys = Object.entries(labels ?? {}).map(([key, value]) => indexKey.label(key, value));
  for (const { uid } of ownerReferences ?? []) indexKeys.push(indexKey.ownedBy(uid));
  const names = (kind: string, name: string | undefined): void => {
    if (name !== undefined) indexKeys.push(indexKey.naming(kind, namespace, name));
  };
  if (object.kind === "Pod") for (const claim of claimsOf(object)) names("PersistentVolumeClaim", claim);
  if (MAY_WAIT.has(object.kind) && stringAt(object, "status", "phase") === "Pending") indexKeys.push(indexKey.pending);
  if (ADOPTABLE.has(object.kind) && !ownerReferences?.some(({ controller }) => controller))
    indexKeys.push(indexKey.uncontrolled);
  if (object.kind === "PersistentVolume") {
    const claimRef = (key: string): string => stringAt(object, "spec", "claimRef", key) ?? "";
    indexKeys.push(indexKey.naming("claimRef", claimRef("namespace"), claimRef("name")));
  }
  if (object.kind === "Certificate") names("Secret", stringAt(object, "spec", "secretName"));
  if (isSecret(object) && object.type === TOKEN_TYPE) names("ServiceAccount", annotations?.[ACCOUNT_NAME]);
  if (object.kind === "ClusterRole" && object.aggregationRule !== undefined) indexKeys.push(indexKey.aggregating);
  for (const [, value] of allocationsOf(object)) indexKeys.push(indexKey.allocated(value));
  if (isDefinition(object)) indexKeys.push(indexKey.defining(definedBy(object)));
  return indexKeys;
}

/** Stores an object under a key, or removes what is there. */
export function store({ objects, index }: Storage, key: string, object: ApiObject | undefined): Storage {
  const [before, after] = [indexKeysOf(lookup(objects, key)), indexKeysOf(object)];
  let next = index;
  for (const each of before) if (!after.includes(each)) next = erase(next, each + key);
  for (const each of after) if (!before.includes(each)) next = insert(next, each + key, key);
  return { objects: object === undefined ? erase(objects, key) : insert(objects, key, object), index: next };
}

/** The objects under a key prefix, in order: all of them, or those with an index key. */
export function* select(storage: Storage, prefix: string, about?: string, after = ""): Generator<ApiObject, undefined> {
  if (about === undefined) for (const { value } of scan(storage.objects, prefix, after)) yield value;
  else {
    for (const { value } of scan(storage.index, about + prefix, about + after)) {
      yield lookup(storage.objects, value) as ApiObject;
    }
  }
}

/** Everything in a namespace. It hops from kind to kind, so other namespaces cost nothing. */
export function* selectNamespace(storage: Storage, namespace: string): Generator<ApiObject, undefined> {
  let sample = select(storage, "").next().value;
  while (sample !== undefined) {
    const groupKind = identityOf(sample);
    yield* select(storage, prefixOf(groupKind, namespace));
    sample = select(storage, "", undefined, `${prefixOf(groupKind)}\uffff`).next().value;
  }
}
