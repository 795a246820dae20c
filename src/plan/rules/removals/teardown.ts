// The members of an owner that is being deleted.
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { anyHasUndo, type RecordedCall } from "../../../model/calls.js";
import { OWNER } from "../../../model/format.js";
import { NONE } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { identityOf, keyOf, parseKey } from "../../../model/ref.js";
import { lastingValues } from "../../derive/generated.js";
import { holdsData, keepChoice } from "../../input/choices.js";
import type { Context, PlanInput } from "../../input/context.js";
import { finalizingProblem, internalName, isFinalizing, SKIPPED, skipsLastWork } from "../../input/finalize.js";
import { isKept } from "../../input/keep.js";
import { namesOwner } from "../../input/marks.js";
import { resolveRef } from "../../input/refs.js";
import { byProductsOf } from "../../references/by-products.js";
import { edge, result } from "../../tasks/result.js";
import { stepId } from "../../tasks/step-id.js";
import { sortById } from "../../tasks/task.js";
import { deletionByAnchor } from "../anchor.js";
import type { Facts } from "../facts.js";
import { lostCalls } from "../lost-calls.js";
import { CLAIM } from "../members/claims.js";
import { deletesClaims } from "../members/stateful-sets.js";
import { showsCascade, showsOrphaning } from "../orphan-witness.js";
import { spareNeeded } from "./needs-of-kept.js";
import { goingFirst } from "./order.js";
import { deletion, release, spareShared, type Removals } from "./removal.js";

/** The id of the problem that keeps the members while there are calls to undo. */
export const AWAITS_UNDO = "~undo";

/** Most members are left to garbage collection. We delete those that it cannot reach, those that have by-products, and
 * those that must be gone before another, because garbage collection keeps no order.
 */
export function tearDown(members: readonly ApiObject[], context: Facts): Removals {
  const orphans = isOrphaning(members, context);
  // The members that could not be read may show otherwise.
  if (context.scopes.some(({ unknown }) => unknown) && !isProven(orphans, members, context))
    return { ...result(), tasks: [] };
  if (orphans) {
    const isInDoubt = context.owner.records.finalized.length > 0 && showsCascade(context.owner.object);
    return { ...releaseAll(members, context), notes: isInDoubt && members.length > 0 ? [doubtNote(context)] : NONE };
  }
  if (awaitsUndo(context) && !skipsLastWork(context) && !isFinalizing(context)) {
    const problem = finalizingProblem(context, "its calls are undone");
    return { ...result({ problems: [{ id: AWAITS_UNDO, problem }] }), tasks: [] };
  }
  const isUnsaved = context.owner.records.finalized.includes(SKIPPED);
  const isStaying = (live: ApiObject): boolean =>
    isKept(identityOf(live), undefined, live, context) ||
    (isUnsaved && mayHoldDataElsewhere(live, context)) ||
    (lastingValues(live).length > 0 && keepChoice(live) !== false && leavesClaims(context));
  const { left: unkept, right: kept } = RA.partition(isStaying)(members);
  const releases = kept.map((live) => release(live, "the owner is being deleted, and it is kept", context));
  const needed = spareNeeded(unkept, releases, context);
  const { going, ...shared } = spareShared(needed.rest, context);
  const early = goingFirst(going, context);
  // If we may not delete a member, garbage collection takes it out of order. That is better than an owner that never goes.
  const isEarly = (live: ApiObject): boolean =>
    (early.has(live) || mayOwnRetainedClaims(live, context)) &&
    context.failures.get(stepId("delete", { key: keyOf(identityOf(live)) }))?.problem.code !== "forbidden";
  const goingUids = new Set(going.map(({ metadata }) => metadata.uid));
  const isCollected = (live: ApiObject): boolean => {
    const references = live.metadata.ownerReferences ?? [];
    return namesOwner(live, context) || (references.length > 0 && references.every(({ uid }) => goingUids.has(uid)));
  };
  const byProducts = byProductsOf(going, context);
  const tasks = going
    .filter((live) => !isCollected(live) || byProducts.of(live).length > 0 || isEarly(live))
    .map((live) => deletion(live, "the owner is being deleted", byProducts, context))
    .concat(releases, needed.tasks, shared.tasks);
  return { ...result({ errors: byProducts.errors, edges: needed.edges, notes: shared.notes }), tasks };
}

/** The only sign of an orphan deletion is that members have lost their ownerReference. One of those members is released
 * last, so that a pass after a crash still sees the sign.
 */
function releaseAll(members: readonly ApiObject[], context: PlanInput): Removals {
  const reason = "the owner is deleted with the orphan policy";
  const name = internalName(context.owner);
  const tasks = members.map((live) =>
    live.metadata.name === name && live.kind === "ConfigMap"
      ? deletion(live, "it has served its purpose", byProductsOf([], context), context)
      : release(live, reason, context),
  );
  const [last] = sortById(tasks.filter(({ live }) => hadReference(live)));
  return { ...result({ edges: tasks.flatMap((task) => edge(last, task, "hard")) }), tasks };
}

/** An undo that was given up is off the record too, but only once an object that it comes after is gone. */
function awaitsUndo(facts: Facts): boolean {
  const isPossible = ({ undo }: RecordedCall): boolean =>
    (undo?.after ?? NONE).every((ref) => facts.view.find(resolveRef(ref, facts), ref.apiVersion).state !== "absent");
  return anyHasUndo([...facts.owner.records.calls, ...lostCalls(facts).filter(isPossible)]);
}

function doubtNote({ owner }: Context): Problem {
  const cause = `its members stay, because the ConfigMap ${internalName(owner)} does not show that they are to go`;
  return { code: "kept", target: owner.target, cause, remedy: "Delete them yourself if they are not needed." };
}

function hadReference({ metadata }: ApiObject): boolean {
  return metadata.annotations?.[OWNER] === undefined;
}

/** The owner has the `orphan` finalizer only for a moment, while garbage collection removes the members' references. */
function isOrphaning(members: readonly ApiObject[], context: Facts): boolean {
  // Garbage collection takes our reference off a member that has another owner, and may then delete it with that one.
  const goesWithOther = (live: ApiObject): boolean =>
    (isTerminating(live) || showsCascade(context.owner.object)) &&
    Boolean(live.metadata.ownerReferences?.length) &&
    !namesOwner(live, context);
  const referencing = members.filter((live) => hadReference(live) && !goesWithOther(live));
  // Members keep their references until a plan has removed them, and then they are the better witnesses.
  const byAnchor = referencing.some((live) => namesOwner(live, context)) ? undefined : deletionByAnchor(context);
  if (byAnchor !== undefined) return byAnchor === "orphan";
  const allLost = referencing.length > 0 && !referencing.some((live) => namesOwner(live, context));
  return (
    showsOrphaning(context.owner.object) ??
    (allLost || context.owner.object.metadata.finalizers?.includes("orphan") === true)
  );
}

/** Whether something that has been read shows how the owner was deleted, and not only the lack of a sign. */
function isProven(orphans: boolean, members: readonly ApiObject[], context: Facts): boolean {
  const { object, records } = context.owner;
  if (orphans) return showsOrphaning(object) ?? object.metadata.finalizers?.includes("orphan") === true;
  return showsCascade(object) || records.deletion.length > 0 || members.some((live) => namesOwner(live, context));
}

/** The members in the owner's namespace go with that namespace, whatever we do. */
function mayHoldDataElsewhere(live: ApiObject, { owner, view }: Context): boolean {
  const identity = identityOf(live);
  const mayHoldData =
    holdsData(identity) || /^(StatefulSet|Secret|ConfigMap)$/.test(live.kind) || view.catalog.of(live).custom;
  return mayHoldData && identity.namespace !== owner.identity.namespace;
}

/** Its claims may still name it as owner, and only a delete of ours checks that. */
function mayOwnRetainedClaims(live: ApiObject, { owner }: Context): boolean {
  return (
    live.kind === "StatefulSet" && !deletesClaims(live) && owner.records.claimsOf.includes(keyOf(identityOf(live)))
  );
}

/** A StatefulSet that was to take its claims with it does not, if it has come to retain them, is kept, or is orphaned. */
function leavesClaims({ owner, view }: Context): boolean {
  return owner.records.claimsOf
    .flatMap((key) => parseKey(key) ?? NONE)
    .some((set) => {
      const live = view.held(set);
      if (live !== undefined)
        return (
          !deletesClaims(live) || live.metadata.finalizers?.includes("orphan") === true || keepChoice(live) === true
        );
      const isLeft = (claim: ApiObject): boolean =>
        claim.metadata.name.replace(/\d+$/, "").endsWith(`-${set.name}-`) &&
        !isTerminating(claim) &&
        !claim.metadata.ownerReferences?.length;
      return (
        view.unlisted(CLAIM, "v1", set.namespace, {}) !== undefined ||
        view.select(CLAIM, set.namespace, {}).some(isLeft)
      );
    });
}
