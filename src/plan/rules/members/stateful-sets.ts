// A StatefulSet's pods and claims outlast it, so creating it again does not bring them up to date.
import { isLeft, left, right } from "fp-ts/lib/Either.js";
import { selects } from "../../../apiserver/label-selector.js";
import { withValues } from "../../../model/json/edit.js";
import {
  equal,
  formatPath,
  listAt,
  NONE,
  numberAt,
  objectAt,
  stringAt,
  valueAt,
  type Json,
  type JsonObject,
} from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { identityOf, refOf, type GroupKind } from "../../../model/ref.js";
import type { DryRunAnswer } from "../../../snapshot/dry-runs.js";
import type { PlanInput } from "../../input/context.js";
import { targetOf, type Member } from "../../input/member.js";
import { listed, unknownProblem } from "../../tasks/problems.js";
import { stepId } from "../../tasks/step-id.js";
import { addressOf, patchStep } from "../../tasks/steps.js";
import type { UnorderedStep, Work } from "../../tasks/task.js";
import { hasOneRevision, hasPods, partitionOf } from "../workloads.js";
import { capacityOf, claimsOf, nameOf, SIZE, sizeOf } from "./claims.js";

export function isStatefulSet({ group, kind }: GroupKind): boolean {
  return kind === "StatefulSet" && group === "apps";
}

/** A pod that the new selector misses would keep its name for ever, and no pod could take its place. */
export function adoptsPods(old: ApiObject, next: ApiObject): boolean {
  return selects(objectAt(next, "spec", "selector") ?? {}, objectAt(old, "spec", "template", "metadata", "labels"));
}

export function deletesClaims(set: ApiObject): boolean {
  return stringAt(set, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") === "Delete";
}

export function templatesOf(set: ApiObject | undefined): readonly Json[] {
  return listAt(set, "spec", "volumeClaimTemplates");
}

/**
 * The steps that have to come before a StatefulSet is created, in place of `old` or of none. The claims grow while the
 * old template still differs, so a pass that stops anywhere leaves the next one a reason to go on.
 */
export function beforeCreation(
  member: Member,
  old: ApiObject | undefined,
  input: PlanInput,
): { readonly work: Work; readonly notes: readonly Problem[] } {
  const target = targetOf(member);
  const stop = (problem: Problem): ReturnType<typeof beforeCreation> => ({ work: left(problem), notes: NONE });
  if (old !== undefined && deletesClaims(old) && templatesOf(old).length > 0 && !adoptsPods(old, member.manifest)) {
    const cause = "its new selector misses its pods, and deleting it with them would destroy its claims";
    const remedy =
      "First set persistentVolumeClaimRetentionPolicy.whenDeleted to Retain, and then change the selector.";
    return stop({ code: "in-use", target, cause, remedy });
  }
  const steps: UnorderedStep[] = [];
  const notes: Problem[] = [];
  for (const template of templatesOf(member.manifest)) {
    const before = templatesOf(old).find((each) => nameOf(each) === nameOf(template));
    const isResized = before !== undefined && sizeOf(before) !== sizeOf(template);
    if (old !== undefined && !isResized) continue;
    const { claims, unknown } = claimsOf(template, old ?? member.manifest, member, input);
    // A first install has never needed the right to read claims.
    if (unknown !== undefined && (isResized || unknown.failure?.forbidden === false))
      return stop(unknownProblem(target, unknown));
    const shrinks = isResized && sizeOf(template) < sizeOf(before);
    const larger = shrinks ? claims.filter((claim) => capacityOf(claim) > sizeOf(template)) : [];
    // An expansion that has not succeeded can be taken back, but only to more than the capacity.
    const isTakenBack = (claim: ApiObject): boolean =>
      shrinks && sizeOf(claim) === sizeOf(before) && capacityOf(claim) < sizeOf(template);
    if (larger.length > 0) {
      const cause = `its claim template ${nameOf(template)} shrinks, and a claim cannot: ${listed(larger.map(({ metadata }) => metadata.name))}`;
      return stop({
        code: "immutable",
        target,
        cause,
        remedy: "Undo the change, or move the data to smaller claims yourself.",
      });
    }
    for (const claim of claims.filter((each) => sizeOf(each) < sizeOf(template) || isTakenBack(each))) {
      const isBound = stringAt(claim, "status", "phase") === "Bound";
      const tried = isBound ? tryGrowing(claim, template, input) : undefined;
      if (tried !== undefined && isLeft(tried)) return stop(tried.left.problem);
      if (isBound) steps.push(growStep(claim, template, input));
      else notes.push(unboundNote(claim));
    }
  }
  return { work: right(steps), notes };
}

/** Waiting could last for ever, since its size may be why it is not bound. */
function unboundNote(claim: ApiObject): Problem {
  const cause = "it is smaller than its template, and the server lets only a bound claim grow";
  const remedy = "Delete it and its pod to get a claim of the new size, or raise its size once it is bound.";
  return { code: "kept", target: refOf(claim), cause, remedy };
}

function tryGrowing(claim: ApiObject, template: Json, { view }: PlanInput): DryRunAnswer | undefined {
  const { apiVersion, kind, ...metadata } = refOf(claim);
  const body = withValues<ApiObject>({ apiVersion, kind, metadata }, [[SIZE, valueAt(template, SIZE)]]);
  const { resourceVersion = "" } = claim.metadata;
  return view.dryRun({ verb: "patch", resource: "persistentvolumeclaims", body, resourceVersion });
}

export function growStep(claim: ApiObject, template: Json, { view }: PlanInput): UnorderedStep {
  const [before, after] = [valueAt(claim, SIZE), valueAt(template, SIZE)];
  const address = addressOf(identityOf(claim), view.catalog.of(claim));
  const step = patchStep("contribute", address, claim, {
    body: withValues<JsonObject>({}, [[SIZE, after]]),
    changes: [{ op: "replace", path: formatPath(SIZE), before, after }],
    reason: "its StatefulSet's claim template has another size",
  });
  return { ...step, id: stepId("grow", address) };
}

/** A new StatefulSet knows no older revision, so it would make the pods below its partition from the newer template. */
export function partitionProblem(
  member: Member,
  old: ApiObject,
  updated: ApiObject,
  cause: string,
): Problem | undefined {
  const partition = isStatefulSet(member) ? partitionOf(updated) : 0;
  const isOneRevision =
    hasOneRevision(old) && equal(valueAt(old, ["spec", "template"]), valueAt(updated, ["spec", "template"]));
  if (!partition || isOneRevision || !hasPods(old) || !adoptsPods(old, updated)) return undefined;
  return {
    code: "immutable",
    target: targetOf(member),
    cause: `${cause}, and a replacement would forget the revision of the pods below its partition`,
    remedy: "Finish the rollout first, or lower the partition to 0.",
  };
}

/** Somebody may have made the claim of a further replica in advance, as for a restore. */
export function addsReplicas({ manifest, stored }: Member): boolean {
  return (
    stored !== undefined && (numberAt(manifest, "spec", "replicas") ?? 0) > (numberAt(stored, "spec", "replicas") ?? 1)
  );
}
