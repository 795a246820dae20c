// Puts the tasks that go ahead in order.
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { NONE } from "../../model/json/json.js";
import { groupBy } from "../../model/order.js";
import type { Edge } from "../tasks/result.js";
import { sortByNeeds } from "../tasks/sort.js";
import { creates, deletes, hasSteps, sortById, sortTasks, type Task } from "../tasks/task.js";

export interface Order {
  readonly tasks: readonly Task[];
  /** By the task that needs the other. In a cycle, a soft edge can lead to a later task, and then counts for nothing. */
  readonly edges: ReadonlyMap<Task, readonly Edge[]>;
}

export const NO_ORDER: Order = { tasks: [], edges: new Map() };

export function orderTasks(all: readonly Task[], allEdges: readonly Edge[], goesAhead: (task: Task) => boolean): Order {
  const isActive = (task: Task): boolean => hasSteps(task) && goesAhead(task);
  const ordering = allEdges.filter(({ needs, type }) => type !== "hold-only" && isActive(needs));
  const edges = groupBy(ordering, ({ task }) => task);
  const needsOf = (task: Task): readonly Task[] => sortById(edges.get(task)?.map(({ needs }) => needs) ?? NONE);
  // A wait is only worth making for a step that goes ahead, so it gets its place through that step's edge.
  const roots = all.filter((task) => isActive(task) && task.purpose !== "wait");
  // Where no edge says otherwise, what is wanted comes before what goes.
  const { left: writes, right: removals } = RA.partition((task: Task) => deletes(task) && !creates(task))(roots);
  const { ordered, cycles } = sortByNeeds(sortTasks(writes).concat(sortTasks(removals)), needsOf);
  return { tasks: cycles.length === 0 ? ordered : breakingCycles(ordered, edges), edges };
}

/** Places whatever is ready. When nothing is, a task that has no hard edge left goes first. */
function breakingCycles(tasks: readonly Task[], edges: Order["edges"]): Task[] {
  const all = tasks.flatMap((task) => edges.get(task) ?? []);
  const edgesTo = groupBy(all, ({ needs }) => needs);
  const pending = new Map(tasks.map((task) => [task, new Set(edges.get(task)?.map(({ needs }) => needs))]));
  const hardNeeds = (task: Task): Set<Task> =>
    new Set(edges.get(task)?.flatMap(({ needs, type }) => (type === "hard" ? needs : [])));
  const pendingHard = new Map(tasks.map((task) => [task, hardNeeds(task)]));
  const ready = tasks.filter((task) => pending.get(task)?.size === 0);
  const possible = new Set(tasks.filter((task) => pendingHard.get(task)?.size === 0));
  const placed = new Set<Task>();
  for (let next = 0; placed.size < tasks.length;) {
    const task = (
      next < ready.length ? ready[next++] : (possible.values().next().value ?? tasks.find((each) => !placed.has(each)))
    ) as Task;
    possible.delete(task);
    if (placed.has(task)) continue;
    placed.add(task);
    for (const { task: dependent } of edgesTo.get(task) ?? []) {
      const [needs, hard] = [pending.get(dependent), pendingHard.get(dependent)];
      if (placed.has(dependent)) continue;
      if (hard?.delete(task) && hard.size === 0) possible.add(dependent);
      if (needs?.delete(task) && needs.size === 0) ready.push(dependent);
    }
  }
  return [...placed];
}
