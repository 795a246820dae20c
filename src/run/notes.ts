// What the user should know about a write that the server accepted.
import { childPath, isList, isObject, own, stringAt, type Json } from "../model/json/json.js";
import { isSecret, type ApiObject } from "../model/object.js";
import type { Problem } from "../model/problem.js";
import { describe } from "../model/ref.js";
import type { WriteStep } from "../model/step.js";
import { listed } from "../plan/tasks/problems.js";
import type { Answer } from "./machine.js";
import { redact, shortened } from "../model/redact.js";
import { warningsOf } from "./replies.js";
import { withoutCopied } from "./step-result.js";

const isAboutStep = ({ code }: Problem): boolean => code === "kept" || code === "field-contested";
const keyOf = ({ code, target, cause }: Problem): string =>
  `${code} ${describe(target)} ${code === "server-warning" ? cause : ""}`;

/** The notes of one pass. Those about steps are gone from the plan that follows the steps, so they are kept here. */
export class PassNotes {
  readonly #kept = new Map<string, Problem>();

  keep(ofPlan: readonly Problem[], ofReplies: readonly Problem[]): void {
    const passing = ofPlan.filter((note) => isAboutStep(note) || note.code === "unproven");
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
  const dropped = stored && (action === "create" || action === "update") ? droppedFields(body, stored, "") : [];
  if (dropped.length === 0) return notes;
  const cause = `the server did not store ${listed(dropped)}; admission or a feature gate drops it`;
  const remedy = "Take it out of the manifest, or have the cluster allow it.";
  return [...notes, { code: "not-applied", target, cause, remedy }];
}

/** A zero value is not missed, because Go leaves most of them out. */
function droppedFields(sent: Json | undefined, stored: Json | undefined, path: string): string[] {
  if (isObject(sent))
    return Object.entries(sent).flatMap(([key, value]) =>
      droppedFields(value, isObject(stored) ? own(stored, key) : undefined, childPath(path, key)),
    );
  if (!isList(sent)) return sent && stored === undefined ? [path] : [];
  const items = isList(stored) ? stored : [];
  if (items.length < sent.length) return [path];
  // Admission may add items and reorder them, so an item is whole if any stored one has all of its fields.
  return sent.flatMap((item, index) => {
    const name = stringAt(item, "name");
    const missing = (other: Json | undefined): string[] => droppedFields(item, other, childPath(path, index));
    const inPlace = missing(items[index]);
    if (inPlace.length === 0 && stringAt(items[index], "name") === name) return [];
    const alike = items.filter((other) => stringAt(other, "name") === name).map(missing);
    return alike.find((each) => each.length === 0) ?? alike[0] ?? inPlace;
  });
}
