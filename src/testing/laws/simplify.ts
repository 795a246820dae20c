// Finishes the shrinking. fast-check shrinks a schedule as it was generated, and an example not at all.
import { stringify } from "fast-check";
import { isEditable, type Round, type Schedule } from "../faults/fault.js";
import type { FreshInstalls } from "./fresh.js";
import { HARM_LAWS } from "./harm/witness.js";
import { runTrial } from "./run-trial.js";
import { Violation } from "./violation.js";

export interface Counterexample<Spec> {
  readonly schedule: Schedule<Spec>;
  readonly violation: Violation;
}

/** Takes rounds, passes, faults and parts of specs away for as long as the same law breaks in the same way. */
export async function simplify<Spec>(
  fresh: FreshInstalls<Spec>,
  found: Counterexample<Spec>,
): Promise<Counterexample<Spec>> {
  const { specs } = fresh.bare.check;
  let best = found;
  const improves = async (schedule: Schedule<Spec>): Promise<boolean> => {
    const violation: unknown = await runTrial(fresh, schedule).catch((error: unknown) => error);
    if (!(violation instanceof Violation) || !isSameFinding(violation, found.violation, fresh)) return false;
    best = { schedule, violation };
    return true;
  };
  const shorten = async (): Promise<void> => {
    for (const schedule of simplerThan(best.schedule)) if (await improves(schedule)) return shorten();
  };
  for (let last: Counterexample<Spec> | undefined; last !== best;) {
    await shorten();
    last = best;
    for (const reduce of isEditable(specs) ? specs.reductions : []) {
      const schedule = best.schedule.map((round) =>
        "spec" in round.change ? { ...round, change: { spec: reduce(round.change.spec) } } : round,
      );
      if (stringify(schedule) !== stringify(best.schedule)) await improves(schedule);
    }
  }
  return best;
}

function isSameFinding<Spec>(one: Violation, other: Violation, { controller }: FreshInstalls<Spec>): boolean {
  // These two are one check, named after the faults that occurred. A fault that has no part in it should go.
  const isEndState = ({ law }: Violation): boolean => law === "crash-safe" || law === "stale-safe";
  if (one.law !== other.law) return controller !== undefined && isEndState(one) && isEndState(other);
  // A law about pods and data has several clauses, and its message starts with the one that is broken.
  const clauseOf = ({ message }: Violation): string | undefined => message.split(":")[0];
  return !HARM_LAWS.some((law) => law === one.law) || clauseOf(one) === clauseOf(other);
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
