// What every rule returns, and how results are combined.
import { struct, type Monoid } from "fp-ts/lib/Monoid.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import type { InputError } from "../../model/decode/input-error.js";
import { NONE } from "../../model/json/json.js";
import type { Problem } from "../../model/problem.js";
import type { Task } from "./task.js";

export interface Result {
  readonly tasks: readonly Task[];
  readonly edges: readonly Edge[];
  readonly problems: readonly SharedProblem[];
  /** What the user should know. A note holds nothing back. */
  readonly notes: readonly Problem[];
  /** What is wrong with the input. With any of these, there is no plan. */
  readonly errors: readonly InputError[];
}

/**
 * | Type         | The task comes after the other | It is held when the other is |
 * | ------------ | ------------------------------ | ---------------------------- |
 * | `hard`       | always                         | yes                          |
 * | `soft`       | unless that closes a cycle     | yes                          |
 * | `order-only` | unless that closes a cycle     | no                           |
 * | `hold-only`  | no                             | yes                          |
 */
export type EdgeType = "hard" | "soft" | "order-only" | "hold-only";

export interface Edge {
  readonly task: Task;
  readonly needs: Task;
  readonly type: EdgeType;
}

/** No edge if either task is missing, as when an object is already as it should be. */
export function edge(task: Task | undefined, needs: Task | undefined, type: EdgeType): readonly Edge[] {
  return task === undefined || needs === undefined || task === needs ? NONE : [{ task, needs, type }];
}

/** A problem that is no one task's own, such as a list that could not be read. */
export interface SharedProblem {
  /** Gives it its place among the problems of tasks, which are in the order of their ids. */
  readonly id: string;
  readonly problem: Problem;
  readonly holds?: readonly Task[];
}

const Results: Monoid<Result> = struct<Result>({
  tasks: RA.getMonoid(),
  edges: RA.getMonoid(),
  problems: RA.getMonoid(),
  notes: RA.getMonoid(),
  errors: RA.getMonoid(),
});

export function result(parts: Partial<Result> = {}): Result {
  const { tasks = NONE, edges = NONE, problems = NONE, notes = NONE, errors = NONE } = parts;
  return { tasks, edges, problems, notes, errors };
}

export function combine(results: readonly Result[]): Result {
  return byHalves(results.filter(saysAnything));
}

function saysAnything({ tasks, edges, problems, notes, errors }: Result): boolean {
  return tasks.length + edges.length + problems.length + notes.length + errors.length > 0;
}

/** Adding one result at a time would copy the whole for each. */
function byHalves(results: readonly Result[]): Result {
  if (results.length <= 1) return results[0] ?? Results.empty;
  const half = results.length >> 1;
  return Results.concat(byHalves(results.slice(0, half)), byHalves(results.slice(half)));
}
