import type { Plan, Step } from "../../src/index.js";
import { isWrite } from "../../src/model/step.js";
import { applyPlan, plan, snapshot } from "../harness/library.js";
import { NOW, orThrow, writeOf, type Input, type Workload } from "./workload.js";

/** Throws unless the plan makes exactly the expected writes, in a valid order, with nothing held back. */
export function checkPlan(result: Plan, { writes, chained }: Pick<Workload, "writes" | "chained">): void {
  const [held] = [...result.blocked, ...result.reads];
  if (held !== undefined) fail(`it is held back by ${JSON.stringify(held)}`);
  if (writes.length === 0 && result.steps.length > 0) fail(`it should be empty, and has ${result.steps.at(-1)?.id}`);

  const made = result.steps.filter((step) => isWrite(step) && step.target.kind !== result.owner.kind);
  const missing = new Set(writes);
  for (const step of made) if (!missing.delete(spell(step))) fail(`it should not ${spell(step)}: ${step.reason}`);
  for (const write of missing) fail(`it should ${write}`);

  const depths = depthsOf(result.steps);
  if (!chained) return;
  made.forEach((step, index) => {
    const follows = index === 0 || (depths.get(step.id) ?? 0) > (depths.get(made[index - 1]?.id ?? "") ?? 0);
    if (!follows || spell(step) !== writes[index]) fail(`${spell(step)} is out of the chain's order`);
  });
}

/** Throws unless nothing is left to do once the plan has been applied. */
export function checkQuietAfter(result: Plan, { live, desired }: Input): void {
  const after = applyPlan(orThrow(snapshot(live)), result, { now: NOW });
  checkPlan(orThrow(plan(after, desired, { now: NOW })), { writes: [] });
}

/** The length of the longest path to each step. */
function depthsOf(steps: readonly Step[]): Map<string, number> {
  const depths = new Map<string, number>();
  for (const { id, after } of steps) {
    const depthOf = (earlier: string): number => depths.get(earlier) ?? fail(`${id} comes before ${earlier}`);
    depths.set(id, 1 + after.reduce((deepest, earlier) => Math.max(deepest, depthOf(earlier)), 0));
  }
  return depths;
}

function spell({ action, target }: Step): string {
  return writeOf(action, target);
}

function fail(fault: string): never {
  throw new Error(`Wrong plan: ${fault}`);
}
