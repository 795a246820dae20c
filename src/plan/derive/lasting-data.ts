// Whether a set leaves data behind, which its generated values may open.
import { cachedByObject } from "../../model/cache.js";
import type { Placed } from "../../model/decode/read-objects.js";
import { RECREATE } from "../../model/format.js";
import { listAt, NONE, stringAt } from "../../model/json/json.js";
import { builtinKind } from "../../model/kinds/builtin.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import { identityOf, refOf } from "../../model/ref.js";
import { choice, keepChoice } from "../input/choices.js";
import type { Context } from "../input/context.js";
import { resolveRef } from "../input/refs.js";
import { podSpecOf } from "../input/well-known.js";

const isVolume = ({ kind }: ApiObject): boolean => kind === "PersistentVolumeClaim" || kind === "PersistentVolume";

const makesClaims = (manifest: ApiObject): boolean =>
  manifest.kind === "StatefulSet" && listAt(manifest, "spec", "volumeClaimTemplates").length > 0;

/** A custom resource that is marked to be kept is taken to hold data. */
export function mayHoldData(manifest: ApiObject): boolean {
  const isKeptResource = keepChoice(manifest) === true && builtinKind(manifest.apiVersion, manifest.kind) === undefined;
  return isVolume(manifest) || makesClaims(manifest) || isKeptResource;
}

export function mountedClaims(manifest: ApiObject): readonly string[] {
  return listAt(podSpecOf(manifest, identityOf(manifest)), "volumes").flatMap(
    (volume) => stringAt(volume, "persistentVolumeClaim", "claimName") ?? NONE,
  );
}

/** Whether a claim that these objects are, make or mount may outlive the owner. */
export function leaveData(manifests: readonly ApiObject[], context: Context): boolean {
  const ourClaims = new Set(manifests.filter(isVolume).map(({ metadata }) => metadata.name));
  const mountsOthers = (each: ApiObject): boolean => mountedClaims(each).some((name) => !ourClaims.has(name));
  // Somebody else may have added the volume.
  const live = (kind: string): readonly ApiObject[] => context.view.labelled(context.owner.setId, kind);
  return (
    manifests.some((each) => outlivesOwner(each, context) || mountsOthers(each)) ||
    ["Deployment", "StatefulSet"].some((kind) => live(kind).some(mountsOthers))
  );
}

function outlivesOwner(manifest: ApiObject, context: Context): boolean {
  if (!mayHoldData(manifest)) return false;
  if (!makesClaims(manifest)) return keepChoice(manifest) !== false;
  // While a StatefulSet is being replaced, its claims have no owner.
  const mayBeReplaced = choice(manifest, RECREATE) ?? context.policy.recreate === true;
  const live = context.view.held(resolveRef(refOf(manifest), context));
  const retains = (set: ApiObject): boolean =>
    keepChoice(set) === true ||
    stringAt(set, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") !== "Delete";
  return mayBeReplaced || retains(manifest) || (live !== undefined && retains(live));
}

/** The manifests of a spec that decide how long its generated values last. A spec is searched once, however often it is planned. */
export const bearingOnValues = cachedByObject((manifests: readonly Placed[]): readonly Placed[] =>
  manifests.filter(
    ({ object }) =>
      mayHoldData(object) || mountedClaims(object).length > 0 || (isSecret(object) && keepChoice(object) !== undefined),
  ),
);
