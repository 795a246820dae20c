// The rule that creates, updates or replaces each wanted object.
import { left } from "fp-ts/lib/Either.js";
import { RUN_ONCE, setOf } from "../../../model/format.js";
import type { Problem } from "../../../model/problem.js";
import { choice } from "../../input/choices.js";
import type { Member } from "../../input/member.js";
import { combine, result, type Result } from "../../tasks/result.js";
import type { Facts, MemberRule } from "../facts.js";
import { decide, needsTeardown } from "./decide.js";
import { withLiveOrder } from "./item-order.js";
import { withKeptValues } from "./kept-values.js";
import { keysStillNamed, stillNeeded, withNamedKeys } from "./named-keys.js";
import { runOnce } from "./run-once.js";
import { stampValues } from "./stamps.js";
import { resultOf, verdictOf } from "./verdict.js";

export const writeMember: MemberRule = (wanted, facts) => {
  const member = withKeptValues(withLiveOrder(wanted), facts);
  // The rule `ownerFragment` sees to the owner's own fields.
  if (member.isOwner) return result();
  if (member.held !== undefined) return asHeld(member, member.held, facts);
  const stamps = stampValues(member, facts);
  if (member.kind === "Job" && choice(member.manifest, RUN_ONCE) === true) return runOnce(member, stamps, facts);
  const keys = keysStillNamed(member, facts);
  const written = keys.length === 0 ? member : withNamedKeys(member, keys);
  const decided = resultOf(written, decide(written, stamps, facts), facts.owner);
  return keys.length === 0 ? decided : combine([decided, stillNeeded(member, keys, facts)]);
};

function asHeld(member: Member, problem: Problem, facts: Facts): Result {
  const live = member.stored && setOf(member.stored) === facts.owner.setId ? member.stored : undefined;
  const verdict = verdictOf(member, live, { work: left(problem) }, live !== undefined && needsTeardown(member, facts));
  const held = resultOf(member, verdict, facts.owner);
  return { ...held, queued: held.tasks };
}
