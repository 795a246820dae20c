// The user's own objects. A history may delete whatever a fresh install deletes, so the install itself is judged here.
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { describe, refOf } from "../../../model/ref.js";
import { keyOfObject, type World } from "../../laws/world.js";
import { mentions } from "./excuses.js";
import type { Study } from "./study.js";

/** With `before`, only what has gone since then counts. */
export function checkGiven(
  { given, started, manifest, check }: Study,
  world: World<unknown>,
  before?: World<unknown>,
): void {
  // What it deletes with no owner is reported with the first install.
  if (started === undefined) return;
  const isDeletedIn = ({ cluster, written, deletedByOthers }: World<unknown>, object: ApiObject): boolean => {
    const [key, live] = [keyOfObject(object), cluster.get(object)];
    return written.has(key) && !deletedByOthers.has(key) && (live === undefined || isTerminating(live));
  };
  // It may be a child from an earlier version, which is the operator's to prune.
  const isMarkedAsChild = ({ metadata: { labels, ownerReferences } }: ApiObject): boolean =>
    mentions([labels ?? null, ownerReferences?.map(({ name }) => name) ?? null], (manifest as ApiObject).metadata.name);
  for (const object of given) {
    if (isMarkedAsChild(object) || check.exempt?.(object) === true || (before && isDeletedIn(before, object))) continue;
    const isEarly = !before && isDeletedIn(started, object) && world.cluster.get(object) === undefined;
    if (isEarly || isDeletedIn(world, object))
      world.breaks(
        "harmless",
        `${describe(refOf(object))} was there first, and the program deleted it${isEarly ? " before it had an owner" : ""}. If it is meant to consume that object, name it in --exempt or the option \`exempt\`.`,
      );
  }
}
