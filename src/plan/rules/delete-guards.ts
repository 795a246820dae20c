// Reasons not to delete something that would otherwise go.
import { isTerminating } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { describe, identityOf, type Identity } from "../../model/ref.js";
import { keepChoice } from "../choices.js";
import { Task } from "../graph/task.js";
import { GATED } from "../links/link.js";
import { isKept } from "../members/keep.js";
import type { Linked } from "../members/plan-members.js";
import { liveLinks, type Departure } from "./departures.js";
import type { Surroundings } from "../surroundings.js";

export function guardDeletes(
  departures: readonly Departure[],
  decisions: readonly Linked[],
  around: Surroundings,
): void {
  guardEmptySet(departures, around);
  guardMisspelt(departures, decisions);
  guardDependents(departures, decisions, around);
}

/** An empty render is more often a bug than a wish. */
function guardEmptySet(departures: readonly Departure[], { context, wanted, draft }: Surroundings): void {
  const { owner, policy } = context;
  const isEmpty = wanted.all.length === Number(wanted.fragment !== undefined);
  const leaving = departures.filter(({ task }) => task.moves.length > 0);
  if (!isEmpty || leaving.length === 0 || policy.allowEmpty === true || isTerminating(owner.object)) return;
  const cause = `no object is wanted, which would prune all ${leaving.length}`;
  const problem: Problem = {
    code: "empty-set",
    target: owner.target,
    cause,
    remedy: "If that is meant, set `policy.allowEmpty`.",
  };
  const guard = draft.add(new Task("guard:empty", owner.target, problem));
  for (const { task } of leaving) task.after(guard, "hard");
}

/** A manifest of an unknown kind may be a misspelling of the live object that has its name. */
function guardMisspelt(departures: readonly Departure[], decisions: readonly Linked[]): void {
  const strays = new Map<string, Task[]>();
  for (const { member, task } of decisions) {
    if (member.unplaceable !== undefined && task !== undefined)
      strays.set(member.name, [...(strays.get(member.name) ?? []), task]);
  }
  for (const { live, task } of strays.size === 0 ? [] : departures)
    task.ties.push(...(strays.get(live.metadata.name) ?? []));
}

/** Deleting a Namespace, a CRD, an account or an owner takes others with it. */
function guardDependents(
  departures: readonly Departure[],
  decisions: readonly Linked[],
  { context, draft }: Surroundings,
): void {
  const prunes = departures.some(({ isDeleted }) => isDeleted);
  for (const { member, live, task, links } of decisions) {
    for (const link of prunes || task !== undefined ? links : []) {
      if (!link.bond.vital) continue;
      if (prunes) protect(draft.removals.get(link), member, "wanted");
      // What a replaced owner takes with it is created again, but its data is not.
      const replacing = link.bond === GATED && live !== undefined ? draft.writes.get(link) : undefined;
      if (replacing?.moves[0]?.action === "delete" && isKept(member, member.manifest, live, context))
        protect(replacing, member, "kept");
    }
  }
  for (const { live, task, isDeleted } of prunes ? departures : []) {
    if (isDeleted || keepChoice(live) !== true) continue;
    for (const link of liveLinks(live, context)) {
      const removal = link.bond.presenceSuffices ? draft.removals.get(link) : undefined;
      protect(removal, identityOf(live), "kept");
      // Once it is released, no later pass would know of it.
      if (removal?.problem?.code === "in-use") task.ties.push(removal);
    }
  }
}

const REMEDIES = {
  wanted: 'Put it back, drop what depends on it, or annotate it kubeplan/keep: "true" to let go of it.',
  kept: 'Undo the change, or annotate what would be destroyed kubeplan/keep: "false".',
};

function protect(deleting: Task | undefined, dependent: Identity, why: keyof typeof REMEDIES): void {
  if (deleting === undefined || deleting.moves.length === 0) return;
  const cause = `deleting it would destroy ${describe(dependent)}, which is ${why}`;
  // The first by name is reported, whatever the order of the input.
  if (deleting.problem?.code === "in-use" && deleting.problem.cause < cause) return;
  deleting.problem = { code: "in-use", target: deleting.target, cause, remedy: REMEDIES[why] };
}
