import { fill, withEach, within, withKeys, withMetadata } from "../../model/json/copy.js";
import { builtinName, NODE_TAINTS, tolerates } from "../../apiserver/prepare.js";
import { refuse, resourceName } from "../../apiserver/refusal.js";
import type { Cause, Refusal } from "../../apiserver/request.js";
import { quantityAmount } from "../../diff/quantity.js";
import { listAt, numberAt, own, stringAt, valueAt } from "../../model/json/json.js";
import type { Kind } from "../../model/kinds/kind.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { definitionOf } from "./catalog.js";
import { find, prefixOf, select, type Storage } from "./storage.js";

export const CLAIM_PROTECTION = "kubernetes.io/pvc-protection";
export const VOLUME_PROTECTION = "kubernetes.io/pv-protection";

const STORAGE_CLASS = { group: "storage.k8s.io", kind: "StorageClass" };
const PRIORITY_CLASS = { group: "scheduling.k8s.io", kind: "PriorityClass" };
const SYSTEM_PRIORITIES = { "system-cluster-critical": 2_000_000_000, "system-node-critical": 2_000_001_000 };
const TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";
const TOKEN_VOLUME = {
  name: "kube-api-access-token",
  projected: { sources: [{ serviceAccountToken: { expirationSeconds: 3607, path: "token" } }] },
};

export function deny(kind: Kind, name: string, why: string, causes: readonly Cause[] = []): Refusal {
  return refuse(403, "Forbidden", `${resourceName(kind, name)} is forbidden: ${why}`, causes);
}

/** The server's own admission plugins. */
export function admit(
  storage: Storage,
  kind: Kind,
  object: ApiObject,
  live: ApiObject | undefined,
): ApiObject | Refusal {
  if (live !== undefined) {
    return builtinName(kind) === "PersistentVolumeClaim" ? admitResize(storage, kind, object, live) : object;
  }
  const refusal = closedToCreation(storage, kind, object);
  if (refusal !== undefined) return refusal;
  switch (builtinName(kind)) {
    case "Pod":
      return admitPod(storage, kind, object);
    case "PersistentVolumeClaim":
      return withDefaultClass(storage, withFinalizer(object, CLAIM_PROTECTION));
    case "PersistentVolume":
      return withFinalizer(object, VOLUME_PROTECTION);
    default:
      return object;
  }
}

function closedToCreation(storage: Storage, kind: Kind, { metadata }: ApiObject): Refusal | undefined {
  const definition = kind.custom ? definitionOf(storage, kind) : undefined;
  if (definition !== undefined && isTerminating(definition)) {
    return deny(kind, metadata.name, "create not allowed while custom resource definition is terminating");
  }
  const name = metadata.namespace;
  if (name === undefined) return undefined;
  const namespace = find(storage, { group: "", kind: "Namespace" }, name);
  if (namespace === undefined) {
    return { ...refuse(404, "NotFound", `namespaces "${name}" not found`), about: { name, kind: "namespaces" } };
  }
  if (!isTerminating(namespace)) return undefined;
  return deny(kind, metadata.name, `unable to create new content in namespace ${name} because it is being terminated`, [
    { reason: "NamespaceTerminating", field: "metadata.namespace", message: `namespace ${name} is being terminated` },
  ]);
}

function withFinalizer(object: ApiObject, finalizer: string): ApiObject {
  return withMetadata(object, { finalizers: [...new Set([...(object.metadata.finalizers ?? []), finalizer])] });
}

function withDefaultClass(storage: Storage, claim: ApiObject): ApiObject {
  const fallback = [...select(storage, prefixOf(STORAGE_CLASS))].find(
    ({ metadata }) => metadata.annotations?.["storageclass.kubernetes.io/is-default-class"] === "true",
  );
  return within(claim, ["spec"], (spec) => fill(spec, { storageClassName: fallback?.metadata.name }));
}

function admitResize(storage: Storage, kind: Kind, claim: ApiObject, live: ApiObject): ApiObject | Refusal {
  const size = (each: ApiObject): bigint =>
    quantityAmount(valueAt(each, ["spec", "resources", "requests", "storage"])) ?? 0n;
  if (stringAt(live, "status", "phase") !== "Bound" || size(claim) <= size(live)) return claim;
  const name = stringAt(live, "spec", "storageClassName") ?? "";
  if (find(storage, STORAGE_CLASS, name)?.allowVolumeExpansion) return claim;
  const why =
    "only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize";
  return deny(kind, claim.metadata.name, why);
}

function admitPod(storage: Storage, kind: Kind, pod: ApiObject): ApiObject | Refusal {
  const { name, namespace = "" } = pod.metadata;
  const serviceAccountName = stringAt(pod, "spec", "serviceAccountName") ?? "default";
  const account = find(storage, { group: "", kind: "ServiceAccount" }, serviceAccountName, namespace);
  if (account === undefined)
    return deny(kind, name, `error looking up service account ${namespace}/${serviceAccountName}`);
  const className = stringAt(pod, "spec", "priorityClassName");
  const priorityClass = className && find(storage, PRIORITY_CLASS, className);
  const priority =
    className === undefined ? 0 : (numberAt(priorityClass, "value") ?? own(SYSTEM_PRIORITIES, className));
  if (priority === undefined) return deny(kind, name, `no PriorityClass with name ${className} was found`);

  const tolerations = NODE_TAINTS.filter((taint) => !tolerates(pod, taint)).map((key) => ({
    key,
    operator: "Exists",
    effect: "NoExecute",
    tolerationSeconds: 300,
  }));
  return within(pod, ["spec"], (sent) => {
    let spec = fill(withKeys(sent, { tolerations: [...listAt(sent, "tolerations"), ...tolerations] }), {
      serviceAccountName,
      priority,
      preemptionPolicy: stringAt(priorityClass, "preemptionPolicy") ?? "PreemptLowerPriority",
      imagePullSecrets: account.imagePullSecrets,
    });
    if ((spec.automountServiceAccountToken ?? account.automountServiceAccountToken) === false) return spec;
    const mount = { name: TOKEN_VOLUME.name, readOnly: true, mountPath: TOKEN_PATH };
    for (const key of ["initContainers", "containers"]) {
      spec = withEach(spec, key, (container) => {
        const mounts = listAt(container, "volumeMounts");
        const mounted = mounts.some((each) => stringAt(each, "mountPath") === TOKEN_PATH);
        return mounted ? container : { ...container, volumeMounts: [...mounts, mount] };
      });
    }
    const others = listAt(spec, "volumes").filter((volume) => stringAt(volume, "name") !== TOKEN_VOLUME.name);
    return { ...spec, volumes: [...others, TOKEN_VOLUME] };
  });
}
