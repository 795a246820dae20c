// Runs the steps of one plan along `after`.
import { isLeft } from "fp-ts/lib/Either.js";
import type { ApiObject } from "../model/object.js";
import type { Written } from "../model/outcome.js";
import type { Problem } from "../model/problem.js";
import { formatGroupKind, groupOf, identityOfRef, keyOf, sameIdentity, versionOf } from "../model/ref.js";
import type { Rejection, Setback } from "../model/rejection.js";
import { isWrite, type Plan, type Step } from "../model/step.js";
import { isForOwner } from "../plan/progress.js";
import type { Edit } from "../snapshot/store.js";
import { call } from "./call.js";
import { confirm, verify, wait, WAIT_MS } from "./checks.js";
import { GroupDiscovery } from "./discover.js";
import type { Machine } from "./machine.js";
import type { RunOptions, StepEvent } from "./options.js";
import { StoppingPods } from "./pods.js";
import { StepQueue } from "./step-queue.js";
import { failed, type StepResult } from "./step-result.js";
import { performWrite } from "./write.js";

export interface Report {
  readonly writes: Written[];
  readonly edits: Edit[];
  readonly notes: Problem[];
  /** What the server stored for each write, by the id of its step. */
  readonly replies: Map<string, ApiObject>;
  /** The ids of the writes that may yet be stored. */
  readonly timedOut: string[];
  /** By the id of the step that failed. */
  readonly failures: Map<string, Setback>;
  /** The steps that found the cluster other than the plan saw it. */
  readonly stale: Step[];
  /** The ids of the exact `verify` steps that got an answer, whatever it was. */
  readonly checked: string[];
  /** The owner, as our last write to it left it. */
  advanced: ApiObject | undefined;
  retryAfterMs: number;
  aborted: boolean;
}

/** After this many requests in a row without an answer, a kind's other steps are left for the next pass. */
const MAX_UNANSWERED = 3;

/** `justChecked` are the ids of checks that need no read, such as a `verify` whose answer this plan was made from. */
export function* execute(plan: Plan, options: RunOptions, justChecked: readonly string[] = []): Machine<Report> {
  const execution = new Execution(plan, options, justChecked);
  yield { do: "all", next: () => execution.next() };
  yield* execution.skipTheRest();
  return execution.report;
}

class Execution {
  readonly report: Report = {
    writes: [],
    edits: [],
    notes: [],
    replies: new Map(),
    timedOut: [],
    failures: new Map(),
    stale: [],
    checked: [],
    advanced: undefined,
    retryAfterMs: 0,
    aborted: false,
  };
  readonly #plan: Plan;
  readonly #options: RunOptions;
  readonly #queue: StepQueue;
  readonly #ended = new Set<Step>();
  readonly #results = new Map<string, { readonly result: string }>();
  readonly #discovery = new GroupDiscovery();
  readonly #stopping = new StoppingPods();
  readonly #outages = new Map<string, { readonly count: number; readonly problem: Problem }>();
  readonly #newDefinitions: ReadonlySet<string>;
  /** The deletes that have a wait step of their own. */
  readonly #awaited: ReadonlySet<string>;
  /** The objects whose status the plan rests on as well. */
  readonly #observed: ReadonlySet<string>;

  /** The calls whose results a later step stores. */
  readonly #bound: ReadonlySet<string>;
  readonly #justChecked: ReadonlySet<string>;

  constructor(plan: Plan, options: RunOptions, justChecked: readonly string[]) {
    this.#justChecked = new Set(justChecked);
    this.#plan = plan;
    this.#options = options;
    this.#queue = new StepQueue(plan.steps);
    const parts = plan.steps.flatMap((step) => (isWrite(step) && step.bindings?.flatMap((each) => each.parts)) || []);
    this.#bound = new Set(
      parts.flatMap((part) => (typeof part !== "string" && part.field === "result" ? part.step : [])),
    );
    this.#awaited = new Set(
      plan.steps.flatMap((step) => (step.action === "wait" && step.until === "gone" ? step.after : [])),
    );
    this.#observed = new Set(
      plan.steps.flatMap((step) =>
        step.action === "verify" && step.exact
          ? step.accounted.map(({ name, namespace }) => keyOf(identityOfRef({ ...step.scope, name, namespace })))
          : [],
      ),
    );
    this.#newDefinitions = new Set(
      plan.steps.flatMap((step) => (step.action === "wait" && step.until === "established" ? step.target.name : [])),
    );
  }

  next(): Machine<void> | undefined {
    const step = this.report.aborted ? undefined : this.#queue.next();
    return step && this.#run(step);
  }

  *skipTheRest(): Machine<void> {
    for (const step of this.#plan.steps) if (!this.#ended.has(step)) yield* this.#end(step, "skipped");
  }

  *#run(step: Step): Machine<void> {
    const kind = formatGroupKind(identityOfRef({ name: "", ...(step.action === "verify" ? step.scope : step.target) }));
    const outage = this.#outages.get(kind);
    const result: StepResult =
      outage !== undefined && outage.count >= MAX_UNANSWERED
        ? { result: "failed", edits: [], problem: outage.problem }
        : yield* this.#perform(step);
    const problem = result.result === "failed" ? result.problem : undefined;
    if (result.result !== "failed") this.#outages.delete(kind);
    else if (result.failure !== undefined && suggestsOutage(result.failure.rejection))
      this.#outages.set(kind, { count: (this.#outages.get(kind)?.count ?? 0) + 1, problem: result.problem });
    else if (result.failure !== undefined) this.#outages.delete(kind);
    this.#record(step, result);
    yield* this.#end(step, result.result, problem);
  }

  *#perform(step: Step): Machine<StepResult> {
    if (this.#justChecked.has(step.id)) return { result: "done", edits: [] };
    if (step.action === "call") return yield* call(step, this.#plan, this.#bound.has(step.id), this.#options);
    const { apiVersion, kind } = step.action === "verify" ? step.scope : step.target;
    const group = groupOf(apiVersion);
    let { resource } = step;
    if (resource === undefined) {
      const found = yield* this.#discovery.find({ group, version: versionOf(apiVersion), kind });
      if (isLeft(found)) return failed(step, found.left, "the discovery of its kind");
      resource = found.right?.plural;
    }
    if (resource === undefined) {
      const cause = `the server does not serve ${kind} in ${apiVersion}`;
      const problem: Problem = { code: "unknown-kind", target: step.target, cause, remedy: "Install its CRD." };
      return { result: "failed", edits: [], problem };
    }
    if (step.action === "confirm") return yield* confirm(step, resource);
    if (step.action === "wait") return yield* wait(step, resource, this.#options);
    if (step.action === "verify") return yield* verify(step, resource);
    const { waitMs = WAIT_MS } = this.#options;
    const pods = step.action === "delete" && step.afterPods && (yield* this.#stopping.untilNoneNames(step, waitMs));
    if (pods && pods.result !== "done") return pods;
    const definitionLagMs = this.#newDefinitions.has(`${resource}.${group}`) ? waitMs : 0;
    const deletionWaitMs = this.#awaited.has(step.id) ? 0 : waitMs;
    const { manager } = this.#plan;
    return yield* performWrite(step, {
      manager,
      resource,
      replies: this.report.replies,
      results: this.#results,
      definitionLagMs,
      deletionWaitMs,
      mayResend: !this.#observed.has(keyOf(identityOfRef(step.target))) || isForOwner(step, this.#plan),
    });
  }

  #record(step: Step, result: StepResult): void {
    const { report } = this;
    for (const edit of result.edits) report.edits.push(edit);
    if (step.action === "verify" && step.exact && result.result !== "failed") report.checked.push(step.id);
    if (result.result === "stale") report.stale.push(step);
    else if (result.result === "failed") {
      report.failures.set(step.id, { problem: result.problem, rejection: result.failure?.rejection });
      report.retryAfterMs = Math.max(report.retryAfterMs, result.failure?.retryAfterMs ?? 0);
      if (result.failure?.timedOut && isWrite(step)) report.timedOut.push(step.id);
      report.aborted ||= result.failure?.aborted === true;
    } else {
      if (result.returned !== undefined) this.#results.set(step.id, { result: result.returned });
      this.#queue.done(step);
      if (!isWrite(step)) return;
      const { id, action, target } = step;
      report.writes.push({ step: id, action, target, ...(result.replaced && { replaced: result.replaced }) });
      report.notes.push(...(result.notes ?? []));
      if (result.reply === undefined) return;
      this.report.replies.set(id, result.reply);
      if (sameIdentity(identityOfRef(target), identityOfRef(this.#plan.owner))) report.advanced = result.reply;
    }
  }

  *#end(step: Step, result: StepEvent["result"], problem?: Problem): Machine<void> {
    this.#ended.add(step);
    const { id, action, target, reason } = step;
    const progress = { ended: this.#ended.size, total: this.#plan.steps.length };
    yield { do: "report", event: { id, action, target, reason, result, ...(problem && { problem }), ...progress } };
  }
}

/** A webhook that fails may intercept only some objects, so it says nothing about the next request. */
function suggestsOutage({ code, isFromWebhook }: Rejection): boolean {
  return code === "unanswered" && !isFromWebhook;
}

/** One problem can be that of several steps, and is listed once. */
export function problemsIn(failures: Report["failures"]): Problem[] {
  return [...new Set([...failures.values()].map(({ problem }) => problem))];
}
