// Turns ordered tasks into steps with their `after`.
import { IdentityMap } from "../../model/identity-map.js";
import { extensible } from "../../model/json/copy.js";
import { NONE, sorted } from "../../model/json/json.js";
import { concatMap, filterMap, flatten } from "../../model/order.js";
import { identityOfRef } from "../../model/ref.js";
import { isWrite, type Step, type WriteStep } from "../../model/step.js";
import { isWriteTask } from "../rules/facts.js";
import type { Task, UnorderedStep } from "../tasks/task.js";
import type { Order } from "./order.js";

/** Each stage of `opening` and of `closing` follows everything before it. */
export function toSteps(
  opening: readonly (readonly UnorderedStep[])[],
  order: Order,
  closing: readonly (readonly UnorderedStep[])[],
): Step[] {
  const steps: Step[] = [];
  const lastWrites = withSeveralWrites([...opening, ...closing], order);
  /** Returns what the step after the chain has to wait for. */
  const chain = (links: readonly UnorderedStep[], after: readonly string[]): readonly string[] => {
    let previous = after;
    for (const link of links) {
      const step: Step = Object.assign(extensible(link), { after: previous });
      // Each call records under keys of its own, and must not wait for another call that fails.
      const isChained = isWrite(step) && !(step.action === "patch" && step.purpose === "record");
      const identity = isChained ? identityOfRef(step.target) : undefined;
      const before = identity && lastWrites.has(identity) && lastWrites.set(identity, step.id);
      steps.push(before ? afterWrite(step as WriteStep, before) : step);
      previous = [step.id];
    }
    return previous;
  };

  const inStages = (stages: readonly (readonly UnorderedStep[])[], first: readonly string[]): readonly string[] =>
    stages.reduce((last, stage) => (stage.length === 0 ? last : stage.flatMap((step) => chain([step], last))), first);

  const start = inStages(opening, []);
  const lastSteps = Array.from<string | undefined>({ length: order.count });
  const isNeeded = new Uint8Array(order.count);
  for (const { task, index, needs } of order.nodes) {
    for (const each of task.isDetached ? NONE : needs)
      if (lastSteps[each.index] !== undefined) isNeeded[each.index] = 1;
    const after = filterMap(needs, (each) => lastSteps[each.index]);
    [lastSteps[index]] = chain(
      task.steps,
      after.length === 0 ? start : after.length === 1 ? after.slice() : sorted(after),
    );
  }
  const ends = filterMap(order.nodes, ({ task, index }) =>
    isNeeded[index] || task.isDetached ? undefined : lastSteps[index],
  );
  inStages(closing, ends.length === 0 ? start : ends);
  return steps;
}

/** The objects that may get more than one write, each with an empty id. A member has only one task that writes or removes it. */
function withSeveralWrites(stages: readonly (readonly UnorderedStep[])[], { nodes }: Order): IdentityMap<string> {
  const isPlain = (task: Task): boolean => task.steps.length === 1 && (isWriteTask(task) || task.purpose === "delete");
  const steps = [...flatten(stages), ...concatMap(nodes, ({ task }) => (isPlain(task) ? NONE : task.steps))];
  const targets = new IdentityMap<string>();
  for (const step of steps) if ("body" in step) targets.set(identityOfRef(step.target), "");
  return targets;
}

/** A second write to one object follows the first, and its precondition is the version that the first one left. */
function afterWrite(step: WriteStep, previous: string): Step {
  if (step.action === "create") return step;
  const holder = step.action === "delete" ? "preconditions" : "metadata";
  const preconditions = (["uid", "resourceVersion"] as const).map((field) => ({
    path: [holder, field],
    parts: [{ step: previous, field }],
  }));
  const after = step.after.includes(previous) ? step.after : [...step.after, previous];
  return { ...step, after, bindings: [...(step.bindings ?? []), ...preconditions] };
}
