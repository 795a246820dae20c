// The last step of a plan: one apply of the owner's whole status, if it differs.
import { changesBetween } from "../../diff/changes.js";
import { compareStatus, contains } from "../../diff/compare.js";
import { appliedFields } from "../../diff/field-set.js";
import { applyEntry, fieldsOfEntry, handOver, withEntries, type Entries } from "../../diff/managers.js";
import { previewApply } from "../../apiserver/index.js";
import type { Seen } from "../../model/desired.js";
import { withValues } from "../../model/json/edit.js";
import { isEmpty, listAt, valueAt, type JsonObject, type Path } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { isRetired, type Context } from "../context.js";
import type { Move } from "../graph/task.js";
import { emptyingMove } from "../members/update.js";
import { applyMove } from "../moves.js";
import { wantedStatus } from "./status-value.js";
import type { Surroundings } from "../surroundings.js";

export interface StatusPlan {
  /** The owner's `managedFields` with older writers of the status folded in. */
  readonly entries: Entries;
  readonly moves: readonly Move[];
  readonly problem?: Problem;
}

/** `mover` is the last earlier step that moves the owner's generation, if one does. */
export function planStatus(before: Entries, mover: string | undefined, seen: Seen, around: Surroundings): StatusPlan {
  const { context } = around;
  const { owner, manager } = context;
  const wanted = wantedStatus(seen, around);
  const problem = refusal(context) ?? (wanted && ("code" in wanted ? wanted : subresourceProblem(context)));
  if (wanted === undefined || "code" in wanted || problem !== undefined)
    return { entries: foldWriters(before, undefined, context), moves: [], problem };

  const observed = generationPaths(wanted.status, context);
  const { apiVersion, kind, ...metadata } = owner.target;
  const plain: ApiObject = { apiVersion, kind, metadata, ...(!isEmpty(wanted.status) && { status: wanted.status }) };
  const generation = (owner.object.metadata.generation ?? 0) + Number(mover !== undefined);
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
  if (comparison.intact && comparison.rewritten.length === 0) return { entries, moves: [] };
  const emptying = owner.kind.custom ? emptyingMove(owner, live, body, manager, "status") : undefined;
  const changes = changesBetween(
    live,
    previewApply(emptying?.emptied ?? live, body, owner.kind, manager, "status"),
    owner.kind.schema,
  );
  // Without managedFields, values are all there is to go by.
  const isUntracked = entries.length === 0 && !context.view.knowledge.verbatim;
  if (isUntracked ? contains(live.status, body.status) : comparison.intact && changes.length === 0)
    return { entries, moves: [] };

  const bindings =
    mover === undefined
      ? []
      : observed.map((path) => ({ path, parts: [{ step: mover, field: "generation" as const }] }));
  const move = applyMove("status", owner, live, { body, changes, bindings, reason: "the status differs" });
  return { entries, moves: emptying === undefined ? [move] : [emptying.move, move] };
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
  return handOver(entries, {
    manager,
    apiVersion: owner.kind.apiVersion,
    subresource: "status",
    retired: (entry) => isRetired(context, entry.manager) || (body !== undefined && entry.manager === manager),
    yielding: (entry) => body !== undefined && desired.takeOver?.includes(entry.manager ?? "") === true,
    wanted: () => appliedFields(body ?? {}, owner.kind, "status"),
  });
}

function refusal({ setbacks, owner }: Context): Problem | undefined {
  return setbacks.get(`status:${owner.key}`) ?? setbacks.get(`clear-status:${owner.key}`);
}

function subresourceProblem({ owner: { kind, target } }: Context): Problem | undefined {
  const remedy = kind.custom
    ? "Add `subresources: {status: {}}` to its CRD."
    : "Leave `status` out, or use an owner of a kind that has one.";
  return kind.hasStatus
    ? undefined
    : { code: "no-status-subresource", target, cause: `${kind.kind} has no status subresource`, remedy };
}
