import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Ref } from "../../model/ref.js";
import { keepShapeOf } from "../../model/shapes.js";
import type { Step } from "../../model/step.js";

type Unplaced<S> = S extends unknown ? Omit<S, "after"> : never;

/** A step that has no place in the order yet. */
export type Move = Unplaced<Step>;

/**
 * How one task waits for another. `hard` always holds. `advisory` gives way in a cycle. `loose` gives way too, and goes
 * ahead when the other is held.
 */
export type Strength = "hard" | "advisory" | "loose";

/** The steps that do one thing to one object, in order, or the problem that stops them. */
export class Task {
  readonly id: string;
  readonly target: Ref;
  readonly moves: readonly Move[];
  /** Its own problem, or one that reached it from a task it needs. */
  problem: Problem | undefined;
  readonly needs: { readonly task: Task; readonly strength: Strength }[] = [];
  /** Tasks that hold this one when they are held, without coming before it. */
  readonly ties: Task[] = [];
  /** The object as the moves should leave it. */
  readonly expected: (() => ApiObject) | undefined;

  constructor(id: string, target: Ref, work: readonly Move[] | Problem, expected?: () => ApiObject) {
    this.id = id;
    this.target = target;
    this.moves = "code" in work ? [] : work;
    this.problem = "code" in work ? work : undefined;
    this.expected = expected;
  }

  get goesAhead(): boolean {
    return this.problem === undefined;
  }

  /** Whether the object will be a new one, with a new uid. */
  get creates(): boolean {
    return this.moves.at(-1)?.action === "create";
  }

  after(task: Task | undefined, strength: Strength): this {
    if (task !== undefined && task !== this) this.needs.push({ task, strength });
    return this;
  }
}

keepShapeOf(new Task("", { apiVersion: "", kind: "", name: "" }, []));
