// Finishes the shrinking. fast-check shrinks a schedule as it was generated, and an example not at all.
import type { Round, Schedule } from "../faults/fault.js";
import type { FreshInstalls } from "./fresh.js";
import { runTrial } from "./trial.js";
import { Violation } from "./violation.js";

export interface Counterexample<Spec> {
  readonly schedule: Schedule<Spec>;
  readonly violation: Violation;
}

/** Takes rounds, passes and faults away for as long as the same law breaks. */
export async function simplify<Spec>(
  fresh: FreshInstalls<Spec>,
  found: Counterexample<Spec>,
): Promise<Counterexample<Spec>> {
  // These two are one check, named after the faults that occurred. A fault that has no part in it should go.
  const isSameFinding = (...laws: string[]): boolean =>
    laws[0] === laws[1] ||
    (fresh.controller !== undefined && laws.every((law) => law === "crash-safe" || law === "stale-safe"));
  for (const schedule of simplerThan(found.schedule)) {
    const violation: unknown = await runTrial(fresh, schedule).catch((error: unknown) => error);
    if (violation instanceof Violation && isSameFinding(violation.law, found.violation.law))
      return simplify(fresh, { schedule, violation });
  }
  return found;
}

function* simplerThan<Spec>(schedule: Schedule<Spec>): Generator<Schedule<Spec>> {
  for (const [index, round] of schedule.entries()) {
    const rest = schedule.toSpliced(index, 1);
    if (rest[0] !== undefined && "spec" in rest[0].change) yield rest;
    for (const passes of fewer(round.passes)) yield schedule.with(index, { ...round, passes });
  }
}

function* fewer<Spec>(passes: Round<Spec>["passes"]): Generator<Round<Spec>["passes"]> {
  for (const [index, faults] of passes.entries()) {
    yield passes.toSpliced(index, 1);
    if (faults.length > 1) for (const at of faults.keys()) yield passes.with(index, faults.toSpliced(at, 1));
  }
}
