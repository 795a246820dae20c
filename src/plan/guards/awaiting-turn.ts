import { sorted } from "../../model/json/json.js";
import type { Problem } from "../../model/problem.js";
import { describe } from "../../model/ref.js";
import { isUndo } from "../../model/step.js";
import { targetOf } from "../input/member.js";
import { changedCalls } from "../rules/calls/make.js";
import type { Facts, Guard } from "../rules/facts.js";
import { restartedByRotation } from "../rules/new-values.js";
import { renewsValue } from "../rules/turns.js";
import { listed } from "../tasks/problems.js";
import type { Task } from "../tasks/task.js";

/** Holds the restarts of an owner that has no turn. It names no other owner, or each turn would rewrite every status. */
export function awaitingTurn(restarts: readonly Task[], facts: Facts): ReturnType<Guard> {
  const { owner, maxRestarting } = facts;
  const namesOf = (task: Task): readonly string[] =>
    renewsValue(task, facts)
      ? restartedByRotation(facts).map((each) => describe(targetOf(each)))
      : [describe(task.target)];
  const workloads = listed(sorted(restarts.flatMap(namesOf)));
  const limit = maxRestarting === 1 ? "1 owner restarts" : `${maxRestarting} owners restart`;
  const isUncounted = facts.turn === "uncounted";
  const doubt = isUncounted ? ". No turn is given while the controller cannot list all its owners" : "";
  const problem: Problem = {
    code: "awaiting-turn",
    target: owner.target,
    cause: `it waits for its turn: new controller code stops pods of ${workloads}, and at most ${limit} at a time${doubt}`,
    remedy: isUncounted
      ? "See in the controller's log which list fails, and mend that."
      : "Wait. If nothing moves, find out why the owners with the annotation kubeplan/restart-turn are not ready.",
  };
  const held = new Set(restarts);
  // The pods that go on running may still use what a call has made.
  return (task) => (held.has(task) || isUndo(task) || changedCalls(task).length > 0 ? problem : undefined);
}
