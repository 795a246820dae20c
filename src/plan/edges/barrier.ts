import { right } from "fp-ts/lib/Either.js";
import type { WriteTask } from "../rules/facts.js";
import { edge, result, type Result } from "../tasks/result.js";
import { addressOf, verifyStep } from "../tasks/steps.js";
import { newTask, sortById, type Task } from "../tasks/task.js";

const MOST_DIRECT = 8;

/** Puts each of `tasks` after all of `writes`. Between many and many goes one read, which keeps the edges linear. */
export function barrier(tasks: readonly Task[], needs: readonly WriteTask[]): Result {
  const [first] = sortById(needs);
  if (first === undefined || Math.min(tasks.length, needs.length) <= MOST_DIRECT)
    return result({ edges: tasks.flatMap((task) => needs.flatMap((each) => edge(task, each, "soft"))) });
  const { key, target, kind } = addressOf(first.member, first.member.type);
  const address = { key: `${key}/and-others`, target, kind };
  const step = verifyStep(
    address,
    target,
    [{ name: target.name }],
    `every new ${kind.kind} stands, so the old ones may go`,
  );
  const read = newTask("wait", address, right([step]));
  const edges = [
    ...needs.flatMap((each) => edge(read, each, "soft")),
    ...tasks.flatMap((task) => edge(task, read, "soft")),
  ];
  return result({ tasks: [read], edges });
}
