import { setOf } from "../../../model/format.js";
import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { refOf } from "../../../model/ref.js";
import type { Context } from "../../input/context.js";

/**
 * Caches often drop `managedFields` to save memory, and then every object would look drifted for ever. One object without
 * them among others of its kind that have them was really reset, and an apply repairs it.
 */
export function missingFieldsProblem(live: ApiObject, { view, owner }: Context): Problem | undefined {
  if (view.verbatim || live.metadata.managedFields?.length) return undefined;
  const kinds = view.kindsWithManagedFields(owner.setId);
  // A release can leave an object with no field that anybody owns. Once it is a member again, it is judged as one.
  const showsAny = kinds.size > 0 || Boolean(view.held(owner.identity)?.metadata.managedFields?.length);
  if (kinds.has(live.kind) || (showsAny && setOf(live) === undefined)) return undefined;
  const cause = "the snapshot has no managedFields for it, so neither drift nor membership can be told";
  const remedy = "Keep managedFields in the cache. With kubectl get, add --show-managed-fields.";
  return { code: "managed-fields-missing", target: refOf(live), cause, remedy };
}
