// Tells a pass that gets on from one that goes round in circles.
import type { Desired } from "../model/desired.js";
import type { Written } from "../model/outcome.js";
import type { Problem } from "../model/problem.js";
import { identityOfRef, type Ref, sameIdentity } from "../model/ref.js";
import { isWrite, type Plan, type Step } from "../model/step.js";
import { groupBy } from "../model/order.js";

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

/** The steps that a `derive` which never settles asks for: those that were taken too often, or all once time is up. */
export function unsettled(plan: Plan, writes: readonly Written[], isOver: boolean): [string, Problem][] {
  const taken = groupBy(writes, ({ step }) => step);
  const isMembers = (step: Step): boolean => isWrite(step) && (!isForOwner(step, plan) || step.action === "update");
  return plan.steps
    .filter((step) => isMembers(step) && (isOver || (taken.get(step.id)?.length ?? 0) >= MAX_REWRITES))
    .map(({ id, target }) => [id, unsettledProblem(target, "wants it changed again after each write")]);
}

export function unsettledProblem(target: Ref, how: string): Problem {
  const remedy = "Make it return the same for the same cluster, and not depend on what its own objects change.";
  return { code: "unsettled", target, cause: `\`derive\` does not settle: it ${how}`, remedy };
}
