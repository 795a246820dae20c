// The last work of an owner, one part in each plan: first its objects, then each call. The owner records what is done.
import { isLeft, right } from "fp-ts/lib/Either.js";
import { cachedByObject } from "../../model/cache.js";
import { errorsOf } from "../../model/decode/input-error.js";
import { SKIP_FINALIZE } from "../../model/format.js";
import { extended } from "../../model/json/copy.js";
import { NONE } from "../../model/json/json.js";
import { isTerminating } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { keyOf } from "../../model/ref.js";
import { judgeReadiness } from "../input/callbacks.js";
import { withDeadline } from "../input/deadline.js";
import { observe, type Observation } from "../input/derived.js";
import { CALL, isFinalizing, OBJECTS, partsLeft } from "../input/finalize.js";
import { targetOf } from "../input/member.js";
import { declaresStatus } from "../readiness/index.js";
import { notReadyProblem } from "../tasks/problems.js";
import { combine, result, type Result } from "../tasks/result.js";
import { failureOf } from "../tasks/step-id.js";
import { stepBase } from "../tasks/steps.js";
import { creates, newTask, type Task } from "../tasks/task.js";
import type { Decision, Facts } from "./facts.js";

export interface FinalizePlan extends Result {
  /** The part that is done once `task`, if there is one, has gone ahead. */
  readonly part?: { readonly name: string; readonly task?: Task } | undefined;
  readonly observed: readonly Observation[];
}

const WAY_OUT = `To delete the owner without it, annotate the owner ${SKIP_FINALIZE}: "true".`;

/** One value for each plan, so that it is reported once. */
const problemFor = cachedByObject((facts: Facts): Problem => {
  const [part = OBJECTS] = partsLeft(facts);
  const cause = `its members stay until ${part === OBJECTS ? "the objects of `finalize` are ready" : `the call ${part.slice(CALL.length)} is made`}`;
  return { code: "finalizing", target: facts.owner.target, cause, remedy: `Wait. ${WAY_OUT}` };
});

export function finalizingProblem(facts: Facts): Problem | undefined {
  return isFinalizing(facts) ? problemFor(facts) : undefined;
}

export function finalize(facts: Facts): FinalizePlan {
  const [name] = partsLeft(facts);
  const problem = finalizingProblem(facts);
  if (name === undefined || problem === undefined) return extended(result(), { observed: NONE });
  const standing = result({ problems: [{ id: "~finalize", problem }] });
  if (name !== OBJECTS) {
    const address = { ...facts.owner, key: name.slice(CALL.length) };
    const step = {
      action: "call",
      ...stepBase("call", address, `make the call ${address.key}`),
      name: address.key,
    } as const;
    const task = newTask("call", address, right([step]));
    return { ...standing, tasks: [task], part: { name, task }, observed: NONE };
  }
  const objects = facts.decisions.filter(({ member }) => !member.isOwner);
  const unready = objects.flatMap((decision) => whyUnready(decision, facts) ?? NONE);
  return {
    ...combine([standing, ...unready]),
    part: unready.length === 0 ? { name } : undefined,
    observed: objects.flatMap(({ member, live }) => observe(member, live ? [live] : [], facts.view)),
  };
}

function whyUnready({ member, live, task }: Decision, facts: Facts): Result | undefined {
  const { view, owner, failures } = facts;
  if (facts.completed.has(keyOf(member))) return undefined;
  const report = (problem: Problem): Result =>
    result({
      problems: [{ id: `finalize:${keyOf(member)}`, problem: { ...problem, remedy: `${problem.remedy} ${WAY_OUT}` } }],
    });
  const namespace = view.held({ group: "", kind: "Namespace", namespace: "", name: member.namespace });
  const isRefused = failureOf(task?.steps.slice(-1) ?? NONE, failures)?.code === "terminating";
  if (creates(task) && (isRefused || (namespace !== undefined && isTerminating(namespace)))) {
    const cause = "`finalize` needs it, and it cannot be created while its namespace or its CRD is being deleted";
    return report({ code: "cannot-finalize", target: targetOf(member), cause, remedy: "Do that work some other way." });
  }
  if (task !== undefined || live === undefined) return result();
  const judged = judgeReadiness(live, facts, declaresStatus(member.type));
  if (isLeft(judged)) return result({ errors: errorsOf(judged) });
  if (judged.right.state === "current") return undefined;
  return report(
    withDeadline(facts, notReadyProblem(targetOf(member), judged.right), owner.object.metadata.deletionTimestamp),
  );
}
