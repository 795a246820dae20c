// The ApplySet inventory: the kinds and namespaces in which members may be. It is how a later pass finds them.
import { GROUP_KINDS, NAMESPACES, PART_OF } from "../../model/format.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { ApiObject } from "../../model/object.js";
import { formatGroupKind, identityOf, parseGroupKind, type GroupKind, type Identity } from "../../model/ref.js";
import { keepShapeOf } from "../../model/shapes.js";
import type { Context } from "../context.js";
import { Task, type Move } from "../graph/task.js";
import type { Wanted } from "../members/member.js";
import type { Linked } from "../members/plan-members.js";
import { verifyMove } from "../moves.js";
import { unknownProblem } from "../problems.js";
import type { Unknown } from "../../snapshot/view.js";
import type { Departure } from "./departures.js";
import type { RecordChange } from "./record-keeper.js";
import type { Problem } from "../../model/problem.js";
import { compareText, sorted } from "../../model/json/json.js";
import type { Surroundings } from "../surroundings.js";

/** One kind in one namespace of the inventory. */
export interface Shelf extends GroupKind {
  readonly namespace: string;
  /** Unknown when the kind is. */
  readonly type: Kind | undefined;
  readonly gap: Unknown | undefined;
}

export function shelvesOf(wanted: Wanted, { owner, view }: Context): Shelf[] {
  const namespaces = sorted([owner.identity.namespace, ...owner.records.namespaces]).filter(Boolean);
  const types = new Set<Kind>();
  for (const { type } of wanted.all) types.add(type);
  const versions = new Map(
    [...types]
      .toSorted((left, right) => compareText(left.apiVersion, right.apiVersion))
      .map((type) => [formatGroupKind(type), type.apiVersion]),
  );
  return owner.records.kinds.map(parseGroupKind).flatMap((groupKind): Shelf[] => {
    const apiVersion = versions.get(formatGroupKind(groupKind));
    const readable = view.readable(groupKind, apiVersion);
    if (readable.state === "absent") return [];
    if (readable.state === "unknown") return [{ ...groupKind, namespace: "", type: undefined, gap: readable }];
    const type = readable.kind;
    const { group, kind } = groupKind;
    const labels = { [PART_OF]: owner.setId };
    return (type.namespaced ? namespaces : [""]).map((namespace) => {
      return { group, kind, namespace, type, gap: view.gap(groupKind, apiVersion, namespace, labels) };
    });
  });
}

interface Inventory {
  readonly kinds: readonly string[];
  readonly namespaces: readonly string[];
}

/** `everyShelf` asks for proof of all that is left, as before the finalizer goes. */
export type InventoryKeeper = () => Omit<RecordChange<Inventory>, "proofs"> & {
  readonly proofs: (everyShelf: boolean) => Move[];
};

export function keepInventory(
  shelves: readonly Shelf[],
  decisions: readonly Linked[],
  pruned: readonly Departure[],
  around: Surroundings,
): InventoryKeeper {
  const { context, draft, wanted } = around;
  const { owner } = context;
  for (const shelf of shelves) {
    if (shelf.gap !== undefined)
      draft.add(new Task(`prune:${shelfKey(shelf)}`, owner.target, gapProblem(shelf.gap, context)));
  }
  return () => {
    const { needed, retained, needsTeardown } = extentsOf(decisions, wanted);
    for (const { live, task } of pruned) if (!task.goesAhead) needed.add(identityOf(live));
    for (const shelf of shelves) if (shelf.gap !== undefined) retained.add(shelf);
    // A kind that cannot be read may have members in any of the namespaces.
    const keepsAll = shelves.some(({ type }) => type === undefined);

    const { records } = owner;
    const extra = (namespaces: Iterable<string>): string[] =>
      sorted(namespaces).filter((each) => each !== "" && each !== owner.identity.namespace);
    const after = {
      kinds: sorted([...needed.kinds, ...records.kinds.filter((each) => retained.kinds.has(each))]),
      namespaces: extra([
        ...needed.namespaces,
        ...records.namespaces.filter((each) => keepsAll || retained.namespaces.has(each)),
      ]),
    };
    const before = {
      kinds: sorted([...records.kinds, ...after.kinds]),
      namespaces: extra([...records.namespaces, ...after.namespaces]),
    };
    const stays = new Set([...after.namespaces, owner.identity.namespace, ""]);
    const dropped = (shelf: Shelf): boolean =>
      !after.kinds.includes(formatGroupKind(shelf)) || !stays.has(shelf.namespace);
    return {
      before,
      after,
      needsTeardown,
      proofs: (everyShelf) => proofsFor(everyShelf ? shelves : shelves.filter(dropped), pruned, around),
    };
  };
}

/** Where members are or will be, and where they are held back from. */
function extentsOf(
  decisions: readonly Linked[],
  wanted: Wanted,
): { readonly needed: Extent; readonly retained: Extent; readonly needsTeardown: boolean } {
  const [needed, retained] = [new Extent(), new Extent()];
  let needsTeardown = false;
  for (const decision of decisions) {
    const { member, live, task } = decision;
    if (member === wanted.fragment) continue;
    const isThere = live !== undefined || task?.goesAhead === true;
    (isThere ? needed : retained).add(member);
    needsTeardown ||= isThere && decision.needsTeardown;
  }
  return { needed, retained, needsTeardown };
}

/** A mistake that was refused stays on record too, and cannot be ruled out without the list. */
function gapProblem(gap: Unknown, { owner }: Context): Problem {
  const problem = unknownProblem(owner.target, gap);
  if (problem.code !== "forbidden") return problem;
  const otherwise = `If none is there or wanted, take the kind or namespace out of the owner's annotation ${GROUP_KINDS} or ${NAMESPACES}.`;
  return { ...problem, remedy: `${problem.remedy} ${otherwise}` };
}

class Extent {
  readonly kinds = new Set<string>();
  readonly namespaces = new Set<string>();
  readonly #groups = new Map<string, string>();

  add(place: Omit<Identity, "name">): void {
    this.namespaces.add(place.namespace);
    // Joining the name anew for each of 100,000 members would cost more than the rest.
    if (this.#groups.get(place.kind) === place.group) return;
    this.#groups.set(place.kind, place.group);
    this.kinds.add(formatGroupKind(place));
  }
}

keepShapeOf(new Extent());

function shelfKey(place: Omit<Identity, "name">): string {
  return `${formatGroupKind(place)}/${place.namespace === "" ? "" : `${place.namespace}/`}*`;
}

/** A cache can lag. Only a live list shows that forgetting a shelf orphans nothing. */
function proofsFor(
  shelves: readonly Shelf[],
  pruned: readonly Departure[],
  { context: { owner, view }, wanted }: Surroundings,
): Move[] {
  if (shelves.length === 0) return [];
  const leaving = new Set<ApiObject>(pruned.map(({ live }) => live));
  const staying = new Map(shelves.map((shelf) => [shelfKey(shelf), new Set<string>()]));
  const labelled = view.knowledge.store.labelled(owner.setId).filter((live) => !leaving.has(live));
  for (const identity of [...labelled.map(identityOf), ...wanted.all])
    staying.get(shelfKey(identity))?.add(identity.name);

  return shelves.flatMap(({ type, ...shelf }) => {
    if (type === undefined) return [];
    const scope = {
      apiVersion: type.apiVersion,
      kind: type.kind,
      ...(shelf.namespace && { namespace: shelf.namespace }),
      matchLabels: { [PART_OF]: owner.setId },
    };
    const accounted = sorted(staying.get(shelfKey(shelf)) ?? []).map((name) => ({ name }));
    const reason = `check that no stale ${type.kind} is left${shelf.namespace && ` in ${shelf.namespace}`}`;
    return verifyMove({ key: shelfKey(shelf), target: owner.target, kind: type }, scope, accounted, reason);
  });
}
