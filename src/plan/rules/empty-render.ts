import { isTerminating } from "../../model/object.js";
import { isAddedByUs } from "../derive/derive.js";
import type { PlanInput } from "../input/context.js";
import { isAnchor } from "../input/finalize.js";

/** Whether the spec lists no object and does not say that this is meant. What kubeplan adds by itself does not count. */
export function rendersNothing(input: PlanInput): boolean {
  const { wanted, policy, owner, derived } = input;
  if (policy.allowEmpty || derived.unknown !== undefined || isTerminating(owner.object)) return false;
  // Besides what `derive` gives, kubeplan adds at most the anchor, and the owner's fragment is no member.
  if (wanted.size > derived.manifests.length + 2) return false;
  return wanted.values().every((member) => member.isOwner || isAddedByUs(member.place) || isAnchor(member, input));
}
