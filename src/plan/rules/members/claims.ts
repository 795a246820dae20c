// A claim's size only grows, and a StatefulSet's claims are found by their names.
import { redigested } from "../../../diff/digest.js";
import { memberOf, type FieldSet } from "../../../diff/field-set.js";
import { cleaned } from "../../../diff/normalise.js";
import { quantityAmount } from "../../../diff/quantity.js";
import { withValues } from "../../../model/json/edit.js";
import { numberAt, objectAt, stringAt, valueAt, type Json } from "../../../model/json/json.js";
import { isTerminating, type ApiObject, type Labels } from "../../../model/object.js";
import { sortedBy } from "../../../model/order.js";
import { identityOf, type Identity } from "../../../model/ref.js";
import type { Unknown } from "../../../snapshot/view.js";
import type { PlanInput } from "../../input/context.js";
import type { Member } from "../../input/member.js";

export const CLAIM = { group: "", kind: "PersistentVolumeClaim" };
export const SIZE = ["spec", "resources", "requests", "storage"];

export const nameOf = (object: Json | undefined): string | undefined => stringAt(object, "metadata", "name");
export const sizeOf = (object: Json | undefined): bigint => quantityAmount(valueAt(object, SIZE)) ?? 0n;
export const capacityOf = (claim: ApiObject): bigint =>
  quantityAmount(valueAt(claim, ["status", "capacity", "storage"])) ?? sizeOf(claim);

/**
 * The body of a claim's update. A larger size that somebody else has set is left to them. One that we have set can be taken
 * back only to more than the capacity, so for a manifest that asks for just the capacity, the larger request stays.
 */
export function withClaimSize(member: Member, body: ApiObject, live: ApiObject, ours: FieldSet): ApiObject {
  if (member.kind !== CLAIM.kind || member.group !== CLAIM.group || sizeOf(body) >= sizeOf(live)) return body;
  if (objectAt(ours, ...SIZE.map(memberOf)) !== undefined)
    return sizeOf(body) === capacityOf(live) ? redigested(withValues(body, [[SIZE, valueAt(live, SIZE)]])) : body;
  return redigested(cleaned(withValues(body, [[SIZE, undefined]]), member.type).value);
}

interface Claims {
  readonly claims: readonly ApiObject[];
  /** Those of its replicas that somebody has deleted. Each stays for as long as its pod does, and is not among `claims`. */
  readonly terminating: readonly ApiObject[];
  readonly unknown: Unknown | undefined;
}

/** The controller gives a claim the labels of the selector. One that was made by hand has only the name. */
export function claimsOf(
  template: Json,
  set: ApiObject,
  { name, namespace }: Identity,
  { view, wanted }: Pick<PlanInput, "view" | "wanted">,
): Claims {
  const prefix = `${nameOf(template)}-${name}-`;
  const labels = (objectAt(set, "spec", "selector", "matchLabels") ?? {}) as Labels;
  const start = numberAt(set, "spec", "ordinals", "start") ?? 0;
  const unlisted = view.unlisted(CLAIM, "v1", namespace, labels);
  const isForbidden = unlisted?.failure?.forbidden === true;
  // The claims of the replicas are also read by name, since they may have other labels, or the list may be forbidden.
  const replicas = Math.max(numberAt(set, "status", "replicas") ?? 0, numberAt(set, "spec", "replicas") ?? 1);
  const inUse = Array.from({ length: replicas }, (_, index) => ({
    ...CLAIM,
    namespace,
    name: prefix + (start + index),
  }));
  const unknown =
    unlisted !== undefined && !isForbidden
      ? unlisted
      : inUse.map((each) => view.find(each, "v1")).find((seen) => seen.state === "unknown");
  const claims = view.select(CLAIM, namespace, {}).filter((claim) => {
    const isItsName = claim.metadata.name.startsWith(prefix) && /^\d+$/.test(claim.metadata.name.slice(prefix.length));
    return isItsName && !isTerminating(claim) && !wanted.has(identityOf(claim));
  });
  const terminating = inUse.flatMap((each) => view.held(each) ?? []).filter(isTerminating);
  return { claims: sortedBy(claims, ({ metadata }) => metadata.name), terminating, unknown };
}

/** Those that are there already when a StatefulSet is created, or when this owner first meets it. They are worth no watch. */
export function earlierClaimsOf(template: Json, member: Member, { view, wanted }: PlanInput): readonly ApiObject[] {
  return view.once((once) => claimsOf(template, member.manifest, member, { view: once, wanted }).claims);
}
