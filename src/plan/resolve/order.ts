// Hot loop: puts the tasks that go ahead in order.
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { compareText, NONE } from "../../model/json/json.js";
import { filterMap, groupBy } from "../../model/order.js";
import type { Edge } from "../tasks/result.js";
import { sortByNeeds } from "../tasks/sort.js";
import { creates, deletes, hasSteps, sortTasks, type Task } from "../tasks/task.js";

/** A task in the graph. Arrays by its `index` are much quicker than maps by task. */
export interface Node {
  readonly task: Task;
  readonly index: number;
  /** In a cycle, a soft edge can lead to a later task, and then counts for nothing. */
  readonly needs: readonly Node[];
}

interface GrowingNode extends Node {
  needs: Node[];
}

export interface Order {
  readonly nodes: readonly Node[];
  /** Every `index` is below this. */
  readonly count: number;
}

export const NO_ORDER: Order = { nodes: NONE, count: 0 };

export function orderTasks(all: readonly Task[], allEdges: readonly Edge[], goesAhead: (task: Task) => boolean): Order {
  const isActive = (task: Task): boolean => hasSteps(task) && goesAhead(task);
  const edges = allEdges.filter(({ needs, type }) => type !== "hold-only" && isActive(needs));
  const linked = new Map<Task, GrowingNode>();
  let count = 0;
  const nodeOf = (task: Task): GrowingNode => {
    let node = linked.get(task);
    if (node === undefined) linked.set(task, (node = { task, index: count++, needs: [] }));
    return node;
  };
  for (const { task, needs } of edges) {
    const node = nodeOf(task);
    // V8 reserves room for 17 items at the first push, and most tasks need one other.
    if (node.needs.length === 0) node.needs = [nodeOf(needs)];
    else node.needs.push(nodeOf(needs));
  }
  // A wait is only worth making for a step that goes ahead, so it gets its place through that step's edge.
  const wanted = all.filter((task) => isActive(task) && task.purpose !== "wait");
  // Where no edge says otherwise, what is wanted comes before what goes.
  const { left: writes, right: removals } = RA.partition((task: Task) => deletes(task) && !creates(task))(wanted);
  const roots = sortTasks(writes)
    .concat(sortTasks(removals))
    .map((task): Node => linked.get(task) ?? { task, index: count++, needs: NONE });
  const { ordered, cycles } = sortByNeeds(roots, count, ({ needs }) =>
    needs.length < 2 ? needs : needs.toSorted(byId),
  );
  if (cycles.length === 0) return { nodes: ordered, count };
  const byTask = new Map(ordered.map((node) => [node.task, node]));
  const tasks = breakingCycles(
    [...byTask.keys()],
    groupBy(edges, ({ task }) => task),
  );
  return { nodes: filterMap(tasks, (task) => byTask.get(task)), count };
}

const byId = (left: Node, right: Node): number => compareText(left.task.id, right.task.id);

/** Places whatever is ready. When nothing is, a task that has no hard edge left goes first. */
function breakingCycles(tasks: readonly Task[], edges: ReadonlyMap<Task, readonly Edge[]>): Task[] {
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
