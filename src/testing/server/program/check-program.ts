// The laws for any controller that takes a kubeconfig.
import type { KubeObject } from "../../../model/object.js";
import type { Tally } from "../../laws/types.js";
import { LawError, Violation } from "../../laws/violation.js";
import { examine } from "./examine.js";
import { condensed, logSection } from "./story.js";
import type { Options } from "./study.js";
import type { Coverage, ProgramLawOptions } from "./types.js";

/**
 * Starts, kills and restarts a program against an in-memory cluster on 127.0.0.1, as `kubeplan check` does. It rejects
 * with a `LawError` for a bug, and with another error if the program could not be judged.
 */
export async function checkProgram<Spec, Owner extends KubeObject = KubeObject>(
  options: ProgramLawOptions<Spec, Owner>,
): Promise<Tally & { readonly covered: Coverage }> {
  const { tally, covered, finding, obstacle, log } = await examine(options as unknown as Options);
  if (obstacle !== undefined) throw new Error([obstacle, ...logSection(log)].join("\n"));
  if (finding === undefined) return { ...tally, covered };
  const { law, message, transcript } = finding.violation;
  const error = new LawError(new Violation(law, message, condensed(transcript)), finding.schedule, tally.seed, false);
  error.message = [error.message, ...logSection(log)].join("\n");
  throw error;
}
