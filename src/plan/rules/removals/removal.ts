// How an object leaves: it is deleted, or it is released and stays in the cluster.
import { left, right } from "fp-ts/lib/Either.js";
import { mergePatch } from "../../../apiserver/index.js";
import { changesBetween } from "../../../diff/changes.js";
import { referenceMember } from "../../../diff/field-set.js";
import { applyEntry, entriesOf } from "../../../diff/managers.js";
import { DIGEST, PART_OF } from "../../../model/format.js";
import type { ReadonlyIdentityMap } from "../../../model/identity-map.js";
import { objectAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { identityOf } from "../../../model/ref.js";
import type { Context } from "../../input/context.js";
import type { ByProducts } from "../../references/by-products.js";
import { terminatingProblem } from "../../tasks/problems.js";
import type { Result } from "../../tasks/result.js";
import { addressOf, deleteStep, patchStep, waitStep, type Address } from "../../tasks/steps.js";
import { byTarget, newTask, type Task, type Work } from "../../tasks/task.js";
import type { Removal } from "../facts.js";

export interface Removals extends Result {
  readonly tasks: readonly Removal[];
}

export function removal(
  purpose: "delete" | "keep",
  live: ApiObject,
  { view }: Context,
  work: (address: Address) => Work,
): Removal {
  const address = addressOf(identityOf(live), view.catalog.of(live));
  return newTask(purpose, address, work(address), live) as Removal;
}

/** An object that is already terminating is not deleted again. */
export function deletion(live: ApiObject, reason: string, byProducts: ByProducts, context: Context): Removal {
  return removal("delete", live, context, (address) => {
    if (isTerminating(live)) return left(terminatingProblem(address.target, live));
    const step = deleteStep(address, live, reason);
    if (byProducts.of(live).length === 0) return right([step]);
    return right([
      step,
      waitStep(address, "gone", "while it exists, its by-products would be made again", live.metadata.uid),
    ]);
  });
}

/** Takes our marks off. The annotation that names the owner stays, so that only this owner gets it back unasked. */
export function release(live: ApiObject, reason: string, context: Context): Removal {
  const applied = objectAt(applyEntry(entriesOf(live), context.manager)?.fieldsV1, "f:metadata", "f:ownerReferences");
  const references = live.metadata.ownerReferences ?? [];
  const others = references.filter(
    ({ uid }) => uid !== context.owner.object.metadata.uid && applied?.[referenceMember(uid)] === undefined,
  );
  const owners = others.length === references.length ? {} : { ownerReferences: others.length === 0 ? null : others };
  const body = { metadata: { labels: { [PART_OF]: null }, annotations: { [DIGEST]: null }, ...owners } };
  return removal("keep", live, context, (address) => {
    const changes = changesBetween(live, mergePatch(live, body) as ApiObject, address.kind.schema);
    return right([patchStep("release", address, live, { body, changes, reason })]);
  });
}

export function deletesAmong(removals: readonly Removal[]): ReadonlyIdentityMap<Task> {
  return byTarget(removals.filter(({ purpose }) => purpose === "delete"));
}
