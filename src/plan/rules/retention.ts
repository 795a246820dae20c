// A StatefulSet's update may have to wait, and meanwhile its old retention policy would delete claims that the spec retains.
// So a patch of its own changes the policy.
import { right } from "fp-ts/lib/Either.js";
import { previewApply } from "../../apiserver/index.js";
import { withEntries } from "../../diff/managers.js";
import { formatPath, valueAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { identityOf, keyOf } from "../../model/ref.js";
import type { Member } from "../input/member.js";
import { deletingFields, leavesPolicyAlone, POLICY } from "../input/retention.js";
import { edge, result } from "../tasks/result.js";
import { addressOf, patchStep } from "../tasks/steps.js";
import { newTask, type Task } from "../tasks/task.js";
import type { Facts, MemberRule } from "./facts.js";
import { entriesBeforeApply } from "./members/handover.js";
import { isStatefulSet } from "./members/stateful-sets.js";

export const earlyRetention: MemberRule = (member, facts) => {
  const { stored: live, manifest } = member;
  if (!isStatefulSet(member) || live === undefined) return result();
  const deleting = deletingFields(live);
  const write = deleting.length > 0 ? facts.writes.get(member) : undefined;
  if (write?.live === undefined || isTerminating(live)) return result();
  if (leavesPolicyAlone(manifest)) return result();
  const applied = member.held ? manifest : onceApplied(member, live, facts);
  const retaining = deleting.filter((when) => valueAt(applied, ["spec", POLICY, when]) !== "Delete");
  if (retaining.length === 0) return result();
  const patch = retainingTask(live, retaining, facts);
  return result({ tasks: [patch], edges: edge(write, patch, "order-only") });
};

function onceApplied(member: Member, live: ApiObject, facts: Facts): ApiObject {
  const entries = entriesBeforeApply(member, live, member.manifest, { adopting: false }, facts);
  return previewApply(withEntries(live, entries), member.manifest, member.type, facts.manager);
}

export function retainingTask(live: ApiObject, fields: readonly string[], { view }: Facts): Task {
  const identity = identityOf(live);
  const address = { ...addressOf(identity, view.catalog.of(live)), key: `${keyOf(identity)}/retention` };
  const step = patchStep("clear", address, live, {
    body: { spec: { [POLICY]: Object.fromEntries(fields.map((when) => [when, "Retain"])) } },
    changes: fields.map((when) => ({
      op: "replace",
      path: formatPath(["spec", POLICY, when]),
      before: "Delete",
      after: "Retain",
    })),
    reason: "its claims are to be retained, also while its update waits",
  });
  return newTask("contribute", address, right([step]), live);
}
