// A StatefulSet's claims, and the owner references through which its retention policy has them deleted.
import { equal, isObject, listAt, objectAt, stringAt, type JsonObject } from "../../../model/json/json.js";
import { isTerminating, type ApiObject, type OwnerReference } from "../../../model/object.js";
import { RefusedError } from "../client.js";
import type { Client } from "../types.js";
import { controlledBy, labelsOf, tryCreate } from "./dependents.js";

const templatesOf = (set: ApiObject): JsonObject[] => listAt(set, "spec", "volumeClaimTemplates").filter(isObject);
const claimName = (template: JsonObject, pod: string): string => `${stringAt(template, "metadata", "name")}-${pod}`;

function deletesClaims(set: ApiObject, when: "whenScaled" | "whenDeleted"): boolean {
  return stringAt(set, "spec", "persistentVolumeClaimRetentionPolicy", when) === "Delete";
}

function claimsFor(set: ApiObject, pod: string): ApiObject[] {
  return templatesOf(set).map((template) => {
    const labels = { ...labelsOf(template), ...objectAt(set, "spec", "selector", "matchLabels") };
    const own = { name: claimName(template, pod), namespace: set.metadata.namespace, labels };
    const metadata = { ...objectAt(template, "metadata"), ...own };
    return { apiVersion: "v1", kind: "PersistentVolumeClaim", metadata, spec: template.spec } as ApiObject;
  });
}

export function claimVolumes(set: ApiObject, pod: string): JsonObject[] {
  return templatesOf(set).map((template) => ({
    name: stringAt(template, "metadata", "name"),
    persistentVolumeClaim: { claimName: claimName(template, pod) },
  }));
}

export function mountsClaims(set: ApiObject, pod: ApiObject): boolean {
  const volumes = listAt(pod, "spec", "volumes");
  return claimVolumes(set, pod.metadata.name).every((claim) => volumes.some((each) => equal(each, claim)));
}

/** Creates the Pod's missing claims. Says whether all are there, and none is being deleted. */
export function ensureClaims(client: Client, set: ApiObject, pod: string): boolean {
  const claims = claimsFor(set, pod).map((claim) => client.get(claim) ?? tryCreate(client, claim));
  return claims.every((claim) => !(claim instanceof RefusedError) && !isTerminating(claim));
}

/** Whether a claim still belongs to an earlier Pod of this name, so that the garbage collector is about to take it. */
export function hasDoomedClaim(client: Client, set: ApiObject, pod: string): boolean {
  const owners = claimsFor(set, pod).flatMap((claim) => client.get(claim)?.metadata.ownerReferences ?? []);
  return deletesClaims(set, "whenScaled") && owners.some(({ kind, name }) => kind === "Pod" && name === pod);
}

/**
 * Gives one Pod's claims the owner that the policy asks for. The controller reaches claims only through their Pods, so
 * the claims of a replica that has gone keep the owner that they had.
 */
export function applyRetention(client: Client, set: ApiObject, pod: ApiObject, isSurplus: boolean): void {
  const goesWithPod = isSurplus && deletesClaims(set, "whenScaled");
  const owner = goesWithPod ? pod : deletesClaims(set, "whenDeleted") ? set : undefined;
  const namesake = ({ kind, name }: OwnerReference): ApiObject | undefined =>
    [set, pod].find((each) => each.kind === kind && each.metadata.name === name);
  for (const wanted of claimsFor(set, pod.metadata.name)) {
    const claim = client.get(wanted);
    const references = claim?.metadata.ownerReferences ?? [];
    // A reference to an earlier set or Pod of the same name is left for the garbage collector to act on.
    const isStale = references.some((each) => (namesake(each)?.metadata.uid ?? each.uid) !== each.uid);
    if (claim === undefined || isStale) continue;
    const others = references.filter((each) => namesake(each) === undefined);
    const ours = owner === undefined || others.some(({ controller }) => controller) ? [] : [controlledBy(owner)];
    const present = references.filter((each) => namesake(each) !== undefined);
    if (!equal(ours, present)) client.patch(claim, { metadata: { ownerReferences: [...others, ...ours] } });
  }
}
