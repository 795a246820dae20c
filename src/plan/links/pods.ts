import { isList, isObject, objectAt, type Json, type JsonObject, type Path } from "../../model/json.js";
import type { ApiObject } from "../../model/object.js";
import type { GroupKind } from "../../model/ref.js";
import { link, MENTIONED, USED, type Bond, type Link } from "./link.js";

const TEMPLATE = ["spec", "template"];
const CRON_TEMPLATE = ["spec", "jobTemplate", "spec", "template"];

/** Where an object keeps its pod's metadata and spec, if it has a pod. A Pod is its own template. */
export function podTemplatePath(object: ApiObject, { group, kind }: GroupKind): Path | undefined {
  if (group === "" && kind === "Pod") return [];
  if (group === "" && kind === "PodTemplate") return ["template"];
  const path = group === "batch" && kind === "CronJob" ? CRON_TEMPLATE : TEMPLATE;
  return objectAt(object, ...path) === undefined ? undefined : path;
}

/** Volume plugins that take their credentials from a Secret. */
const SECRET_FIELDS: Readonly<Record<string, string>> = {
  csi: "nodePublishSecretRef",
  cephfs: "secretRef",
  cinder: "secretRef",
  flexVolume: "secretRef",
  iscsi: "secretRef",
  rbd: "secretRef",
  scaleIO: "secretRef",
  storageos: "secretRef",
};

const NONE: readonly never[] = [];
const items = (value: Json | undefined): readonly Json[] => (isList(value) ? value : NONE);

/** What a pod needs before it can start. A custom kind may run its pods elsewhere, so there it only gives order. */
export function podLinks(spec: JsonObject, namespace: string, custom: boolean, out: Link[]): void {
  const needed = custom ? MENTIONED : USED;
  const add = (kind: string, name: Json | undefined, bond: Bond = needed): void => {
    if (typeof name !== "string" || name === "") return;
    // The control plane puts these two into every namespace.
    const builtIn =
      (kind === "ServiceAccount" && name === "default") || (kind === "ConfigMap" && name === "kube-root-ca.crt");
    out.push(link(builtIn ? MENTIONED : bond, "", kind, namespace, name, "v1"));
  };
  const source = (kind: string, reference: Json | undefined, field = "name"): void => {
    if (isObject(reference)) add(kind, reference[field], reference.optional === true ? MENTIONED : needed);
  };
  const container = (each: Json): void => {
    if (!isObject(each)) return;
    for (const variable of items(each.env)) {
      const from = isObject(variable) ? variable.valueFrom : undefined;
      if (!isObject(from)) continue;
      source("ConfigMap", from.configMapKeyRef);
      source("Secret", from.secretKeyRef);
    }
    for (const from of items(each.envFrom)) {
      source("ConfigMap", objectAt(from, "configMapRef"));
      source("Secret", objectAt(from, "secretRef"));
    }
  };

  add("ServiceAccount", spec.serviceAccountName || spec.serviceAccount);
  for (const secret of items(spec.imagePullSecrets)) source("Secret", secret);
  items(spec.initContainers).forEach(container);
  items(spec.containers).forEach(container);
  for (const volume of items(spec.volumes)) {
    if (!isObject(volume)) continue;
    source("ConfigMap", volume.configMap);
    source("Secret", volume.secret ?? volume.azureFile, "secretName");
    source("PersistentVolumeClaim", volume.persistentVolumeClaim, "claimName");
    for (const projected of items(objectAt(volume, "projected")?.sources)) {
      source("ConfigMap", objectAt(projected, "configMap"));
      source("Secret", objectAt(projected, "secret"));
    }
    for (const plugin in volume) {
      if (Object.hasOwn(SECRET_FIELDS, plugin)) source("Secret", objectAt(volume, plugin, SECRET_FIELDS[plugin] ?? ""));
    }
  }
  const { priorityClassName: priority, runtimeClassName: runtime } = spec;
  if (typeof priority === "string" && priority !== "" && !priority.startsWith("system-")) {
    out.push(link(needed, "scheduling.k8s.io", "PriorityClass", "", priority));
  }
  if (typeof runtime === "string" && runtime !== "")
    out.push(link(MENTIONED, "node.k8s.io", "RuntimeClass", "", runtime));
}
