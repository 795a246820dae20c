// Looks for what members refer to outside the wanted objects. The guard of the same name holds those that must wait.
import { NONE, sorted } from "../../model/json/json.js";
import { isTerminating } from "../../model/object.js";
import { describe, sameIdentity } from "../../model/ref.js";
import type { Unknown } from "../../snapshot/view.js";
import type { Context } from "../input/context.js";
import { targetOf, type Member } from "../input/member.js";
import type { Reference } from "../references/reference.js";
import { result } from "../tasks/result.js";
import { hasFinished, isDeleted, type Facts, type MemberRule } from "./facts.js";

export interface Unmet {
  readonly absent: readonly Reference[];
  /** The first that could not be read, of those that the member must not be written without. */
  readonly unknown: Unknown | undefined;
}

export function unmetBy(member: Member, facts: Facts): Unmet | undefined {
  const references = facts.requiredBy(member);
  for (const reference of references)
    if (isOutside(reference, facts))
      return lookFor(
        member,
        references.filter((each) => isOutside(each, facts)),
        facts,
      );
  return undefined;
}

function isOutside(reference: Reference, facts: Facts): boolean {
  return (
    reference.relation.whenAbsent !== "ignore" &&
    !facts.wanted.has(reference) &&
    !sameIdentity(reference, facts.owner.identity) &&
    !hasFinished(reference, facts)
  );
}

function lookFor(member: Member, references: readonly Reference[], input: Facts): Unmet {
  // Other rules go by the content of what a member waits for, and of the Secrets that a custom resource names.
  const needsContent = ({ relation }: Reference): boolean => relation.whenAbsent === "wait" || member.type.custom;
  const found = references.map((each) => ({
    each,
    seen: input.view[needsContent(each) ? "find" : "findPresence"](each, each.apiVersion),
  }));
  const absent = found.flatMap(({ each, seen }) => {
    if (seen.state !== "present") return seen.state === "absent" ? each : NONE;
    // What is vital to a wanted object is not pruned.
    return (each.relation.vital ? isTerminating(seen.object) : isDeleted(each, input)) ? each : NONE;
  });
  const [unknown] = found.flatMap(({ each, seen }) =>
    seen.state === "unknown" && mustWaitFor(each, input) && !isVouchedFor(each, seen, member) ? seen : NONE,
  );
  return { absent, unknown };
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

/** A reference to an absent object gets a note, unless it holds the member's write and so is reported as a problem. */
export const absentReferences: MemberRule = (member, facts) => {
  const absent = unmetBy(member, facts)?.absent ?? NONE;
  if (absent.length === 0 || (facts.writes.has(member) && absent.some((each) => mustWaitFor(each, facts))))
    return result();
  const cause = `it refers to ${namesOf(absent)}, which does not exist`;
  const remedy = "Create it, or remove the reference. Until then, pods may not start.";
  return result({ notes: [{ code: "reference-absent", target: targetOf(member), cause, remedy }] });
};
