// A held object counts as wanted in its live form, so the objects that it refers to and its by-products are not pruned.
import type { Placed } from "../../model/decode/read-objects.js";
import { KEEP } from "../../model/format.js";
import type { ReadonlyIdentityMap } from "../../model/identity-map.js";
import { withValues } from "../../model/json/edit.js";
import type { ApiObject } from "../../model/object.js";
import { groupBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import { keyOf, refOf } from "../../model/ref.js";
import type { Unknown } from "../../snapshot/view.js";
import { keepChoice } from "../input/choices.js";
import type { Context } from "../input/context.js";
import { resolveRef } from "../input/refs.js";
import { fieldsToRetain, POLICY } from "../input/retention.js";

interface StandIn extends Placed {
  readonly unknown: Unknown | undefined;
}

export function standInsFor(
  held: ReadonlyIdentityMap<Problem>,
  manifests: readonly (readonly Placed[])[],
  context: Context,
): readonly StandIn[] {
  const holds = held.values();
  const given = groupBy(
    holds.length === 0 ? [] : manifests.flatMap((all) => all.map(({ object }) => object)),
    (object) => keyOf(resolveRef(refOf(object), context)),
  );
  return holds.map(({ target }) => {
    const { apiVersion, kind, ...metadata } = target;
    const identity = resolveRef(target, context);
    const seen = context.view.find(identity, apiVersion);
    const object =
      seen.state === "present"
        ? withSafeguards(seen.object, given.get(keyOf(identity)) ?? [], context)
        : { apiVersion, kind, metadata };
    return { object, place: "derive: hold", unknown: seen.state === "unknown" ? seen : undefined };
  });
}

/** Of its manifests only what keeps data takes effect, since the owner may be deleted before the hold ends. */
function withSafeguards(live: ApiObject, manifests: readonly ApiObject[], { manager }: Context): ApiObject {
  const lacksMark = keepChoice(live) !== true && manifests.some((each) => keepChoice(each) === true);
  return withValues(live, [
    ...(lacksMark ? [[["metadata", "annotations", KEEP], "true"] as const] : []),
    ...fieldsToRetain(manifests, live, manager).map((when) => [["spec", POLICY, when], "Retain"] as const),
  ]);
}
