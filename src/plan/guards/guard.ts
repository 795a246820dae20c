import type { Problem } from "../../model/problem.js";
import type { Facts } from "../rules/facts.js";
import type { Task } from "../tasks/task.js";

/**
 * A reason for a task not to go ahead. A guard gets the facts once, so that it can index them, and then each task.
 * If it returns a problem of another object, that problem is reported once, with the tasks that it holds.
 */
export type Guard = (facts: Facts) => (task: Task) => Problem | undefined;
