// How an object leaves: deleted, or released where it is to be kept.
import { changesBetween } from "../../diff/changes.js";
import { applyEntry, entriesOf } from "../../diff/managers.js";
import { mergePatch } from "../../diff/write/index.js";
import { DIGEST, PART_OF } from "../../model/format.js";
import type { IdentityMap } from "../../model/identity-map.js";
import { objectAt } from "../../model/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { describe, type Identity } from "../../model/ref.js";
import type { Context } from "../context.js";
import { Task, type Move } from "../graph/task.js";
import { linksOf, type Neighbours } from "../links/links.js";
import type { Surroundings } from "../members/body.js";
import type { Linked } from "../members/plan-members.js";
import { addressOfObject, deleteMove, patchMove, waitMove, type Address } from "../moves.js";
import { terminatingProblem } from "../problems.js";
import { byProductsOf } from "./by-products/made.js";

export interface Departure {
  readonly live: ApiObject;
  readonly task: Task;
  readonly fate: "deleted" | "released" | "undecided";
}

function departure(
  live: ApiObject,
  fate: Departure["fate"],
  { context, draft }: Surroundings,
  work: (address: Address) => readonly Move[] | Problem,
): Departure {
  const address = addressOfObject(live, context.view.catalog.of(live));
  const task = draft.add(
    new Task(`remove:${address.key}`, address.target, work(address)),
    fate === "deleted" ? draft.removals : undefined,
  );
  return { live, task, fate };
}

/** An object that is already terminating is not deleted again. */
export function remove(live: ApiObject, reason: string, around: Surroundings): Departure {
  return departure(live, "deleted", around, (address) => {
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
    ({ uid }) => uid !== context.owner.object.metadata.uid && applied?.[`k:{"uid":"${uid}"}`] === undefined,
  );
  const owners = others.length === references.length ? {} : { ownerReferences: others.length === 0 ? null : others };
  const body = { metadata: { labels: { [PART_OF]: null }, annotations: { [DIGEST]: null }, ...owners } };
  return departure(live, "released", around, (address) => {
    const changes = changesBetween(live, mergePatch(live, body) as ApiObject, address.kind.schema);
    return [patchMove("release", address, live, { body, changes, reason })];
  });
}

export function undecided(live: ApiObject, problem: Problem, around: Surroundings): Departure {
  return departure(live, "undecided", around, () => problem);
}

/** Deletes go in reverse: after the writes that stop using an object, and after the deletes of its dependents. */
export function orderDepartures(
  departures: readonly Departure[],
  decisions: readonly Linked[],
  { context, draft }: Surroundings,
): void {
  if (!departures.some(({ fate }) => fate === "deleted")) return;
  afterUsers(draft.removals, [...departures, ...decisions], context);
  for (const { member, links } of decisions)
    for (const link of links) if (link.bond.vital) protect(draft.removals.get(link), member);
}

/** Makes each removal wait for the tasks on the live objects that refer to what it removes. */
export function afterUsers(
  removals: IdentityMap<Task>,
  users: readonly Pick<Linked, "live" | "task">[],
  context: Context,
): void {
  const { store } = context.view.knowledge;
  const neighbours: Neighbours = {
    get: (identity) => store.get(identity),
    ofKind: (groupKind, namespace) => store.ofKind(groupKind, namespace),
  };
  for (const { task, live } of users) {
    if (task === undefined || live === undefined) continue;
    for (const link of linksOf(live, context.view.catalog.of(live), neighbours, context))
      removals.get(link)?.after(task, "advisory");
  }
}

function protect(removal: Task | undefined, dependent: Identity): void {
  if (removal === undefined || removal.moves.length === 0) return;
  const cause = `it left the spec, but deleting it would destroy ${describe(dependent)}, which is wanted`;
  // The first by name is reported, whatever the order of the input.
  if (removal.problem?.code === "in-use" && removal.problem.cause < cause) return;
  const remedy = 'Put it back, drop what depends on it, or annotate it kubeplan/keep: "true" to let go of it.';
  removal.problem = { code: "in-use", target: removal.target, cause, remedy };
}
