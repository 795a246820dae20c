// What Events say: the changes of a pass, and the problems that the pass before it did not have.
import type { ApiObject } from "../model/object.js";
import type { Outcome, Written } from "../model/outcome.js";
import { isLoss, stateOf } from "../model/problem.js";
import { describe, identityOf, identityOfRef, sameIdentity } from "../model/ref.js";
import { reasonOf, sentenceAbout } from "../plan/owner/conditions.js";
import { listed } from "../plan/tasks/problems.js";

export interface Notice {
  readonly type: "Normal" | "Warning";
  readonly reason: string;
  readonly message: string;
}

const MAX_PER_PASS = 5;
const VERBS: Partial<Record<Written["action"], string>> = {
  create: "Created",
  update: "Updated",
  patch: "Updated",
  delete: "Deleted",
};

function problemsOf(outcome: Outcome | undefined): Notice[] {
  const errors = outcome?.state === "invalid" ? outcome.errors : [];
  return [
    ...errors.map(({ object, field, cause }): Notice => ({
      type: "Warning",
      reason: "InvalidSpec",
      message: [object, field, cause].filter(Boolean).join(": "),
    })),
    ...[...(outcome?.notes.filter(isLoss) ?? []), ...(outcome?.problems ?? [])]
      .filter(({ code }) => code !== "owner-changed")
      .map((problem): Notice => ({
        type: stateOf(problem) === "waiting" && !isLoss(problem) ? "Normal" : "Warning",
        reason: reasonOf(problem),
        message: sentenceAbout(problem.target, problem.cause),
      })),
  ];
}

function changesOf({ writes }: Outcome, owner: ApiObject): Notice[] {
  const members = writes.filter(({ target }) => !sameIdentity(identityOfRef(target), identityOf(owner)));
  return [...new Set(Object.values(VERBS))].flatMap((reason) => {
    const names = new Set(
      members.filter(({ action }) => VERBS[action] === reason).map(({ target }) => describe(target)),
    );
    return names.size === 0 ? [] : { type: "Normal", reason, message: `${reason} ${listed([...names])}.` };
  });
}

export function noticesOf(owner: ApiObject, outcome: Outcome, previous: Outcome | undefined): Notice[] {
  const told = new Set(problemsOf(previous).map(({ message }) => message));
  const news = problemsOf(outcome).filter(({ message }) => !told.has(message));
  return [...news.slice(0, MAX_PER_PASS), ...changesOf(outcome, owner)];
}
