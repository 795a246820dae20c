import { isObject, listAt, own, words, type Json } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import { isTerminating, type ApiObject } from "../model/object.js";
import { builtinName } from "./prepare.js";
import { forbidden, invalidValue, required, tooLong } from "./refusal.js";
import type { Cause } from "./request.js";
import { schemaViolations } from "./typecheck.js";
import { KIND_CHECKS } from "./validate-kinds.js";

const SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9](?:[a-z0-9-]*[a-z0-9])?(?:\.[a-z0-9](?:[a-z0-9-]*[a-z0-9])?)*$/;
const DNS_LABEL = /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/;
const PATH_SEGMENT = /^(?!\.\.?$)[^/%]+$/;
const QUALIFIED = /^(?:[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?\/)?[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?$/;
const LABEL_VALUE = /^(?:[A-Za-z0-9](?:[\w.-]{0,61}[A-Za-z0-9])?)?$/;
const MOST_ANNOTATION_BYTES = 256 * 1024;

const NAMES: Readonly<Record<string, RegExp>> = {
  Namespace: DNS_LABEL,
  Service: /^[a-z](?:[a-z0-9-]{0,61}[a-z0-9])?$/,
  StatefulSet: DNS_LABEL,
  CronJob: /^(?=.{1,52}$)[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?$/,
};
const NAMED_FREELY = words(`
  Role RoleBinding ClusterRole ClusterRoleBinding APIService IPAddress Event CertificateSigningRequest
  PodDisruptionBudget`);

/** Why the server would not store this object. */
export function validate(object: ApiObject, live: ApiObject | undefined, kind: Kind): Cause[] {
  const content = kind.custom ? schemaViolations(object, live, kind.schema) : own(KIND_CHECKS, kind.kind)?.(object);
  return [...validateMetadata(object, kind), ...(content ?? [])];
}

function validateMetadata({ metadata }: ApiObject, kind: Kind): Cause[] {
  const { name, labels = {}, annotations = {}, finalizers = [] } = metadata;
  const causes: Cause[] = [];
  const pattern = NAMED_FREELY.has(builtinName(kind)) ? PATH_SEGMENT : (own(NAMES, builtinName(kind)) ?? SUBDOMAIN);
  if (!name) causes.push(required("metadata.name", "name or generateName is required"));
  else if (!pattern.test(name)) {
    causes.push(invalidValue("metadata.name", `"${name}": not a valid name for a ${kind.kind}`));
  }
  for (const [key, value] of Object.entries(labels)) {
    if (!QUALIFIED.test(key)) causes.push(invalidValue("metadata.labels", `"${key}": not a valid label key`));
    if (!LABEL_VALUE.test(value)) causes.push(invalidValue("metadata.labels", `"${value}": not a valid label value`));
  }
  let size = 0;
  for (const [key, value] of Object.entries(annotations)) {
    size += key.length + value.length;
    if (!QUALIFIED.test(key.toLowerCase()))
      causes.push(invalidValue("metadata.annotations", `"${key}": not a valid key`));
  }
  if (size > MOST_ANNOTATION_BYTES) {
    causes.push(tooLong("metadata.annotations", `may not be more than ${MOST_ANNOTATION_BYTES} bytes`));
  }
  for (const finalizer of finalizers) {
    if (!QUALIFIED.test(finalizer))
      causes.push(invalidValue("metadata.finalizers", `"${finalizer}": not a valid name`));
  }
  return [...causes, ...validateOwners(listAt(metadata, "ownerReferences"))];
}

function validateOwners(references: readonly Json[]): Cause[] {
  const owners = references.filter(isObject);
  const causes = owners.flatMap((owner) =>
    ["apiVersion", "kind", "name", "uid"]
      .filter((key) => !owner[key])
      .map((key) => invalidValue(`metadata.ownerReferences.${key}`, "must not be empty")),
  );
  if (owners.filter((owner) => owner.controller === true).length <= 1) return causes;
  return [...causes, invalidValue("metadata.ownerReferences", "Only one reference can have Controller set to true")];
}

/** What no update may do to the metadata of any kind. */
export function validateTransition(live: ApiObject, next: ApiObject): Cause[] {
  const causes = ["uid", "deletionTimestamp", "deletionGracePeriodSeconds"]
    .filter((key) => next.metadata[key] !== live.metadata[key])
    .map((key) => invalidValue(`metadata.${key}`, "field is immutable"));
  const added = (next.metadata.finalizers ?? []).some((finalizer) => !live.metadata.finalizers?.includes(finalizer));
  if (!added || !isTerminating(live)) return causes;
  return [...causes, forbidden("metadata.finalizers", "no new finalizers can be added if the object is being deleted")];
}
