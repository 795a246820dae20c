import { equal, isList, isObject, listAt, objectAt, stringAt, valueAt, words } from "../model/json/json.js";
import type { Json, JsonObject } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import type { ApiObject } from "../model/object.js";
import { quantityAmount } from "../diff/quantity.js";
import { fill, within, withKeys, withMetadata } from "../model/json/copy.js";
import type { WriteContext } from "./request.js";
import { prepareService } from "./service.js";
import { storedForm } from "./stored-form.js";
import { TEMPLATE_GENERATION } from "../model/format.js";

/* What the server does to an object between admission and validation. Nobody owns these changes. */

const HAS_GENERATION = words(`
  CronJob CustomResourceDefinition DaemonSet Deployment DeviceClass EndpointSlice FlowSchema Ingress IngressClass Job
  MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration NetworkPolicy Pod
  PodDisruptionBudget PodTemplate PriorityClass PriorityLevelConfiguration ReplicaSet ReplicationController
  ResourceSlice StatefulSet ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding
  ValidatingWebhookConfiguration`);

/** The name of a built-in kind. A custom kind may share it, but not its rules. */
export const builtinName = (kind: Kind): string => (kind.custom ? "" : kind.kind);

export function prepareCreate(sent: ApiObject, kind: Kind, context: WriteContext): ApiObject {
  const uid = context.uid();
  const blank = kind.hasStatus && builtinName(kind) !== "Node" ? withKeys(sent, { status: undefined }) : sent;
  const object = withMetadata(storedForm(blank, kind, sent), {
    uid,
    creationTimestamp: context.now,
    generation: kind.custom || HAS_GENERATION.has(kind.kind) ? 1 : sent.metadata.generation,
    deletionTimestamp: undefined,
    deletionGracePeriodSeconds: undefined,
  });
  switch (builtinName(kind)) {
    case "Service":
      return prepareService(object, undefined, context.allocate);
    case "Job":
      return valueAt(object, ["spec", "manualSelector"]) === true ? object : withGeneratedSelector(object, uid);
    case "DaemonSet":
      return within(object, ["metadata", "annotations"], (all) =>
        withKeys(all, { [TEMPLATE_GENERATION]: String(Number(all[TEMPLATE_GENERATION]) || 1) }),
      );
    case "Pod":
      return withKeys(object, { status: { phase: "Pending", qosClass: qualityOfService(object) } });
    case "Namespace":
      return within(object, ["spec"], (spec) => ({
        finalizers: [...new Set([...listAt(spec, "finalizers"), "kubernetes"])],
      }));
    case "CustomResourceDefinition":
      return withStoredVersion(object);
    default:
      return object;
  }
}

function qualityOfService({ spec }: ApiObject): string {
  const sizes = [...listAt(spec, "containers"), ...listAt(spec, "initContainers")].flatMap((container) =>
    ["cpu", "memory"].map((resource) =>
      ["requests", "limits"].map((bound) => quantityAmount(valueAt(container, ["resources", bound, resource]))),
    ),
  );
  if (sizes.every(([request, limit]) => !request && !limit)) return "BestEffort";
  return sizes.every(([request, limit]) => limit && request === limit) ? "Guaranteed" : "Burstable";
}

function withGeneratedSelector(job: ApiObject, uid: string): ApiObject {
  const { name } = job.metadata;
  const selected = { "batch.kubernetes.io/controller-uid": uid };
  const labels = { ...selected, "batch.kubernetes.io/job-name": name, "controller-uid": uid, "job-name": name };
  const labelled = within(job, ["spec", "template", "metadata", "labels"], (all) => fill(all, labels));
  const selecting = within(labelled, ["spec", "selector", "matchLabels"], (all) => fill(all, selected));
  // A Job without labels of its own shares its template's.
  const template = objectAt(job, "spec", "template", "metadata", "labels");
  if (job.metadata.labels !== undefined && job.metadata.labels !== template) return selecting;
  return withMetadata(selecting, { labels: objectAt(selecting, "spec", "template", "metadata", "labels") });
}

function withStoredVersion(crd: ApiObject): ApiObject {
  const storage = listAt(crd, "spec", "versions").find((version) => valueAt(version, ["storage"]) === true);
  const name = stringAt(storage, "name");
  const stored = listAt(crd, "status", "storedVersions");
  if (name === undefined || stored.includes(name)) return crd;
  return within(crd, ["status"], (status) => ({ ...status, storedVersions: [...stored, name] }));
}

export function prepareUpdate(
  sent: ApiObject,
  live: ApiObject,
  kind: Kind,
  subresource: string | undefined,
  allocate?: WriteContext["allocate"],
): ApiObject {
  const { uid, creationTimestamp, generation, resourceVersion, deletionTimestamp } = live.metadata;
  const object = subresource === "status" ? statusOnly(sent, live, kind) : allButStatus(sent, live, kind, allocate);
  return withMetadata(object, {
    uid: object.metadata.uid ?? uid,
    creationTimestamp,
    generation,
    resourceVersion,
    deletionTimestamp: deletionTimestamp ?? object.metadata.deletionTimestamp,
    deletionGracePeriodSeconds: object.metadata.deletionGracePeriodSeconds ?? live.metadata.deletionGracePeriodSeconds,
  });
}

/** Most built-in kinds take metadata through `/status` too. */
function statusOnly(sent: ApiObject, live: ApiObject, kind: Kind): ApiObject {
  const object = withKeys(sent, { spec: live.spec });
  const { labels, annotations, finalizers, ownerReferences } = live.metadata;
  switch (builtinName(kind)) {
    case "":
      return withMetadata(withKeys(live, { status: sent.status }), { managedFields: sent.metadata.managedFields });
    case "Deployment":
      return withMetadata(object, { labels });
    case "Pod":
      return withMetadata(object, { ownerReferences });
    case "APIService":
    case "CustomResourceDefinition":
    case "FlowSchema":
    case "PriorityLevelConfiguration":
    case "ValidatingAdmissionPolicy":
      return withMetadata(object, { labels, annotations, finalizers, ownerReferences });
    default:
      return object;
  }
}

function allButStatus(sent: ApiObject, live: ApiObject, kind: Kind, allocate: WriteContext["allocate"]): ApiObject {
  const object = kind.hasStatus ? withKeys(sent, { status: live.status }) : sent;
  switch (builtinName(kind)) {
    case "Service":
      return prepareService(object, live, allocate);
    case "Namespace":
    case "CertificateSigningRequest":
      return withKeys(object, { spec: live.spec });
    case "DaemonSet":
      return withTemplateGeneration(object, live);
    case "Pod":
      return withAdmittedTolerations(object, live);
    case "CustomResourceDefinition":
      return withStoredVersion(object);
    default:
      return object;
  }
}

function withTemplateGeneration(next: ApiObject, live: ApiObject): ApiObject {
  const current = live.metadata.annotations?.[TEMPLATE_GENERATION];
  if (current === undefined) return next;
  const changed = !equal(valueAt(next, ["spec", "template"]), valueAt(live, ["spec", "template"]));
  const generation = String(Number(current) + Number(changed));
  return within(next, ["metadata", "annotations"], (all) => withKeys(all, { [TEMPLATE_GENERATION]: generation }));
}

export const NODE_TAINTS = ["node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"];

export function tolerates(pod: JsonObject, taint: string): boolean {
  return listAt(pod, "spec", "tolerations")
    .filter(isObject)
    .some(({ key = taint, effect = "NoExecute" }) => key === taint && effect === "NoExecute");
}

/** Admission adds its tolerations again whenever a write replaces the list. */
function withAdmittedTolerations(next: ApiObject, live: ApiObject): ApiObject {
  const lost = listAt(live, "spec", "tolerations").filter((toleration) => {
    const key = stringAt(toleration, "key") ?? "";
    return NODE_TAINTS.includes(key) && !tolerates(next, key);
  });
  if (lost.length === 0) return next;
  return within(next, ["spec"], (spec) => ({ ...spec, tolerations: [...listAt(spec, "tolerations"), ...lost] }));
}

function hasEmptyList(value: Json | undefined): boolean {
  if (isList(value)) return value.length === 0 || value.some(hasEmptyList);
  return isObject(value) && (equal(value.matchLabels, {}) || Object.values(value).some(hasEmptyList));
}

export function withNextGeneration(next: ApiObject, live: ApiObject, kind: Kind, body: Json | undefined): ApiObject {
  if (!kind.custom && (!HAS_GENERATION.has(kind.kind) || kind.kind === "PriorityClass")) return next;
  const counted = (object: ApiObject): JsonObject => ({
    ...object,
    metadata: builtinName(kind) === "Deployment" ? object.metadata.annotations : undefined,
    status: kind.hasStatus ? undefined : object.status,
  });
  // A NetworkPolicy tells an empty collection from the absent one that was stored, so each such write counts.
  const seemsChanged = builtinName(kind) === "NetworkPolicy" && hasEmptyList(valueAt(body, ["spec"]));
  if (!seemsChanged && equal(counted(next), counted(live))) return next;
  return withMetadata(next, { generation: (live.metadata.generation ?? 0) + 1 });
}
