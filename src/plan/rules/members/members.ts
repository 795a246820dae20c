// Decides every wanted object, each after those whose replies its body may need.
import { left } from "fp-ts/lib/Either.js";
import { RUN_ONCE, setOf } from "../../../model/format.js";
import { IdentityMap } from "../../../model/identity-map.js";
import { extended } from "../../../model/json/copy.js";
import { NONE } from "../../../model/json/json.js";
import { isTerminating } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import type { Records } from "../../../model/records.js";
import { type Identity, identityOfRef, keyOf, parseKey } from "../../../model/ref.js";
import { choice } from "../../input/choices.js";
import type { PlanInput } from "../../input/context.js";
import type { Member } from "../../input/member.js";
import type { Stamps } from "../../input/stamps.js";
import type { Referrers } from "../../references/wanted.js";
import { result, type Result } from "../../tasks/result.js";
import type { Task } from "../../tasks/task.js";
import type { Decision, Facts, MemberInput } from "../facts.js";
import { decide, needsTeardown, type Verdict, verdictOf } from "./decide.js";
import { planOwnerFragment, type FragmentPlan } from "./owner-fragment.js";
import { decideRunOnce } from "./run-once.js";
import { NO_STAMPS, stampValues, type StampValues } from "./stamps.js";

export interface Members extends Result, Pick<Facts, "decisions" | "writes" | "completed"> {
  /** The run-once Jobs that the owner is to remember. */
  readonly runs: Records["completed"];
  readonly fragment: FragmentPlan;
}

export function planMembers(
  { ordered, errors }: Referrers,
  stamps: Stamps,
  given: PlanInput & Pick<MemberInput, "deletes">,
): Members {
  const writes = new IdentityMap<Task>();
  const input: MemberInput = extended(given, { writes });
  const decisions: Decision[] = [];
  const tasks: Task[] = [];
  const notes: Problem[] = [];
  const take = (identity: Identity, verdict: Verdict): void => {
    for (const note of verdict.notes) notes.push(note);
    if (verdict.task === undefined) return;
    tasks.push(verdict.task);
    writes.set(identity, verdict.task);
  };

  // What `derive` holds, or may yet return, has not left the spec.
  const runs = new Map(input.owner.records.completed.filter(([key]) => mayReturn(key, input)));
  // An object of `finalize` may depend on a Job that has expired long ago.
  const completed = new Set(isTerminating(input.owner.object) ? runs.keys() : []);
  const verdictOn = (member: Member, values: StampValues): Verdict => {
    const held = input.derived.holds.get(member);
    if (held !== undefined) return asHeld(member, held, input);
    if (choice(member.manifest, RUN_ONCE) !== true) return decide(member, values, input);
    const verdict = decideRunOnce(member, stamps.get(member) ?? NONE, values, input);
    if (verdict.ran !== undefined && input.derived.unknown === undefined) runs.set(keyOf(member), verdict.ran);
    if (verdict.isDone) completed.add(keyOf(member));
    return verdict;
  };

  let fragment: FragmentPlan | undefined;
  for (const { member, references } of ordered) {
    const values = stampValues(member, stamps, input);
    const verdict = member.isOwner ? (fragment = planOwnerFragment(values, input)) : verdictOn(member, values);
    take(member, verdict);
    decisions.push({
      member,
      references,
      live: verdict.live,
      task: verdict.task,
      needsTeardown: verdict.needsTeardown,
    });
  }
  // Without a fragment, the fields that an earlier one set may still have to go.
  if (fragment === undefined) take(input.owner.identity, (fragment = planOwnerFragment(NO_STAMPS, input)));
  return extended(result({ tasks, notes, errors }), { decisions, writes, fragment, completed, runs: [...runs] });
}

function mayReturn(key: string, { derived, wanted, owner }: PlanInput): boolean {
  const identity = parseKey(key);
  if (identity === undefined) return false;
  if (isTerminating(owner.object)) return !wanted.byIdentity.has(identity);
  const awaitsMember = derived.observed.some(
    ({ scope, found }) => found.length === 0 && wanted.byIdentity.has(identityOfRef({ name: "", ...scope })),
  );
  const isPartial = (awaitsMember || derived.holds.values().length > 0) && !wanted.byIdentity.has(identity);
  return derived.unknown !== undefined || derived.holds.has(identity) || isPartial;
}

function asHeld(member: Member, problem: Problem, input: MemberInput): Verdict {
  const live = member.stored && setOf(member.stored) === input.owner.setId ? member.stored : undefined;
  return verdictOf(member, live, { work: left(problem) }, live !== undefined && needsTeardown(member, input));
}
