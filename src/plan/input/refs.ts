// Which objects a `Ref` or a `Selection` of the caller's names.
import type { Selection } from "../../model/desired.js";
import { PART_OF } from "../../model/format.js";
import type { ApiObject, OwnerReference } from "../../model/object.js";
import { groupOf, type GroupKind, type Identity, type Ref } from "../../model/ref.js";
import type { Unknown } from "../../snapshot/view.js";
import type { Context } from "./context.js";

/** `namespace` is for a reference that has none. A cluster-scoped kind ignores both. */
export function resolveRef(ref: Ref, context: Context, namespace = context.namespace): Identity {
  const [group, { kind, name }] = [groupOf(ref.apiVersion), ref];
  const isClusterScoped = isClusterScopedKind({ group, kind }, context);
  return { group, kind, namespace: isClusterScoped ? "" : ref.namespace || namespace, name };
}

export function isClusterScopedKind(groupKind: GroupKind, { view, owner }: Context): boolean {
  if (groupKind.kind === owner.kind.kind && groupKind.group === owner.kind.group) return !owner.kind.namespaced;
  const found = view.kind(groupKind);
  return found.state === "present" && !found.kind.namespaced;
}

/** The object that an ownerReference of an object in `namespace` names. */
export function resolveOwnerReference(
  { apiVersion, kind, name }: OwnerReference,
  namespace: string,
  context: Context,
): Identity {
  return resolveRef({ apiVersion, kind, name }, context, namespace);
}

/** Whether a member is known not to be in the set. Unlike `find`, an informer of the members alone can answer this. */
export function hasLeftTheSet(identity: Identity, { view, owner }: Context): boolean {
  return (
    view.held(identity) === undefined &&
    view.unlisted(identity, undefined, identity.namespace, { [PART_OF]: owner.setId }) === undefined
  );
}

interface Selected extends GroupKind {
  /** Empty for all namespaces, or for a cluster-scoped kind. */
  readonly namespace: string;
  readonly objects: readonly ApiObject[];
  /** Set if there may be more than `objects`. */
  readonly unknown: Unknown | undefined;
}

export function select(selection: Selection, context: Context): Selected {
  const { apiVersion, matchLabels } = selection;
  const { group, kind, namespace } = resolveRef({ ...selection, name: "" }, context);
  const objects = context.view.select({ group, kind }, namespace, matchLabels);
  const unknown = context.view.unlisted({ group, kind }, apiVersion, namespace, matchLabels);
  return { group, kind, namespace, objects, unknown };
}
