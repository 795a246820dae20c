// How an object leaves: it is deleted, or it is released and stays in the cluster.
import { left, right } from "fp-ts/lib/Either.js";
import { mergePatch } from "../../../apiserver/index.js";
import { changesBetween } from "../../../diff/changes.js";
import { DIGEST, PART_OF } from "../../../model/format.js";
import { isTerminating, type ApiObject, type Labels } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { describe, identityOf, refOf } from "../../../model/ref.js";
import type { Context, PlanInput } from "../../input/context.js";
import { stillTerminating } from "../../input/deadline.js";
import type { ByProducts } from "../../references/by-products.js";
import { unknownProblem } from "../../tasks/problems.js";
import type { Result } from "../../tasks/result.js";
import { addressOf, deleteStep, patchStep, waitStep, type Address } from "../../tasks/steps.js";
import { newTask, type Work } from "../../tasks/task.js";
import { podsToAwait } from "../awaited-pods.js";
import type { Removal } from "../facts.js";
import { mayHavePods, withItsPods } from "../workloads.js";
import { foreignReferences, otherOwner } from "./other-owners.js";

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
export function deletion(live: ApiObject, reason: string, byProducts: ByProducts, context: PlanInput): Removal {
  return removal("delete", live, context, (address) => {
    if (isTerminating(live)) return left(stillTerminating(address.target, live, context));
    const { propagationPolicy, after } = withItsPods(live, address);
    const step = deleteStep(address, live, reason, { propagationPolicy, afterPods: podsToAwait(live, context) });
    const lingers = mayHavePods(live) || mayLinger(live);
    if (byProducts.of(live).length === 0 && !lingers) return right([step]);
    const why = lingers
      ? "what it depends on stays until it is gone"
      : "while it exists, its by-products would be made again";
    return right([step, waitStep(address, "gone", why, live.metadata.uid), ...after]);
  });
}

/** Whether the object may still be there, and at work, when its delete has been accepted. */
function mayLinger({ apiVersion, kind, metadata }: ApiObject): boolean {
  return Boolean(metadata.finalizers?.length) || (apiVersion === "v1" && kind === "Pod");
}

/** Takes our marks off. The annotation that names the owner stays, so that only this owner gets it back unasked. */
export function release(
  live: ApiObject,
  reason: string,
  context: Context,
  { keepsOwner = false, marks = {} }: { readonly keepsOwner?: boolean; readonly marks?: Labels } = {},
): Removal {
  const references = live.metadata.ownerReferences ?? [];
  const others = keepsOwner ? references : foreignReferences(live, context);
  const owners = others.length === references.length ? {} : { ownerReferences: others.length === 0 ? null : others };
  const body = { metadata: { labels: { [PART_OF]: null }, annotations: { [DIGEST]: null, ...marks }, ...owners } };
  return removal("keep", live, context, (address) => {
    const changes = changesBetween(live, mergePatch(live, body) as ApiObject, address.kind.schema);
    return right([patchStep("release", address, live, { body, changes, reason })]);
  });
}

/** Releases those that have another living owner, and returns the rest as `going`. */
export function spareShared(
  members: readonly ApiObject[],
  input: PlanInput,
): Pick<Removals, "tasks" | "notes"> & { readonly going: readonly ApiObject[] } {
  const [going, tasks, notes]: [ApiObject[], Removal[], Problem[]] = [[], [], []];
  for (const live of members) {
    const other = isTerminating(live) ? undefined : otherOwner(live, input);
    if (other === undefined) going.push(live);
    else if (other.state === "unknown")
      tasks.push(removal("keep", live, input, ({ target }) => left(unknownProblem(target, other))));
    else {
      const cause = `it left the set, and stays in the cluster because ${describe(other.identity)} owns it too`;
      tasks.push(release(live, "it is not wanted, and has another owner", input));
      notes.push({ code: "kept", target: refOf(live), cause, remedy: "It goes with that owner." });
    }
  }
  return { going, tasks, notes };
}
