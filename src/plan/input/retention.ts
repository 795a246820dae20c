// What the manifests of a StatefulSet that is not going to be updated say about its claims.
import { ignoresSpecField } from "../../diff/ignore.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../diff/managers.js";
import { CREATE_ONLY } from "../../model/format.js";
import { NONE, objectAt, stringAt } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";

export const POLICY = "persistentVolumeClaimRetentionPolicy";

/** The fields of its retention policy that say `Delete`. */
export function deletingFields(set: ApiObject): readonly string[] {
  return ["whenDeleted", "whenScaled"].filter((when) => stringAt(set, "spec", POLICY, when) === "Delete");
}

export function deletesSurplusClaims(set: ApiObject | undefined): boolean {
  return stringAt(set, "spec", POLICY, "whenScaled") === "Delete";
}

export function leavesPolicyAlone(manifest: ApiObject): boolean {
  return manifest.metadata.annotations?.[CREATE_ONLY] === "true" || ignoresSpecField(manifest, POLICY);
}

/** The fields that say `Delete`, and that an apply of these manifests would change to `Retain`. */
export function fieldsToRetain(manifests: readonly ApiObject[], live: ApiObject, manager: string): readonly string[] {
  if (manifests.length === 0 || manifests.some(leavesPolicyAlone)) return NONE;
  const ours = objectAt(fieldsOfEntry(applyEntry(entriesOf(live), manager)), "f:spec", `f:${POLICY}`);
  return deletingFields(live).filter((when) => {
    const declared = manifests.flatMap((each) => stringAt(each, "spec", POLICY, when) ?? NONE);
    return declared.length === 0 ? ours?.[`f:${when}`] !== undefined : !declared.includes("Delete");
  });
}
