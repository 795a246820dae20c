// A member that is kept, or whose owner has `finalize`, must have no ownerReference to the owner, or garbage collection
// could delete it. Our apply removes only a reference that it made, and that apply may be held, as in a rollout.
import { right } from "fp-ts/lib/Either.js";
import { OWNER, setOf } from "../../model/format.js";
import { NONE } from "../../model/json/json.js";
import { isTerminating, type OwnerReference } from "../../model/object.js";
import { keyOf, sameIdentity, type Ref } from "../../model/ref.js";
import { isKept } from "../input/keep.js";
import { canReferToOwner, isAppliedOnlyByUs } from "../input/marks.js";
import type { Member } from "../input/member.js";
import { resolveRef } from "../input/refs.js";
import { edge, result } from "../tasks/result.js";
import { addressOf, patchStep } from "../tasks/steps.js";
import { creates, newTask } from "../tasks/task.js";
import type { Facts, MemberRule } from "./facts.js";

export const unlinks: MemberRule = (member, facts) => {
  const { stored: live, manifest } = member;
  const references = live?.metadata.ownerReferences ?? NONE;
  const isOurs = ({ uid }: OwnerReference): boolean => uid === facts.owner.uid;
  const reference = references.find(isOurs);
  if (live === undefined || reference === undefined || member.isOwner) return result();
  if (canReferToOwner(member, facts) && !isKept(member, manifest, live, facts)) return result();
  const write = facts.writes.get(member);
  const isDeclared = member.held === undefined && manifest.metadata.ownerReferences !== undefined;
  const mayWait = write?.problem !== undefined || isRolling(member, facts);
  const goesByItself = !mayWait && write !== undefined && (creates(write) || isAppliedOnlyByUs(reference, live, facts));
  // One that is not a member yet would lose the only sign that it is ours.
  if (isDeclared || goesByItself || isTerminating(live) || setOf(live) !== facts.owner.setId) return result();
  const body = {
    metadata: {
      ownerReferences: references.filter((each) => !isOurs(each)),
      annotations: { [OWNER]: facts.owner.key },
    },
  };
  const address = { ...addressOf(member, member.type), key: `${keyOf(member)}/owner` };
  const step = patchStep("clear", address, live, {
    body,
    changes: [],
    reason: "it must not be collected with the owner",
  });
  const unlink = newTask("contribute", address, right([step]), live);
  return result({ tasks: [unlink], edges: edge(write, unlink, "order-only") });
};

function isRolling(member: Member, facts: Facts): boolean {
  const isIt = (ref: Ref): boolean => ref.name === member.name && sameIdentity(resolveRef(ref, facts), member);
  return facts.desired.rollouts?.some(({ members }) => members.some(isIt)) === true;
}
