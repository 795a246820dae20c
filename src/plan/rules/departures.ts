// How an object leaves: deleted, or released where it is to be kept.
import { changesBetween } from "../../diff/changes.js";
import { referenceMember } from "../../diff/field-set.js";
import { applyEntry, entriesOf } from "../../diff/managers.js";
import { mergePatch } from "../../apiserver/index.js";
import { DIGEST, PART_OF } from "../../model/format.js";
import type { IdentityMap } from "../../model/identity-map.js";
import { objectAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Context } from "../context.js";
import { Task, type Move } from "../graph/task.js";
import type { Link } from "../links/link.js";
import { linksOf } from "../links/links.js";
import type { Linked } from "../members/plan-members.js";
import { addressOfObject, deleteMove, patchMove, waitMove, type Address } from "../moves.js";
import { terminatingProblem } from "../problems.js";
import { byProductsOf } from "./by-products/made.js";
import type { Surroundings } from "../surroundings.js";

export interface Departure {
  readonly live: ApiObject;
  readonly task: Task;
  /** Otherwise it is released, or cannot be judged. */
  readonly isDeleted: boolean;
}

function departure(
  live: ApiObject,
  isDeleted: boolean,
  { context, draft }: Surroundings,
  work: (address: Address) => readonly Move[] | Problem,
): Departure {
  const address = addressOfObject(live, context.view.catalog.of(live));
  const task = draft.add(
    new Task(`remove:${address.key}`, address.target, work(address)),
    isDeleted ? draft.removals : undefined,
  );
  return { live, task, isDeleted };
}

/** An object that is already terminating is not deleted again. */
export function remove(live: ApiObject, reason: string, around: Surroundings): Departure {
  return departure(live, true, around, (address) => {
    if (isTerminating(live)) return terminatingProblem(address.target, live);
    const move = deleteMove(address, live, reason);
    if (byProductsOf(live, around.context).length === 0) return [move];
    return [move, waitMove(address, "gone", "while it exists, its by-products would be made again", live.metadata.uid)];
  });
}

/** Takes our marks off. The annotation that names the owner stays, so that only this owner gets it back unasked. */
export function release(live: ApiObject, reason: string, around: Surroundings): Departure {
  const { context } = around;
  const applied = objectAt(applyEntry(entriesOf(live), context.manager)?.fieldsV1, "f:metadata", "f:ownerReferences");
  const references = live.metadata.ownerReferences ?? [];
  const others = references.filter(
    ({ uid }) => uid !== context.owner.object.metadata.uid && applied?.[referenceMember(uid)] === undefined,
  );
  const owners = others.length === references.length ? {} : { ownerReferences: others.length === 0 ? null : others };
  const body = { metadata: { labels: { [PART_OF]: null }, annotations: { [DIGEST]: null }, ...owners } };
  return departure(live, false, around, (address) => {
    const changes = changesBetween(live, mergePatch(live, body) as ApiObject, address.kind.schema);
    return [patchMove("release", address, live, { body, changes, reason })];
  });
}

export function undecided(live: ApiObject, problem: Problem, around: Surroundings): Departure {
  return departure(live, false, around, () => problem);
}

/** Deletes go in reverse: after the writes that stop using an object, and after the deletes of its dependents. */
export function orderDepartures(
  departures: readonly Departure[],
  decisions: readonly Linked[],
  { context, draft }: Surroundings,
): void {
  if (departures.some(({ isDeleted }) => isDeleted)) afterUsers(draft.removals, [...departures, ...decisions], context);
}

/** Makes each removal wait for the tasks on the live objects that refer to what it removes. */
export function afterUsers(
  removals: IdentityMap<Task>,
  users: readonly Pick<Linked, "live" | "task">[],
  context: Context,
): void {
  for (const { task, live } of users) {
    if (task === undefined || live === undefined) continue;
    for (const link of liveLinks(live, context)) removals.get(link)?.after(task, "advisory");
  }
}

export function liveLinks(live: ApiObject, context: Context): readonly Link[] {
  return linksOf(live, context.view.catalog.of(live), context.view.knowledge.store, context);
}
