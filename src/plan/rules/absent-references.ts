// Looks for what members refer to outside the wanted objects. The guard of the same name holds those that must wait.
import { NONE, sorted } from "../../model/json/json.js";
import { isTerminating } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { describe, keyOf, sameIdentity } from "../../model/ref.js";
import type { Unknown } from "../../snapshot/view.js";
import type { Context } from "../input/context.js";
import { targetOf, type Member } from "../input/member.js";
import type { Reference } from "../references/reference.js";
import { result } from "../tasks/result.js";
import { type Decision, type Facts, isDeleted, type MemberInput, type Rule, type Unmet, withResting } from "./facts.js";

export function findUnmet(decisions: readonly Decision[], input: MemberInput & Pick<Facts, "completed">): Unmet[] {
  const { wanted, owner, completed } = input;
  const isOutside = (each: Reference): boolean =>
    each.relation.whenAbsent !== "ignore" &&
    !wanted.byIdentity.has(each) &&
    !sameIdentity(each, owner.identity) &&
    (completed.size === 0 || !completed.has(keyOf(each)));
  // What a resting member refers to is there, unless this plan deletes it.
  return (wanted.resting && input.deletes.values().length > 0 ? withResting(decisions, input) : decisions)
    .filter(({ references }) => references.some(isOutside))
    .flatMap((each) => lookFor(each, each.references.filter(isOutside), input));
}

function lookFor(decision: Decision, references: readonly Reference[], input: MemberInput): Unmet | readonly never[] {
  const found = references.map((each) => ({ each, seen: input.view.find(each, each.apiVersion) }));
  const absent = found.flatMap(({ each, seen }) => {
    if (seen.state !== "present") return seen.state === "absent" ? each : NONE;
    // What is vital to a wanted object is not pruned.
    return (each.relation.vital ? isTerminating(seen.object) : isDeleted(each, input)) ? each : NONE;
  });
  const [unknown] = found.flatMap(({ each, seen }) =>
    seen.state === "unknown" && mustWaitFor(each, input) && !isVouchedFor(each, seen, decision.member) ? seen : NONE,
  );
  return absent.length > 0 || unknown !== undefined ? { decision, absent, unknown } : NONE;
}

export function mustWaitFor({ relation }: Reference, { policy }: Context): boolean {
  return relation.whenAbsent === "wait" || policy.whenMissing === "hold";
}

/** If we may not read an owner, an ownerReference that brings its own uid is taken at its word. */
function isVouchedFor({ name, kind, relation }: Reference, { failure }: Unknown, { manifest }: Member): boolean {
  const hasUid = manifest.metadata.ownerReferences?.some(
    (each) => each.name === name && each.kind === kind && each.uid,
  );
  return relation.whenAbsent === "wait" && failure?.forbidden === true && hasUid === true;
}

export function namesOf(references: readonly Reference[]): string {
  return sorted(references.map(describe)).join(", ");
}

/** What is absent and holds nothing gets a note. */
export const absentReferences: Rule = (facts) => {
  const notes = facts.unmet.flatMap(({ decision: { member, task }, absent }): Problem[] => {
    if (absent.length === 0 || (task !== undefined && absent.some((each) => mustWaitFor(each, facts)))) return [];
    const cause = `it refers to ${namesOf(absent)}, which does not exist`;
    const remedy = "Create it, or remove the reference. Until then, pods may not start.";
    return [{ code: "reference-absent", target: targetOf(member), cause, remedy }];
  });
  return result({ notes });
};
