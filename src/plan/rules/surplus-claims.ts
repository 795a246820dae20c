// Under `whenScaled: Delete`, a surplus pod owns its claims, and its StatefulSet takes that back if the replica is wanted again.
// A new StatefulSet does not adopt a pod that is stopping, so after a replacement it is for us to take it back.
import { right } from "fp-ts/lib/Either.js";
import { NONE, numberAt } from "../../model/json/json.js";
import type { ApiObject, OwnerReference } from "../../model/object.js";
import { identityOf, keyOf } from "../../model/ref.js";
import type { Member } from "../input/member.js";
import { deletesSurplusClaims } from "../input/retention.js";
import { remember } from "../tasks/recording.js";
import { edge, result } from "../tasks/result.js";
import { addressOf, patchStep } from "../tasks/steps.js";
import { creates, deletes, newTask, type Task } from "../tasks/task.js";
import { liveOf, type Facts, type MemberRule } from "./facts.js";
import { earlierClaimsOf } from "./members/claims.js";
import { isStatefulSet, templatesOf } from "./members/stateful-sets.js";
import { isNamedAfter, podsReadOnce } from "./workloads.js";

export const surplusClaims: MemberRule = (member, facts) => {
  if (!isStatefulSet(member)) return result();
  const [live, write, { claimsOf, replacing }] = [liveOf(member, facts), facts.writes.get(member), facts.owner.records];
  const isOnRecord = claimsOf.includes(keyOf(member)) || replacing.some(({ key }) => key === keyOf(member));
  if (!isOnRecord && !(write !== undefined && [live, member.manifest].some(deletesSurplusClaims))) return result();
  const isReplaced = write !== undefined && creates(write) && deletes(write);
  const stranded = strandedClaims(member, isReplaced ? undefined : live, facts);
  if (stranded.length === 0) return result();
  const next = write?.expected?.() ?? (write === undefined ? live : undefined) ?? member.manifest;
  const tasks = stranded.filter(({ pod }) => !isSurplus(pod, next)).map((each) => reprieve(each, facts));
  return result({
    tasks,
    // The old StatefulSet would put the reference back.
    edges: tasks.flatMap((task) => (isReplaced ? edge(task, write, "hard") : edge(write, task, "order-only"))),
    records: [remember({ claimsOf: [keyOf(member)] })],
  });
};

interface Stranded {
  readonly claim: ApiObject;
  readonly pod: OwnerReference;
}

/** The claims that a pod owns which this StatefulSet does not control. */
function strandedClaims(member: Member, set: ApiObject | undefined, facts: Facts): readonly Stranded[] {
  const owned = templatesOf(member.manifest)
    .flatMap((template) => earlierClaimsOf(template, member, facts))
    .flatMap((claim) =>
      (claim.metadata.ownerReferences ?? NONE).flatMap((pod) => (pod.kind === "Pod" ? { claim, pod } : NONE)),
    );
  const pods = owned.length === 0 ? NONE : podsReadOnce(member, facts.view);
  const isLeft = (pod: ApiObject): boolean =>
    isNamedAfter(member.name, pod) && !pod.metadata.ownerReferences?.some(({ uid }) => uid === set?.metadata.uid);
  return owned.filter(({ pod }) => pods.some((each) => each.metadata.uid === pod.uid && isLeft(each)));
}

function isSurplus({ name }: OwnerReference, set: ApiObject): boolean {
  const index = Number(name.slice(name.lastIndexOf("-") + 1)) - (numberAt(set, "spec", "ordinals", "start") ?? 0);
  return deletesSurplusClaims(set) && (index < 0 || index >= (numberAt(set, "spec", "replicas") ?? 1));
}

function reprieve({ claim, pod }: Stranded, { view }: Facts): Task {
  const identity = identityOf(claim);
  const address = { ...addressOf(identity, view.catalog.of(claim)), key: `${keyOf(identity)}/pod` };
  const step = patchStep("clear", address, claim, {
    body: { metadata: { ownerReferences: claim.metadata.ownerReferences?.filter(({ uid }) => uid !== pod.uid) } },
    changes: [],
    reason: "the spec wants it again, so it must not go with its pod",
  });
  return newTask("contribute", address, right([step]), claim);
}
