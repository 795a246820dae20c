import { isLeft } from "fp-ts/lib/Either.js";
import { withMetadata } from "../../model/json/copy.js";
import { NONE } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { identityOfRef } from "../../model/ref.js";
import type { Facts, Guard } from "../rules/facts.js";
import { dryRun, refusalOfReplacement } from "../rules/members/admission.js";
import { stampedWrites } from "../rules/sources-with-workload.js";
import { creates, type Task } from "../tasks/task.js";

/** A stamp's source is changed only if the server would accept what has to change with it. Edges hold the rest. */
export const refusedWorkload: Guard = (facts) => {
  const together = stampedWrites(facts).flatMap(({ task, sources }): readonly Task[] => {
    const changed = sources.filter((source) => changesExisting(source) && source.problem === undefined);
    return changed.length === 0 ? NONE : changed.length === 1 ? [task] : [task, ...changed];
  });
  const refusals = new Map([...new Set(together)].map((task) => [task, refusalOf(task, facts)]));
  return (task) => refusals.get(task);
};

function changesExisting(task: Task): boolean {
  return !creates(task) || task.steps.some(({ action }) => action === "delete");
}

/** An update that follows a fold cannot be tried, since the fold may change the answer. */
function refusalOf(task: Task, facts: Facts): Problem | undefined {
  const {
    steps: [step, ...more],
    target,
  } = task;
  const member = facts.wanted.get(identityOfRef(target));
  if (member !== undefined && creates(task)) return refusalOfReplacement(member, task.steps, facts);
  if (step?.action !== "update" || more.length > 0 || member === undefined) return undefined;
  const body = withMetadata(step.body as ApiObject, { uid: undefined, resourceVersion: undefined });
  const answer = dryRun("apply", member, { body, bindings: step.bindings ?? NONE }, facts);
  return answer !== undefined && isLeft(answer) ? answer.left.problem : undefined;
}
