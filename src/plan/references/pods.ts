import { isList, isObject, type Json, type JsonObject, NONE, objectAt, own, stringAt } from "../../model/json/json.js";
import { CLASSED, MENTIONED, reference, type Reference, USED } from "./reference.js";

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

const DEVICE_CLAIMS = Object.entries({
  ResourceClaim: "resourceClaimName",
  ResourceClaimTemplate: "resourceClaimTemplateName",
});

const items = (value: Json | undefined): readonly Json[] => (isList(value) ? value : NONE);

/** What a pod needs before it can start. A custom kind may run its pods elsewhere, so there it only gives order. */
export function podReferences(spec: JsonObject, namespace: string, custom: boolean): Reference[] {
  const found: Reference[] = [];
  const required = custom ? MENTIONED : USED;
  const classed = custom ? MENTIONED : CLASSED;
  const named = (kind: string, name: Json | undefined, optional: boolean): void => {
    if (typeof name !== "string" || name === "") return;
    found.push(
      reference(optional || isInEveryNamespace(kind, name) ? MENTIONED : required, "", kind, namespace, name, "v1"),
    );
  };
  const visit: Visit = (kind, source, field = "name") => {
    if (isObject(source)) named(kind, source[field], source.optional === true);
  };
  named("ServiceAccount", spec.serviceAccountName || spec.serviceAccount, false);
  for (const secret of items(spec.imagePullSecrets)) visit("Secret", secret);
  for (const container of items(spec.initContainers)) visitContainer(container, visit);
  for (const container of items(spec.containers)) visitContainer(container, visit);
  for (const volume of items(spec.volumes)) visitVolume(volume, visit);

  const { priorityClassName: priority, runtimeClassName: runtime } = spec;
  if (typeof priority === "string" && priority !== "" && !priority.startsWith("system-"))
    found.push(reference(required, "scheduling.k8s.io", "PriorityClass", "", priority));
  if (typeof runtime === "string" && runtime !== "")
    found.push(reference(classed, "node.k8s.io", "RuntimeClass", "", runtime));
  for (const volume of items(spec.volumes)) {
    const name = stringAt(volume, "ephemeral", "volumeClaimTemplate", "spec", "storageClassName");
    if (name !== undefined) found.push(reference(classed, "storage.k8s.io", "StorageClass", "", name));
  }
  for (const claim of items(spec.resourceClaims)) {
    for (const [kind, field] of DEVICE_CLAIMS) {
      // Before Kubernetes 1.31 these fields were inside `source`.
      const name = stringAt(claim, field) ?? stringAt(claim, "source", field);
      if (name !== undefined) found.push(reference(classed, "resource.k8s.io", kind, namespace, name));
    }
  }
  return found;
}

/** Called with each struct that may name an object, and the field that would hold the name. */
type Visit = (kind: string, source: Json | undefined, field?: string) => void;

function visitContainer(container: Json, visit: Visit): void {
  if (!isObject(container)) return;
  for (const variable of items(container.env)) {
    const from = isObject(variable) ? variable.valueFrom : undefined;
    if (!isObject(from)) continue;
    visit("ConfigMap", from.configMapKeyRef);
    visit("Secret", from.secretKeyRef);
  }
  for (const from of items(container.envFrom)) {
    if (!isObject(from)) continue;
    visit("ConfigMap", from.configMapRef);
    visit("Secret", from.secretRef);
  }
}

function visitVolume(volume: Json, visit: Visit): void {
  if (!isObject(volume)) return;
  visit("ConfigMap", volume.configMap);
  visit("Secret", volume.secret ?? volume.azureFile, "secretName");
  visit("PersistentVolumeClaim", volume.persistentVolumeClaim, "claimName");
  for (const projected of items(objectAt(volume, "projected")?.sources)) {
    visit("ConfigMap", objectAt(projected, "configMap"));
    visit("Secret", objectAt(projected, "secret"));
  }
  for (const plugin in volume) {
    const field = own(SECRET_FIELDS, plugin);
    if (field !== undefined) visit("Secret", objectAt(volume, plugin, field));
  }
}

function isInEveryNamespace(kind: string, name: string): boolean {
  return (kind === "ServiceAccount" && name === "default") || (kind === "ConfigMap" && name === "kube-root-ca.crt");
}
