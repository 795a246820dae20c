// Turns tasks into steps with their `after`.
import { extensible, sorted } from "../../model/json.js";
import { keepShapeOf } from "../../model/shapes.js";
import type { Binding, Step, WriteStep } from "../../model/step.js";
import { byId } from "./draft.js";
import { sortByNeeds } from "./sort.js";
import type { Move, Task } from "./task.js";

/** `opening` comes first and `closing` last, each as a chain. Between them, tasks wait only for what they need. */
export function orderSteps(
  opening: readonly Move[],
  tasks: readonly Task[],
  closing: readonly (readonly Move[])[],
): Step[] {
  const steps = new StepList();
  const start = steps.chain(opening, []);
  const ends = new Map<Task, readonly string[]>();
  const needed = new Set<Task>();
  const placed = sortTasks(tasks);
  for (const task of placed) {
    const after: string[] = [];
    for (const need of task.needs) {
      const end = ends.get(need.task);
      // A need that has no place yet is one that gave way.
      if (end === undefined) continue;
      needed.add(need.task);
      after.push(...end);
    }
    ends.set(task, steps.chain(task.moves, after.length === 0 ? start : sorted(after)));
  }
  let frontier =
    placed.length === 0 ? start : placed.filter((task) => !needed.has(task)).flatMap((task) => ends.get(task) ?? []);
  for (const stage of closing) {
    const after = frontier;
    if (stage.length > 0) frontier = stage.flatMap((move) => steps.chain([move], after));
  }
  return steps.all;
}

function sortTasks(all: readonly Task[]): Task[] {
  // A wait is only worth making for a step that goes ahead.
  const tasks = all.filter((task) => hasSteps(task) && !isWait(task)).toSorted(byId);
  // Where nothing says otherwise, what is wanted comes before what goes.
  const roots = tasks.filter((task) => !isRemoval(task)).concat(tasks.filter(isRemoval));
  let cyclic = false;
  const ordered = sortByNeeds(roots, needsOf, () => (cyclic = true));
  return cyclic ? sortGivingWay(ordered) : ordered;
}

function hasSteps({ goesAhead, moves }: Task): boolean {
  return goesAhead && moves.length > 0;
}

function needsOf({ needs }: Task): Task[] {
  const tasks = needs.map((need) => need.task).filter(hasSteps);
  return tasks.length > 1 ? tasks.toSorted(byId) : tasks;
}

function isWait({ moves }: Task): boolean {
  return moves.every(({ action }) => action === "wait");
}

function isRemoval({ moves, creates }: Task): boolean {
  return moves[0]?.action === "delete" && !creates;
}

/** Places whatever is ready. When nothing is, a task that waits only on soft edges goes first. */
function sortGivingWay(tasks: readonly Task[]): Task[] {
  const nodes = new Map(
    tasks.map((task) => [task, { task, all: 0, hard: 0, dependents: [] as { task: Task; hard: boolean }[] }]),
  );
  for (const node of nodes.values()) {
    for (const need of new Set(needsOf(node.task))) {
      const hard = node.task.needs.some(({ task, strength }) => task === need && strength === "hard");
      node.all++;
      node.hard += Number(hard);
      nodes.get(need)?.dependents.push({ task: node.task, hard });
    }
  }
  const ready = tasks.filter((task) => nodes.get(task)?.all === 0);
  const willing = new Set(tasks.filter((task) => nodes.get(task)?.hard === 0));
  const placed = new Set<Task>();
  for (let next = 0; placed.size < tasks.length;) {
    const task = (
      next < ready.length ? ready[next++] : (willing.values().next().value ?? tasks.find((each) => !placed.has(each)))
    ) as Task;
    willing.delete(task);
    if (placed.has(task)) continue;
    placed.add(task);
    for (const dependent of nodes.get(task)?.dependents ?? []) {
      const node = nodes.get(dependent.task);
      if (node === undefined || placed.has(node.task)) continue;
      if (dependent.hard && --node.hard === 0) willing.add(node.task);
      if (--node.all === 0) ready.push(node.task);
    }
  }
  return [...placed];
}

class StepList {
  readonly all: Step[] = [];
  readonly #lastWrite = new Map<string, string>();

  /** Returns what the next link of the chain has to wait for. */
  chain(moves: readonly Move[], after: readonly string[]): readonly string[] {
    let previous = after;
    for (const move of moves) {
      this.all.push(this.#guarded(Object.assign(extensible(move), { after: previous })));
      previous = [move.id];
    }
    return previous;
  }

  /** A second write to one object follows the first, and is guarded by the version that the first one left. */
  #guarded(step: Step): Step {
    if (!("body" in step)) return step;
    const key = step.id.slice(step.id.indexOf(":"));
    const previous = this.#lastWrite.get(key);
    this.#lastWrite.set(key, step.id);
    if (previous === undefined || step.action === "create") return step;
    const after = step.after.includes(previous) ? step.after : [...step.after, previous];
    return { ...step, after, bindings: [...(step.bindings ?? []), ...guardBindings(step, previous)] };
  }
}

keepShapeOf(new StepList());

function guardBindings({ action }: WriteStep, step: string): Binding[] {
  const holder = action === "delete" ? "preconditions" : "metadata";
  return (["uid", "resourceVersion"] as const).map((field) => ({ path: [holder, field], parts: [{ step, field }] }));
}
