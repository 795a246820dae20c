// What the user should know about a write that the server accepted.
import { droppedFields } from "../diff/dropped.js";
import { isSecret, type ApiObject } from "../model/object.js";
import { isLoss, type Problem } from "../model/problem.js";
import { redact, shortened } from "../model/redact.js";
import { describe } from "../model/ref.js";
import type { WriteStep } from "../model/step.js";
import { droppedNote } from "../plan/tasks/problems.js";
import type { Answer } from "./machine.js";
import { warningsOf } from "./replies.js";
import { withoutCopied } from "./step-result.js";

const isAboutStep = ({ code }: Problem): boolean => code === "kept" || code === "field-contested";
const keyOf = ({ code, target, cause }: Problem): string =>
  `${code} ${describe(target)} ${code === "server-warning" ? cause : ""}`;

/** The notes of one pass. Those about steps are gone from the plan that follows the steps, so they are kept here. */
export class PassNotes {
  readonly #kept = new Map<string, Problem>();

  keep(ofPlan: readonly Problem[], ofReplies: readonly Problem[]): void {
    const passing = ofPlan.filter((note) => isAboutStep(note) || note.code === "unproven" || isLoss(note));
    for (const note of [...passing, ...ofReplies]) this.#kept.set(keyOf(note), note);
  }

  /** Together with those of the last plan, whose steps were not taken. */
  with(last: readonly Problem[]): Problem[] {
    const lasting = last.filter((note) => !isAboutStep(note));
    // A note that the plan gives at every pass says more than one on a reply.
    const said = new Set(
      lasting.map((note) => keyOf(note.code === "value-rewritten" ? { ...note, code: "not-applied" } : note)),
    );
    return [...this.#kept].flatMap(([key, note]) => (said.has(key) ? [] : note)).concat(lasting);
  }
}

export function notesOnReply(step: WriteStep, answer: Answer, stored?: ApiObject): Problem[] {
  const { action, target, body } = step;
  const notes = warningsOf(answer).map((text): Problem => {
    const cause = `the server warns: ${isSecret(target) ? redact(redact(text, body), stored ?? {}) : shortened(withoutCopied(text, step))}`;
    const remedy = "The write was accepted. Change the manifest to silence this.";
    return { code: "server-warning", target, cause, remedy };
  });
  const dropped = stored && (action === "create" || action === "update") ? droppedFields(body, stored) : [];
  return dropped.length === 0 ? notes : [...notes, droppedNote(target, dropped)];
}
