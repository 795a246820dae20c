import { IdentityMap } from "../../model/identity-map.js";
import { compareText } from "../../model/json/json.js";
import type { Problem } from "../../model/problem.js";
import { identityOfRef, type Identity, type Ref } from "../../model/ref.js";
import type { Task } from "./task.js";
import { keepShapeOf } from "../../model/shapes.js";

/** A plan in the making: the tasks that the rules have added, found again by what they do to which object. */
export class Draft {
  readonly tasks: Task[] = [];
  /** Creates and updates of wanted objects. An object that is as it should be has none. */
  readonly writes = new IdentityMap<Task>();
  /** Deletes of objects that are no longer wanted. */
  readonly removals = new IdentityMap<Task>();
  readonly #setbacks: ReadonlyMap<string, Problem>;

  constructor(setbacks: ReadonlyMap<string, Problem>) {
    this.#setbacks = setbacks;
  }

  /** A step that the server has just refused is not tried again in the same pass. */
  add(task: Task, index?: IdentityMap<Task>): Task {
    if (this.#setbacks.size > 0) for (const { id } of task.moves) task.problem ??= this.#setbacks.get(id);
    this.tasks.push(task);
    index?.set(identityOfRef(task.target), task);
    return task;
  }

  isRemoved(identity: Identity): boolean {
    return (this.removals.get(identity)?.moves.length ?? 0) > 0;
  }

  /** Passes each problem on to the tasks that depend on it, and returns the problems with what they hold. */
  settle(): Problem[] {
    const sources = this.tasks.filter((task) => !task.goesAhead).toSorted(byId);
    if (sources.length === 0) return [];
    const dependents = new Map<Task, Task[]>();
    for (const task of this.tasks) {
      const holders = [
        ...task.needs.filter(({ strength }) => strength !== "loose").map((need) => need.task),
        ...task.ties,
      ];
      for (const holder of holders) {
        const list = dependents.get(holder);
        if (list === undefined) dependents.set(holder, [task]);
        else list.push(task);
      }
    }
    return sources.map((source) => hold(source, dependents));
  }
}

export function byId(left: { readonly id: string }, right: { readonly id: string }): number {
  return compareText(left.id, right.id);
}

function hold(source: Task, dependents: ReadonlyMap<Task, readonly Task[]>): Problem {
  const problem = source.problem as Problem;
  const reached = [source];
  for (const task of reached) {
    for (const dependent of dependents.get(task) ?? []) {
      if (!dependent.goesAhead) continue;
      dependent.problem = problem;
      reached.push(dependent);
    }
  }
  const written = reached.slice(1).filter(({ moves }) => moves.some((move) => "body" in move));
  const holds: Ref[] = written.toSorted(byId).map(({ target }) => target);
  return holds.length === 0 ? problem : { ...problem, holds };
}

keepShapeOf(new Draft(new Map()));
