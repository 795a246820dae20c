import { cachedByObject } from "../../model/cache.js";
import type { Placed } from "../../model/decode/read-objects.js";
import { listAt, stringAt } from "../../model/json/json.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import { keepChoice } from "../input/choices.js";

/** Whether the object is a volume or a claim that outlives the owner, or leaves such claims behind. */
export function leavesData(manifest: ApiObject): boolean {
  if (manifest.kind === "PersistentVolumeClaim" || manifest.kind === "PersistentVolume")
    return keepChoice(manifest) !== false;
  if (manifest.kind !== "StatefulSet" || listAt(manifest, "spec", "volumeClaimTemplates").length === 0) return false;
  return (
    keepChoice(manifest) === true ||
    stringAt(manifest, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") !== "Delete"
  );
}

/** The manifests of a spec that decide how long its generated values last. A spec is searched once, however often it is planned. */
export const bearingOnValues = cachedByObject((manifests: readonly Placed[]): readonly Placed[] => {
  const secrets = manifests.filter(({ object }) => isSecret(object) && keepChoice(object) !== undefined);
  const data = manifests.find(({ object }) => leavesData(object));
  return data === undefined ? secrets : [...secrets, data];
});
