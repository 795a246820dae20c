// What `derive` returns may be less than is wanted: while it lacks an answer, or awaits a member or the result of a call.
import { GENERATED } from "../../model/format.js";
import { IdentityMap } from "../../model/identity-map.js";
import { NONE } from "../../model/json/json.js";
import { sortedBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import { identityOfRef, keyOf } from "../../model/ref.js";
import { identityIn } from "../derive/derive.js";
import type { WantedCall } from "../input/calls.js";
import { resolveRef } from "../input/refs.js";
import { awaitedMember, awaitedResult } from "../rules/awaited.js";
import type { Facts, Guard } from "../rules/facts.js";
import { creates, deletes, hasSteps, type Task } from "../tasks/task.js";

export const partialDerive: Guard = (facts) => {
  const { unknown, manifests, holds, awaitedCalls } = facts.derived;
  const deferral = (why: string | undefined): Problem | undefined => deferredProblem(why, facts);
  const [member, anyResult] = [deferral(awaitedMember(facts)), deferral(awaitedResult(awaitedCalls))];
  const [held] = sortedBy(holds.values(), ({ target }) => keyOf(identityOfRef(target)));
  if ((unknown ?? member ?? anyResult ?? held) === undefined) return () => undefined;
  const derived = IdentityMap.of((unknown ?? anyResult) ? manifests : NONE, (each) => identityIn(each, facts));
  // A call that waits for a write must not hold up what that write may need.
  const isNext = ({ after }: WantedCall): boolean =>
    !after.some((ref) => hasSteps(facts.writes.get(resolveRef(ref, facts))));
  const nextResult = deferral(awaitedResult(awaitedCalls.filter(isNext)));
  return (task) => {
    if (task.purpose === "record" || task.purpose === "call") return undefined;
    const isDerived = derived.has(identityOfRef(task.target));
    if (unknown !== undefined) return takesAway(task) || isDerived ? unknown : undefined;
    if (!takesAway(task)) return undefined;
    const result = task.purpose !== "write" ? anyResult : isDerived ? nextResult : undefined;
    // A function that returns early with a hold may not have come to its `generated`.
    const keepsValues = task.live?.metadata.annotations?.[GENERATED] !== undefined;
    return (creates(task) ? undefined : (member ?? result)) ?? (keepsValues ? held : undefined);
  };
};

function takesAway(task: Task): boolean {
  const dropsField = task.steps.some(
    (step) => step.action === "update" && step.changes.some(({ op }) => op === "remove"),
  );
  return dropsField || deletes(task) || task.purpose === "keep";
}

function deferredProblem(why: string | undefined, { owner }: Facts): Problem | undefined {
  const remedy = "None, unless that is held back itself.";
  return why === undefined
    ? undefined
    : { code: "deferred", target: owner.target, cause: `${why}, so nothing is taken away before that`, remedy };
}
