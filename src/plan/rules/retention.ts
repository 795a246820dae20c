// A StatefulSet's update may have to wait, and meanwhile its old retention policy would delete claims that the spec retains.
// So a patch of its own changes the policy.
import { right } from "fp-ts/lib/Either.js";
import { previewApply } from "../../apiserver/index.js";
import { ignoredPaths } from "../../diff/ignore.js";
import { withEntries } from "../../diff/managers.js";
import { formatPath, stringAt, valueAt } from "../../model/json/json.js";
import { isTerminating } from "../../model/object.js";
import { CREATE_ONLY } from "../../model/format.js";
import { keyOf } from "../../model/ref.js";
import { choice } from "../input/choices.js";
import { edge, result } from "../tasks/result.js";
import { addressOf, patchStep } from "../tasks/steps.js";
import { newTask } from "../tasks/task.js";
import type { MemberRule } from "./facts.js";
import { entriesBeforeApply } from "./members/handover.js";
import { isStatefulSet } from "./members/stateful-sets.js";

const POLICY = "persistentVolumeClaimRetentionPolicy";

export const earlyRetention: MemberRule = (member, facts) => {
  const { stored: live, manifest } = member;
  if (!isStatefulSet(member) || live === undefined || member.held !== undefined) return result();
  const deleting = ["whenDeleted", "whenScaled"].filter((when) => stringAt(live, "spec", POLICY, when) === "Delete");
  const write = deleting.length > 0 ? facts.writes.get(member) : undefined;
  if (write?.live === undefined || isTerminating(live)) return result();
  const isLeftAlone = ignoredPaths(manifest).some(([first, second = POLICY]) => first === "spec" && second === POLICY);
  if (isLeftAlone || choice(manifest, CREATE_ONLY) === true) return result();
  const entries = entriesBeforeApply(member, live, manifest, { adopting: false }, facts);
  const applied = previewApply(withEntries(live, entries), manifest, member.type, facts.manager);
  const retaining = deleting.filter((when) => valueAt(applied, ["spec", POLICY, when]) !== "Delete");
  if (retaining.length === 0) return result();
  const address = { ...addressOf(member, member.type), key: `${keyOf(member)}/retention` };
  const step = patchStep("clear", address, live, {
    body: { spec: { [POLICY]: Object.fromEntries(retaining.map((when) => [when, "Retain"])) } },
    changes: retaining.map((when) => ({
      op: "replace",
      path: formatPath(["spec", POLICY, when]),
      before: "Delete",
      after: "Retain",
    })),
    reason: "its claims are to be retained, also while its update waits",
  });
  const patch = newTask("contribute", address, right([step]), live);
  return result({ tasks: [patch], edges: edge(write, patch, "order-only") });
};
