import { isPaused } from "../input/context.js";
import type { Guard } from "../rules/facts.js";
import { pausedProblem } from "../tasks/problems.js";
import { hasSteps } from "../tasks/task.js";

/** A paused owner writes nothing but its status. One that has nothing to do has no problem. */
export const paused: Guard = (facts) => {
  const problem = isPaused(facts) ? pausedProblem(facts.owner.target) : undefined;
  return (task) => (hasSteps(task) || task.purpose === "record" ? problem : undefined);
};
