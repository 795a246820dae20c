// Cache: a plan that has nothing to do. It is returned as it is until a set rule would read something else, a member
// rule would return something else, or a time comes that `derive` has asked about.
import { toUndefined, tryCatch } from "fp-ts/lib/Option.js";
import { constant } from "fp-ts/lib/function.js";
import { NONE } from "../../model/json/json.js";
import type { Knowledge } from "../../snapshot/snapshot.js";
import { View } from "../../snapshot/view.js";
import { factsOf } from "../apply-rules.js";
import type { CheckedInput } from "../input/check.js";
import type { Circumstances } from "../input/context.js";
import type { Planned } from "../plan.js";
import type { Facts, WriteTask } from "../rules/facts.js";
import { result } from "../tasks/result.js";
import { CachedEvaluation } from "./cached-evaluation.js";
import type { MemberCache } from "./member-cache.js";
import type { MemberCalls } from "./member-calls.js";
import { Validity, type Answerer } from "./read-index.js";

/** The facts that lead to a snapshot. An idle owner must not keep one alive, so these are made anew for each check. */
const OF_ONE_PLAN = {
  view: undefined,
  wanted: undefined,
  writes: undefined,
  deletes: undefined,
  unwanted: undefined,
  eachMember: undefined,
  earlier: undefined,
};

interface KeptRun {
  readonly calls: MemberCalls<object>;
  readonly version: number | undefined;
  readonly facts: Omit<Facts, keyof typeof OF_ONE_PLAN>;
}

export interface IdlePlan {
  readonly planned: Planned;
  readonly cache: MemberCache;
  /** Of what the set rules, the guards and the status have read. */
  readonly validity: Validity;
  readonly runs: readonly KeptRun[];
  /** Whether `planned.unready` is known. Only `reconcile` asks for it. */
  readonly knowsUnready: boolean;
  readonly now: number | undefined;
  readonly wakeAt: number;
}

/** Nothing unless the plan is idle. `evaluation` is the one that made it. */
export function idlePlanOf(
  planned: Planned,
  evaluation: CachedEvaluation,
  knowledge: Knowledge,
  circumstances: Circumstances,
  knowsUnready: boolean,
): IdlePlan | undefined {
  const { plan, dryRuns, facts } = planned;
  const { cache, recorder } = evaluation;
  const open = plan.steps.length + plan.blocked.length + plan.reads.length + dryRuns.length + recorder.tasked.length;
  if (open > 0 || facts === undefined || cache === undefined) return undefined;
  const unready = knowsUnready ? planned.unready() : NONE;
  const runs = evaluation.runs.map(({ calls, facts: seen }) => ({
    calls,
    version: calls.version,
    facts: { ...seen, ...OF_ONE_PLAN },
  }));
  if (runs.some(({ version }) => version === undefined)) return undefined;
  // The other fields follow from these and from the objects that were read.
  const fields = recorder.reads.fields.filter((name) => name in circumstances);
  return {
    planned: { ...planned, facts: undefined, members: cache.wanted, unready: constant(unready) },
    cache,
    validity: new Validity({ ...recorder.reads, fields }, sourceOf(knowledge, circumstances)),
    runs,
    knowsUnready,
    now: circumstances.now,
    wakeAt: facts.derived.wakeAt ?? Infinity,
  };
}

/** The plan, if planning again would give the same. */
export function ifStillIdle(
  idle: IdlePlan,
  knowledge: Knowledge,
  input: CheckedInput,
  circumstances: Circumstances,
): Planned | undefined {
  const { planned, cache, validity, wakeAt } = idle;
  const { now } = circumstances;
  const isInTime = now === undefined || idle.now === undefined ? now === idle.now : now >= idle.now && now < wakeAt;
  const holds =
    isInTime &&
    cache.appliesTo(knowledge, input.options) &&
    validity.holds(sourceOf(knowledge, circumstances)) &&
    membersAgree(idle, knowledge, input, circumstances);
  if (!holds) return undefined;
  return wakeAt === Infinity ? planned : { ...planned, plan: { ...planned.plan, requeueAfterMs: wakeAt - (now ?? 0) } };
}

function sourceOf(knowledge: Knowledge, circumstances: Circumstances): Answerer {
  return { knowledge, field: (name) => circumstances[name as keyof Circumstances] };
}

/** Makes the calls whose reads have changed, and tells whether each returned what it did before. */
function membersAgree(
  { cache, runs }: IdlePlan,
  knowledge: Knowledge,
  input: CheckedInput,
  circumstances: Circumstances,
): boolean {
  const evaluation = new CachedEvaluation(knowledge, cache);
  const view = new View(knowledge, input.definitions, evaluation.recorder);
  const noTasks = evaluation.taskIndex<WriteTask>();
  const agrees = ({ calls, version, facts }: KeptRun): boolean => {
    const context = { ...facts, ...circumstances, view, writes: noTasks, deletes: noTasks, earlier: result() };
    const { wanted, ...pass } = evaluation.use(cache, context);
    evaluation.inCalls(() => calls.update(factsOf({ ...context, wanted }, evaluation, cache.links, {}), pass));
    return calls.version === version;
  };
  // A live object that is not JSON makes a rule throw. Planning again reports it.
  return toUndefined(tryCatch(() => runs.every(agrees))) === true;
}
