// Deleting an object in order to create it again.
import { ACCOUNT_UID, RECREATE } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { choice, holdsData, keepChoice } from "../../input/choices.js";
import type { Context } from "../../input/context.js";
import { targetOf, type Member } from "../../input/member.js";
import { accountOfToken } from "../../input/well-known.js";
import { addressOf, createStep, deleteStep, waitStep } from "../../tasks/steps.js";
import { creates, type UnorderedStep } from "../../tasks/task.js";
import type { MemberInput } from "../facts.js";
import { withoutBound } from "./admission.js";
import { allocatedToBoth } from "./allocated.js";
import type { Rendered } from "./body.js";
import { adoptsPods, isStatefulSet } from "./stateful-sets.js";

function isPrecious(member: Member): boolean {
  return holdsData(member) || (keepChoice(member.manifest) ?? (member.stored && keepChoice(member.stored))) === true;
}

export function mayRecreate(member: Member, { policy }: Context): boolean {
  return choice(member.manifest, RECREATE) ?? member.mayRerun ?? (policy.recreate === true && !isPrecious(member));
}

const GROWS_CLAIMS = "kubeplan then grows the existing claims first, and replaces the StatefulSet while its pods run.";

export function immutableProblem(member: Member, cause: string): Problem {
  const allow = isPrecious(member)
    ? 'annotate it kubeplan/recreate: "true", which destroys what it holds'
    : 'set `policy.recreate` or annotate it kubeplan/recreate: "true"';
  const how = isStatefulSet(member) && cause.includes("volumeClaimTemplates") ? ` ${GROWS_CLAIMS}` : "";
  return { code: "immutable", target: targetOf(member), cause, remedy: `Undo the change, or ${allow}.${how}` };
}

export function replacementSteps(member: Member, live: ApiObject, rendered: Rendered, why: string): UnorderedStep[] {
  const { body, bindings } = rendered;
  const address = addressOf(member, member.type);
  // The old object still holds its allocations during the dry run. Any other that is taken is a real refusal.
  const leftOut = [["metadata", "ownerReferences"], ...allocatedToBoth(live, body)];
  const replacement = withValues(
    withoutBound(rendered),
    leftOut.map((path) => [path, undefined]),
  );
  const orphan = isStatefulSet(member) && adoptsPods(live, body);
  return [
    deleteStep(address, live, `replace it: ${why}`, { orphan, replacement }),
    waitStep(address, "gone", "the name is free only once the old object is gone", live.metadata.uid),
    createStep(address, body, bindings, `replace it: ${why}`),
  ];
}

/** A token Secret that was issued for an earlier ServiceAccount of that name is about to be deleted, updated or not. */
export function isOutlivedToken(member: Member, live: ApiObject, { view, writes }: MemberInput): boolean {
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
