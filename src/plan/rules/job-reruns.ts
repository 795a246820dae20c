import { RUN_ONCE } from "../../model/format.js";
import { numberAt } from "../../model/json/json.js";
import { choice } from "../input/choices.js";
import { targetOf } from "../input/member.js";
import { result } from "../tasks/result.js";
import type { MemberRule } from "./facts.js";

/** A plan sees only what is there, so a Job that deletes itself looks like one that never ran. */
export const jobReruns: MemberRule = (member) => {
  const { group, kind, manifest } = member;
  const seconds =
    kind === "Job" && group === "batch" ? numberAt(manifest, "spec", "ttlSecondsAfterFinished") : undefined;
  if (seconds === undefined || choice(manifest, RUN_ONCE)) return result();
  const cause = `spec.ttlSecondsAfterFinished deletes it ${seconds} s after it ends, and the next pass then runs it again`;
  const remedy = 'Annotate it kubeplan/run-once: "true", or remove the TTL.';
  return result({ notes: [{ code: "job-reruns", target: targetOf(member), cause, remedy }] });
};
