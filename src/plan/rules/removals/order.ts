import { isLeft } from "fp-ts/lib/Either.js";
import type { Checked, InputError } from "../../../model/decode/input-error.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../../model/identity-map.js";
import { NONE } from "../../../model/json/json.js";
import type { Kind } from "../../../model/kinds/kind.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { groupBy } from "../../../model/order.js";
import { groupOf, identityOf, identityOfRef, type GroupKind } from "../../../model/ref.js";
import type { Context } from "../../input/context.js";
import { isKept } from "../../input/keep.js";
import type { Member } from "../../input/member.js";
import { declaresReferences } from "../../references/declared.js";
import { neighboursOf } from "../../references/neighbours.js";
import { DECLARED, DECLARED_READY, type Reference } from "../../references/reference.js";
import { referencesOf } from "../../references/references.js";
import { edge, result, type Edge, type Result } from "../../tasks/result.js";
import type { Task } from "../../tasks/task.js";
import { isWriteTask, type Facts, type MemberRule } from "../facts.js";

/** Deletes go in reverse: each waits for the tasks on the live objects that refer to what it deletes. */
export function afterUsers(deletes: ReadonlyIdentityMap<Task>, facts: Facts): Result {
  const referencesOfLive = liveReferences(facts);
  const edges: Edge[] = [];
  const errors: InputError[] = [];
  for (const user of [...facts.written, ...facts.removals]) {
    // The pods of a workload that has yet to be adopted need what they name too.
    const live = user.live ?? (isWriteTask(user) ? user.member.stored : undefined);
    const found = live && referencesOfLive(live);
    if (found === undefined) continue;
    if (isLeft(found)) errors.push(...found.left);
    else for (const used of found.right) for (const each of edge(deletes.get(used), user, "soft")) edges.push(each);
  }
  return result({ edges, errors });
}

export function liveReferences(context: Context): (live: ApiObject) => Checked<readonly Reference[]> {
  const { view, owner } = context;
  // Across namespaces only our own members count, or a small owner's plan would cost as much as the cluster is large.
  const ours = ({ group, kind }: GroupKind): readonly ApiObject[] =>
    view.labelled(owner.setId, kind).filter((each) => groupOf(each.apiVersion) === group);
  const neighbours = neighboursOf(
    (identity) => view.held(identity),
    (groupKind, namespace) => (namespace ? view.select(groupKind, namespace, {}) : ours(groupKind)),
  );
  return (live) => referencesOf(live, view.catalog.of(live), neighbours, context);
}

/**
 * Whether it matters that an object is gone before what it refers to. A finalizer can come at any time, so it also does
 * for a custom resource, and wherever the caller has stated the dependency.
 */
export function outlives({ relation }: Reference, user: ApiObject, type: Kind): boolean {
  const isStated = relation === DECLARED || relation === DECLARED_READY;
  return isStated || (!relation.vital && mayLinger(user, type));
}

function mayLinger({ metadata }: ApiObject, { custom }: Kind): boolean {
  return custom || Boolean(metadata.finalizers?.length);
}

export const NEEDS_FINALIZER = result({ records: [{ finalizer: "throughout" }] });

/** Garbage collection keeps no order. So the owner needs its finalizer if this member has to be gone before another. */
export const teardownOrder: MemberRule = (member, facts) => {
  const user = member.stored ?? member.manifest;
  if (!mayLinger(user, member.type) && !declaresReferences(member.manifest, facts)) return result();
  for (const reference of facts.referencesOf(member)) {
    if (!outlives(reference, user, member.type)) continue;
    if (goesWithOwner(facts.wanted.get(reference), facts) && goesWithOwner(member, facts)) return NEEDS_FINALIZER;
  }
  return result();
};

export function goesWithOwner(member: Member | undefined, context: Context): boolean {
  return member !== undefined && !member.isOwner && !isKept(member, member.manifest, member.stored, context);
}

/** Of the members that go with the owner, those that must be gone before another or a by-product, and all that refer to those. */
export function goingFirst(going: readonly ApiObject[], context: Context): ReadonlySet<ApiObject> {
  const [byIdentity, referencesOfLive] = [IdentityMap.of(going, identityOf), liveReferences(context)];
  const byProducts = IdentityMap.of(context.owner.records.byProducts, ({ target }) => identityOfRef(target));
  const references = going.flatMap((user) => {
    const found = referencesOfLive(user);
    return (isLeft(found) ? NONE : found.right).flatMap((reference) =>
      byIdentity.has(reference) || byProducts.has(reference)
        ? { user, used: byIdentity.get(reference), reference }
        : NONE,
    );
  });
  const uses = references.flatMap(({ user, used }) => (used === undefined ? NONE : { user, used }));
  const usersOf = groupBy(uses, ({ used }) => used);
  const first = new Set(
    references.flatMap(({ user, reference }) =>
      outlives(reference, user, context.view.catalog.of(user)) ? user : NONE,
    ),
  );
  for (const each of first) for (const { user } of usersOf.get(each) ?? NONE) first.add(user);
  if (![...first].some(isTerminating)) return first;
  // A finalizer may wait for any other member, so only what it needs is left to garbage collection.
  const usedBy = groupBy(uses, ({ user }) => user);
  const needed = new Set(first);
  for (const each of needed) for (const { used } of usedBy.get(each) ?? NONE) needed.add(used);
  return new Set(going.filter((each) => first.has(each) || !needed.has(each)));
}
