import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { refOf } from "../../../model/ref.js";
import type { View } from "../../../snapshot/view.js";
import type { Context } from "../../input/context.js";

/** A cache for one plan: the kinds of which some member has `managedFields`. */
const kindsWithFields = new WeakMap<View, Set<string>>();

/**
 * Caches often drop `managedFields` to save memory, and then every object would look drifted for ever. One object without
 * them among others of its kind that have them was really reset, and an apply repairs it.
 */
export function missingFieldsProblem(live: ApiObject, { view, owner }: Context): Problem | undefined {
  if (view.verbatim || live.metadata.managedFields?.length) return undefined;
  const kinds =
    kindsWithFields.get(view) ??
    new Set(view.labelled(owner.setId).flatMap(({ kind, metadata }) => (metadata.managedFields?.length ? kind : [])));
  kindsWithFields.set(view, kinds);
  if (kinds.has(live.kind)) return undefined;
  const cause = "the snapshot has no managedFields for it, so neither drift nor membership can be told";
  const remedy = "Keep managedFields in the cache. With kubectl get, add --show-managed-fields.";
  return { code: "managed-fields-missing", target: refOf(live), cause, remedy };
}
