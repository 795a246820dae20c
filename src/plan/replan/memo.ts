/*
 * Cache: plans again, and redoes only what a change can have touched. There are three ways, cheapest first: the last
 * plan as it is, a plan of the members that are awake, and a full plan. test/property/replan.test.ts holds all to `plan`.
 */
import { isLeft, right } from "fp-ts/lib/Either.js";
import { constant } from "fp-ts/lib/function.js";
import type { Checked } from "../../model/decode/input-error.js";
import { NONE } from "../../model/json/json.js";
import { answersHold, areSame, type Answers } from "../../snapshot/recording.js";
import type { Knowledge } from "../../snapshot/snapshot.js";
import type { Revision } from "../../snapshot/store.js";
import type { CheckedInput } from "../input/check.js";
import { planPass, type Pass, type Planned } from "../plan.js";
import type { Facts } from "../rules/facts.js";
import { onlyAwake, woken } from "./awake.js";
import { asSleeper, baselineOf, stillApplies, type Baseline, type Sleeper } from "./baseline.js";

export interface Memo {
  readonly baseline: Baseline;
  /** The version of the store that `awake` and `quiet` are true of. Held weakly, or an idle owner would keep its ancestors. */
  readonly revision: WeakRef<Revision>;
  readonly awake: readonly Sleeper[];
  /** How often a member was decided that a new baseline would let rest. */
  readonly wasted: number;
  readonly quiet: Quiet | undefined;
}

/** A plan with nothing to do, which time and entropy have no bearing on until `wakeAt`. */
interface Quiet extends Pick<Knowledge, "coverage" | "verbatim"> {
  readonly planned: Planned;
  readonly answers: Answers;

  readonly now: number | undefined;
  readonly wakeAt: number;
}

export interface Replanned {
  readonly planned: Planned;
  readonly memo: Memo | undefined;
}

/** Up to this many edits, or as many as there are sleepers, following them is cheaper than looking at each sleeper. */
const FEW_EDITS = 32;

export function replanPass(
  knowledge: Knowledge,
  input: CheckedInput,
  earlier: Memo | undefined,
  pass: Pass = {},
): Checked<Replanned> {
  const { status, standardConditions } = input.desired;
  const judgesReadiness = pass.canRead !== undefined || typeof status === "function" || standardConditions === true;
  const fits =
    earlier && (earlier.baseline.judgesReadiness || !judgesReadiness) && earlier.wasted <= earlier.baseline.count;
  const memo = fits ? broughtUpTo(knowledge, input, earlier) : undefined;
  if (memo?.quiet !== undefined && isUntroubled(knowledge, pass))
    return right({ planned: asOf(memo.quiet, timeOf(input)), memo });

  const result = planWith(memo, knowledge, input, pass);
  // Errors come in the order of the input, which only a full plan keeps.
  if (isLeft(result)) return memo === undefined ? result : planWith(undefined, knowledge, input, pass);
  const { planned } = result.right;
  if (planned.facts === undefined || planned.facts.wanted.resting !== undefined) return result;

  const baseline = baselineOf(planned.facts, input, knowledge, judgesReadiness);
  const fresh = baseline && {
    baseline,
    revision: new WeakRef(knowledge.store.revision),
    awake: [],
    wasted: 0,
    quiet: undefined,
  };
  // A full plan has read every member. One without the sleepers shows what else the result rests on.
  return fresh && isQuiet(planned, planned.facts, knowledge, pass)
    ? planWith(fresh, knowledge, input, pass)
    : right({ planned, memo: fresh });
}

function planWith(memo: Memo | undefined, knowledge: Knowledge, input: CheckedInput, pass: Pass): Checked<Replanned> {
  const result = planPass(knowledge, input, { ...pass, shortcut: memo && onlyAwake(memo.baseline, memo.awake) });
  if (isLeft(result)) return result;
  const { facts, members, questions } = result.right;
  if (memo === undefined || members !== memo.baseline.members) return right({ planned: result.right, memo });
  const { baseline } = memo;
  // What the sleepers asked about still has to be watched.
  const planned = { ...result.right, questions: baseline.questions.concat(questions) };
  if (facts === undefined) return right({ planned, memo });
  const wasted =
    memo.wasted + facts.decisions.filter((each) => asSleeper(each, facts, baseline.judgesReadiness)).length;
  return right({ planned, memo: { ...memo, wasted, quiet: quietOf(planned, facts, knowledge, pass, baseline) } });
}

/** Nothing if its baseline is of no more use. It has a quiet plan only if that is still the plan. */
export function broughtUpTo(knowledge: Knowledge, input: CheckedInput, memo: Memo): Memo | undefined {
  const { store } = knowledge;
  const since = memo.revision.deref();
  const edited = since && store.editedSince(since, Math.max(FEW_EDITS, memo.baseline.count));
  if (!stillApplies(memo.baseline, knowledge, input, edited)) return undefined;
  let awake: readonly Sleeper[];
  try {
    awake = woken(memo.baseline, memo.awake, store, edited);
  } catch {
    // A live object is not JSON, which a full plan reports.
    return undefined;
  }
  const { quiet } = memo;
  const holds =
    quiet &&
    areSame(awake, memo.awake) &&
    isTimely(quiet, knowledge, input) &&
    answersHold(quiet.answers, store, edited);
  return {
    baseline: memo.baseline,
    revision: new WeakRef(store.revision),
    awake,
    wasted: memo.wasted,
    quiet: holds ? quiet : undefined,
  };
}

const timeOf = ({ options: { now } }: CheckedInput): number | undefined =>
  now === undefined ? undefined : new Date(now).getTime();

function isTimely(quiet: Quiet, { coverage, verbatim }: Knowledge, input: CheckedInput): boolean {
  const now = timeOf(input);
  const isInTime =
    now === undefined || quiet.now === undefined ? now === quiet.now : now >= quiet.now && now < quiet.wakeAt;
  return isInTime && coverage === quiet.coverage && verbatim === quiet.verbatim;
}

function isUntroubled({ dryRuns }: Knowledge, { failures, sent }: Pass): boolean {
  return !dryRuns?.size && !failures?.size && !sent?.size;
}

function isQuiet({ plan, dryRuns }: Planned, { owner }: Facts, knowledge: Knowledge, pass: Pass): boolean {
  const open =
    plan.steps.length + plan.blocked.length + plan.reads.length + dryRuns.length + owner.records.pending.length;
  return open === 0 && isUntroubled(knowledge, pass);
}

function quietOf(
  planned: Planned,
  facts: Facts,
  knowledge: Knowledge,
  pass: Pass,
  { judgesReadiness }: Baseline,
): Quiet | undefined {
  if (!isQuiet(planned, facts, knowledge, pass)) return undefined;
  const unready = judgesReadiness ? planned.unready() : NONE;
  return {
    planned: { ...planned, facts: undefined, unready: constant(unready) },
    answers: facts.view.answers(),
    coverage: knowledge.coverage,
    verbatim: knowledge.verbatim,

    now: facts.now,
    wakeAt: facts.derived.wakeAt ?? Infinity,
  };
}

function asOf({ planned, wakeAt }: Quiet, now = 0): Planned {
  return wakeAt === Infinity ? planned : { ...planned, plan: { ...planned.plan, requeueAfterMs: wakeAt - now } };
}
