// The table of contents: check the input, collect what is wanted, apply the rules, resolve, and add the owner's steps.
import { sequenceT } from "fp-ts/lib/Apply.js";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import {
  unlessErrors,
  Validation,
  type Checked,
  type InputError,
  type InputErrors,
} from "../model/decode/input-error.js";
import type { DesiredArgument } from "../model/desired.js";
import { extended } from "../model/json/copy.js";
import { NONE } from "../model/json/json.js";
import { isTerminating, type ApiObject, type KubeObject } from "../model/object.js";
import type { PlanOptions } from "../model/plan-options.js";
import type { Read } from "../model/problem.js";
import type { Identity } from "../model/ref.js";
import type { Plan } from "../model/step.js";
import type { AnyStatus } from "../model/typed.js";
import type { DryRun } from "../snapshot/dry-runs.js";
import { checkingLiveObjects } from "../snapshot/live-values.js";
import { checkSnapshot, type Knowledge, type Snapshot } from "../snapshot/snapshot.js";
import { View, type Asked } from "../snapshot/view.js";
import { applyRules } from "./apply-rules.js";
import { inputFor, repeatedJobs } from "./derive/wanted.js";
import { DIRECT, type Evaluation } from "./evaluation.js";
import * as guards from "./guards/index.js";
import { checkInput, definitionsAmong, type CheckedInput } from "./input/check.js";
import { contextFor, isPaused, type Context, type PassSoFar, type PlanInput } from "./input/context.js";
import { hasChanged, ownerChanged, ownerErrors, ownerProblem } from "./input/owner.js";
import { select } from "./input/refs.js";
import { maskedError } from "./owner/masks.js";
import { withOwnerSteps, type Assembled } from "./owner/owner-steps.js";
import { PHASES, type Phase } from "./phases.js";
import { resolveInTurn } from "./resolve/turns.js";
import { withChangesKnown } from "./rules/changing.js";
import type { Facts, Guard } from "./rules/facts.js";
import { inventoryScopes } from "./rules/removals/inventory.js";
import type { Observation } from "./tasks/observation.js";

const GUARDS: readonly Guard[] = Object.values(guards);

/** The steps that bring the cluster to what is desired. Pure: equal input, in any order, gives an equal plan. */
export function plan<Owner extends KubeObject = KubeObject, Status extends AnyStatus = AnyStatus>(
  snapshot: Snapshot,
  desired: DesiredArgument<Owner, Status>,
  options: PlanOptions = {},
): E.Either<InputErrors, Plan> {
  return pipe(
    sequenceT(Validation)(checkSnapshot(snapshot, "snapshot"), checkInput(desired, options)),
    E.flatMap(([knowledge, input]) => planPass(knowledge, input)),
    E.map((planned) => planned.plan),
  );
}

/** What `reconcile` knows beyond the snapshot. */
export interface Pass extends PassSoFar {
  /** Whether `plan.reads` will be made. Then planning stops early while the set itself is unread. */
  readonly canRead?: boolean;
  /** The owner as our own writes have left it, which does not count as a change. */
  readonly advanced?: ApiObject | undefined;
  /** Default: `PHASES`. */
  readonly phases?: readonly Phase[];
}

export interface Planned extends Pick<Assembled, "unready"> {
  readonly plan: Plan;
  /** With their answers, the plan may be another. */
  readonly dryRuns: readonly DryRun[];
  readonly members: { readonly has: (identity: Identity) => boolean; readonly values: () => readonly Identity[] };
  readonly questions: readonly Asked[];
  /** The objects whose change would let the plan go on. */
  readonly observed: readonly Observation[];
  /** What the rules worked from, unless planning stopped early, ran them twice or put off an error. */
  readonly facts?: Facts | undefined;
  /** What the steps were chosen from, unless planning stopped early. It has the tasks that are held too. */
  readonly lastFacts?: Facts | undefined;
}

export function planPass(
  knowledge: Knowledge,
  checked: CheckedInput,
  pass: Pass = {},
  evaluation = DIRECT,
): Checked<Planned> {
  const view = new View(knowledge, checked.definitions, evaluation.recorder);
  return checkingLiveObjects(knowledge, () => {
    const context = contextFor(view, checked, pass);
    const input = inputFor(checked, context, undefined, evaluation.collector);
    const undefinedKinds = definitionsAmong(input.derived.manifests).filter(
      ({ metadata }) => !checked.definitions.some((known) => known.metadata.name === metadata.name),
    );
    if (undefinedKinds.length > 0)
      return planPass(knowledge, { ...checked, definitions: [...checked.definitions, ...undefinedKinds] }, pass);
    const { steps, blocked, notes, unready, errors, observed, wakeAt, facts, lastFacts } = planSet(
      checked,
      input,
      pass,
      evaluation,
    );
    // The outcome will judge every member, which can take further reads.
    if (pass.canRead && steps.length === 0) unready();
    const { manager, owner, now = 0 } = context;
    const wake = wakeAt !== undefined && { requeueAfterMs: wakeAt - now };
    const planned: Plan = {
      version: 1,
      manager,
      owner: owner.target,
      steps,
      blocked,
      notes,
      reads: view.unanswered,
      ...wake,
    };
    const defersErrors = pass.canRead && checked.errors.length === 0 && readsMayFix(errors, planned.reads);
    return unlessErrors(defersErrors ? [] : errors, {
      plan: planned,
      unready,
      observed,
      members: input.wanted,
      facts: errors.length === 0 ? facts : undefined,
      lastFacts,
      questions: view.questions,
      dryRuns: isPaused(context) ? NONE : view.untried,
    });
  });
}

interface PlannedSet extends Assembled, Pick<Planned, "observed" | "facts" | "lastFacts"> {
  readonly wakeAt?: number | undefined;
}

const NOTHING: PlannedSet = {
  steps: NONE,
  blocked: NONE,
  notes: NONE,
  unready: () => NONE,
  errors: NONE,
  observed: NONE,
};

function planSet(
  checked: CheckedInput,
  input: PlanInput,
  { canRead, advanced, phases = PHASES }: Pass,
  evaluation: Evaluation,
): PlannedSet {
  const { owner, desired } = input;
  const unfit = ownerProblem(owner, desired);
  if (unfit !== undefined) return { ...NOTHING, blocked: [unfit], errors: inputErrors(checked, input) };

  const scopes = inventoryScopes(input);
  if (canRead) askForSelections(input);
  if (canRead && input.view.unanswered.length > 0) return { ...NOTHING, errors: inputErrors(checked, input) };

  const facts = withChangesKnown(applyRules(input, scopes, phases, evaluation), (changing) =>
    applyRules(inputFor(checked, input, changing), scopes, phases, DIRECT),
  );
  const guards = GUARDS.map((guard) => guard(facts));
  const assembled = withOwnerSteps(facts, resolveInTurn(facts, guards));
  const errors = inputErrors(checked, facts, [...facts.earlier.errors, ...assembled.errors]);
  const isOutdated = assembled.steps.length > 0 && hasChanged(advanced ?? owner.rendered, owner.object);
  return isOutdated
    ? { ...NOTHING, blocked: [ownerChanged(owner)], notes: assembled.notes, errors }
    : extended(assembled, {
        errors,
        observed: facts.earlier.observed,
        wakeAt: facts.derived.wakeAt,
        facts: facts.derived === input.derived ? facts : undefined,
        lastFacts: facts,
      });
}

function inputErrors(
  checked: CheckedInput,
  input: PlanInput,
  later: readonly InputError[] = NONE,
): readonly InputError[] {
  const { owner, wanted, derived } = input;
  // What `derive` returns without its answers may be wrong in any way.
  const counts = ({ at }: InputError): boolean =>
    derived.unknown === undefined || !at.some((place) => place.startsWith("derive"));
  const given = isTerminating(owner.object) ? NONE : [...checked.errors, ...repeatedJobs(checked, input)];
  const errors = [...ownerErrors(owner), ...given, ...derived.errors, ...[...wanted.errors, ...later].filter(counts)];
  return errors.map((error) => maskedError(error, derived.secrets, input));
}

/** Reads may still fix a conflict that comes from a missing schema, or a function that threw for want of an object. */
function readsMayFix(errors: Assembled["errors"], reads: readonly Read[]): boolean {
  return (
    reads.length > 0 &&
    (reads.some(({ verb }) => verb === "discover") || errors.every(({ code }) => code === "callback"))
  );
}

/** So that they are read in the same round as the inventory. */
function askForSelections(context: Context): void {
  const { sweep: sweeps = [], contributions = [] } = context.desired;
  for (const each of [...sweeps, ...contributions.map(({ target }) => target)])
    if ("matchLabels" in each) select(each, context);
}
