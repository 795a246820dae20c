// Puts the owner's own steps around the tasks: fence, fold and widen before them; proofs, narrow and status after.
import { entriesOf } from "../../diff/managers.js";
import { normalise } from "../../diff/normalise.js";
import type { Seen } from "../../model/desired.js";
import { withValues } from "../../model/json/edit.js";
import { LAST_APPLIED } from "../../model/format.js";
import { isSecret, isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Step } from "../../model/step.js";
import type { Context } from "../context.js";
import { orderSteps } from "../graph/order.js";
import type { Move } from "../graph/task.js";
import { handoverReason } from "../members/handover.js";
import { createMove, foldMove, stepBase } from "../moves.js";
import { planBookends, type Bookends, type Keepers } from "./bookends.js";
import type { FragmentPlan } from "./fragment.js";
import { recordsDigest } from "./records.js";
import { seenBy } from "./seen.js";
import { planStatus, type StatusPlan } from "./status.js";
import type { Surroundings } from "../surroundings.js";

const MAX_ANNOTATION_BYTES = 256 * 1024;

export interface Assembled {
  readonly steps: readonly Step[];
  readonly blocked: readonly Problem[];
  readonly seen: Seen;
}

export function assemble(
  keepers: Keepers,
  fragment: FragmentPlan,
  notes: readonly Problem[],
  around: Surroundings,
): Assembled {
  const { context, draft } = around;
  const { owner, manager } = context;
  const held = draft.settle();
  const planned = planBookends(keepers, held.length > 0, fragment.task, context);
  // Nothing may be written that the owner cannot record.
  const stopper = openingProblem(planned, context);
  if (stopper !== undefined) for (const task of draft.tasks) task.problem ??= stopper;
  const { widen, proofs, narrow }: Partial<Bookends> = stopper === undefined ? planned : {};

  const blocked = [stopper, ...held, planned.problem].filter((problem) => problem !== undefined);
  const seen = seenBy(blocked, notes, around);
  const live = entriesOf(owner.object);
  const status: StatusPlan =
    isTerminating(owner.object) ||
    context.setbacks.has(`fold:${owner.key}`) ||
    context.setbacks.has(`create:${owner.key}`)
      ? { entries: live, moves: [] }
      : planStatus(fragment.entries, generationMover(fragment, narrow ?? widen, context), seen, around);

  const folds = status.entries.length > 0 && status.entries !== live;
  const fold = folds
    ? foldMove(owner, owner.object, status.entries, handoverReason(live, status.entries, manager))
    : undefined;
  // One proof waits for every task and the rest wait for it, which keeps the number of edges linear.
  const closing = [
    proofs?.slice(0, 1) ?? [],
    proofs?.slice(1) ?? [],
    narrow ? [narrow] : [],
    ...status.moves.map((move) => [move]),
  ];
  const steps = orderSteps(
    [start(context), fold, widen].filter((move) => move !== undefined),
    draft.tasks,
    closing,
  );
  const isIdle = steps.length === 1 && (owner.exists || stopper !== undefined);
  const isOver =
    isTerminating(owner.object) &&
    context.view.find(owner.identity).state === "absent" &&
    !draft.tasks.some(({ moves }) => moves.length > 0);
  return {
    steps: isIdle || isOver ? [] : steps,
    blocked: status.problem === undefined ? blocked : [...blocked, status.problem],
    seen,
  };
}

function openingProblem({ size }: Bookends, { owner, setbacks }: Context): Problem | undefined {
  const refused = ["create", "fold", "widen"]
    .map((verb) => setbacks.get(`${verb}:${owner.key}`))
    .find((problem) => problem !== undefined);
  if (refused !== undefined || size <= MAX_ANNOTATION_BYTES) return refused;
  return {
    code: "inventory-too-large",
    target: owner.target,
    cause: `its annotations would take ${size} bytes with the namespaces and targets on record, and the server allows ${MAX_ANNOTATION_BYTES}`,
    remedy: "Split the objects among several owners.",
  };
}

/** The fence: a plan that writes starts by confirming the owner, or by creating it. */
function start({ owner, view }: Context): Move {
  const { object, kind, identity } = owner;
  if (!owner.exists)
    return createMove(owner, normalise(object, kind, identity.namespace).value, [], "it holds the set's inventory");
  const { uid = "", generation, resourceVersion } = object.metadata;
  const version = generation === undefined ? resourceVersion !== undefined && { resourceVersion } : { generation };
  return {
    action: "confirm",
    ...stepBase("confirm", owner, "write nothing if the owner has changed"),
    fence: { uid, deleting: isTerminating(object), ...version, records: recordsDigest(object) },
    ...(view.knowledge.store.get(identity) === undefined && {
      assumed: isSecret(object) ? withoutValues(object) : object,
    }),
  };
}

function withoutValues(secret: ApiObject): ApiObject {
  const paths = [["data"], ["stringData"], ["metadata", "annotations", LAST_APPLIED]];
  return withValues(
    secret,
    paths.map((path) => [path, undefined]),
  );
}

function generationMover(
  { task }: FragmentPlan,
  lastRecordPatch: Move | undefined,
  { owner }: Context,
): string | undefined {
  const moved = task?.goesAhead === true && task.expected?.().metadata.generation !== owner.object.metadata.generation;
  // A Deployment's generation moves with its annotations.
  const annotated = owner.kind.kind === "Deployment" && !owner.kind.custom ? lastRecordPatch : undefined;
  return (annotated?.id.startsWith("narrow") || !moved ? annotated : task.moves.at(-1))?.id;
}
