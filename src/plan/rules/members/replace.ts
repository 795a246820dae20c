// Deleting an object in order to create it again.
import { ACCOUNT_UID, RECREATE } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import { equal, listAt, numberAt, valueAt, type Path } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { choice, holdsData, keepChoice } from "../../input/choices.js";
import type { Context } from "../../input/context.js";
import { targetOf, type Member } from "../../input/member.js";
import { accountOfToken } from "../../input/well-known.js";
import { addressOf, createStep, deleteStep, waitStep } from "../../tasks/steps.js";
import { creates, type UnorderedStep } from "../../tasks/task.js";
import type { MemberInput } from "../facts.js";
import type { Rendered } from "./body.js";

function isPrecious(member: Member): boolean {
  return holdsData(member) || (keepChoice(member.manifest) ?? (member.stored && keepChoice(member.stored))) === true;
}

export function mayRecreate(member: Member, { policy }: Context): boolean {
  return choice(member.manifest, RECREATE) ?? (policy.recreate === true && !isPrecious(member));
}

export function immutableProblem(member: Member, cause: string): Problem {
  const allow = isPrecious(member)
    ? 'annotate it kubeplan/recreate: "true", which destroys what it holds'
    : 'set `policy.recreate` or annotate it kubeplan/recreate: "true"';
  return { code: "immutable", target: targetOf(member), cause, remedy: `Undo the change, or ${allow}.` };
}

export function replacementSteps(
  member: Member,
  live: ApiObject,
  { body, bindings }: Rendered,
  why: string,
): UnorderedStep[] {
  const address = addressOf(member, member.type);
  // A dry run cannot wait for bound values, and they do not decide whether the object is valid.
  const leftOut = [
    ["metadata", "ownerReferences"],
    ...bindings.map(({ path }) => path),
    ...allocatedToBoth(live, body),
  ];
  const replacement = withValues(
    body,
    leftOut.map((path) => [path, undefined]),
  );
  // The new StatefulSet adopts the pods of the old one, and with them their claims.
  const orphan = member.kind === "StatefulSet" && member.group === "apps";
  return [
    deleteStep(address, live, `replace it: ${why}`, { orphan, replacement }),
    waitStep(address, "gone", "the name is free only once the old object is gone", live.metadata.uid),
    createStep(address, body, bindings, `replace it: ${why}`),
  ];
}

/** The old Service still holds these during the dry run. Any other that is taken is a real refusal. */
function allocatedToBoth(live: ApiObject, body: ApiObject): Path[] {
  if (live.kind !== "Service") return [];
  const held = new Set(listAt(live, "spec", "ports").map((port) => numberAt(port, "nodePort")));
  const ports = listAt(body, "spec", "ports").flatMap((port, index) =>
    held.has(numberAt(port, "nodePort")) ? [["spec", "ports", index, "nodePort"]] : [],
  );
  const same = ["clusterIP", "clusterIPs", "healthCheckNodePort"]
    .map((key) => ["spec", key])
    .filter((path) => equal(valueAt(live, path), valueAt(body, path)) && valueAt(body, path) !== "None");
  return [...ports, ...same];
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
