// One JSON object a line, on standard output.
import { printable } from "../explain/printable.js";
import type { ApiObject } from "../model/object.js";
import type { Outcome } from "../model/outcome.js";
import { describe, refOf } from "../model/ref.js";

type Level = "info" | "warn" | "error";

export function log(level: Level, msg: string, fields: object = {}): void {
  process.stdout.write(`${printable(JSON.stringify({ time: new Date().toISOString(), level, msg, ...fields }))}\n`);
}

const LEVELS: Readonly<Record<Outcome["state"], Level>> = {
  converged: "info",
  waiting: "info",
  retry: "warn",
  blocked: "error",
  invalid: "error",
};

/** A pass that goes well and writes nothing is left out. */
export function logOutcome(outcome: Outcome, owner: ApiObject): void {
  const { state, writes, problems } = outcome;
  if (LEVELS[state] === "info" && writes.length === 0) return;
  log(LEVELS[state], "reconciled", {
    owner: describe(refOf(owner)),
    state,
    writes: writes.map(({ action, target }) => `${action} ${describe(target)}`),
    ...(problems.length > 0 && {
      problems: problems.map(({ code, target, cause, remedy }) => ({ code, target: describe(target), cause, remedy })),
    }),
    ...(state === "retry" && { cause: outcome.cause }),
    ...(state === "invalid" && { errors: outcome.errors }),
  });
}
