// With `finalize`, members must have no ownerReference to the owner, or garbage collection could delete them before
// `finalize` is done. A member's next apply removes the reference. If that apply may be held, as in a rollout, this rule
// removes the reference at once with a patch of its own.
import { right } from "fp-ts/lib/Either.js";
import { OWNER } from "../../model/format.js";
import { IdentityMap } from "../../model/identity-map.js";
import { NONE } from "../../model/json/json.js";
import { canReferToOwner } from "../input/marks.js";
import { resolveRef } from "../input/refs.js";
import { combine, edge, result } from "../tasks/result.js";
import { addressOf, patchStep } from "../tasks/steps.js";
import { newTask } from "../tasks/task.js";
import type { SetRule } from "./facts.js";

export const unlinks: SetRule = (facts) => {
  const { desired, owner, written } = facts;
  if (desired.finalize === undefined) return result();
  const rolling = IdentityMap.of(desired.rollouts?.flatMap(({ members }) => members) ?? NONE, (ref) =>
    resolveRef(ref, facts),
  );
  const isOurs = ({ uid }: { readonly uid?: string }): boolean => uid === owner.uid;
  return combine(
    written.flatMap((task) => {
      const { member, live } = task;
      const isDeclared = member.held === undefined && member.manifest.metadata.ownerReferences !== undefined;
      const mayWait = task.problem !== undefined || rolling.has(member);
      const references = live?.metadata.ownerReferences ?? NONE;
      if (live === undefined || !mayWait || isDeclared || !references.some(isOurs) || canReferToOwner(member, facts))
        return NONE;
      const body = {
        metadata: { ownerReferences: references.filter((each) => !isOurs(each)), annotations: { [OWNER]: owner.key } },
      };
      const address = addressOf(member, member.type);
      const step = patchStep("clear", { ...address, key: `${address.key}/owner` }, live, {
        body,
        changes: [],
        reason: "it must outlast the owner's `finalize`",
      });
      const unlink = newTask("contribute", { ...address, key: `${address.key}/owner` }, right([step]), live);
      return result({ tasks: [unlink], edges: edge(task, unlink, "order-only") });
    }),
  );
};
