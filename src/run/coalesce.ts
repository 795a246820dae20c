import { groupBy } from "fp-ts/lib/NonEmptyArray.js";
import { isSecret } from "../model/object.js";
import { formatSelector, type Scope } from "../model/ref.js";

/** One read of `scope` that answers all its `parts`. If it is forbidden, the parts are read one by one. */
export interface Batch {
  readonly scope: Scope;
  readonly parts: readonly Scope[];
}

const NAMES_PER_LIST = 32;
const NAMESPACES_PER_LIST = 5;

/** Whether it lists a whole kind in order to find some names. */
export function isForNames({ scope, parts }: Batch): boolean {
  return scope.name === undefined && parts[0]?.name !== undefined;
}

export function coalesce(scopes: readonly Scope[]): Batch[] {
  const single = scopes.map((scope) => ({ scope, parts: [scope] }));
  const byNamespace = merge(single, NAMES_PER_LIST, ({ name, ...wider }) =>
    // Other people's Secrets are none of our business.
    name === undefined || isSecret(wider) ? undefined : wider,
  );
  return merge(byNamespace, NAMESPACES_PER_LIST, ({ namespace, ...wider }) =>
    namespace === undefined ? undefined : wider,
  );
}

/** Replaces batches by one wider read wherever at least `threshold` of them widen to the same scope. */
function merge(batches: readonly Batch[], threshold: number, widen: (scope: Scope) => Scope | undefined): Batch[] {
  const keyOf = ({ scope, parts }: Batch): string => {
    const wider = widen(scope);
    // Every object of a kind in the whole cluster is too much to ask for.
    if (wider === undefined || (parts.length > 1 && wider.name === undefined && !wider.matchLabels)) return "";
    const { apiVersion, kind, namespace = "", name = "", matchLabels = {} } = wider;
    return `${apiVersion} ${kind} ${namespace} ${name} ${formatSelector(matchLabels)}`;
  };
  const { "": alone = [], ...groups } = groupBy(keyOf)([...batches]);
  const merged = Object.values(groups).flatMap((group) => {
    const scope = group.length < threshold ? undefined : widen(group[0].scope);
    return scope === undefined ? group : { scope, parts: group.flatMap(({ parts }) => parts) };
  });
  return [...alone, ...merged];
}
