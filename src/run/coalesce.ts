import { formatSelector, type Scope } from "../model/ref.js";

/** One read that answers several. If it fails, as for want of a wider permission, they are made one by one. */
export interface Batch {
  readonly scope: Scope;
  readonly parts: readonly Scope[];
}

const NAMES_PER_LIST = 32;
const NAMESPACES_PER_LIST = 5;

export function coalesce(scopes: readonly Scope[]): Batch[] {
  const single = scopes.map((scope) => ({ scope, parts: [] }));
  const byNamespace = merge(single, NAMES_PER_LIST, ({ name, ...wider }) => (name === undefined ? undefined : wider));
  return merge(byNamespace, NAMESPACES_PER_LIST, ({ namespace, ...wider }) =>
    namespace === undefined ? undefined : wider,
  );
}

function merge(batches: readonly Batch[], threshold: number, widen: (scope: Scope) => Scope | undefined): Batch[] {
  const alone: Batch[] = [];
  const groups = new Map<string, { readonly scope: Scope; readonly batches: Batch[] }>();
  for (const batch of batches) {
    const scope = widen(batch.scope);
    // Every object of a kind in the whole cluster is too much to ask for.
    if (
      scope === undefined ||
      (batch.parts.length > 0 && scope.name === undefined && scope.matchLabels === undefined)
    ) {
      alone.push(batch);
      continue;
    }
    const key = `${scope.apiVersion} ${scope.kind} ${scope.namespace ?? ""} ${scope.name ?? ""} ${formatSelector(scope.matchLabels ?? {})}`;
    const group = groups.get(key) ?? { scope, batches: [] };
    groups.set(key, group);
    group.batches.push(batch);
  }
  const merged = [...groups.values()].flatMap((group) =>
    group.batches.length < threshold
      ? group.batches
      : { scope: group.scope, parts: group.batches.flatMap(({ scope, parts }) => (parts.length > 0 ? parts : scope)) },
  );
  return [...alone, ...merged];
}
