import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { refOf } from "../../model/ref.js";
import type { Context } from "../context.js";

const kindsWithFields = new WeakMap<Context, Set<string>>();

/**
 * Caches often drop `managedFields` to save memory, and then every object would look drifted for ever. One object without
 * them among others of its kind that have them was really reset, and an apply repairs it.
 */
export function strippedProblem(live: ApiObject, context: Context): Problem | undefined {
  const { store, verbatim } = context.view.knowledge;
  if (verbatim || live.metadata.managedFields?.length) return undefined;
  const kinds =
    kindsWithFields.get(context) ??
    new Set(
      store.labelled(context.owner.setId).flatMap(({ kind, metadata }) => (metadata.managedFields?.length ? kind : [])),
    );
  kindsWithFields.set(context, kinds);
  if (kinds.has(live.kind)) return undefined;
  return {
    code: "managed-fields-missing",
    target: refOf(live),
    cause: "the snapshot has no managedFields for it, so neither drift nor membership can be told",
    remedy: "Keep managedFields in the cache. With kubectl get, add --show-managed-fields.",
  };
}
