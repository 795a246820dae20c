// A StatefulSet that starts its pods in order waits for each to be ready, also for one of an older revision. So a pod that
// never becomes ready is not replaced when its template is mended.
import { stringAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { targetOf } from "../input/member.js";
import { holds } from "../readiness/verdicts.js";
import { listed } from "../tasks/problems.js";
import { result } from "../tasks/result.js";
import { liveOf, type MemberRule } from "./facts.js";
import { isStatefulSet } from "./members/stateful-sets.js";
import { hasOneRevision, partitionOf, podsOf, statusCount } from "./workloads.js";

export const stuckPods: MemberRule = (member, facts) => {
  const set = isStatefulSet(member) && !facts.writes.has(member) ? liveOf(member, facts) : undefined;
  if (set === undefined || !mayBeStuck(set)) return result();
  const { pods, unknown } = podsOf(set, member.namespace, facts.view);
  const names = pods.filter((pod) => isStuck(pod, set)).map(({ metadata }) => metadata.name);
  if (names.length === 0 && (unknown?.failure === undefined || looksOrdinary(set))) return result();
  const target = targetOf(member);
  const cause = `${names.length > 0 ? `its pod ${listed(names.toSorted())}` : "one of its pods"} is of an older revision and not ready, which stops the rollout`;
  const remedy = "If that pod cannot become ready, delete it. It is then created from the present template.";
  return result({
    notes: [{ code: "stuck-pod", target, cause, remedy }],
    unready: [{ target, state: "in-progress", message: `${cause}. ${remedy}` }],
  });
};

/** Goes by the status alone, so that pods are listed only during a rollout. */
function mayBeStuck(set: ApiObject): boolean {
  const count = (field: string): number => statusCount(set, field);
  const isOrdered =
    stringAt(set, "spec", "podManagementPolicy") !== "Parallel" &&
    stringAt(set, "spec", "updateStrategy", "type") !== "OnDelete";
  const isSeen = count("observedGeneration") === set.metadata.generation;
  return isOrdered && isSeen && Math.max(count("readyReplicas"), count("updatedReplicas")) < count("replicas");
}

/** Whether the unready pod may well be one that has just been updated. */
function looksOrdinary(set: ApiObject): boolean {
  const count = (field: string): number => statusCount(set, field);
  const updated = count("updatedReplicas");
  return updated > 0 && updated + count("currentReplicas") === count("replicas") && !hasOneRevision(set);
}

function isStuck(pod: ApiObject, set: ApiObject): boolean {
  const { name, labels, ownerReferences } = pod.metadata;
  const isOutdated =
    labels?.["controller-revision-hash"] !== stringAt(set, "status", "updateRevision") &&
    Number(/\d+$/.exec(name)?.[0]) >= partitionOf(set);
  return (
    isOutdated &&
    !holds(pod, "Ready") &&
    !isTerminating(pod) &&
    ownerReferences?.some(({ uid }) => uid === set.metadata.uid) === true
  );
}
