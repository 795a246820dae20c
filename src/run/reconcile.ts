// Read, plan, run, and plan again from the replies, until a plan has no steps.
import { isLeft } from "fp-ts/lib/Either.js";
import type { Desired } from "../model/desired.js";
import type { Outcome, Written } from "../model/outcome.js";
import type { Problem } from "../model/problem.js";
import { describe } from "../model/ref.js";
import { isWrite, type Plan } from "../model/step.js";
import { checkInput, withOptions } from "../plan/input/check.js";
import type { Planned } from "../plan/plan.js";
import { awaitsValue, isForOwner, unsettledSteps, weightOf } from "../plan/progress.js";
import { Memo } from "../plan/replan/memo.js";
import { preparationOf, type Prepared } from "../plan/replan/prepared.js";
import { checkSnapshot } from "../snapshot/snapshot.js";
import { CallBackoff } from "./backoff.js";
import { busyCalls } from "./call.js";
import { execute, problemsIn, type Report } from "./execute.js";
import { impliedFence } from "./fence.js";
import { now, type Machine } from "./machine.js";
import type { ReconcileOptions } from "./options.js";
import { invalid, retry, settled } from "./outcome.js";
import { PassState, type Learnt } from "./pass-state.js";

const MAX_PLANS = 8;
/** The pauses before each further look at a value that another controller is about to fill in. */
const PAUSES_MS = [20, 40, 80, 160, 320, 640, 740];

/** How a pass ended, and what it had learnt by then. */
export interface PassEnd extends Learnt {
  readonly outcome: Outcome;
}

/** What a controller adds to the options. */
export interface PassOptions extends ReconcileOptions {
  /** The steps of a plan that are to count as failed, by their ids. */
  readonly objections?: (plan: Plan) => readonly (readonly [string, Problem])[];
  /** How long the whole of a plan can wait, if it can. */
  readonly postponement?: (planned: Planned, writes: readonly Written[]) => number | undefined;
}

export function* reconciling(
  given: Desired | Prepared,
  { objections, postponement, ...options }: PassOptions,
  mode: "run" | "preview" = "run",
): Machine<PassEnd> {
  const known = options.snapshot === undefined ? undefined : checkSnapshot(options.snapshot, "options.snapshot");
  if (known && isLeft(known)) return { outcome: invalid(known.left) };
  const preparation = preparationOf(given);

  const entropy = options.entropy ?? preparation?.input.options.entropy ?? ((yield { do: "entropy" }) as Uint8Array);
  const current = { ...options, entropy, now: yield* now() };
  const input = preparation ? withOptions(preparation.input, current) : checkInput(given as Desired, current);
  if (isLeft(input)) return { outcome: invalid(input.left) };
  const state = new PassState(
    input.right,
    options,
    mode === "run",
    preparation && { input: preparation.input, memo: preparation.memo ?? new Memo() },
  );
  const pass = new Reconciliation(state, input.right.desired, {
    ...options,
    objections,
    postponement,
    readiness: input.right.options.readiness,
  });
  return { outcome: yield* pass[mode](), ...state.learnt };
}

class Reconciliation {
  readonly #state: PassState;
  readonly #desired: Desired;
  readonly #options: PassOptions;
  readonly #backoff: CallBackoff;
  #hasGivenUp = false;
  /** How many members had been written when the plan's observations were last read again. */
  #lookedAfter = 0;
  #pauses = 0;
  /** Checks that have just read from the server. Repeating them would starve an owner that reads something with a heartbeat. */
  #justChecked: readonly string[] = [];

  constructor(state: PassState, desired: Desired, options: PassOptions) {
    this.#state = state;
    this.#desired = desired;
    this.#options = options;
    this.#backoff = new CallBackoff(options.previous);
  }

  /** If the plan has steps, the state is never `converged`. */
  *preview(): Machine<Outcome> {
    const planned = yield* this.#state.readAndPlan();
    if (isLeft(planned)) return planned.left;
    const { plan } = planned.right;
    const outcome = { ...this.#state.settled(planned.right), notes: plan.notes };
    return outcome.state === "converged" && plan.steps.length > 0
      ? { ...outcome, state: "waiting", requeueAfterMs: 0 }
      : outcome;
  }

  *run(): Machine<Outcome> {
    const outcome = yield* this.#runPlans();
    return yield* this.#backoff.addTo(outcome, this.#state.planned);
  }

  *#runPlans(): Machine<Outcome> {
    yield* this.#state.catchUp();
    for (let plans = 0; ;) {
      const next = yield* this.#state.readAndPlan();
      if (isLeft(next)) return next.left;
      const planned = next.right;
      const { plan } = planned;
      if (yield* this.#lookAgain(planned)) continue;
      if (plan.steps.length === 0) return this.#state.settled(planned);
      const laterMs = this.#options.postponement?.(planned, this.#state.writes);
      if (laterMs !== undefined)
        return settled(this.#state.findings(planned), 0, Math.min(laterMs, plan.requeueAfterMs ?? Infinity));
      if (this.#state.giveUp(yield* this.#backoff.notYet(plan))) continue;
      if (this.#state.giveUp(yield* busyCalls(plan))) continue;
      if (this.#state.giveUp(this.#options.objections?.(plan) ?? [])) continue;

      plans += weightOf(plan, this.#desired);
      const isOver = plans > (this.#options.maxPlans ?? MAX_PLANS);
      const circling = unsettledSteps(plan, this.#desired, this.#state.writes, isOver);
      if (this.#state.giveUp(circling) && !this.#hasGivenUp) {
        // One more plan is allowed, for the status.
        [this.#hasGivenUp, plans] = [isOver, Math.min(plans, (this.#options.maxPlans ?? MAX_PLANS) - 1)];
        continue;
      }
      if (isOver) {
        const target = describe(plan.steps.find(isWrite)?.target ?? plan.owner);
        return retry(`it did not settle: ${target} is to be written yet again`, this.#state.findings(planned));
      }
      const fence = this.#options.snapshot && impliedFence(plan);
      const report = yield* execute(plan, this.#options, [...this.#justChecked, ...(fence ? [fence] : [])]);
      this.#state.learn(plan, report);
      const stoppedAtCheck = report.stale.length > 0 && report.stale.every(({ id }) => report.checked.includes(id));
      this.#justChecked = stoppedAtCheck ? [...this.#justChecked, ...report.checked] : [];
      yield* this.#backoff.learn(plan, report);
      const ending = this.#endingAfter(planned, report);
      if (ending !== undefined) return ending;
    }
  }

  /**
   * A reply shows an object from before any controller has acted on it. So once only the owner is left to write, what
   * the plan waits for is read again, and for a moment longer if a value may be on its way. Says whether it was.
   */
  *#lookAgain(planned: Planned): Machine<boolean> {
    const { plan, observed } = planned;
    if (
      observed.length === 0 ||
      plan.steps.some((step) => step.action === "call" || (isWrite(step) && !isForOwner(step, plan)))
    )
      return false;
    const written = this.#state.writes.filter((write) => !isForOwner(write, plan)).length;
    if (written === this.#lookedAfter) {
      const isAwaiting = written > 0 && awaitsValue(planned);
      const spent = PAUSES_MS.slice(0, this.#pauses + 1).reduce((sum, each) => sum + each, 0);
      const ms = PAUSES_MS[this.#pauses];
      if (!isAwaiting || ms === undefined || spent > (this.#options.waitMs ?? Infinity)) return false;
      this.#pauses++;
      yield { do: "sleep", ms, idle: true };
    }
    this.#lookedAfter = written;
    yield* this.#state.read(observed.map(({ scope }) => ({ verb: "read", ...scope })));
    return true;
  }

  /** The cases in which planning again would not help. */
  #endingAfter(planned: Planned, { aborted, failures, stale, writes }: Report): Outcome | undefined {
    const { steps, blocked } = planned.plan;
    // Readiness is left out: this plan judged objects as written, and they may not have been.
    const findings = { ...this.#state.findings(), problems: [...blocked, ...problemsIn(failures)] };
    if (aborted) return retry("it was aborted", findings);
    const fenceFailed = steps[0]?.action === "confirm" && failures.has(steps[0].id);
    const changedNothing =
      stale.length + failures.size === 0 &&
      steps.every(({ action }) => action !== "call") &&
      writes.every(({ action, replaced }) => action !== "create" && action !== "delete" && replaced === undefined);
    if (fenceFailed) return settled(findings, this.#state.retryAfterMs);
    return changedNothing ? this.#state.settled(planned) : undefined;
  }
}
