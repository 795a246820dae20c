import type { InputErrors } from "../model/decode/input-error.js";
import type { Outcome } from "../model/outcome.js";
import { stateOf, type Problem } from "../model/problem.js";
import { describe } from "../model/ref.js";

export type Findings = Pick<Outcome, "writes" | "problems" | "notes" | "unready" | "unseen">;

const REQUEUE_MS = { retry: 1000, waiting: 5000, blocked: 60_000 };

const NOTHING: Findings = { writes: [], problems: [], notes: [] };

export function invalid(errors: InputErrors, findings = NOTHING): Outcome {
  return { state: "invalid", errors, ...findings };
}

export function retry(cause: string, findings: Findings, retryAfterMs = 0): Outcome {
  return { state: "retry", cause, requeueAfterMs: Math.max(REQUEUE_MS.retry, retryAfterMs), ...findings };
}

/** The outcome when nothing more can be done now. What can clear soonest sets the time of the next look. */
export function settled(findings: Findings, retryAfterMs: number): Outcome {
  const first = (state: ReturnType<typeof stateOf>): Problem | undefined =>
    findings.problems.find((problem) => stateOf(problem) === state);
  const passing = first("retry");
  if (passing !== undefined) return retry(`${describe(passing.target)}: ${passing.cause}`, findings, retryAfterMs);
  const requeueAfterMs = first("waiting") === undefined ? REQUEUE_MS.blocked : REQUEUE_MS.waiting;
  if (first("blocked") !== undefined) return { state: "blocked", requeueAfterMs, ...findings };
  return first("waiting") === undefined
    ? { state: "converged", ...findings }
    : { state: "waiting", requeueAfterMs, ...findings };
}
