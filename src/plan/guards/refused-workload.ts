import { isLeft } from "fp-ts/lib/Either.js";
import { previewApply } from "../../apiserver/index.js";
import { withMetadata } from "../../model/json/copy.js";
import { equal, NONE } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { identityOfRef } from "../../model/ref.js";
import type { Member } from "../input/member.js";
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

function refusalOf(task: Task, facts: Facts): Problem | undefined {
  const member = facts.wanted.get(identityOfRef(task.target));
  if (member !== undefined && creates(task)) return refusalOfReplacement(member, task.steps, facts);
  const step = task.steps.at(-1);
  if (step?.action !== "update" || member === undefined) return undefined;
  const body = withMetadata(step.body as ApiObject, { uid: undefined, resourceVersion: undefined });
  if (task.steps.length > 1 && !leavesSameSpec(task, body, member, facts)) return undefined;
  const answer = dryRun("apply", member, { body, bindings: step.bindings ?? NONE }, facts);
  return answer !== undefined && isLeft(answer) ? answer.left.problem : undefined;
}

/** A dry run leaves out the steps before the update, such as a fold. Its answer counts only if those do not change the result. */
function leavesSameSpec({ expected }: Task, body: ApiObject, { stored, type }: Member, { manager }: Facts): boolean {
  return equal(expected?.().spec, previewApply(stored, body, type, manager).spec);
}
