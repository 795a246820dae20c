// The last step of a plan: one apply of the owner's whole status, if it differs.
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { previewApply } from "../../apiserver/index.js";
import { changesBetween } from "../../diff/changes.js";
import { compareStatus, contains } from "../../diff/compare.js";
import { appliedFields } from "../../diff/field-set.js";
import { applyEntry, fieldsOfEntry, handOver, withEntries, type Entries } from "../../diff/managers.js";
import type { Checked } from "../../model/decode/input-error.js";
import type { Seen } from "../../model/desired.js";
import { withValues } from "../../model/json/edit.js";
import { isEmpty, listAt, valueAt, type JsonObject, type Path } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { isPaused, isRetired, type Context, type PlanInput } from "../input/context.js";
import type { Owner } from "../input/owner.js";
import { emptyingStep } from "../rules/members/emptying.js";
import { failureOf, stepId, type StepId } from "../tasks/step-id.js";
import { applyStep } from "../tasks/steps.js";
import { NO_WORK, type Work } from "../tasks/task.js";
import { wantedStatus } from "./status-value.js";

export interface StatusPlan {
  /** The owner's `managedFields` with older writers of the status folded in. */
  readonly entries: Entries;
  readonly work: Work;
}

/** `changedBy` is the last earlier step that changes the owner's generation, if one does. */
export function planStatus(
  before: Entries,
  changedBy: StepId | undefined,
  seen: Seen,
  input: PlanInput,
): Checked<StatusPlan> {
  const { owner, failures } = input;
  const only = (work: Work): StatusPlan => ({ entries: foldWriters(before, undefined, input), work });
  const refusal = failureOf([{ id: stepId("status", owner) }, { id: stepId("clear-status", owner) }], failures);
  return pipe(
    wantedStatus(seen, input),
    E.map((wanted) => {
      if (refusal !== undefined) return only(E.left(refusal));
      if (wanted === undefined || E.isLeft(wanted)) return only(wanted ?? NO_WORK);
      return owner.kind.hasStatus
        ? applyStatus(wanted.right, before, changedBy, input)
        : only(E.left(subresourceProblem(owner)));
    }),
  );
}

function applyStatus(status: JsonObject, before: Entries, changedBy: StepId | undefined, context: Context): StatusPlan {
  const { owner, manager } = context;
  const observed = generationPaths(status, context);
  const { apiVersion, kind, ...metadata } = owner.target;
  const plain: ApiObject = { apiVersion, kind, metadata, ...(!isEmpty(status) && { status }) };
  const generation = (owner.object.metadata.generation ?? 0) + Number(changedBy !== undefined);
  const body = withValues(
    plain,
    observed.map((path) => [path, generation]),
  );
  const entries = foldWriters(before, body, context);
  const live = withEntries(owner.object, entries);

  const comparison = compareStatus(
    body.status as JsonObject | undefined,
    live,
    fieldsOfEntry(applyEntry(entries, manager, "status")),
    owner.kind.schema,
  );
  if (comparison.intact && comparison.rewritten.length === 0) return { entries, work: NO_WORK };
  const emptying = owner.kind.custom ? emptyingStep(owner, live, body, manager, "status") : undefined;
  const changes = changesBetween(
    live,
    previewApply(emptying?.emptied ?? live, body, owner.kind, manager, "status"),
    owner.kind.schema,
  );
  // Without managedFields, values are all there is to go by.
  const isUntracked = entries.length === 0 && !context.view.verbatim;
  if (isUntracked ? contains(live.status, body.status) : comparison.intact && changes.length === 0)
    return { entries, work: NO_WORK };

  const bindings =
    changedBy === undefined
      ? []
      : observed.map((path) => ({ path, parts: [{ step: changedBy, field: "generation" as const }] }));
  const step = applyStep("status", owner, live, { body, changes, bindings, reason: "the status differs" });
  return { entries, work: E.right(emptying === undefined ? [step] : [emptying.step, step]) };
}

/** Where the status says that it has observed the generation that the caller rendered from, or the present one. */
function generationPaths(status: JsonObject, { owner }: Context): Path[] {
  const current = [owner.rendered.metadata.generation, owner.object.metadata.generation];
  const candidates = [
    ["observedGeneration"],
    ...listAt(status, "conditions").map((_, index) => ["conditions", index, "observedGeneration"]),
  ];
  return candidates
    .filter((path) => current.some((each) => each !== undefined && each === valueAt(status, path)))
    .map((path) => ["status", ...path]);
}

/** An apply leaves set and map entries that an Update entry owns, even one of our own name. */
function foldWriters(entries: Entries, body: ApiObject | undefined, context: Context): Entries {
  const { manager, desired, owner } = context;
  // A pause holds the patch, so a status that relied on it would differ in every pass.
  if (isPaused(context)) return entries;
  return handOver(entries, {
    manager,
    apiVersion: owner.kind.apiVersion,
    subresource: "status",
    retired: (entry) => isRetired(context, entry.manager) || (body !== undefined && entry.manager === manager),
    yielding: (entry) => body !== undefined && desired.takeOver?.includes(entry.manager ?? "") === true,
    wanted: () => appliedFields(body ?? {}, owner.kind, "status"),
  });
}

function subresourceProblem({ kind, target }: Owner): Problem {
  const remedy = kind.custom
    ? "Add `subresources: {status: {}}` to its CRD."
    : "Leave `status` out, or use an owner of a kind that has one.";
  return { code: "no-status-subresource", target, cause: `${kind.kind} has no status subresource`, remedy };
}
