// The members of an owner that is being deleted.
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { OWNER } from "../../../model/format.js";
import type { ApiObject } from "../../../model/object.js";
import { identityOf, keyOf } from "../../../model/ref.js";
import type { Context, PlanInput } from "../../input/context.js";
import { isKept } from "../../input/keep.js";
import { byProductsOf } from "../../references/by-products.js";
import { edge, result } from "../../tasks/result.js";
import { stepId } from "../../tasks/step-id.js";
import { sortById } from "../../tasks/task.js";
import { goingFirst } from "./order.js";
import { deletion, release, type Removals, spareShared } from "./removal.js";

/** Most members are left to garbage collection. We delete those that it cannot reach, those that have by-products, and
 * those that must be gone before another, because garbage collection keeps no order.
 */
export function tearDown(members: readonly ApiObject[], context: PlanInput): Removals {
  if (isOrphaning(members, context)) return releaseAll(members, context);
  const isStaying = (live: ApiObject): boolean => isKept(identityOf(live), undefined, live, context);
  const { left: unkept, right: kept } = RA.partition(isStaying)(members);
  const { going, ...shared } = spareShared(unkept, context);
  const early = goingFirst(going, context);
  // If we may not delete a member, garbage collection takes it out of order. That is better than an owner that never goes.
  const isEarly = (live: ApiObject): boolean =>
    early.has(live) &&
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
    .concat(
      kept.map((live) => release(live, "the owner is being deleted, and it is kept", context)),
      shared.tasks,
    );
  return { ...result({ errors: byProducts.errors, notes: shared.notes }), tasks };
}

/** The only sign of an orphan deletion is that members have lost their ownerReference. One of those members is released
 * last, so that a pass after a crash still sees the sign.
 */
function releaseAll(members: readonly ApiObject[], context: Context): Removals {
  const tasks = members.map((live) => release(live, "the owner is deleted with the orphan policy", context));
  const [last] = sortById(tasks.filter(({ live }) => hadReference(live)));
  return { ...result({ edges: tasks.flatMap((task) => edge(last, task, "hard")) }), tasks };
}

function hadReference({ metadata }: ApiObject): boolean {
  return metadata.annotations?.[OWNER] === undefined;
}

function namesOwner(live: ApiObject, { owner }: Context): boolean {
  return live.metadata.ownerReferences?.some(({ uid }) => uid === owner.uid) === true;
}

/** The owner has the `orphan` finalizer only for a moment, while garbage collection removes the members' references. */
function isOrphaning(members: readonly ApiObject[], context: Context): boolean {
  const referencing = members.filter(hadReference);
  const allLost = referencing.length > 0 && !referencing.some((live) => namesOwner(live, context));
  return allLost || context.owner.object.metadata.finalizers?.includes("orphan") === true;
}
