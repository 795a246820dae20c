// Deleting an object in order to create it again.
import { previewApply } from "../../../apiserver/index.js";
import { changesBetween } from "../../../diff/changes.js";
import { ACCOUNT_UID, RECREATE } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { choice, holdsData, keepChoice } from "../../input/choices.js";
import type { Context } from "../../input/context.js";
import { targetOf, type Member } from "../../input/member.js";
import { accountOfToken, podTemplatePath } from "../../input/well-known.js";
import { addressOf, createStep, deleteStep, waitStep } from "../../tasks/steps.js";
import { creates, type UnorderedStep } from "../../tasks/task.js";
import type { Facts } from "../facts.js";
import { withItsPods } from "../workloads.js";
import { withoutBound } from "./admission.js";
import { allocatedToBoth } from "./allocated.js";
import type { Rendered } from "./body.js";
import { adoptsPods, isStatefulSet } from "./stateful-sets.js";
import type { ImmutableFields } from "./update.js";

function isPrecious(member: Member): boolean {
  return holdsData(member) || (keepChoice(member.manifest) ?? (member.stored && keepChoice(member.stored))) === true;
}

export function mayRecreate(member: Member, { policy }: Context): boolean {
  return choice(member.manifest, RECREATE) ?? member.mayRerun ?? (policy.recreate === true && !isPrecious(member));
}

function isWithin(path: string, field: string): boolean {
  return path === field || path.startsWith(`${field}.`) || path.startsWith(`${field}[`);
}

/** Whether one of the paths is this field, or lies inside it. */
export function touches(paths: readonly string[], field: string): boolean {
  return paths.some((path) => isWithin(path, field));
}

const GROWS_CLAIMS = "kubeplan then grows the existing claims first, and replaces the StatefulSet while its pods run.";

export function immutableProblem(member: Member, { fields, cause }: ImmutableFields): Problem {
  const allow = isPrecious(member)
    ? 'annotate it kubeplan/recreate: "true", which destroys what it holds'
    : 'set `policy.recreate` or annotate it kubeplan/recreate: "true"';
  const how = isStatefulSet(member) && touches(fields, "spec.volumeClaimTemplates") ? ` ${GROWS_CLAIMS}` : "";
  return { code: "immutable", target: targetOf(member), cause, remedy: `Undo the change, or ${allow}.${how}` };
}

export function replacementSteps(
  member: Member,
  live: ApiObject,
  rendered: Rendered,
  { fields, cause: why }: ImmutableFields,
  manager: string,
): UnorderedStep[] {
  const { body, bindings } = rendered;
  const address = addressOf(member, member.type);
  // The old object still holds its allocations during the dry run. Any other that is taken is a real refusal.
  const leftOut = [["metadata", "ownerReferences"], ...allocatedToBoth(live, body)];
  const replacement = withValues(
    withoutBound(rendered),
    leftOut.map((path) => [path, undefined]),
  );
  const forcing = changesBetween(live, previewApply(live, body, member.type, manager), member.type.schema).filter(
    ({ path }) => fields.some((field) => isWithin(path, field)),
  );
  const orphan = isStatefulSet(member) && adoptsPods(live, body);
  const { propagationPolicy, after } = orphan
    ? ({ propagationPolicy: "Orphan", after: [] } as const)
    : withItsPods(live, address);
  return [
    deleteStep(address, live, `replace it: ${why}${survivors(member, live, orphan)}`, {
      propagationPolicy,
      replacement,
    }),
    waitStep(address, "gone", "the name is free only once the old object is gone", live.metadata.uid),
    ...after,
    { ...createStep(address, body, bindings, `replace it: ${why}`), changes: forcing } as UnorderedStep,
  ];
}

function survivors(member: Member, live: ApiObject, orphan: boolean): string {
  if (isStatefulSet(member)) return orphan ? "; its pods and claims stay" : "; its pods go, and its claims stay";
  if (holdsData(member)) return "; what it holds is destroyed";
  return podTemplatePath(live, member)?.length ? "; its pods go with it" : "";
}

/** A token Secret that was issued for an earlier ServiceAccount of that name is about to be deleted, updated or not. */
export function isOutlivedToken(member: Member, live: ApiObject, { view, writes }: Facts): boolean {
  const name = accountOfToken(live);
  if (name === undefined) return false;
  if (name !== accountOfToken(member.manifest)) return accountOfToken(member.manifest) !== undefined;
  const account = { group: "", kind: "ServiceAccount", namespace: member.namespace, name };
  if (creates(writes.get(account))) return true;
  const seen = view.find(account, "v1");
  const issuedFor = live.metadata.annotations?.[ACCOUNT_UID];
  return (
    seen.state === "absent" ||
    (seen.state === "present" && issuedFor !== undefined && issuedFor !== seen.object.metadata.uid)
  );
}
