import type { Problem } from "../../model/problem.js";
import { ownerChangedAt, withDeadline } from "../input/deadline.js";
import { mustWaitFor, namesOf, unmetBy } from "../rules/absent-references.js";
import { isWriteTask, type Guard } from "../rules/facts.js";
import { unknownProblem } from "../tasks/problems.js";

/** An object is not written while something that it must wait for is absent, or cannot be read. */
export const absentReference: Guard = (facts) => {
  return (task) => {
    const unmet = isWriteTask(task) ? unmetBy(task.member, facts) : undefined;
    if (unmet?.unknown !== undefined) return unknownProblem(task.target, unmet.unknown);
    const awaited = unmet?.absent.filter((each) => mustWaitFor(each, facts));
    if (awaited === undefined || awaited.length === 0) return undefined;
    const cause = `it needs ${namesOf(awaited)}, which does not exist`;
    const remedy = "Create it, add it to the objects, or remove the field, annotation or ownerReference that names it.";
    const problem: Problem = { code: "reference-missing", target: task.target, cause, remedy };
    return withDeadline(facts, problem, ownerChangedAt(facts));
  };
};
