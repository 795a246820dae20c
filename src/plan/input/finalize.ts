// How far an owner's `finalize` has got, and what it changes for the members.
import type { Placed } from "../../model/decode/read-objects.js";
import { FINALIZER, FINALIZES, shortHash, SKIP_FINALIZE } from "../../model/format.js";
import { NONE } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { sameIdentity, type Identity } from "../../model/ref.js";
import type { Context } from "./context.js";
import { targetOf, type Member } from "./member.js";
import type { Owner } from "./owner.js";

export const OBJECTS = "objects";
export const CALL = "call:";
/** On record while the owner lives, so that a controller whose render fails knows not to let it go. */
export const WANTED = "wanted";

/** The parts that are left to do, as the owner records them. None unless it is being deleted. */
export function partsLeft(context: Context): readonly string[] {
  const [{ finalize }, { owner }] = [context.desired, context];
  if (context.isRenderInDoubt && isTerminating(owner.object)) return [WANTED];
  if (finalize === undefined || !isTerminating(owner.object) || skipsLastWork(context)) return NONE;
  const parts = [...(finalize.objects?.length ? [OBJECTS] : []), ...(finalize.calls ?? []).map((name) => CALL + name)];
  return parts.filter((part) => !owner.records.finalized.includes(part));
}

export function isFinalizing(context: Context): boolean {
  return partsLeft(context).length > 0;
}

/** Stands among the finished parts if the objects could not be made, so that no data may be deleted. */
export const SKIPPED = "objects-skipped";

/**
 * A foreground deletion takes whatever has an ownerReference at once, so with last work to do no member has one but this empty
 * ConfigMap. If it loses its reference, the deletion is one that orphans. Its finalizer keeps it there until a plan has looked.
 */
export function anchorOf({ hasLastWork, owner, namespace }: Context): Identity | undefined {
  const place = owner.identity.namespace || namespace;
  if (!hasLastWork || place === "") return undefined;
  return { group: "", kind: "ConfigMap", namespace: place, name: internalName(owner) };
}

/** The name of the objects that kubeplan adds to a set for its own use. */
export function internalName({ setId }: Owner): string {
  return `kubeplan-${shortHash(setId).slice(0, 12)}`;
}

export function anchorManifest(context: Context): readonly Placed[] {
  const anchor = anchorOf(context);
  if (anchor === undefined) return NONE;
  const { name, namespace } = anchor;
  return [
    {
      object: { apiVersion: "v1", kind: "ConfigMap", metadata: { name, namespace, finalizers: [FINALIZER] } },
      place: "finalize",
    },
  ];
}

export function isAnchor(identity: Identity, context: Context): boolean {
  const anchor = identity.name.startsWith("kubeplan-") ? anchorOf(context) : undefined;
  return anchor !== undefined && sameIdentity(identity, anchor);
}

/** Whether an object of `finalize` shows the work that was done for an earlier owner of this name. */
export function isOfEarlierOwner({ manifest, type, kind }: Member, live: ApiObject, { owner }: Context): boolean {
  if (manifest.metadata.annotations?.[FINALIZES] === undefined || !(kind === "Job" || (type.custom && type.hasStatus)))
    return false;
  const { annotations, creationTimestamp = "" } = live.metadata;
  if (annotations?.[FINALIZES] !== undefined) return annotations[FINALIZES] !== owner.uid;
  // Format version 1 has no mark.
  const { deletionTimestamp = "", creationTimestamp: ownerCreated = "" } = owner.object.metadata;
  return creationTimestamp < (kind === "Job" ? deletionTimestamp : ownerCreated);
}

/** Deleting a custom resource could destroy the very backup that it stands for. */
export function earlierWorkProblem(member: Member): Problem {
  const cause = "`finalize` needs it, and the one that exists was made for an earlier owner of this name";
  return {
    code: "cannot-finalize",
    target: targetOf(member),
    cause,
    remedy: "Delete it if it is no longer needed, or put the owner's uid in its name.",
  };
}

/** A person can let an owner go whose last work cannot be done. */
export function skipsLastWork({ owner }: Context): boolean {
  return owner.object.metadata.annotations?.[SKIP_FINALIZE] === "true";
}

export const WAY_OUT = `To delete the owner without it, annotate the owner ${SKIP_FINALIZE}: "true".`;

/** `awaited` completes the sentence "its members stay until". */
export function finalizingProblem({ owner }: Context, awaited: string): Problem {
  return {
    code: "finalizing",
    target: owner.target,
    cause: `its members stay until ${awaited}`,
    remedy: `Wait. ${WAY_OUT}`,
  };
}
