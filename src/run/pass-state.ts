// What one pass has read, written and been refused so far, and the next plan that follows from it.
import { isLeft, left, type Either } from "fp-ts/lib/Either.js";
import type { Checked } from "../model/decode/input-error.js";
import { isTerminating, type ApiObject } from "../model/object.js";
import type { Outcome, Written } from "../model/outcome.js";
import type { Problem, Read } from "../model/problem.js";
import { describe, identityOf, identityOfRef, sameIdentity } from "../model/ref.js";
import type { Setback } from "../model/rejection.js";
import type { Plan } from "../model/step.js";
import type { CheckedInput } from "../plan/input/check.js";
import { planPass, type Pass, type Planned } from "../plan/plan.js";
import { endlessReadsProblem } from "../plan/progress.js";
import { preparedFrom, type Preparation, type Prepared } from "../plan/replan/prepared.js";
import { Catalog } from "../snapshot/catalog.js";
import type { DryRunAnswer } from "../snapshot/dry-runs.js";
import { knowledgeOf, nothingKnown, withEdits, type Knowledge } from "../snapshot/snapshot.js";
import type { Edit } from "../snapshot/store.js";
import { asDryRun, tryAll } from "./dry-runs.js";
import type { Report } from "./execute.js";
import { failuresAfter } from "./failures.js";
import { targetsOf, unseenWrites } from "./lag.js";
import { serverTime, type Machine } from "./machine.js";
import { PassNotes } from "./notes.js";
import type { ReconcileOptions } from "./options.js";
import { invalid, retry, settled, type Findings } from "./outcome.js";
import { readAll } from "./read.js";

/** Each round of reads can reveal the next: the owner's kind, the owner, its kinds, their members, what those name. */
const MAX_READ_ROUNDS = 16;

export interface Learnt {
  readonly knowledge?: Knowledge;
  /** The last plan. */
  readonly planned?: Planned | undefined;
  /** For the next pass, if this one was given a prepared spec. */
  readonly prepared?: Prepared | undefined;
}

export class PassState {
  writes: readonly Written[] = [];
  retryAfterMs = 0;
  planned: Planned | undefined;
  readonly #input: CheckedInput;
  readonly #options: ReconcileOptions;
  readonly #preparation: Preparation | undefined;
  readonly #notes = new PassNotes();
  #knowledge: Knowledge;
  #failures: ReadonlyMap<string, Setback> | undefined;
  #sent: ReadonlyMap<string, "stored" | "timed-out"> | undefined;
  #unseen: readonly Written[] = [];
  #advanced: ApiObject | undefined;
  #ownerIsGone = false;

  constructor(
    input: CheckedInput,
    options: ReconcileOptions,
    makesDryRuns: boolean,
    preparation: Preparation | undefined,
  ) {
    this.#input = input;
    this.#options = options;
    this.#preparation = preparation;
    const known = options.snapshot === undefined ? nothingKnown() : knowledgeOf(options.snapshot);
    this.#knowledge = { ...known, isInPass: true, ...(makesDryRuns && { dryRuns: new Map() }) };
  }

  get learnt(): Learnt {
    return {
      knowledge: this.#knowledge,
      planned: this.planned,
      prepared: this.#preparation && preparedFrom(this.#preparation),
    };
  }

  /** Treats these steps as failed for the rest of the pass. Says whether there were any. */
  giveUp(steps: readonly (readonly [string, Problem])[]): boolean {
    if (steps.length === 0) return false;
    this.#failures = new Map([...(this.#failures ?? []), ...steps.map(([id, problem]) => [id, { problem }] as const)]);
    return true;
  }

  *catchUp(): Machine<void> {
    const { previous } = this.#options;
    const cache = this.#knowledge;
    const unseen = previous === undefined ? [] : unseenWrites(cache, previous);
    if (unseen.length === 0) return;
    const before = unseen.map(({ target }) => cache.store.get(identityOfRef(target)));
    yield* this.read(targetsOf(unseen).map((target) => ({ verb: "read", ...target })));
    const version = (object: ApiObject | undefined): string | undefined => object?.metadata.resourceVersion;
    this.#unseen = unseen.filter(
      ({ target }, index) => version(this.#knowledge.store.get(identityOfRef(target))) !== version(before[index]),
    );
  }

  settled(planned: Planned): Outcome {
    return settled(this.findings(planned), this.retryAfterMs, planned.plan.requeueAfterMs);
  }

  *readAndPlan(): Machine<Either<Outcome, Planned>> {
    for (let round = 0; ; round++) {
      if (this.#options.signal?.aborted) return left(retry("it was aborted", this.findings()));
      if (this.#ownerIsGone) {
        if (isTerminating(this.#advanced ?? this.#input.owner)) return left(settled(this.findings(), 0));
        return left(retry(`${describe(identityOf(this.#input.owner))} no longer exists`, this.findings()));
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
      if (isLeft(planned)) return left(invalid(planned.left, this.findings()));
      const { plan, dryRuns } = (this.planned = planned.right);
      const endless = pass.canRead ? undefined : endlessReadsProblem(plan, this.#input.desired);
      if (endless !== undefined) return left(settled({ ...this.findings(), problems: [endless] }, 0));
      if (plan.reads.length + dryRuns.length === 0 || !pass.canRead) return planned;
      if (plan.reads.length > 0) yield* this.read(plan.reads);
      else this.#setDryRuns([...(this.#knowledge.dryRuns ?? []), ...(yield* tryAll(dryRuns, plan.manager))]);
    }
  }

  #plan(pass: Pass): Checked<Planned> {
    return (
      this.#preparation?.memo?.plan(this.#knowledge, this.#input, pass) ?? planPass(this.#knowledge, this.#input, pass)
    );
  }

  *read(reads: readonly Read[]): Machine<void> {
    const result = yield* readAll(reads, this.#knowledge, new Catalog(this.#knowledge, this.#input.definitions));
    this.#knowledge = result.knowledge;
    this.retryAfterMs = Math.max(this.retryAfterMs, result.retryAfterMs);
    this.#noticeOwner(result.edits);
  }

  #setDryRuns(answers: Iterable<readonly [string, DryRunAnswer]>): void {
    if (this.#knowledge.dryRuns !== undefined) this.#knowledge = { ...this.#knowledge, dryRuns: new Map(answers) };
  }

  learn({ steps, notes }: Plan, report: Report): void {
    // No controller acts on such an update, so it casts no doubt on a status.
    const keepsGeneration = ({ step, action, target }: Written): boolean =>
      action === "update" &&
      report.replies.get(step)?.metadata.generation ===
        this.#knowledge.store.get(identityOfRef(target))?.metadata.generation;
    const stored = report.writes.filter((write) => !keepsGeneration(write));
    this.#knowledge = withEdits(this.#knowledge, report.edits);
    // A refusal may not outlast these writes. And a reply tells what the same apply would do again.
    const accepted = [...(this.#knowledge.dryRuns ?? [])].filter(([, answer]) => !isLeft(answer));
    this.#setDryRuns([...accepted, ...steps.flatMap((step) => asDryRun(step, report.replies.get(step.id)))]);
    this.#sent = new Map([
      ...(this.#sent ?? []),
      ...report.timedOut.map((id) => [id, "timed-out"] as const),
      ...stored.map(({ step }) => [step, "stored"] as const),
    ]);
    this.#failures = failuresAfter(this.#failures ?? new Map(), report);
    this.writes = this.writes.concat(report.writes);
    this.#advanced = report.advanced ?? this.#advanced;
    this.#notes.keep(notes, report.notes);
    this.retryAfterMs = Math.max(this.retryAfterMs, report.retryAfterMs);
    this.#noticeOwner(report.edits);
  }

  #noticeOwner(edits: readonly Edit[]): void {
    const { owner } = this.#input;
    const last = edits.findLast(([identity]) => sameIdentity(identity, identityOf(owner)));
    if (last !== undefined && owner.metadata.uid) this.#ownerIsGone = last[1] === undefined;
  }

  findings(planned?: Planned): Findings {
    const { blocked = [], notes = [] }: Partial<Plan> = planned?.plan ?? {};
    return {
      writes: this.writes,
      problems: blocked,
      notes: this.#notes.with(notes),
      ...(planned && { unready: planned.unready() }),
      ...(this.#unseen.length > 0 && { unseen: this.#unseen }),
    };
  }
}
