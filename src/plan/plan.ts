import { isNonEmpty } from "fp-ts/lib/Array.js";
import { left, right, type Either } from "fp-ts/lib/Either.js";
import type { DesiredArgument, PlanOptions } from "../model/desired.js";
import type { AnyStatus } from "../model/typed.js";
import type { InputErrors } from "../model/decode/input-error.js";
import { canonical, compareText } from "../model/json/json.js";
import { isTerminating, type ApiObject, type KubeObject } from "../model/object.js";
import type { Problem } from "../model/problem.js";
import type { Unready } from "../model/readiness.js";
import { knowledgeOf, checkSnapshot, type Knowledge, type Snapshot } from "../snapshot/snapshot.js";
import type { Plan } from "../model/step.js";
import type { Context } from "./context.js";
import { Draft } from "./graph/draft.js";
import { errorsOf } from "../model/decode/input-error.js";
import { checkInput, contextFor, type Input } from "./input.js";
import { checkingLiveObjects } from "./live-values.js";
import { collectWanted } from "./members/collect.js";
import { planMembers } from "./members/plan-members.js";
import { assemble, type Assembled } from "./owner/assemble.js";
import { hasMoved, isOwnerItself, ownerChanged, ownerProblem } from "./owner/owner.js";
import { cleanUpByProducts } from "./rules/by-products/clean-up.js";
import { Uses } from "./rules/by-products/uses.js";
import { contribute } from "./rules/contributions/contribute.js";
import { guardDeletes } from "./rules/delete-guards.js";
import { orderDepartures } from "./rules/departures.js";
import { linkMembers } from "./rules/dependencies.js";
import { keepInventory, shelvesOf, type Shelf } from "./rules/inventory.js";
import { noteJobReruns } from "./rules/job-reruns.js";
import { prune } from "./rules/prune.js";
import { select } from "./rules/selection.js";
import { sweep } from "./rules/sweep.js";
import type { Surroundings } from "./surroundings.js";

/** The steps that bring the cluster to what is desired. Pure: equal input, in any order, gives an equal plan. */
export function plan<Owner extends KubeObject = KubeObject, Status extends AnyStatus = AnyStatus>(
  snapshot: Snapshot,
  desired: DesiredArgument<Owner, Status>,
  options: PlanOptions = {},
): Either<InputErrors, Plan> {
  const errors = [...errorsOf(checkSnapshot(snapshot, "snapshot"))];
  if (isNonEmpty(errors)) return left(errors);
  const input = checkInput(desired, options);
  const planned =
    input._tag === "Left"
      ? input
      : planPass(knowledgeOf(snapshot), input.right, { setbacks: new Map(), canRead: false });
  return planned._tag === "Left" ? planned : right(planned.right.plan);
}

/** What `reconcile` knows beyond the snapshot. */
export interface Pass {
  readonly setbacks: ReadonlyMap<string, Problem>;
  /** Whether reads will be made. Then planning stops early while the set itself is unread. */
  readonly canRead: boolean;
  /** The owner as our own writes have left it, which does not count as a change. */
  readonly advanced?: ApiObject | undefined;
}

export interface Planned {
  readonly plan: Plan;
  readonly unready: () => readonly Unready[];
}

export function planPass(knowledge: Knowledge, input: Input, pass: Pass): Either<InputErrors, Planned> {
  return checkingLiveObjects(knowledge, () => planOnTrust(knowledge, input, pass));
}

function planOnTrust(knowledge: Knowledge, input: Input, pass: Pass): Either<InputErrors, Planned> {
  const context = contextFor(knowledge, input, pass.setbacks);
  const { owner, view, errors, desired } = context;
  const finish = (parts: Partial<Assembled>, notes: readonly Problem[] = []): Either<InputErrors, Planned> => {
    if (isNonEmpty(errors) && !(pass.canRead && mayClearUp(input, context))) return left(errors);
    const { steps = [], blocked = [], seen } = parts;
    const result: Plan = {
      version: 1,
      manager: desired.manager,
      owner: owner.target,
      steps,
      blocked,
      notes,
      reads: view.reads,
    };
    return right({ plan: result, unready: () => seen?.unready ?? [] });
  };

  // A terminating owner wants no members, so no mistake in them can hold up its deletion.
  const deleting = isTerminating(owner.object);
  if (!deleting) errors.push(...input.errors);
  const wanted = collectWanted(
    deleting ? input.manifests.filter(({ object }) => isOwnerItself(object, owner)) : input.manifests,
    context,
  );
  const unfit = ownerProblem(owner, desired);
  if (unfit !== undefined) return finish({ blocked: [unfit] });
  const shelves = shelvesOf(wanted, context);
  if (pass.canRead && hasUnreadLists(context)) return finish({});

  const { assembled, notes } = applyRules(shelves, { context, wanted, draft: new Draft(pass.setbacks) });
  const moved = hasMoved(pass.advanced ?? owner.rendered, owner.object);
  return finish(moved && assembled.steps.length > 0 ? { blocked: [ownerChanged(owner)] } : assembled, notes);
}

/** Fragments can seem to clash before their kind's schema is known, and a function can throw for want of an object. */
function mayClearUp(input: Input, { errors, view: { reads } }: Context): boolean {
  if (input.errors.length > 0 || reads.length === 0) return false;
  return reads.some(({ verb }) => verb === "discover") || errors.every(({ code }) => code === "callback");
}

function hasUnreadLists(context: Context): boolean {
  const { sweep: sweeps = [], contributions = [] } = context.desired;
  for (const selection of [...sweeps, ...contributions.map(({ target }) => target)])
    if ("matchLabels" in selection) select(selection, context);
  return context.view.reads.length > 0;
}

function applyRules(
  shelves: readonly Shelf[],
  around: Surroundings,
): { assembled: Assembled; notes: readonly Problem[] } {
  const { context } = around;
  const pruned = prune(around);
  const { decisions, fragment } = planMembers(around);
  const uses = new Uses(decisions, context);
  const departures = [...pruned, ...sweep(pruned, uses, around)];
  guardDeletes(departures, decisions, around);
  orderDepartures(departures, decisions, around);
  linkMembers(decisions, around);
  noteJobReruns(decisions, context);
  const keepers = {
    inventory: keepInventory(shelves, decisions, pruned, around),
    byProducts: cleanUpByProducts(decisions, departures, uses, around),
    targets: contribute(around),
  };
  const notes = inOrder(context.notes);
  return { assembled: assemble(keepers, fragment, notes, around), notes };
}

function inOrder(notes: readonly Problem[]): Problem[] {
  return notes
    .map((note) => ({ note, key: `${canonical(note.target)}${note.code}` }))
    .toSorted((a, b) => compareText(a.key, b.key))
    .map(({ note }) => note);
}
