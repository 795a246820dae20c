// A StatefulSet counts a pod that is stopping as ready. Its counts by revision leave that pod out, but they also leave out
// pods of a third revision, which `OnDelete` and a `partition` allow. Only the pods themselves tell the two apart.
import { isTerminating } from "../../model/object.js";
import { targetOf } from "../input/member.js";
import { readinessOf } from "../readiness/index.js";
import { result } from "../tasks/result.js";
import { liveOf, type MemberRule } from "./facts.js";
import { isStatefulSet } from "./members/stateful-sets.js";
import { hasOneRevision, podsOf, statusCount } from "./workloads.js";

export const stoppingPods: MemberRule = (member, facts) => {
  const set = isStatefulSet(member) ? liveOf(member, facts) : undefined;
  if (set === undefined) return result();
  const counted = statusCount(set, "updatedReplicas") + (hasOneRevision(set) ? 0 : statusCount(set, "currentReplicas"));
  if (counted >= statusCount(set, "replicas") || readinessOf(set).state !== "current") return result();
  const stopping = podsOf(set, member.namespace, facts.view).pods.some(isTerminating);
  return stopping
    ? result({ unready: [{ target: targetOf(member), state: "in-progress", message: "one of its pods is stopping" }] })
    : result();
};
