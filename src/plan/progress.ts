// What a runner needs to know beyond the steps: whether a pass is getting on, and whether a short wait may help it.
import type { Desired } from "../model/desired.js";
import { own, stringAt } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { groupBy } from "../model/order.js";
import type { Written } from "../model/outcome.js";
import type { Problem } from "../model/problem.js";
import { identityOfRef, sameIdentity, type Ref } from "../model/ref.js";
import { isUndo, isWrite, type CallStep, type Plan, type Step } from "../model/step.js";
import { accountOfToken } from "./input/well-known.js";
import type { Planned } from "./plan.js";

/** How much a plan counts towards `maxPlans`. One that works off part of a backlog is progress, so it counts for less. */
export function weightOf({ blocked }: Plan, { derive, rollouts, finalize }: Desired): number {
  if (blocked.some(({ code }) => code === "deferred" || code === "finalizing")) return 1 / 16;
  return (derive ?? rollouts ?? finalize) === undefined ? 1 : 1 / 4;
}

export function isForOwner({ target }: Pick<Step, "target">, { owner }: Pick<Plan, "owner">): boolean {
  return sameIdentity(identityOfRef(target), identityOfRef(owner));
}

/** Each value that appears during a pass can be one more reason to write an object. */
const MAX_REWRITES = 4;

/** The steps to give up on because `derive` never settles: those taken too often, or all once the pass is out of plans. */
export function unsettledSteps(
  plan: Plan,
  { derive }: Desired,
  writes: readonly Written[],
  isOver: boolean,
): [string, Problem][] {
  if (derive === undefined) return [];
  const taken = groupBy(writes, ({ step }) => step);
  const isMembers = (step: Step): boolean => isWrite(step) && (!isForOwner(step, plan) || step.action === "update");
  return plan.steps
    .filter((step) => isMembers(step) && (isOver || (taken.get(step.id)?.length ?? 0) >= MAX_REWRITES))
    .map(({ id, target }) => [id, unsettledProblem(target, "wants it changed again after each write")]);
}

/** The problem of a plan that still asks for reads after the last round of them, if `derive` can be the cause. */
export function endlessReadsProblem({ reads, owner }: Plan, { derive }: Desired): Problem | undefined {
  return reads.length > 0 && derive !== undefined
    ? unsettledProblem(owner, "asks for another object after each read")
    : undefined;
}

/** Whether the plan waits for a value that another controller usually fills in within moments. */
export function awaitsValue({ plan, observed }: Planned): boolean {
  const lacksToken = (object: ApiObject): boolean =>
    accountOfToken(object) !== undefined && !stringAt(object, "data", "token");
  return plan.blocked.some(({ code }) => code === "held") || observed.some(({ found }) => found.some(lacksToken));
}

function unsettledProblem(target: Ref, how: string): Problem {
  const remedy = "Make it return the same for the same cluster, and not depend on what its own objects change.";
  return { code: "unsettled", target, cause: `\`derive\` does not settle: it ${how}`, remedy };
}

/** The problem of a step that needs a function which `calls` lacks. */
export function lackingFunction(
  step: CallStep,
  calls: Readonly<Record<string, unknown>> | undefined,
): Problem | undefined {
  const { name, target, argument, undo = name } = step;
  const missing = [name, undo].find((each) => own(calls, each) === undefined);
  if (missing === undefined) return undefined;
  const need = isUndo(step)
    ? `an earlier call has to be undone with ${missing}`
    : `\`${argument ? "derive" : "finalize"}\` names the call ${missing}`;
  return {
    code: argument ? "cannot-call" : "cannot-finalize",
    target,
    cause: `${need}, and the option \`calls\` lacks it`,
    remedy: `Pass a function of that name.${isUndo(step) ? " It may do nothing, if what the call made is to stay." : ""}`,
  };
}
