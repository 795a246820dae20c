// The table of contents: check the input, collect what is wanted, apply the rules, resolve, and add the owner's steps.
import { sequenceT } from "fp-ts/lib/Apply.js";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { unlessErrors, Validation, type Checked, type InputErrors } from "../model/decode/input-error.js";
import type { DesiredArgument, PlanOptions } from "../model/desired.js";
import { extended } from "../model/json/copy.js";
import { NONE } from "../model/json/json.js";
import { isTerminating, type ApiObject, type KubeObject } from "../model/object.js";
import type { Read } from "../model/problem.js";
import type { Plan } from "../model/step.js";
import type { AnyStatus } from "../model/typed.js";
import type { DryRun } from "../snapshot/dry-runs.js";
import { checkSnapshot, type Knowledge, type Snapshot } from "../snapshot/snapshot.js";
import { View } from "../snapshot/view.js";
import * as edges from "./edges/index.js";
import * as guards from "./guards/index.js";
import { checkInput, type CheckedInput } from "./input/check.js";
import { contextFor, type Context, type PlanInput } from "./input/context.js";
import { hasChanged, isOwnerItself, ownerChanged, ownerErrors, ownerProblem } from "./input/owner.js";
import { select } from "./input/refs.js";
import { collectWanted } from "./input/wanted.js";
import { checkingLiveObjects } from "./live-values.js";
import { withOwnerSteps, type Assembled } from "./owner/owner-steps.js";
import { resolve } from "./resolve/resolve.js";
import { applyRules } from "./rules/apply-rules.js";
import type { Guard, Rule } from "./rules/facts.js";
import * as rules from "./rules/index.js";
import { inventoryScopes } from "./rules/removals/inventory.js";
import type { Failures, Sent } from "./tasks/step-id.js";

const RULES: readonly Rule[] = [...Object.values(rules), ...Object.values(edges)];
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
export interface Pass {
  readonly failures?: Failures;
  readonly sent?: Sent;
  readonly serverNow?: number | undefined;
  /** Whether `plan.reads` will be made. Then planning stops early while the set itself is unread. */
  readonly canRead?: boolean;
  /** The owner as our own writes have left it, which does not count as a change. */
  readonly advanced?: ApiObject | undefined;
}

export interface Planned extends Pick<Assembled, "unready"> {
  readonly plan: Plan;
  /** With their answers, the plan may be another. */
  readonly dryRuns: readonly DryRun[];
}

export function planPass(knowledge: Knowledge, checked: CheckedInput, pass: Pass = {}): Checked<Planned> {
  const view = new View(knowledge, checked.definitions);
  return checkingLiveObjects(view, () => {
    const context = contextFor(view, checked, pass);
    const { steps, blocked, notes, unready, errors } = planSet(checked, context, pass);
    const { manager, owner } = context;
    const planned: Plan = { version: 1, manager, owner: owner.target, steps, blocked, notes, reads: view.unanswered };
    const defersErrors = pass.canRead && checked.errors.length === 0 && readsMayFix(errors, planned.reads);
    return unlessErrors(defersErrors ? [] : errors, { plan: planned, unready, dryRuns: view.untried });
  });
}

const NOTHING: Assembled = { steps: NONE, blocked: NONE, notes: NONE, unready: () => NONE, errors: NONE };

function planSet(checked: CheckedInput, context: Context, { canRead, advanced }: Pass): Assembled {
  const { owner, desired } = context;
  // A terminating owner wants no members, so no mistake in them can hold up its deletion.
  const deleting = isTerminating(owner.object);
  const manifests = deleting
    ? checked.manifests.filter(({ object }) => isOwnerItself(object, owner))
    : checked.manifests;
  const input: PlanInput = extended(context, { wanted: collectWanted(manifests, context) });
  const inputErrors = [...ownerErrors(owner), ...(deleting ? [] : checked.errors), ...input.wanted.errors];
  const unfit = ownerProblem(owner, desired);
  if (unfit !== undefined) return { ...NOTHING, blocked: [unfit], errors: inputErrors };
  const scopes = inventoryScopes(input);
  if (canRead) askForSelections(context);
  if (canRead && context.view.unanswered.length > 0) return { ...NOTHING, errors: inputErrors };

  const applied = applyRules(input, scopes, RULES);
  const resolution = resolve(
    applied.result,
    GUARDS.map((guard) => guard(applied.facts)),
    context.failures,
  );
  const assembled = withOwnerSteps(applied, resolution);
  const errors = [...inputErrors, ...applied.result.errors, ...assembled.errors];
  const isOutdated = assembled.steps.length > 0 && hasChanged(advanced ?? owner.rendered, owner.object);
  return isOutdated
    ? { ...NOTHING, blocked: [ownerChanged(owner)], notes: assembled.notes, errors }
    : { ...assembled, errors };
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
