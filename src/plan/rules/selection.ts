import type { Selection } from "../../model/desired.js";
import type { ApiObject } from "../../model/object.js";
import { groupOf, type GroupKind } from "../../model/ref.js";
import type { Context } from "../context.js";
import { resolveRef } from "../links/declared.js";
import type { Unknown } from "../../snapshot/view.js";

interface Selected extends GroupKind {
  /** Empty for all namespaces, or for none. */
  readonly namespace: string;
  readonly objects: readonly ApiObject[];
  /** Why there may be more. */
  readonly gap: Unknown | undefined;
}

export function select(selection: Selection, context: Context): Selected {
  const { apiVersion, kind, matchLabels } = selection;
  const groupKind = { group: groupOf(apiVersion), kind };
  const { namespace } = resolveRef({ ...selection, name: "" }, context.namespace, context);
  const { view } = context;
  return {
    ...groupKind,
    namespace,
    objects: view.select(groupKind, namespace, matchLabels),
    gap: view.gap(groupKind, apiVersion, namespace, matchLabels),
  };
}
