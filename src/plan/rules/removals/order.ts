import { isLeft } from "fp-ts/lib/Either.js";
import type { InputError } from "../../../model/decode/input-error.js";
import type { ReadonlyIdentityMap } from "../../../model/identity-map.js";
import { referencesOf, type Neighbours } from "../../references/references.js";
import { edge, result, type Edge, type Result } from "../../tasks/result.js";
import type { Task } from "../../tasks/task.js";
import type { Facts } from "../facts.js";

/** Deletes go in reverse: each waits for the tasks on the live objects that refer to what it deletes. */
export function afterUsers(deletes: ReadonlyIdentityMap<Task>, facts: Facts): Result {
  const { view, removals, writes } = facts;
  const neighbours: Neighbours = {
    get: (identity) => view.held(identity),
    ofKind: (groupKind, namespace) => view.select(groupKind, namespace, {}),
  };
  const edges: Edge[] = [];
  const errors: InputError[] = [];
  for (const user of writes.values().concat(removals)) {
    const found = user.live && referencesOf(user.live, view.catalog.of(user.live), neighbours, facts);
    if (found === undefined) continue;
    if (isLeft(found)) errors.push(...found.left);
    else for (const used of found.right) for (const each of edge(deletes.get(used), user, "soft")) edges.push(each);
  }
  return result({ edges, errors });
}
