// A `partition` or `OnDelete` keeps pods on an older revision. That is readiness only if the spec has asked for it.
import { ignoresSpecField } from "../../diff/ignore.js";
import { stringAt } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { targetOf } from "../input/member.js";
import { result } from "../tasks/result.js";
import { liveOf, type MemberRule } from "./facts.js";
import { isStatefulSet } from "./members/stateful-sets.js";
import { partitionOf, statusCount } from "./workloads.js";

const STRATEGY = "updateStrategy";

const isOnDelete = (set: ApiObject): boolean => stringAt(set, "spec", STRATEGY, "type") === "OnDelete";

export const foreignStrategies: MemberRule = (member, facts) => {
  const set = isStatefulSet(member) && !facts.writes.has(member) ? liveOf(member, facts) : undefined;
  const setting = set && foreignSetting(set, member.manifest);
  if (!set || !setting || statusCount(set, "updatedReplicas") >= statusCount(set, "replicas")) return result();
  if (ignoresSpecField(member.manifest, STRATEGY)) return result();
  const target = targetOf(member);
  const cause = `somebody else has set its ${setting}, which keeps pods on an older revision`;
  const remedy = "Take that setting back, or put it in the manifest.";
  return result({
    notes: [{ code: "outdated", target, cause, remedy }],
    unready: [{ target, state: "in-progress", message: `${cause}. ${remedy}` }],
  });
};

function foreignSetting(set: ApiObject, manifest: ApiObject): string | undefined {
  if (isOnDelete(set) && !isOnDelete(manifest)) return "update strategy to OnDelete";
  return partitionOf(set) > partitionOf(manifest) ? `partition to ${partitionOf(set)}` : undefined;
}
