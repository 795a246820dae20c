import { entriesOf, isOn } from "../../diff/managers.js";
import type { ApiObject } from "../../model/object.js";
import { type Problem, stateOf } from "../../model/problem.js";
import type { Ref } from "../../model/ref.js";
import { terminatingProblem } from "../tasks/problems.js";
import type { Context } from "./context.js";

const DEFAULT_DEADLINE_MS = 10 * 60_000;
const MAX_SKEW_MS = 60 * 60_000;

/** When somebody else last changed the owner, which is when waits for what it asks for began. */
export function ownerChangedAt({ owner: { object }, manager }: Context): string | undefined {
  const byOthers = entriesOf(object).filter((entry) => entry.manager !== manager && isOn(entry, undefined));
  return latest([object.metadata.creationTimestamp, ...byOthers.map(({ time }) => time)]);
}

export function latest(times: readonly (string | undefined)[]): string | undefined {
  return times
    .filter((time) => typeof time === "string")
    .toSorted()
    .at(-1);
}

/** A wait that began at `since` becomes a block once the deadline has passed. */
export function withDeadline(context: Context, problem: Problem, since: string | undefined): Problem {
  const { policy, serverNow } = context;
  // `since` is the server's time. Its clock is coarser than ours, so it counts only if the two are far apart.
  const now = Math.abs((serverNow ?? NaN) - (context.now ?? NaN)) > MAX_SKEW_MS ? serverNow : context.now;
  const limit = policy.deadlineMs ?? DEFAULT_DEADLINE_MS;
  if (stateOf(problem) === "blocked") return problem;
  if (now === undefined || since === undefined || !(now - Date.parse(since) > limit)) return problem;
  const cause = `${problem.cause}, and the wait since ${since} is past its deadline`;
  return { ...problem, code: "deadline-exceeded", cause };
}

export function stillTerminating(target: Ref, live: ApiObject, context: Context): Problem {
  return withDeadline(context, terminatingProblem(target, live), live.metadata.deletionTimestamp);
}
