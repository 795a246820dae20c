// Members that are no longer wanted.
import { OWNER, setOf } from "../../model/format.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { identityOf, refOf, sameIdentity } from "../../model/ref.js";
import type { Context } from "../context.js";
import { isProvenMember } from "../members/claim.js";
import { isKept } from "../members/keep.js";
import { strippedProblem } from "../members/stripped.js";
import { byProductsOf } from "./by-products/made.js";
import { release, remove, undecided, type Departure } from "./departures.js";
import { byId } from "../graph/draft.js";
import type { Surroundings } from "../surroundings.js";

export function prune(around: Surroundings): Departure[] {
  const { context, wanted } = around;
  const { owner, view } = context;
  const departures: Departure[] = [];
  const { store } = view.knowledge;
  const stillWanted = wanted.all.filter(({ atRest, stored }) => atRest || (stored && setOf(stored) === owner.setId));
  if (stillWanted.length === store.countLabelled(owner.setId)) return [];
  const stale = store.labelled(owner.setId).filter((live) => {
    const identity = identityOf(live);
    if (wanted.byIdentity.has(identity) || sameIdentity(identity, owner.identity)) return false;
    const stripped = strippedProblem(live, context);
    if (stripped !== undefined) departures.push(undecided(live, stripped, around));
    return isProvenMember(live, context);
  });
  return departures.concat(
    isTerminating(owner.object) ? tearDown(stale, around) : stale.map((live) => leave(live, around)),
  );
}

function leave(live: ApiObject, around: Surroundings): Departure {
  const { context } = around;
  if (isTerminating(live) || !isKept(identityOf(live), undefined, live, context))
    return remove(live, "it left the spec", around);
  const remedy =
    'Delete it yourself if it is not needed. To have such objects pruned, annotate them kubeplan/keep: "false".';
  context.notes.push({
    code: "kept",
    target: refOf(live),
    cause: "it left the spec, and stays in the cluster",
    remedy,
  });
  return release(live, "it left the spec, and is kept", around);
}

/** A terminating owner deletes only what garbage collection cannot reach, or would take before its by-products. */
function tearDown(members: readonly ApiObject[], around: Surroundings): Departure[] {
  const { context } = around;
  if (isOrphaning(members, context)) return releaseAll(members, around);
  const kept = new Set(members.filter((live) => isKept(identityOf(live), undefined, live, context)));
  const going = new Set(members.flatMap((live) => (kept.has(live) ? [] : [live.metadata.uid])));
  return members.flatMap((live) => {
    if (kept.has(live)) return release(live, "the owner is being deleted, and it is kept", around);
    const references = live.metadata.ownerReferences ?? [];
    const collected =
      namesOwner(live, context) || (references.length > 0 && references.every(({ uid }) => going.has(uid)));
    return collected && byProductsOf(live, context).length === 0
      ? []
      : remove(live, "the owner is being deleted", around);
  });
}

/** A member that lost its reference is the only sign of the orphan policy, so one such is released last. */
function releaseAll(members: readonly ApiObject[], around: Surroundings): Departure[] {
  const departures = members.map((live) => release(live, "the owner is deleted with the orphan policy", around));
  const [witness] = departures
    .filter(({ live }) => hadReference(live))
    .map(({ task }) => task)
    .toSorted(byId);
  for (const { task } of departures) witness?.after(task, "hard");
  return departures;
}

function hadReference({ metadata }: ApiObject): boolean {
  return metadata.annotations?.[OWNER] === undefined;
}

function namesOwner(live: ApiObject, { owner }: Context): boolean {
  return live.metadata.ownerReferences?.some(({ uid }) => uid === owner.object.metadata.uid) === true;
}

/** The `orphan` finalizer goes within moments. What stays is that every member has lost its reference to the owner. */
function isOrphaning(members: readonly ApiObject[], context: Context): boolean {
  const referencing = members.filter(hadReference);
  const stripped = referencing.length > 0 && !referencing.some((live) => namesOwner(live, context));
  return stripped || context.owner.object.metadata.finalizers?.includes("orphan") === true;
}
