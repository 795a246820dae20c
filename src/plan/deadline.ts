import type { Problem } from "../model/problem.js";
import type { Context } from "./context.js";

const DEFAULT_DEADLINE_MS = 10 * 60_000;

/** A wait that began at `since` becomes a block once the deadline has passed. */
export function withDeadline({ now, policy }: Context, problem: Problem, since: string | undefined): Problem {
  const limit = policy.deadlineMs ?? DEFAULT_DEADLINE_MS;
  if (now === undefined || since === undefined || !(now - Date.parse(since) > limit)) return problem;
  return {
    ...problem,
    code: "deadline-exceeded",
    cause: `${problem.cause}, and the wait since ${since} is past its deadline`,
  };
}
