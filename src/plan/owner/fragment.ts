// The fields that we apply to the owner itself.
import { union } from "../../diff/field-set.js";
import { applyEntry, entriesOf, fieldsOfEntry, isOn, ownsMetadata } from "../../diff/managers.js";
import { FRAGMENT_DIGEST, PART_OF } from "../../model/format.js";
import { isTerminating, type ApiObject, type ManagedFieldsEntry } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { isRetired } from "../context.js";
import type { Task } from "../graph/task.js";
import { render, type Filling, type Rendered } from "../members/body.js";
import { flawProblem, taskFor, withGeneration } from "../members/decide.js";
import type { Member } from "../members/member.js";
import { planUpdate } from "../members/update.js";
import { withValues } from "../../model/json/edit.js";
import { partOwned } from "../owned.js";
import type { Surroundings } from "../surroundings.js";

export interface FragmentPlan {
  readonly live: undefined;
  readonly needsTeardown: false;
  readonly task: Task | undefined;
  /** The owner's `managedFields` once former managers are folded in. That fold opens the plan. */
  readonly entries: readonly ManagedFieldsEntry[];
}

export function planFragment(stamps: readonly Filling[] | Problem, around: Surroundings): FragmentPlan {
  const { context, wanted } = around;
  const { owner, manager } = context;
  const live = owner.object;
  const entries = entriesOf(live);
  const result = (task?: Task, folded = entries): FragmentPlan => ({
    live: undefined,
    needsTeardown: false,
    task,
    entries: folded,
  });
  const ours = applyEntry(entries, manager);
  const isSameManagersMember = ownsMetadata(ours, "labels", PART_OF);

  const parting = isTerminating(live) && !isSameManagersMember ? partingFragment(around) : undefined;
  if (isTerminating(live) && parting === undefined) return result();
  const given = wanted.fragment !== undefined && !saysNothing(wanted.fragment.manifest) ? wanted.fragment : undefined;
  const declared = parting ?? given;
  const asOwner = (fragment: Member): Surroundings => ({ ...around, wanted: { ...wanted, fragment } });
  const hasLeftovers =
    ownsMetadata(ours, "annotations", FRAGMENT_DIGEST) ||
    entries.some((entry) => isOn(entry, undefined) && entry.manager !== manager && isRetired(context, entry.manager));
  if (declared === undefined && (!hasLeftovers || isSameManagersMember)) return result();

  const member = declared ?? emptyFragment(around);
  const problem =
    flawProblem(member) ??
    ("code" in stamps ? stamps : undefined) ??
    (isSameManagersMember ? erasureProblem(around) : undefined);
  if (problem !== undefined || "code" in stamps) return result(taskFor(member, problem ?? []));
  const rendered: Rendered = declared
    ? render(member, live, stamps, asOwner(member))
    : { body: member.manifest, bindings: [], needsTeardown: false };
  const update = planUpdate(member, live, rendered, false, asOwner(member));
  if (update.verdict === "immutable") {
    const { cause } = update;
    return result(
      taskFor(member, {
        code: "immutable",
        target: owner.target,
        cause,
        remedy: "Take the change out of the owner's fragment.",
      }),
    );
  }
  const task =
    update.moves.length === 0 ? undefined : taskFor(member, update.moves, () => withGeneration(live, update.expected));
  return result(
    task,
    task === undefined || update.entries === entries ? update.entries : marked(update.entries, manager),
  );
}

function saysNothing({ metadata, ...rest }: ApiObject): boolean {
  return Object.keys(rest).length === 2 && Object.keys(metadata).every((key) => key === "name" || key === "namespace");
}

/** A terminating owner keeps the fields that we gave it. Only finalizers that its fragment has dropped are taken off. */
function partingFragment(around: Surroundings): Member | undefined {
  const { owner, manager } = around.context;
  const ours = applyEntry(entriesOf(owner.object), manager);
  const owned =
    ours && ownsMetadata(ours, "annotations", FRAGMENT_DIGEST)
      ? partOwned(owner.object, [ours], owner.kind)
      : undefined;
  const held = owned?.metadata.finalizers ?? [];
  const finalizers = held.filter((finalizer) =>
    around.wanted.fragment?.manifest.metadata.finalizers?.includes(finalizer),
  );
  if (owned === undefined || finalizers.length === held.length) return undefined;
  const manifest = withValues(owned, [[["metadata", "finalizers"], finalizers.length === 0 ? undefined : finalizers]]);
  return { ...emptyFragment(around), manifest };
}

/** Applying only a name gives up every field. */
function emptyFragment({ context: { owner } }: Surroundings): Member {
  const { apiVersion, kind, ...metadata } = owner.target;
  return {
    ...owner.identity,
    type: owner.kind,
    manifest: { apiVersion, kind, metadata },
    stored: owner.object,
    atRest: false,
    place: "owner",
    flaw: undefined,
    unplaceable: undefined,
  };
}

/** If we stop between the fold and the apply, this path tells the next pass that the folded fields are a fragment's. */
function marked(entries: readonly ManagedFieldsEntry[], manager: string): readonly ManagedFieldsEntry[] {
  const ours = applyEntry(entries, manager);
  const mark = { "f:metadata": { "f:annotations": { [`f:${FRAGMENT_DIGEST}`]: {} } } };
  return entries.map((entry) => (entry === ours ? { ...entry, fieldsV1: union(fieldsOfEntry(entry), mark) } : entry));
}

function erasureProblem({ context: { owner, manager } }: Surroundings): Problem {
  return {
    code: "owner-is-member",
    target: owner.target,
    cause: `${manager} applied it as a member of another set, and applying a fragment under that name would erase the rest`,
    remedy: "Give the two controllers different manager names, or move the fields into the member's manifest.",
  };
}
