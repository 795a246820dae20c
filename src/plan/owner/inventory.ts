// The reads that must pass before the inventory forgets a kind or a namespace.
import { sorted } from "../../model/json/json.js";
import { concatMap, groupBy } from "../../model/order.js";
import type { Records } from "../../model/record-table.js";
import { formatGroupKind, identityOf } from "../../model/ref.js";
import { isImplied } from "../input/owner.js";
import type { Facts } from "../rules/facts.js";
import { listOf, scopeKey, type InventoryScope } from "../rules/removals/inventory.js";
import { verifyStep } from "../tasks/steps.js";
import type { UnorderedStep } from "../tasks/task.js";

/** The scopes that these records no longer cover. */
export function droppedScopes(records: Records, { scopes, owner }: Facts): readonly InventoryScope[] {
  const [kinds, namespaces] = [new Set(records.kinds), new Set(records.namespaces)];
  return scopes.filter(
    (scope) =>
      !kinds.has(formatGroupKind(scope)) || !(isImplied(scope.namespace, owner) || namespaces.has(scope.namespace)),
  );
}

/** A cache can lag. Only a live list shows that forgetting a scope orphans nothing. */
export function inventoryProofs(scopes: readonly InventoryScope[], facts: Facts): UnorderedStep[] {
  if (scopes.length === 0) return [];
  const { owner, view, wanted } = facts;
  const leaving = new Set(facts.removals.map(({ live }) => live));
  const kinds = sorted(scopes.map(({ kind }) => kind));
  const labelled = concatMap(kinds, (kind) => view.labelled(owner.setId, kind)).filter((live) => !leaving.has(live));
  const staying = groupBy([...labelled.map(identityOf), ...wanted.values()], scopeKey);
  return scopes.flatMap((scope) => {
    const { type, namespace } = scope;
    if (type === undefined) return [];
    const key = scopeKey(scope);
    const accounted = sorted(staying.get(key)?.map(({ name }) => name) ?? []).map((name) => {
      const identity = { ...scope, name };
      // One that the plan does not take for a member may have become one since.
      const resourceVersion = wanted.has(identity) ? undefined : view.held(identity)?.metadata.resourceVersion;
      return { name, ...(resourceVersion && { resourceVersion }) };
    });
    const reason = `check that no stale ${type.kind} is left${namespace && ` in ${namespace}`}`;
    return verifyStep({ key, target: owner.target, kind: type }, listOf(type, namespace, owner), accounted, reason);
  });
}
