// A `partition` keeps pods on an older revision. That is readiness only if the spec has asked for it.
import { ignoredPaths } from "../../diff/ignore.js";
import { targetOf } from "../input/member.js";
import { result } from "../tasks/result.js";
import { liveOf, type MemberRule } from "./facts.js";
import { isStatefulSet } from "./members/stateful-sets.js";
import { hasOneRevision, partitionOf } from "./workloads.js";

const STRATEGY = "updateStrategy";

export const foreignPartitions: MemberRule = (member, facts) => {
  const set = isStatefulSet(member) && !facts.writes.has(member) ? liveOf(member, facts) : undefined;
  if (set === undefined || partitionOf(set) <= partitionOf(member.manifest) || hasOneRevision(set)) return result();
  const isLeftToOthers = ignoredPaths(member.manifest).some(
    ([first, second = STRATEGY]) => first === "spec" && second === STRATEGY,
  );
  if (isLeftToOthers) return result();
  const target = targetOf(member);
  const cause = `somebody else has set its partition to ${partitionOf(set)}, which keeps pods on an older revision`;
  const remedy = "Set the partition to 0, or put it in the manifest.";
  return result({
    notes: [{ code: "outdated", target, cause, remedy }],
    unready: [{ target, state: "in-progress", message: `${cause}. ${remedy}` }],
  });
};
