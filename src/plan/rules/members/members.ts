// Decides every wanted object, each after those whose replies its body may need.
import { IdentityMap } from "../../../model/identity-map.js";
import { extended } from "../../../model/json/copy.js";
import type { Problem } from "../../../model/problem.js";
import type { Identity } from "../../../model/ref.js";
import type { PlanInput } from "../../input/context.js";
import type { Stamps } from "../../input/stamps.js";
import type { Referrers } from "../../references/wanted.js";
import { result, type Result } from "../../tasks/result.js";
import type { Task } from "../../tasks/task.js";
import type { Decision, Facts, MemberInput } from "../facts.js";
import { decide, type Verdict } from "./decide.js";
import { planOwnerFragment, type FragmentPlan } from "./owner-fragment.js";
import { NO_STAMPS, stampValues } from "./stamps.js";

export interface Members extends Result, Pick<Facts, "decisions" | "writes"> {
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

  let fragment: FragmentPlan | undefined;
  for (const { member, references } of ordered) {
    const values = stampValues(member, stamps, input);
    const verdict = member.isOwner ? (fragment = planOwnerFragment(values, input)) : decide(member, values, input);
    take(member, verdict);
    const { live, task, needsTeardown } = verdict;
    decisions.push({ member, references, live, task, needsTeardown });
  }
  // Without a fragment, the fields that an earlier one set may still have to go.
  if (fragment === undefined) take(input.owner.identity, (fragment = planOwnerFragment(NO_STAMPS, input)));
  return extended(result({ tasks, notes, errors }), { decisions, writes, fragment });
}
