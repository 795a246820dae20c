// Turns ordered tasks into steps with their `after`.
import { IdentityMap } from "../../model/identity-map.js";
import { extensible } from "../../model/json/copy.js";
import { NONE, sorted } from "../../model/json/json.js";
import { filterMap } from "../../model/order.js";
import { identityOfRef } from "../../model/ref.js";
import { isWrite, type Step, type WriteStep } from "../../model/step.js";
import type { Task, UnorderedStep } from "../tasks/task.js";
import type { Order } from "./order.js";

/** Each stage of `opening` and of `closing` follows everything before it. */
export function toSteps(
  opening: readonly (readonly UnorderedStep[])[],
  order: Order,
  closing: readonly (readonly UnorderedStep[])[],
): Step[] {
  const steps: Step[] = [];
  const lastWrites = new IdentityMap<string>();
  /** Returns what the step after the chain has to wait for. */
  const chain = (links: readonly UnorderedStep[], after: readonly string[]): readonly string[] => {
    let previous = after;
    for (const link of links) {
      const step: Step = Object.assign(extensible(link), { after: previous });
      // Each call records under keys of its own, and must not wait for another call that fails.
      const isChained = isWrite(step) && !(step.action === "patch" && step.purpose === "record");
      steps.push(isChained ? afterWrite(step, lastWrites.set(identityOfRef(step.target), step.id)) : step);
      previous = [step.id];
    }
    return previous;
  };

  const inStages = (stages: readonly (readonly UnorderedStep[])[], first: readonly string[]): readonly string[] =>
    stages.reduce((last, stage) => (stage.length === 0 ? last : stage.flatMap((step) => chain([step], last))), first);

  const start = inStages(opening, []);
  const placed = new Map<Task, { readonly end: string; isNeeded: boolean }>();
  for (const task of order.tasks) {
    const after = filterMap(order.edges.get(task) ?? NONE, ({ needs }) => {
      const earlier = placed.get(needs);
      if (earlier !== undefined) earlier.isNeeded ||= !task.isDetached;
      return earlier?.end;
    });
    const [end = ""] = chain(
      task.steps,
      after.length === 0 ? start : after.length === 1 ? after.slice() : sorted(after),
    );
    placed.set(task, { end, isNeeded: task.isDetached === true });
  }
  const ends = filterMap([...placed.values()], ({ end, isNeeded }) => (isNeeded ? undefined : end));
  inStages(closing, ends.length === 0 ? start : ends);
  return steps;
}

/** A second write to one object follows the first, and its precondition is the version that the first one left. */
function afterWrite(step: WriteStep, previous: string | undefined): Step {
  if (previous === undefined || step.action === "create") return step;
  const holder = step.action === "delete" ? "preconditions" : "metadata";
  const preconditions = (["uid", "resourceVersion"] as const).map((field) => ({
    path: [holder, field],
    parts: [{ step: previous, field }],
  }));
  const after = step.after.includes(previous) ? step.after : [...step.after, previous];
  return { ...step, after, bindings: [...(step.bindings ?? []), ...preconditions] };
}
