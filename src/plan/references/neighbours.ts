// References that an object does not spell out: they show only in the other objects.
import { selects } from "../../apiserver/label-selector.js";
import { isEmpty, listAt, NONE, objectAt, stringAt, type JsonObject } from "../../model/json/json.js";
import { hasLabels, type ApiObject, type Labels } from "../../model/object.js";
import { concatMap, flatten } from "../../model/order.js";
import { groupOf, identityOf, type GroupKind, type Identity } from "../../model/ref.js";
import { podTemplatePath } from "../input/well-known.js";
import { CLASSED, MENTIONED, reference, SERVED, type Reference, type WeakRelation } from "./reference.js";

/** The objects among which selectors and subjects are resolved: the wanted ones, or the live ones. */
export interface Neighbours {
  readonly get: (identity: Identity) => ApiObject | undefined;
  /** In every namespace, unless one is given. */
  readonly ofKind: (groupKind: GroupKind, namespace?: string) => readonly ApiObject[];
  /** The objects that `index` files under a key. It is built on first use, once for each plan. */
  readonly lookUp: (index: Index, key: string) => readonly ApiObject[];
  readonly isEmpty: (index: Index) => boolean;
}

interface Index {
  readonly kinds: readonly GroupKind[];
  readonly keysOf: (object: ApiObject, neighbours: Neighbours) => readonly string[];
}

export function neighboursOf(get: Neighbours["get"], ofKind: Neighbours["ofKind"]): Neighbours {
  const built = new Map<Index, ReadonlyMap<string, readonly ApiObject[]>>();
  const build = (index: Index): ReadonlyMap<string, readonly ApiObject[]> => {
    const filed = new Map<string, ApiObject[]>();
    for (const object of concatMap(index.kinds, (kind) => ofKind(kind)))
      for (const key of index.keysOf(object, neighbours)) {
        const others = filed.get(key);
        if (others === undefined) filed.set(key, [object]);
        else if (others.at(-1) !== object) others.push(object);
      }
    built.set(index, filed);
    return filed;
  };
  const lookUp: Neighbours["lookUp"] = (index, key) => (built.get(index) ?? build(index)).get(key) ?? NONE;
  const neighbours: Neighbours = {
    get,
    ofKind,
    lookUp,
    isEmpty: (index) => (built.get(index) ?? build(index)).size === 0,
  };
  return neighbours;
}

/** For the references that an object spells out itself. */
export const NO_NEIGHBOURS: Neighbours = neighboursOf(
  () => undefined,
  () => NONE,
);

const RBAC = "rbac.authorization.k8s.io";
const WORKLOADS: readonly GroupKind[] = [
  ...["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet"].map((kind) => ({ group: "apps", kind })),
  { group: "", kind: "Pod" },
];
const BINDINGS = ["RoleBinding", "ClusterRoleBinding"].map((kind) => ({ group: RBAC, kind }));

export function referenceTo(relation: WeakRelation, objects: readonly ApiObject[]): readonly Reference[] {
  if (objects.length === 0) return NONE;
  return objects.map(({ apiVersion, kind, metadata }) =>
    reference(relation, groupOf(apiVersion), kind, metadata.namespace ?? "", metadata.name),
  );
}

function podOf(workload: ApiObject): JsonObject | undefined {
  return objectAt(workload, ...(podTemplatePath(workload, identityOf(workload)) ?? []));
}

function accountOf(pod: JsonObject | undefined, namespace: string): string {
  return `${namespace}/${stringAt(pod, "spec", "serviceAccountName") ?? stringAt(pod, "spec", "serviceAccount") ?? "default"}`;
}

/** As `NAMESPACE/NAME`, or `NAMESPACE` for the group of all accounts there. */
function accountsIn(binding: ApiObject): string[] {
  return listAt(binding, "subjects").flatMap((subject) => {
    const name = stringAt(subject, "name") ?? "";
    if (stringAt(subject, "kind") === "ServiceAccount")
      return `${stringAt(subject, "namespace") ?? binding.metadata.namespace}/${name}`;
    return /^system:serviceaccounts?:(.+)$/.exec(name)?.[1]?.replace(":", "/") ?? [];
  });
}

const BINDINGS_BY_ACCOUNT: Index = { kinds: BINDINGS, keysOf: accountsIn };
const LIMITS_BY_NAMESPACE: Index = {
  kinds: [{ group: "", kind: "LimitRange" }],
  keysOf: ({ metadata }) => [metadata.namespace ?? ""],
};
const POLICIES_BY_LABEL: Index = {
  kinds: [{ group: "networking.k8s.io", kind: "NetworkPolicy" }],
  keysOf: (policy) => {
    const [label] = Object.entries((objectAt(policy, "spec", "podSelector", "matchLabels") ?? {}) as Labels);
    return [`${policy.metadata.namespace} ${label?.join("=") ?? ""}`];
  },
};

/** A pod that starts before these has too few rights, an open network, or no default limits. */
export function aroundPod(pod: JsonObject, namespace: string, neighbours: Neighbours): readonly Reference[] {
  const hasBindings = !neighbours.isEmpty(BINDINGS_BY_ACCOUNT);
  const around = flatten([
    hasBindings ? neighbours.lookUp(BINDINGS_BY_ACCOUNT, accountOf(pod, namespace)) : NONE,
    neighbours.lookUp(BINDINGS_BY_ACCOUNT, namespace),
    policiesFor(pod, namespace, neighbours),
    neighbours.lookUp(LIMITS_BY_NAMESPACE, namespace),
  ]);
  return referenceTo(CLASSED, around);
}

function policiesFor(pod: JsonObject, namespace: string, neighbours: Neighbours): readonly ApiObject[] {
  if (neighbours.isEmpty(POLICIES_BY_LABEL)) return NONE;
  const labels = objectAt(pod, "metadata", "labels") as Labels | undefined;
  const candidates = [...neighbours.lookUp(POLICIES_BY_LABEL, `${namespace} `)];
  for (const key in labels)
    candidates.push(...neighbours.lookUp(POLICIES_BY_LABEL, `${namespace} ${key}=${labels[key]}`));
  return candidates.filter((policy) => selects(objectAt(policy, "spec", "podSelector") ?? {}, labels));
}

const CLAIMS_BY_PREFIX: Index = {
  kinds: [{ group: "", kind: "PersistentVolumeClaim" }],
  keysOf: ({ metadata }) => [`${metadata.namespace}/${metadata.name.replace(/-\d+$/, "")}`],
};

export function claimsOfTemplates(set: ApiObject, namespace: string, neighbours: Neighbours): readonly Reference[] {
  const prefixes = listAt(set, "spec", "volumeClaimTemplates").map(
    (each) => `${stringAt(each, "metadata", "name")}-${set.metadata.name}`,
  );
  return referenceTo(
    MENTIONED,
    prefixes.flatMap((prefix) => neighbours.lookUp(CLAIMS_BY_PREFIX, `${namespace}/${prefix}`)),
  );
}

export function limitsIn(namespace: string, neighbours: Neighbours): readonly Reference[] {
  return referenceTo(CLASSED, neighbours.lookUp(LIMITS_BY_NAMESPACE, namespace));
}

export function workloadsBehind(service: Reference, neighbours: Neighbours): readonly Reference[] {
  const selector = objectAt(neighbours.get(service), "spec", "selector") as Labels | undefined;
  if (selector === undefined || isEmpty(selector)) return NONE;
  const isSelected = (workload: ApiObject): boolean =>
    hasLabels(objectAt(podOf(workload), "metadata", "labels") as Labels | undefined, selector);
  return referenceTo(
    SERVED,
    WORKLOADS.flatMap((kind) => neighbours.ofKind(kind, service.namespace).filter(isSelected)),
  );
}

function writableGroups(role: ApiObject | undefined): string[] {
  const groups: string[] = [];
  for (const rule of listAt(role, "rules"))
    if (listAt(rule, "verbs").some((verb) => verb === "update" || verb === "patch" || verb === "*"))
      for (const group of listAt(rule, "apiGroups")) if (typeof group === "string") groups.push(group);
  return groups;
}

const ROLES_BY_WRITABLE_GROUP: Index = {
  kinds: ["Role", "ClusterRole"].map((kind) => ({ group: RBAC, kind })),
  keysOf: writableGroups,
};

const WORKLOADS_BY_WRITABLE_GROUP: Index = {
  kinds: WORKLOADS,
  keysOf: (workload, { get, lookUp }) =>
    lookUp(BINDINGS_BY_ACCOUNT, accountOf(podOf(workload), workload.metadata.namespace ?? "")).flatMap((binding) => {
      const [kind = "", name = ""] = ["kind", "name"].map((field) => stringAt(binding, "roleRef", field));
      const role = get({
        group: RBAC,
        kind,
        namespace: kind === "Role" ? (binding.metadata.namespace ?? "") : "",
        name,
      });
      return writableGroups(role);
    }),
};

/** The workloads whose role may write to a custom API group. One of them removes its resources' finalizers. */
export function operatorsOf(group: string, neighbours: Neighbours): readonly Reference[] {
  // Few sets have such a role, and it is quicker to find than its workloads.
  const writable = [group, "*"].filter((key) => neighbours.lookUp(ROLES_BY_WRITABLE_GROUP, key).length > 0);
  return writable.length === 0
    ? NONE
    : referenceTo(
        MENTIONED,
        writable.flatMap((key) => neighbours.lookUp(WORKLOADS_BY_WRITABLE_GROUP, key)),
      );
}
