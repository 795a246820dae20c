import { presentProblem } from "./informer.js";
import { allInformers, hasListedOwners } from "./informers.js";
import { mayWork, type State } from "./state.js";
import type { Health } from "./types.js";

export function healthOf(state: State, now: number): Health {
  const { election, phase } = state;
  const leading = mayWork(state, now);
  const problems = [election?.failure, ...allInformers(state).map((each) => presentProblem(each, now))].flatMap(
    (each) => each ?? [],
  );
  const isStandingBy = election?.lease !== undefined && election.failure === undefined;
  return { ready: phase === "running" && (leading ? hasListedOwners(state) : isStandingBy), leading, problems };
}
