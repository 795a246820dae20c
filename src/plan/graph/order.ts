// Turns tasks into steps with their `after`.
import { IdentityMap } from "../../model/identity-map.js";
import { extensible, sorted } from "../../model/json/json.js";
import { identityOfRef } from "../../model/ref.js";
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
  const placed = new Map<Task, Placed>();
  for (const task of sortTasks(tasks)) {
    const after: string[] = [];
    for (const need of task.needs) {
      const earlier = placed.get(need.task);
      // A need that has no place yet is one that gave way.
      if (earlier === undefined) continue;
      earlier.isNeeded = true;
      after.push(...earlier.end);
    }
    const first = after.length === 0 ? start : after.length === 1 ? after : sorted(after);
    placed.set(task, { end: steps.chain(task.moves, first), isNeeded: false });
  }
  let frontier = placed.size === 0 ? start : looseEnds(placed.values());
  for (const stage of closing) {
    const after = frontier;
    if (stage.length > 0) frontier = stage.flatMap((move) => steps.chain([move], after));
  }
  return steps.all;
}

interface Placed {
  /** What a task that needs this one waits for. */
  readonly end: readonly string[];
  isNeeded: boolean;
}

function looseEnds(placed: Iterable<Placed>): readonly string[] {
  const ends: string[] = [];
  for (const { end, isNeeded } of placed) if (!isNeeded) ends.push(...end);
  return ends;
}

function sortTasks(tasks: readonly Task[]): Task[] {
  const wanted: Task[] = [];
  const removals: Task[] = [];
  // A wait is only worth making for a step that goes ahead.
  for (const task of tasks) if (hasSteps(task) && !isWait(task)) (isRemoval(task) ? removals : wanted).push(task);
  // Where nothing says otherwise, what is wanted comes before what goes.
  const roots = wanted.toSorted(byId).concat(removals.toSorted(byId));
  let cyclic = false;
  const ordered = sortByNeeds(roots, needsOf, () => (cyclic = true));
  return cyclic ? sortGivingWay(ordered) : ordered;
}

function hasSteps({ goesAhead, moves }: Task): boolean {
  return goesAhead && moves.length > 0;
}

function needsOf({ needs }: Task): Task[] {
  const tasks: Task[] = [];
  for (const { task } of needs) if (hasSteps(task)) tasks.push(task);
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
  readonly #lastWrite = new IdentityMap<string>();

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
    const previous = this.#lastWrite.set(identityOfRef(step.target), step.id);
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
