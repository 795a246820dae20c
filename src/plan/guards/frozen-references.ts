// Where a member is create-only, has ignored paths or has fields of other managers, its manifest does not tell what it names.
import { isLeft } from "fp-ts/lib/Either.js";
import { CREATE_ONLY, IGNORE } from "../../model/format.js";
import { memberOf } from "../../diff/field-set.js";
import { entriesOf } from "../../diff/managers.js";
import { NONE, objectAt } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { podTemplatePath } from "../input/well-known.js";
import { groupBy, sortedBy } from "../../model/order.js";
import { describe, identityOfRef, keyOf, sameIdentity } from "../../model/ref.js";
import { choice } from "../input/choices.js";
import { ownerChangedAt, withDeadline } from "../input/deadline.js";
import type { Member } from "../input/member.js";
import { NO_NEIGHBOURS } from "../references/neighbours.js";
import type { Reference } from "../references/reference.js";
import { referencesOf } from "../references/references.js";
import { liveOf, type Facts, type Guard } from "../rules/facts.js";
import { mayBeNamedByPods } from "../rules/workloads.js";
import { creates, deletes } from "../tasks/task.js";

/** What a wanted object goes on naming, although its manifest no longer does, stays. */
export const frozenReferences: Guard = (facts) => {
  const members = facts.earlier.tasks.some((task) => deletes(task) && mayBeNamedByPods(task.target))
    ? facts.wanted.values().filter((member) => isPartlyFrozen(member) || hasOthersPodFields(member, facts))
    : NONE;
  const users = groupBy(
    sortedBy(members, keyOf).flatMap((member) => namedOnlyLive(member, facts).map((used) => ({ member, used }))),
    ({ used }) => keyOf(used),
  );
  return (task) => {
    if (users.size === 0 || !deletes(task) || creates(task) || !mayBeNamedByPods(task.target)) return undefined;
    const user = users.get(keyOf(identityOfRef(task.target)))?.[0].member;
    if (user === undefined) return undefined;
    const cause = `${describe(user)} still names it, in a field that is create-only, ignored or another manager's`;
    const remedy = "Put it back among the objects, or remove that reference from the live object.";
    return withDeadline(facts, { code: "still-needed", target: task.target, cause, remedy }, ownerChangedAt(facts));
  };
};

function isPartlyFrozen({ manifest }: Member): boolean {
  return choice(manifest, CREATE_ONLY) === true || manifest.metadata.annotations?.[IGNORE] !== undefined;
}

function hasOthersPodFields({ stored, type }: Member, { manager }: Facts): boolean {
  const path = stored && podTemplatePath(stored, type)?.map((field) => memberOf(String(field)));
  return (
    path !== undefined &&
    entriesOf(stored as ApiObject).some(
      (each) => each.manager !== manager && objectAt(each.fieldsV1, ...path, "f:spec"),
    )
  );
}

function namedOnlyLive(member: Member, facts: Facts): readonly Reference[] {
  const write = facts.writes.get(member);
  const after = creates(write) ? undefined : (write?.expected?.() ?? liveOf(member, facts));
  const found = after && referencesOf(after, member.type, NO_NEIGHBOURS, facts);
  if (found === undefined || isLeft(found)) return NONE;
  return found.right.filter((used) => !facts.referencesOf(member).some((each) => sameIdentity(each, used)));
}
