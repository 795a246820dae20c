import type { Problem } from "../../model/problem.js";
import { rendersNothing } from "../rules/empty-render.js";
import type { Guard } from "../rules/facts.js";
import { rotates } from "../rules/new-values.js";
import { hasSteps, type Task } from "../tasks/task.js";

/** An empty render is more often a bug than a wish, so it prunes nothing. Nor does it rotate a value that those members use. */
export const emptySet: Guard = (facts) => {
  const { removals, owner, earlier } = facts;
  const isSuspect = removals.length + owner.records.byProducts.length > 0 && rendersNothing(facts);
  const pruned = isSuspect ? removals.filter(hasSteps) : [];
  const leaving = new Set<Task>(
    isSuspect ? [...pruned, ...earlier.tasks.filter((task) => task.purpose === "clean-up" && hasSteps(task))] : [],
  );
  const cause = `no object is wanted, which would prune all ${pruned.length || leaving.size}`;
  const remedy = "If that is meant, set `policy.allowEmpty`.";
  const problem: Problem = { code: "empty-set", target: owner.target, cause, remedy };
  return (task) => (leaving.has(task) || (pruned.length > 0 && rotates(task, facts)) ? problem : undefined);
};
