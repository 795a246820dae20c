// An object that somebody else owns too is not ours to delete, as KEP-3659 says.
import { referenceMember } from "../../../diff/field-set.js";
import { applyEntry, entriesOf } from "../../../diff/managers.js";
import { setOf } from "../../../model/format.js";
import { NONE, objectAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject, type OwnerReference } from "../../../model/object.js";
import type { Identity } from "../../../model/ref.js";
import type { Unknown } from "../../../snapshot/view.js";
import type { PlanInput, Context } from "../../input/context.js";
import { isKept } from "../../input/keep.js";
import { resolveOwnerReference } from "../../input/refs.js";

/** The ownerReferences that neither name our owner nor come from our apply. */
export function foreignReferences(live: ApiObject, { owner, manager }: Context): readonly OwnerReference[] {
  const others = live.metadata.ownerReferences?.filter(({ uid }) => uid !== owner.uid) ?? NONE;
  if (others.length === 0) return others;
  const applied = objectAt(applyEntry(entriesOf(live), manager)?.fieldsV1, "f:metadata", "f:ownerReferences");
  return others.filter(({ uid }) => applied?.[referenceMember(uid)] === undefined);
}

export type OtherOwner = { readonly state: "present"; readonly identity: Identity } | Unknown;

/** One that we may not read is taken to live. If it does not, garbage collection deletes the object. */
export function otherOwner(
  live: ApiObject,
  input: PlanInput,
  dependents: readonly ApiObject[] = [],
): OtherOwner | undefined {
  const found = foreignReferences(live, input).flatMap((reference): OtherOwner | readonly never[] => {
    const identity = resolveOwnerReference(reference, live.metadata.namespace ?? "", input);
    const seen = input.view.find(identity, reference.apiVersion);
    if (seen.state === "unknown") return seen.failure?.forbidden ? { state: "present", identity } : seen;
    if (seen.state === "absent" || seen.object.metadata.uid !== reference.uid || isTerminating(seen.object))
      return NONE;
    const isUnwanted = setOf(seen.object) === input.owner.setId && !input.wanted.has(identity);
    if (!isUnwanted || isKept(identity, undefined, seen.object, input)) return { state: "present", identity };
    const further = dependents.includes(seen.object)
      ? undefined
      : otherOwner(seen.object, input, [...dependents, live]);
    return further?.state === "present" ? { state: "present", identity } : (further ?? NONE);
  });
  return found.find(({ state }) => state === "present") ?? found[0];
}
