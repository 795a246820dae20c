// Puts the owner's own steps around the tasks: fence, fold and widen before them; proofs, narrow and status after.
import { isLeft, isRight, right } from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { entriesOf } from "../../diff/managers.js";
import { errorsOf, type InputError, type InputErrors } from "../../model/decode/input-error.js";
import { extended } from "../../model/json/copy.js";
import { canonical, NONE } from "../../model/json/json.js";
import { isTerminating } from "../../model/object.js";
import { sortedBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import type { Unready } from "../../model/readiness.js";
import type { Step } from "../../model/step.js";
import type { Unknown } from "../../snapshot/view.js";
import type { Context } from "../input/context.js";
import { holdingAll, type Resolution } from "../resolve/resolve.js";
import { toSteps } from "../resolve/steps.js";
import type { Facts } from "../rules/facts.js";
import { foldInto } from "../rules/members/handover.js";
import { inServedVersions } from "../rules/members/old-versions.js";
import { withOrphanWitness } from "../rules/orphan-witness.js";
import { withRestarts } from "../rules/restarts.js";
import { unknownProblem } from "../tasks/problems.js";
import { failureOf, stepId, type StepId } from "../tasks/step-id.js";
import { hasSteps, newTask, NO_WORK, type UnorderedStep } from "../tasks/task.js";
import { fenceStep } from "./fence.js";
import { maskedError, maskedProblem, maskedStep } from "./masks.js";
import { checksOfObserved } from "./observations.js";
import { recordSteps, type RecordSteps } from "./record-steps.js";
import { seenBy } from "./seen.js";
import { planStatus, type StatusPlan } from "./status.js";
import { lastStatus } from "./status-value.js";

const MAX_ANNOTATION_BYTES = 256 * 1024;

export interface Assembled {
  readonly steps: readonly Step[];
  readonly blocked: readonly Problem[];
  readonly notes: readonly Problem[];
  readonly unready: () => readonly Unready[];
  readonly errors: readonly InputError[];
}

/** A status function that was denied a read has judged by less than is there, so the last status stands. */
export function withOwnerSteps(facts: Facts, resolved: Resolution): Assembled {
  const { failedRead, ...assembled } = assemble(facts, resolved);
  if (failedRead === undefined) return assembled;
  const problem = unknownProblem(facts.owner.target, failedRead);
  const isReported = resolved.blocked.some(({ cause }) => cause === problem.cause);
  const desired = { ...facts.desired, status: () => lastStatus(facts) };
  return assemble(extended(facts, { desired }), {
    ...resolved,
    blocked: [...resolved.blocked, ...(isReported ? NONE : [problem])],
  });
}

function assemble(facts: Facts, resolved: Resolution): Assembled & { readonly failedRead: Unknown | undefined } {
  const { owner, failures, view } = facts;
  const records = recordSteps(facts, resolved);
  const objection = resolved.objectionTo(newTask("record", owner, NO_WORK));
  const changesRecords = (records.widen ?? records.narrow) !== undefined;
  const checks =
    objection === undefined && (resolved.order.nodes.length > 0 || changesRecords) ? checksOfObserved(facts) : NONE;
  // Nothing may be written that the owner cannot record.
  const stopper =
    (changesRecords ? objection : undefined) ?? failureOf(checks, failures) ?? openingProblem(records, facts);
  const resolution = stopper === undefined ? resolved : holdingAll(resolved, stopper);
  const { widen, proofs = [], narrow }: Partial<RecordSteps> = stopper === undefined ? records : {};

  const shown = (problems: readonly Problem[]): readonly Problem[] =>
    problems.map((each) => maskedProblem(each, facts));
  const blocked = shown([...resolution.blocked, ...(records.problem ? [records.problem] : [])]);
  const notes = sortedBy(
    shown(facts.earlier.notes),
    ({ target, code, cause }) => `${canonical(target)}${code} ${cause}`,
  );
  const { seen, errors: readinessErrors, failedReads, secrets } = seenBy(blocked, notes, facts, resolution);
  // Last work can take long or get stuck, so a deleted owner that has some still gets its status.
  const skipsStatus =
    (isTerminating(owner.object) && (!facts.hasLastWork || (records.isLast && stopper === undefined))) ||
    ((stopper ?? objection) !== undefined && !owner.exists) ||
    failures.has(stepId("fold", owner)) ||
    failures.has(stepId("create", owner));
  const status = skipsStatus
    ? right<InputErrors, StatusPlan>({ entries: entriesOf(owner.object), work: NO_WORK })
    : planStatus(records.managedFields, lastToChangeGeneration(facts, resolution, widen, narrow), seen, facts);
  const errors = [...readinessErrors(), ...errorsOf(status).map((error) => maskedError(error, secrets, facts))];
  const { entries, work } = isRight(status) ? status.right : { entries: [], work: NO_WORK };

  const refusal = failures.get(stepId("status", owner))?.rejection;
  const served = failures.has(stepId("fold", owner))
    ? entries
    : withOrphanWitness(inServedVersions(entries, owner.kind, refusal, facts), records.keepsFinalizer, facts);
  const checked = stopper === undefined ? checks : NONE;
  const fold = objection ? NONE : foldInto(served, owner, owner.object, facts);
  const opening = [checked.slice(1), checked.slice(0, 1), fold, widen ? [widen] : []];
  // One proof waits for every task and the rest wait for it, which keeps the number of edges linear.
  const closing = [
    proofs.slice(0, 1),
    proofs.slice(1),
    narrow ? [narrow] : [],
    ...(isRight(work) ? work.right.map(RA.of) : []),
  ];
  const hasWork = resolution.order.nodes.length > 0 || [...opening, ...closing].some(RA.isNonEmpty);
  const isIdle = !hasWork && (owner.exists || (stopper ?? objection) !== undefined);
  const isOver =
    isTerminating(owner.object) && view.find(owner.identity).state === "absent" && !facts.earlier.tasks.some(hasSteps);
  const steps = isIdle || isOver ? [] : toSteps([[fenceStep(facts)], ...opening], resolution.order, closing);
  return {
    steps: steps.map((step) => maskedStep(withRestarts(step, facts), facts)),
    blocked: isLeft(work) ? [...blocked, ...shown([work.left])] : blocked,
    notes,
    unready: () => seen.unready,
    errors,
    failedRead: failedReads[0],
  };
}

function openingProblem({ size }: RecordSteps, { owner, failures }: Context): Problem | undefined {
  const opening = (["create", "fold", "widen"] as const).map((verb) => ({ id: stepId(verb, owner) }));
  const refused = failureOf(opening, failures);
  if (refused !== undefined || size <= MAX_ANNOTATION_BYTES) return refused;
  return {
    code: "inventory-too-large",
    target: owner.target,
    cause: `its annotations would take ${size} bytes with the namespaces and targets on record, and the server allows ${MAX_ANNOTATION_BYTES}`,
    remedy: "Split the objects among several owners.",
  };
}

function lastToChangeGeneration(
  { owner, writes }: Facts,
  { goesAhead }: Resolution,
  widen: UnorderedStep | undefined,
  narrow: UnorderedStep | undefined,
): StepId | undefined {
  const task = writes.get(owner.identity);
  const changes =
    task !== undefined && goesAhead(task) && task.expected?.().metadata.generation !== owner.object.metadata.generation;
  const apply = changes ? task.steps.at(-1) : undefined;
  // A Deployment's generation changes with its annotations too.
  return (owner.kind.kind === "Deployment" && !owner.kind.custom ? (narrow ?? apply ?? widen) : apply)?.id;
}
