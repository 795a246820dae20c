// Read, plan, run, and plan again from the replies, until a plan has no steps.
import { isLeft, left, type Either } from "fp-ts/lib/Either.js";
import type { Checked } from "../model/decode/input-error.js";
import type { Desired } from "../model/desired.js";
import { isTerminating, type ApiObject } from "../model/object.js";
import type { Outcome, Written } from "../model/outcome.js";
import type { Problem, Read } from "../model/problem.js";
import { describe, identityOf, identityOfRef, sameIdentity } from "../model/ref.js";
import type { Setback } from "../model/rejection.js";
import { isWrite, type Plan } from "../model/step.js";
import { checkInput, withOptions, type CheckedInput } from "../plan/input/check.js";
import { planPass, type Pass, type Planned } from "../plan/plan.js";
import { awaitsValue, endlessReadsProblem, isForOwner, unsettledSteps, weightOf } from "../plan/progress.js";
import { Memo } from "../plan/replan/memo.js";
import { preparationOf, preparedFrom, type Preparation, type Prepared } from "../plan/replan/prepared.js";
import { Catalog } from "../snapshot/catalog.js";
import type { DryRunAnswer } from "../snapshot/dry-runs.js";
import { checkSnapshot, knowledgeOf, nothingKnown, withEdits, type Knowledge } from "../snapshot/snapshot.js";
import type { Edit } from "../snapshot/store.js";
import { CallBackoff } from "./backoff.js";
import { asDryRun, tryAll } from "./dry-runs.js";
import { execute, problemsIn, type Report } from "./execute.js";
import { failuresAfter } from "./failures.js";
import { impliedFence } from "./fence.js";
import { targetsOf, unseenWrites } from "./lag.js";
import { now, serverTime, type Machine } from "./machine.js";
import { PassNotes } from "./notes.js";
import type { ReconcileOptions } from "./options.js";
import { invalid, retry, settled, type Findings } from "./outcome.js";
import { readAll } from "./read.js";

const MAX_PLANS = 8;
/** Each round of reads can reveal the next: the owner's kind, the owner, its kinds, their members, what those name. */
const MAX_READ_ROUNDS = 16;
/** The pauses before each further look at a value that another controller is about to fill in. */
const PAUSES_MS = [20, 40, 80, 160, 320, 640, 740];

/** How a pass ended, and what it had learnt by then. */
export interface PassEnd {
  readonly outcome: Outcome;
  readonly knowledge?: Knowledge;
  /** Its last plan. */
  readonly planned?: Planned | undefined;
  /** For the next pass, if this one was given a prepared spec. */
  readonly prepared?: Prepared | undefined;
}

/** What a controller adds to the options. */
export interface PassOptions extends ReconcileOptions {
  /** The steps of a plan that are to count as failed, by their ids. */
  readonly objections?: (plan: Plan) => readonly (readonly [string, Problem])[];
}

export function* reconciling(
  given: Desired | Prepared,
  { objections, ...options }: PassOptions,
  mode: "run" | "preview" = "run",
): Machine<PassEnd> {
  const known = options.snapshot === undefined ? undefined : checkSnapshot(options.snapshot, "options.snapshot");
  if (known && isLeft(known)) return { outcome: invalid(known.left) };
  const preparation = preparationOf(given);

  const entropy = options.entropy ?? preparation?.input.options.entropy ?? ((yield { do: "entropy" }) as Uint8Array);
  const current = { ...options, entropy, now: yield* now() };
  const input = preparation ? withOptions(preparation.input, current) : checkInput(given as Desired, current);
  if (isLeft(input)) return { outcome: invalid(input.left) };
  const pass = new Reconciliation(
    input.right,
    { ...options, objections, readiness: input.right.options.readiness },
    mode === "run",
    preparation && { input: preparation.input, memo: preparation.memo ?? new Memo() },
  );
  return { outcome: yield* pass[mode](), ...pass.learnt };
}

class Reconciliation {
  readonly #input: CheckedInput;
  readonly #options: PassOptions;
  #failures: ReadonlyMap<string, Setback> | undefined;
  #sent: ReadonlyMap<string, "stored" | "timed-out"> | undefined;
  readonly #notes = new PassNotes();
  readonly #backoff: CallBackoff;
  #knowledge: Knowledge;
  #writes: readonly Written[] = [];
  #unseen: readonly Written[] = [];
  #advanced: ApiObject | undefined;
  #retryAfterMs = 0;
  #planned: Planned | undefined;
  readonly #preparation: Preparation | undefined;
  #ownerIsGone = false;
  #hasGivenUp = false;
  /** How many members had been written when the plan's observations were last read again. */
  #lookedAfter = 0;
  #pauses = 0;
  /** Checks that have just read from the server. Repeating them would starve an owner that reads something with a heartbeat. */
  #justChecked: readonly string[] = [];

  constructor(input: CheckedInput, options: PassOptions, makesDryRuns: boolean, preparation: Preparation | undefined) {
    this.#preparation = preparation;
    this.#input = input;
    this.#options = options;
    this.#backoff = new CallBackoff(options.previous);
    const known = options.snapshot === undefined ? nothingKnown() : knowledgeOf(options.snapshot);
    this.#knowledge = makesDryRuns ? { ...known, dryRuns: new Map() } : known;
  }

  get learnt(): Omit<PassEnd, "outcome"> {
    return {
      knowledge: this.#knowledge,
      planned: this.#planned,
      prepared: this.#preparation && preparedFrom(this.#preparation),
    };
  }

  /** If the plan has steps, the state is never `converged`. */
  *preview(): Machine<Outcome> {
    const planned = yield* this.#readAndPlan();
    if (isLeft(planned)) return planned.left;
    const { plan } = planned.right;
    const outcome = { ...this.#settled(planned.right), notes: plan.notes };
    return outcome.state === "converged" && plan.steps.length > 0
      ? { ...outcome, state: "waiting", requeueAfterMs: 0 }
      : outcome;
  }

  *run(): Machine<Outcome> {
    const outcome = yield* this.#runPlans();
    return yield* this.#backoff.addTo(outcome, this.#planned?.plan.requeueAfterMs);
  }

  *#runPlans(): Machine<Outcome> {
    yield* this.#catchUp();
    for (let plans = 0; ;) {
      const next = yield* this.#readAndPlan();
      if (isLeft(next)) return next.left;
      const planned = next.right;
      const { plan } = planned;
      if (yield* this.#lookAgain(planned)) continue;
      if (plan.steps.length === 0) return this.#settled(planned);
      if (this.#giveUp(yield* this.#backoff.notYet(plan))) continue;
      if (this.#giveUp(this.#options.objections?.(plan) ?? [])) continue;

      plans += weightOf(plan, this.#input.desired);
      const isOver = plans > (this.#options.maxPlans ?? MAX_PLANS);
      const circling = unsettledSteps(plan, this.#input.desired, this.#writes, isOver);
      if (this.#giveUp(circling) && !this.#hasGivenUp) {
        // One more plan is allowed, for the status.
        [this.#hasGivenUp, plans] = [isOver, Math.min(plans, (this.#options.maxPlans ?? MAX_PLANS) - 1)];
        continue;
      }
      if (isOver) {
        const target = describe(plan.steps.find(isWrite)?.target ?? plan.owner);
        return retry(`it did not settle: ${target} is to be written yet again`, this.#findings(planned));
      }
      const fence = this.#options.snapshot && impliedFence(plan);
      const report = yield* execute(plan, this.#options, [...this.#justChecked, ...(fence ? [fence] : [])]);
      this.#learn(plan, report);
      yield* this.#backoff.learn(plan, report);
      const ending = this.#endingAfter(planned, report);
      if (ending !== undefined) return ending;
    }
  }

  /** Treats these steps as failed for the rest of the pass. Says whether there were any. */
  #giveUp(steps: readonly (readonly [string, Problem])[]): boolean {
    if (steps.length === 0) return false;
    this.#failures = new Map([...(this.#failures ?? []), ...steps.map(([id, problem]) => [id, { problem }] as const)]);
    return true;
  }

  *#catchUp(): Machine<void> {
    const { previous } = this.#options;
    const cache = this.#knowledge;
    const unseen = previous === undefined ? [] : unseenWrites(cache, previous);
    if (unseen.length === 0) return;
    const before = unseen.map(({ target }) => cache.store.get(identityOfRef(target)));
    yield* this.#read(targetsOf(unseen).map((target) => ({ verb: "read", ...target })));
    const version = (object: ApiObject | undefined): string | undefined => object?.metadata.resourceVersion;
    this.#unseen = unseen.filter(
      ({ target }, index) => version(this.#knowledge.store.get(identityOfRef(target))) !== version(before[index]),
    );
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
    const written = this.#writes.filter((write) => !isForOwner(write, plan)).length;
    if (written === this.#lookedAfter) {
      const isAwaiting = written > 0 && awaitsValue(planned);
      const spent = PAUSES_MS.slice(0, this.#pauses + 1).reduce((sum, each) => sum + each, 0);
      const ms = PAUSES_MS[this.#pauses];
      if (!isAwaiting || ms === undefined || spent > (this.#options.waitMs ?? Infinity)) return false;
      this.#pauses++;
      yield { do: "sleep", ms, idle: true };
    }
    this.#lookedAfter = written;
    yield* this.#read(observed.map(({ scope }) => ({ verb: "read", ...scope })));
    return true;
  }

  #settled(planned: Planned): Outcome {
    return settled(this.#findings(planned), this.#retryAfterMs, planned.plan.requeueAfterMs);
  }

  *#readAndPlan(): Machine<Either<Outcome, Planned>> {
    for (let round = 0; ; round++) {
      if (this.#options.signal?.aborted) return left(retry("it was aborted", this.#findings()));
      if (this.#ownerIsGone) {
        if (isTerminating(this.#advanced ?? this.#input.owner)) return left(settled(this.#findings(), 0));
        return left(retry(`${describe(identityOf(this.#input.owner))} no longer exists`, this.#findings()));
      }
      const serverNow = this.#options.now === undefined ? yield* serverTime() : undefined;
      const pass = {
        serverNow,
        failures: this.#failures,
        sent: this.#sent,
        canRead: round < MAX_READ_ROUNDS,
        advanced: this.#advanced,
      };
      const planned = this.#plan(pass);
      if (isLeft(planned)) return left(invalid(planned.left, this.#findings()));
      const { plan, dryRuns } = (this.#planned = planned.right);
      const endless = pass.canRead ? undefined : endlessReadsProblem(plan, this.#input.desired);
      if (endless !== undefined) return left(settled({ ...this.#findings(), problems: [endless] }, 0));
      if (plan.reads.length + dryRuns.length === 0 || !pass.canRead) return planned;
      if (plan.reads.length > 0) yield* this.#read(plan.reads);
      else this.#setDryRuns([...(this.#knowledge.dryRuns ?? []), ...(yield* tryAll(dryRuns, plan.manager))]);
    }
  }

  #plan(pass: Pass): Checked<Planned> {
    return (
      this.#preparation?.memo?.plan(this.#knowledge, this.#input, pass) ?? planPass(this.#knowledge, this.#input, pass)
    );
  }

  *#read(reads: readonly Read[]): Machine<void> {
    const result = yield* readAll(reads, this.#knowledge, new Catalog(this.#knowledge, this.#input.definitions));
    this.#knowledge = result.knowledge;
    this.#retryAfterMs = Math.max(this.#retryAfterMs, result.retryAfterMs);
    this.#noticeOwner(result.edits);
  }

  #setDryRuns(answers: Iterable<readonly [string, DryRunAnswer]>): void {
    if (this.#knowledge.dryRuns !== undefined) this.#knowledge = { ...this.#knowledge, dryRuns: new Map(answers) };
  }

  #learn({ steps, notes }: Plan, report: Report): void {
    this.#knowledge = withEdits(this.#knowledge, report.edits);
    // A refusal may not outlast these writes. And a reply tells what the same apply would do again.
    const accepted = [...(this.#knowledge.dryRuns ?? [])].filter(([, answer]) => !isLeft(answer));
    this.#setDryRuns([...accepted, ...steps.flatMap((step) => asDryRun(step, report.replies.get(step.id)))]);
    this.#sent = new Map([
      ...(this.#sent ?? []),
      ...report.timedOut.map((id) => [id, "timed-out"] as const),
      ...report.writes.map(({ step }) => [step, "stored"] as const),
    ]);
    this.#failures = failuresAfter(this.#failures ?? new Map(), report);
    const stoppedAtCheck = report.stale.length > 0 && report.stale.every(({ id }) => report.checked.includes(id));
    this.#justChecked = stoppedAtCheck ? [...this.#justChecked, ...report.checked] : [];
    this.#writes = this.#writes.concat(report.writes);
    this.#advanced = report.advanced ?? this.#advanced;
    this.#notes.keep(notes, report.notes);
    this.#retryAfterMs = Math.max(this.#retryAfterMs, report.retryAfterMs);
    this.#noticeOwner(report.edits);
  }

  #noticeOwner(edits: readonly Edit[]): void {
    const { owner } = this.#input;
    const last = edits.findLast(([identity]) => sameIdentity(identity, identityOf(owner)));
    if (last !== undefined && owner.metadata.uid) this.#ownerIsGone = last[1] === undefined;
  }

  /** The cases in which planning again would not help. */
  #endingAfter(planned: Planned, { aborted, failures, stale, writes }: Report): Outcome | undefined {
    const { steps, blocked } = planned.plan;
    // Readiness is left out: this plan judged objects as written, and they may not have been.
    const findings = { ...this.#findings(), problems: [...blocked, ...problemsIn(failures)] };
    if (aborted) return retry("it was aborted", findings);
    const fenceFailed = steps[0]?.action === "confirm" && failures.has(steps[0].id);
    const changedNothing =
      stale.length + failures.size === 0 &&
      steps.every(({ action }) => action !== "call") &&
      writes.every(({ action, replaced }) => action !== "create" && action !== "delete" && replaced === undefined);
    if (fenceFailed) return settled(findings, this.#retryAfterMs);
    return changedNothing ? this.#settled(planned) : undefined;
  }

  #findings(planned?: Planned): Findings {
    const { blocked = [], notes = [] }: Partial<Plan> = planned?.plan ?? {};
    return {
      writes: this.#writes,
      problems: blocked,
      notes: this.#notes.with(notes),
      ...(planned && { unready: planned.unready() }),
      ...(this.#unseen.length > 0 && { unseen: this.#unseen }),
    };
  }
}
