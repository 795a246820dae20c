// The kinds and namespaces that the owner lists before a plan's writes, and after them.
import { PART_OF } from "../../model/format.js";
import { NONE, sorted } from "../../model/json/json.js";
import { groupBy } from "../../model/order.js";
import type { Records } from "../../model/records.js";
import { formatGroupKind, type Identity, identityOf, identityOfRef } from "../../model/ref.js";
import type { Resolution } from "../resolve/resolve.js";
import type { RuleResults } from "../rules/apply-rules.js";
import { scopeKey, type InventoryScope } from "../rules/removals/inventory.js";
import { needsOrderedTeardown } from "../rules/removals/order.js";
import { verifyStep } from "../tasks/steps.js";
import type { UnorderedStep } from "../tasks/task.js";
import type { RecordChange } from "./record-changes.js";

type Inventory = Pick<Records, "kinds" | "namespaces">;
type Place = Omit<Identity, "name">;

export interface InventoryChange extends Omit<RecordChange<Inventory>, "proofs"> {
  /** The scopes that `after` leaves out. */
  readonly dropped: readonly InventoryScope[];
}

export function inventoryChange(
  { facts, scopes, pruned, pending }: RuleResults,
  { goesAhead }: Resolution,
): InventoryChange {
  const { records, identity: owner } = facts.owner;
  const [there, held]: [Place[], Place[]] = [[], pending.map(({ target }) => identityOfRef(target))];
  const { resting } = facts.wanted;
  let needsTeardown = resting?.needsTeardown ?? false;
  for (const decision of facts.decisions) {
    const { member, live, task } = decision;
    const isThere = live !== undefined || (task !== undefined && goesAhead(task));
    if (!member.isOwner) (isThere ? there : held).push(member);
    needsTeardown ||= isThere && decision.needsTeardown;
  }
  const needed = extentOf(there.concat(pruned.flatMap((task) => (goesAhead(task) ? NONE : identityOf(task.live)))));
  // What is held or could not be listed stays on record if it is there, and is not added.
  const doubtful = extentOf(held.concat(scopes.filter(({ unknown }) => unknown !== undefined)));
  // A kind that cannot be read may have members in any of the namespaces.
  const keepsAll = scopes.some(({ type }) => type === undefined);

  const others = (namespaces: Iterable<string>): string[] =>
    sorted(namespaces).filter((each) => each !== "" && each !== owner.namespace);
  const after = {
    kinds: sorted([
      ...needed.kinds,
      ...(resting?.kinds ?? NONE),
      ...records.kinds.filter((each) => doubtful.kinds.has(each)),
    ]),
    namespaces: others([
      ...needed.namespaces,
      ...(resting?.namespaces ?? NONE),
      ...records.namespaces.filter((each) => keepsAll || doubtful.namespaces.has(each)),
    ]),
  };
  const before = {
    kinds: sorted([...records.kinds, ...after.kinds]),
    namespaces: others([...records.namespaces, ...after.namespaces]),
  };
  const stays = new Set([...after.namespaces, owner.namespace, ""]);
  const dropped = scopes.filter(
    (scope) => !after.kinds.includes(formatGroupKind(scope)) || !stays.has(scope.namespace),
  );
  return {
    before,
    after,
    dropped,
    needsTeardown: needsTeardown || (there.length + (resting?.count ?? 0) > 0 && needsOrderedTeardown(facts)),
  };
}

function extentOf(places: readonly Place[]): { kinds: ReadonlySet<string>; namespaces: ReadonlySet<string> } {
  const [kinds, namespaces, groups] = [new Set<string>(), new Set<string>(), new Map<string, string>()];
  for (const place of places) {
    namespaces.add(place.namespace);
    // Joining the name anew for each of 100,000 members would cost more than the rest.
    if (groups.get(place.kind) === place.group) continue;
    groups.set(place.kind, place.group);
    kinds.add(formatGroupKind(place));
  }
  return { kinds, namespaces };
}

/** A cache can lag. Only a live list shows that forgetting a scope orphans nothing. */
export function inventoryProofs(scopes: readonly InventoryScope[], { facts, pruned }: RuleResults): UnorderedStep[] {
  if (scopes.length === 0) return [];
  const { owner, view, wanted } = facts;
  const leaving = new Set(pruned.map(({ live }) => live));
  const labelled = view.labelled(owner.setId).filter((live) => !leaving.has(live));
  const staying = groupBy([...labelled.map(identityOf), ...wanted.byIdentity.values()], scopeKey);
  return scopes.flatMap((scope) => {
    const { type, namespace } = scope;
    if (type === undefined) return [];
    const key = scopeKey(scope);
    const list = {
      apiVersion: type.apiVersion,
      kind: type.kind,
      ...(namespace && { namespace }),
      matchLabels: { [PART_OF]: owner.setId },
    };
    const accounted = sorted(staying.get(key)?.map(({ name }) => name) ?? []).map((name) => ({ name }));
    const reason = `check that no stale ${type.kind} is left${namespace && ` in ${namespace}`}`;
    return verifyStep({ key, target: owner.target, kind: type }, list, accounted, reason);
  });
}
