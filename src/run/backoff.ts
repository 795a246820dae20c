// A call that fails is left alone for longer each time, however often an event starts a pass.
import { NONE } from "../model/json/json.js";
import type { Backoff, Outcome } from "../model/outcome.js";
import { stateOf, type Problem, type ProblemCode } from "../model/problem.js";
import type { Plan, Step } from "../model/step.js";
import { maskedProblem } from "../plan/owner/masks.js";
import type { Planned } from "../plan/plan.js";
import type { Report } from "./execute.js";
import { now, type Machine } from "./machine.js";

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 300_000;

/** The second stands for a result that cannot be stored. */
const FAILURES: readonly ProblemCode[] = ["call-failed", "cannot-call"];

export class CallBackoff {
  readonly #earlier: ReadonlyMap<string, Backoff>;
  readonly #present = new Map<string, Backoff>();

  constructor(previous: Outcome | undefined) {
    this.#earlier = new Map(previous?.backoff?.map((each) => [each.step, each]));
  }

  /** The calls of a plan whose time has not come, each with the problem of its last failure. */
  *notYet({ steps }: Plan): Machine<[string, Problem][]> {
    const earlier = this.#earlier.size === 0 ? NONE : steps.flatMap((step) => this.#before(step) ?? NONE);
    const time = earlier.length === 0 ? 0 : yield* epochNow();
    const waiting = earlier.filter(({ until }) => time < until);
    for (const each of waiting) this.#present.set(each.step, each);
    return waiting.map(({ step, problem }) => [step, problem]);
  }

  *learn({ steps }: Plan, { failures: failed }: Report): Machine<void> {
    for (const step of failed.size === 0 ? NONE : steps) {
      const problem = failed.get(step.id)?.problem;
      if (step.action !== "call" || !step.argument || problem === undefined || !FAILURES.includes(problem.code))
        continue;
      const failures = (this.#before(step)?.failures ?? 0) + 1;
      const until = (yield* epochNow()) + Math.min(FIRST_PAUSE_MS * 2 ** (failures - 1), LONGEST_PAUSE_MS);
      this.#present.set(step.id, { step: step.id, failures, until, problem });
    }
  }

  /** If only calls have failed, the outcome asks for a pass when the first may be repeated, or else when the last plan does. */
  *addTo(outcome: Outcome, last: Planned | undefined): Machine<Outcome> {
    const [wakeMs = Infinity, facts] = [last?.plan.requeueAfterMs, last?.lastFacts];
    // Only a later plan knows what the other calls of that pass have returned.
    const backoff = [...this.#present.values()].map((each) =>
      facts ? { ...each, problem: maskedProblem(each.problem, facts) } : each,
    );
    if (backoff.length === 0) return outcome;
    if (outcome.state !== "retry") return outcome.state === "blocked" ? { ...outcome, backoff } : outcome;
    const isOnlyCalls = outcome.problems.every((each) => stateOf(each) !== "retry" || each.code === "call-failed");
    const soonest = Math.min(...backoff.map(({ until }) => until)) - (yield* epochNow());
    const requeueAfterMs = isOnlyCalls ? Math.max(0, Math.min(soonest, wakeMs)) : outcome.requeueAfterMs;
    return { ...outcome, backoff, requeueAfterMs };
  }

  /** A call with a new input starts afresh. */
  #before(step: Step): Backoff | undefined {
    return step.action === "call" && step.repeats ? this.#earlier.get(step.id) : undefined;
  }
}

function* epochNow(): Machine<number> {
  return new Date(yield* now()).getTime();
}
