// A member that is kept, or whose owner has `finalize`, must have no ownerReference to the owner, or garbage collection
// could delete it. Our apply removes only a reference that it made, and that apply may be held, as in a rollout.
import { right } from "fp-ts/lib/Either.js";
import { KEEP, OWNER, setOf } from "../../model/format.js";
import { isEmpty } from "../../model/json/json.js";
import { isTerminating, type OwnerReference } from "../../model/object.js";
import { keyOf, sameIdentity, type Ref } from "../../model/ref.js";
import { keepChoice } from "../input/choices.js";
import { isKept } from "../input/keep.js";
import { canReferToOwner, isAppliedOnlyByUs } from "../input/marks.js";
import type { Member } from "../input/member.js";
import { resolveRef } from "../input/refs.js";
import { CONTAINED, type Reference } from "../references/reference.js";
import { edge, result } from "../tasks/result.js";
import { failureOf } from "../tasks/step-id.js";
import { addressOf, patchStep } from "../tasks/steps.js";
import { creates, newTask } from "../tasks/task.js";
import type { Facts, MemberRule, WriteTask } from "./facts.js";

export const unlinks: MemberRule = (member, facts) => {
  const { stored: live, manifest } = member;
  const { owner } = facts;
  const isOurs = ({ uid }: OwnerReference): boolean => uid === owner.uid;
  const isAtRestAndLinked = member.atRest && live?.metadata.annotations?.[OWNER] === undefined;
  if (live === undefined || member.isOwner || isAtRestAndLinked) return result();
  if (canReferToOwner(member, facts) && !isKept(member, manifest, live, facts)) return result();
  const isDeclared = member.held === undefined && manifest.metadata.ownerReferences !== undefined;
  const reference = isDeclared ? undefined : live.metadata.ownerReferences?.find(isOurs);
  // A teardown goes by the live object alone.
  const lacksMark = keepChoice(manifest) === true && keepChoice(live) !== true;
  // One that is not a member yet would lose the only sign that it is ours.
  if ((reference === undefined && !lacksMark) || isTerminating(live) || setOf(live) !== owner.setId) return result();
  const write = facts.writes.get(member);
  const isWrittenNow = write !== undefined && !mayBeHeld(write, facts);
  if (isWrittenNow && (creates(write) || reference === undefined || isAppliedOnlyByUs(reference, live, facts)))
    return result();
  const metadata = {
    ...(reference && { ownerReferences: live.metadata.ownerReferences?.filter((each) => !isOurs(each)) }),
    annotations: { ...(reference && { [OWNER]: owner.key }), ...(lacksMark && write && { [KEEP]: "true" }) },
  };
  if (isEmpty(metadata.annotations)) return result();
  const address = { ...addressOf(member, member.type), key: `${keyOf(member)}/owner` };
  const step = patchStep("clear", address, live, {
    body: { metadata },
    changes: [],
    reason: "it must not go with the owner",
  });
  const unlink = newTask("contribute", address, right([step]), live);
  return result({ tasks: [unlink], edges: edge(write, unlink, "order-only") });
};

function mayBeHeld({ member, problem, steps }: WriteTask, facts: Facts): boolean {
  const mayHold = (each: Reference): boolean =>
    each.relation !== CONTAINED &&
    (each.relation.edge === "hard" || facts.policy.whenMissing === "hold" || facts.writes.has(each));
  const isStopped = (problem ?? failureOf(steps, facts.failures) ?? facts.derived.unknown) !== undefined;
  return isStopped || isRolling(member, facts) || facts.referencesOf(member).some(mayHold);
}

function isRolling(member: Member, facts: Facts): boolean {
  const isIt = (ref: Ref): boolean => ref.name === member.name && sameIdentity(resolveRef(ref, facts), member);
  return facts.desired.rollouts?.some(({ members }) => members.some(isIt)) === true;
}
