import { NONE, isList, isObject, objectAt, own, type Json, type JsonObject, type Path } from "../../model/json/json.js";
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

const items = (value: Json | undefined): readonly Json[] => (isList(value) ? value : NONE);

interface Needs {
  readonly namespace: string;
  /** The bond to what is not optional. */
  readonly bond: Bond;
  readonly links: Link[];
}

/** What a pod needs before it can start. A custom kind may run its pods elsewhere, so there it only gives order. */
export function podLinks(spec: JsonObject, namespace: string, custom: boolean, links: Link[]): void {
  const needs: Needs = { namespace, bond: custom ? MENTIONED : USED, links };
  addNamed(needs, "ServiceAccount", spec.serviceAccountName || spec.serviceAccount, false);
  for (const secret of items(spec.imagePullSecrets)) addSource(needs, "Secret", secret);
  for (const container of items(spec.initContainers)) addContainer(needs, container);
  for (const container of items(spec.containers)) addContainer(needs, container);
  for (const volume of items(spec.volumes)) addVolume(needs, volume);

  const { priorityClassName: priority, runtimeClassName: runtime } = spec;
  if (typeof priority === "string" && priority !== "" && !priority.startsWith("system-"))
    links.push(link(needs.bond, "scheduling.k8s.io", "PriorityClass", "", priority));
  if (typeof runtime === "string" && runtime !== "")
    links.push(link(MENTIONED, "node.k8s.io", "RuntimeClass", "", runtime));
}

function addContainer(needs: Needs, container: Json): void {
  if (!isObject(container)) return;
  for (const variable of items(container.env)) {
    const from = isObject(variable) ? variable.valueFrom : undefined;
    if (!isObject(from)) continue;
    addSource(needs, "ConfigMap", from.configMapKeyRef);
    addSource(needs, "Secret", from.secretKeyRef);
  }
  for (const from of items(container.envFrom)) {
    if (!isObject(from)) continue;
    addSource(needs, "ConfigMap", from.configMapRef);
    addSource(needs, "Secret", from.secretRef);
  }
}

function addVolume(needs: Needs, volume: Json): void {
  if (!isObject(volume)) return;
  addSource(needs, "ConfigMap", volume.configMap);
  addSource(needs, "Secret", volume.secret ?? volume.azureFile, "secretName");
  addSource(needs, "PersistentVolumeClaim", volume.persistentVolumeClaim, "claimName");
  for (const projected of items(objectAt(volume, "projected")?.sources)) {
    addSource(needs, "ConfigMap", objectAt(projected, "configMap"));
    addSource(needs, "Secret", objectAt(projected, "secret"));
  }
  for (const plugin in volume) {
    const field = own(SECRET_FIELDS, plugin);
    if (field !== undefined) addSource(needs, "Secret", objectAt(volume, plugin, field));
  }
}

function addSource(needs: Needs, kind: string, reference: Json | undefined, field = "name"): void {
  if (isObject(reference)) addNamed(needs, kind, reference[field], reference.optional === true);
}

function addNamed({ namespace, bond, links }: Needs, kind: string, name: Json | undefined, optional: boolean): void {
  if (typeof name !== "string" || name === "") return;
  // The control plane puts these two into every namespace.
  const builtIn =
    (kind === "ServiceAccount" && name === "default") || (kind === "ConfigMap" && name === "kube-root-ca.crt");
  links.push(link(optional || builtIn ? MENTIONED : bond, "", kind, namespace, name, "v1"));
}
