// A member that is kept, or whose owner has `finalize`, must have no ownerReference to the owner, or garbage collection
// could delete it. A patch of its own removes the reference, since the member's update may have to wait.
import { right } from "fp-ts/lib/Either.js";
import { KEEP, OWNER, setOf } from "../../model/format.js";
import { isEmpty } from "../../model/json/json.js";
import { isTerminating, type OwnerReference } from "../../model/object.js";
import { keyOf, sameIdentity } from "../../model/ref.js";
import { keepChoice } from "../input/choices.js";
import { isKept } from "../input/keep.js";
import { canReferToOwner } from "../input/marks.js";
import { resolveOwnerReference } from "../input/refs.js";
import { edge, result } from "../tasks/result.js";
import { addressOf, patchStep } from "../tasks/steps.js";
import { newTask } from "../tasks/task.js";
import type { MemberRule } from "./facts.js";

export const unlinks: MemberRule = (member, facts) => {
  const { stored: live, manifest } = member;
  const { owner } = facts;
  const isOurs = ({ uid }: OwnerReference): boolean => uid === owner.uid;
  const isAtRestAndLinked = member.atRest && live?.metadata.annotations?.[OWNER] === undefined;
  if (live === undefined || member.isOwner || isAtRestAndLinked) return result();
  if (canReferToOwner(member, facts) && !isKept(member, manifest, live, facts)) return result();
  const namesOwner = (declared: OwnerReference): boolean =>
    sameIdentity(resolveOwnerReference(declared, member.namespace, facts), owner.identity);
  const isDeclared = member.held === undefined && manifest.metadata.ownerReferences?.some(namesOwner) === true;
  const reference = isDeclared ? undefined : live.metadata.ownerReferences?.find(isOurs);
  // A teardown goes by the live object alone.
  const lacksMark = keepChoice(manifest) === true && keepChoice(live) !== true;
  const write = facts.writes.get(member);
  if (
    (reference === undefined && !lacksMark) ||
    isTerminating(live) ||
    (write?.live === undefined && setOf(live) !== owner.setId)
  )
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
