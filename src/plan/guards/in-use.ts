// Deleting a Namespace, a CRD, an account or an owner takes others with it.
import { NONE } from "../../model/json/json.js";
import { groupBy, sortedBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import { describe, identityOf, type Identity } from "../../model/ref.js";
import { isKept } from "../input/keep.js";
import { OWNED } from "../references/reference.js";
import { containersOf } from "../references/references.js";
import { liveOf, type Facts, type Guard } from "../rules/facts.js";
import { deletes as deletesObject, hasSteps, type Task } from "../tasks/task.js";

const REMEDIES = {
  wanted: 'Put it back, drop what depends on it, or annotate it kubeplan/keep: "true" to let go of it.',
  kept: 'Undo the change, or annotate what would be destroyed kubeplan/keep: "false".',
};

interface Danger {
  readonly deleting: Task;
  readonly problem: Problem;
  /** The release of the object in danger. It waits too, because afterwards no pass would know of that object. */
  readonly release?: Task;
}

/** Nothing is deleted whose deletion would destroy a wanted or a kept object. */
export const inUse: Guard = (facts) => {
  const dangers = [...toMembers(facts), ...toReleased(facts)];
  // Of several dangers, the first by name is reported, whatever the order of the input.
  const byDelete = groupBy(
    sortedBy(dangers, ({ problem }) => problem.cause),
    ({ deleting }) => deleting,
  );
  const byRelease = groupBy(
    sortedBy(dangers, ({ deleting }) => deleting.id),
    ({ release }) => release,
  );
  const deleteBehind = (task: Task): Task => byRelease.get(task)?.[0].deleting ?? task;
  return (task) => byDelete.get(deleteBehind(task))?.[0].problem;
};

function danger(
  deleting: Task | undefined,
  dependent: Identity,
  why: keyof typeof REMEDIES,
  release?: Task,
): readonly Danger[] {
  if (!hasSteps(deleting)) return NONE;
  const cause = `deleting it would destroy ${describe(dependent)}, which is ${why}`;
  return [{ deleting, release, problem: { code: "in-use", target: deleting.target, cause, remedy: REMEDIES[why] } }];
}

function toMembers(facts: Facts): Danger[] {
  const { wanted, written, removals, deletes, writes, referencesOf } = facts;
  const isReplacing = written.some(deletesObject);
  const dangers: Danger[] = [];
  for (const member of removals.length > 0 || isReplacing ? wanted.values() : NONE) {
    for (const needed of referencesOf(member)) {
      if (!needed.relation.vital) continue;
      dangers.push(...danger(deletes.get(needed), member, "wanted"));
      // What a replaced owner takes with it is created again, but its data is not.
      const writing = needed.relation === OWNED ? writes.get(needed) : undefined;
      const live = deletesObject(writing) ? liveOf(member, facts) : undefined;
      if (live !== undefined && isKept(member, member.manifest, live, facts))
        dangers.push(...danger(writing, member, "kept"));
    }
  }
  return dangers;
}

function toReleased({ removals, deletes, view }: Facts): Danger[] {
  return removals
    .filter(({ purpose }) => purpose === "keep")
    .flatMap((release) =>
      containersOf(release.target.namespace ?? "", view.catalog.of(release.live)).flatMap((container) =>
        danger(deletes.get(container), identityOf(release.live), "kept", release),
      ),
    );
}
