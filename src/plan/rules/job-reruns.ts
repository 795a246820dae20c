import { numberAt } from "../../model/json/json.js";
import type { Context } from "../context.js";
import type { Linked } from "../members/plan-members.js";
import { addressOf } from "../moves.js";

/** A plan sees only what is there, so a Job that deletes itself looks like one that never ran. */
export function noteJobReruns(decisions: readonly Linked[], { notes }: Context): void {
  for (const { member } of decisions) {
    const seconds =
      member.kind === "Job" && member.group === "batch"
        ? numberAt(member.manifest, "spec", "ttlSecondsAfterFinished")
        : undefined;
    if (seconds === undefined) continue;
    notes.push({
      code: "job-reruns",
      target: addressOf(member, member.type).target,
      cause: `spec.ttlSecondsAfterFinished deletes it ${seconds} s after it ends, and the next pass then runs it again`,
      remedy: "Remove the TTL, or leave the Job out of the objects once it has succeeded.",
    });
  }
}
