import type { Guard } from "../rules/facts.js";
import { deletes } from "../tasks/task.js";

/** If what we have just created is to be replaced already, its replacement would be too. */
export const justCreated: Guard =
  ({ sent }) =>
  (task) => {
    const last = sent.size === 0 ? undefined : task.steps.at(-1);
    if (last?.action !== "create" || !deletes(task) || sent.get(last.id) !== "stored") return undefined;
    const cause = `it was created a moment ago, and there is a reason to ${last.reason}`;
    return { code: "deferred", target: task.target, cause, remedy: "If this recurs, find out what changes it." };
  };
