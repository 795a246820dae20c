import { RUN_ONCE } from "../../model/format.js";
import { numberAt } from "../../model/json/json.js";
import type { Problem } from "../../model/problem.js";
import { choice } from "../input/choices.js";
import { targetOf, type Member } from "../input/member.js";
import { result } from "../tasks/result.js";
import type { Rule } from "./facts.js";

export function expires({ group, kind, manifest }: Member): boolean {
  return kind === "Job" && group === "batch" && numberAt(manifest, "spec", "ttlSecondsAfterFinished") !== undefined;
}

/** A plan sees only what is there, so a Job that deletes itself looks like one that never ran. */
export const jobReruns: Rule = ({ wanted }) => {
  const notes = wanted.all.filter(expires).flatMap((job): Problem[] => {
    const seconds = numberAt(job.manifest, "spec", "ttlSecondsAfterFinished");
    if (choice(job.manifest, RUN_ONCE)) return [];
    const cause = `spec.ttlSecondsAfterFinished deletes it ${seconds} s after it ends, and the next pass then runs it again`;
    const remedy = 'Annotate it kubeplan/run-once: "true", or remove the TTL.';
    return [{ code: "job-reruns", target: targetOf(job), cause, remedy }];
  });
  return result({ notes });
};
