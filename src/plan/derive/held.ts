// A held object counts as wanted in its live form, so the objects that it refers to and its by-products are not pruned.
import type { Placed } from "../../model/decode/read-objects.js";
import { KEEP } from "../../model/format.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../model/identity-map.js";
import { withValues } from "../../model/json/edit.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { refOf } from "../../model/ref.js";
import type { Unknown } from "../../snapshot/view.js";
import { keepChoice } from "../input/choices.js";
import type { Context } from "../input/context.js";
import { resolveRef } from "../input/refs.js";

interface StandIn extends Placed {
  readonly unknown: Unknown | undefined;
}

export function standInsFor(
  held: ReadonlyIdentityMap<Problem>,
  manifests: readonly (readonly Placed[])[],
  context: Context,
): readonly StandIn[] {
  const holds = held.values();
  const kept = IdentityMap.of(
    holds.length === 0 ? [] : manifests.flatMap((all) => all.filter(({ object }) => keepChoice(object) === true)),
    ({ object }) => resolveRef(refOf(object), context),
  );
  return holds.map(({ target }) => {
    const { apiVersion, kind, ...metadata } = target;
    const identity = resolveRef(target, context);
    const seen = context.view.find(identity, apiVersion);
    const live = seen.state === "present" ? seen.object : undefined;
    const object = live === undefined ? { apiVersion, kind, metadata } : kept.has(identity) ? asKept(live) : live;
    return { object, place: "derive: hold", unknown: seen.state === "unknown" ? seen : undefined };
  });
}

/** Of its manifest only this choice takes effect, since the owner may be deleted before the hold ends. */
function asKept(live: ApiObject): ApiObject {
  return keepChoice(live) === true ? live : withValues(live, [[["metadata", "annotations", KEEP], "true"]]);
}
