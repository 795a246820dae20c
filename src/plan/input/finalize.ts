// How far an owner's `finalize` has got, and what it changes for the members.
import type { Placed } from "../../model/decode/read-objects.js";
import { shortHash, SKIP_FINALIZE } from "../../model/format.js";
import { NONE } from "../../model/json/json.js";
import { isTerminating } from "../../model/object.js";
import { type Identity, sameIdentity } from "../../model/ref.js";
import type { Context } from "./context.js";

export const OBJECTS = "objects";
export const CALL = "call:";
/** On record while the owner lives, so that a controller whose render fails knows not to let it go. */
export const WANTED = "wanted";

/** The parts that are left to do, as the owner records them. None unless it is being deleted. */
export function partsLeft({ desired: { finalize }, owner }: Context): readonly string[] {
  if (finalize === undefined || !isTerminating(owner.object)) return NONE;
  if (owner.object.metadata.annotations?.[SKIP_FINALIZE] === "true") return NONE;
  const parts = [...(finalize.objects?.length ? [OBJECTS] : []), ...(finalize.calls ?? []).map((name) => CALL + name)];
  return parts.filter((part) => !owner.records.finalized.includes(part));
}

export function isFinalizing(context: Context): boolean {
  return partsLeft(context).length > 0;
}

/**
 * A foreground deletion takes whatever has an ownerReference at once, so with `finalize` no member has one but this empty
 * ConfigMap. If it loses its reference, the deletion is one that orphans.
 */
export function anchorOf({ desired, owner, namespace }: Context): Identity | undefined {
  const place = owner.identity.namespace || namespace;
  if (desired.finalize === undefined || place === "") return undefined;
  return { group: "", kind: "ConfigMap", namespace: place, name: `kubeplan-${shortHash(owner.setId).slice(0, 12)}` };
}

export function anchorManifest(context: Context): readonly Placed[] {
  const anchor = anchorOf(context);
  if (anchor === undefined) return NONE;
  const { name, namespace } = anchor;
  return [{ object: { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace } }, place: "finalize" }];
}

export function isAnchor(identity: Identity, context: Context): boolean {
  const anchor = identity.name.startsWith("kubeplan-") ? anchorOf(context) : undefined;
  return anchor !== undefined && sameIdentity(identity, anchor);
}

/** With `finalize`, a deletion can take long or get stuck, so the owner's status is still written. */
export function reportsWhileDeleted({ desired }: Context): boolean {
  return desired.finalize !== undefined;
}
