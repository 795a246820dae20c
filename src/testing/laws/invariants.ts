import { describe, refOf } from "../../model/ref.js";
import { messageOf } from "../../model/thrown.js";
import { FALLBACK_MANAGER } from "../../plan/unrendered.js";
import { isCreateOnly, isKept } from "./by-design.js";
import { isAppliedBy } from "./ownership.js";
import type { Progress } from "./types.js";
import { keyOfObject, type World } from "./world.js";

export function checkInvariants<Spec>(
  world: World<Spec>,
  which: "invariants" | "always" | "whileDeleting",
  spec: Spec,
  progress: Progress,
): void {
  const when = which !== "invariants" ? "after the last write below" : "once the reconciler has come to rest";
  for (const [name, invariant] of Object.entries(world.check[which] ?? {})) {
    let verdict: unknown;
    try {
      verdict = invariant(world.cluster, spec, progress);
    } catch (error) {
      throw world.violation(name, `It does not hold ${when}: ${messageOf(error)}`);
    }
    if (verdict instanceof Promise)
      throw new TypeError("An invariant must be synchronous, as the cluster's client is.");
    if (verdict === false) throw world.violation(name, `It does not hold ${when}.`);
  }
}

/** A former manager may stay on an object that the reconciler only patches, such as the target of a contribution, and in the owner's spec. */
export function checkManagers<Spec>(world: World<Spec>, converged: boolean): void {
  const { managers, cluster, check } = world;
  const names = [...managers].filter((name) => name !== FALLBACK_MANAGER).toSorted();
  if (names.length > 1) world.breaks("one-manager", `It writes as ${names.join(" and as ")}.`);
  if (!converged || check.retired === undefined) return;
  for (const object of cluster.list()) {
    const former = object.metadata.managedFields?.find(
      ({ manager = "", fieldsV1 = {} }) =>
        check.retired?.includes(manager) && !(world.follows(object) && Object.keys(fieldsV1).join() === "f:spec"),
    );
    if (former === undefined || isCreateOnly(object) || isKept(object)) continue;
    if (world.written.has(keyOfObject(object)) && isAppliedBy(object, managers))
      world.breaks("one-manager", `${former.manager} still manages fields of ${describe(refOf(object))}.`);
  }
}
