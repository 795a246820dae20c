import { sortedBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import { describe } from "../../model/ref.js";
import type { Facts, Guard } from "../rules/facts.js";
import { listed } from "../tasks/problems.js";
import type { Task } from "../tasks/task.js";

/** Holds the restarts of an owner that has no turn. It names no other owner, or each turn would rewrite every status. */
export function awaitingTurn(restarts: readonly Task[], { owner, maxRestarting }: Facts): ReturnType<Guard> {
  const workloads = listed(sortedBy(restarts, ({ id }) => id).map(({ target }) => describe(target)));
  const limit = maxRestarting === 1 ? "1 owner restarts" : `${maxRestarting} owners restart`;
  const problem: Problem = {
    code: "awaiting-turn",
    target: owner.target,
    cause: `it waits for its turn: new controller code stops pods of ${workloads}, and at most ${limit} at a time`,
    remedy: "Wait. If nothing moves, find out why the owners with the annotation kubeplan/restart-turn are not ready.",
  };
  const held = new Set(restarts);
  return (task) => (held.has(task) ? problem : undefined);
}
