import { RUN_ONCE } from "../../model/format.js";
import { numberAt } from "../../model/json/json.js";
import type { Problem } from "../../model/problem.js";
import { choice } from "../input/choices.js";
import { targetOf } from "../input/member.js";
import { result } from "../tasks/result.js";
import type { Rule } from "./facts.js";

/** A plan sees only what is there, so a Job that deletes itself looks like one that never ran. */
export const jobReruns: Rule = ({ wanted }) => {
  const notes = wanted.byIdentity.ofKind({ group: "batch", kind: "Job" }).flatMap((job): Problem[] => {
    const seconds = numberAt(job.manifest, "spec", "ttlSecondsAfterFinished");
    if (seconds === undefined || choice(job.manifest, RUN_ONCE)) return [];
    const cause = `spec.ttlSecondsAfterFinished deletes it ${seconds} s after it ends, and the next pass then runs it again`;
    const remedy = 'Annotate it kubeplan/run-once: "true", or remove the TTL.';
    return [{ code: "job-reruns", target: targetOf(job), cause, remedy }];
  });
  return result({ notes });
};
