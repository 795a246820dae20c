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
  return { ...findings, state: "retry", cause, requeueAfterMs: Math.max(REQUEUE_MS.retry, retryAfterMs) };
}

/** The outcome when nothing more can be done now. The problem that can clear soonest sets `requeueAfterMs`. */
export function settled(findings: Findings, retryAfterMs: number, wakeMs?: number): Outcome {
  const first = (state: ReturnType<typeof stateOf>): Problem | undefined =>
    findings.problems.find((problem) => stateOf(problem) === state);
  const transient = first("retry");
  if (transient !== undefined)
    return retry(`${describe(transient.target)}: ${transient.cause}`, findings, retryAfterMs);
  const soonest = (["waiting", "blocked"] as const).find(first);
  if (soonest === undefined)
    return { state: "converged", ...(wakeMs !== undefined && { requeueAfterMs: wakeMs }), ...findings };
  return {
    state: first("blocked") ? "blocked" : "waiting",
    requeueAfterMs: Math.min(REQUEUE_MS[soonest], wakeMs ?? Infinity),
    ...findings,
  };
}
