// What every rule returns, and how results are combined.
import { struct, type Monoid } from "fp-ts/lib/Monoid.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import type { InputError } from "../../model/decode/input-error.js";
import { NONE } from "../../model/json/json.js";
import type { Problem } from "../../model/problem.js";
import type { Unready } from "../../model/readiness.js";
import { keepShapeOf } from "../../model/shapes.js";
import type { Observation } from "./observation.js";
import type { Recording } from "./recording.js";
import type { Task } from "./task.js";

export interface Result {
  readonly tasks: readonly Task[];
  readonly edges: readonly Edge[];
  readonly problems: readonly SharedProblem[];
  /** What the user should know. A note holds nothing back. */
  readonly notes: readonly Problem[];
  /** What is wrong with the input. With any of these, there is no plan. */
  readonly errors: readonly InputError[];
  /** What the rule went by, besides the objects that it writes. The plan checks these on the server before it writes. */
  readonly observed: readonly Observation[];
  /** What the owner should record. An item that no rule lists is forgotten. */
  readonly records: readonly Recording[];
  /** The keys of members that have done their work. Later rules count them as ready, even when they are gone. */
  readonly finished: readonly string[];
  /** Members that are not ready although their own status says so, or for a reason that it does not give. */
  readonly unready: readonly Unready[];
  /** Tasks that are held only until their turn comes. What other members need is written without waiting for these. */
  readonly queued: readonly Task[];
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

export const Results: Monoid<Result> = struct<Result>({
  tasks: RA.getMonoid(),
  edges: RA.getMonoid(),
  problems: RA.getMonoid(),
  notes: RA.getMonoid(),
  errors: RA.getMonoid(),
  observed: RA.getMonoid(),
  records: RA.getMonoid(),
  finished: RA.getMonoid(),
  unready: RA.getMonoid(),
  queued: RA.getMonoid(),
});

/** Every result that says nothing is this one value. */
const SILENT: Result = withDefaults({});

function withDefaults(parts: Partial<Result>): Result {
  const { tasks = NONE, edges = NONE, problems = NONE, notes = NONE, errors = NONE } = parts;
  const { observed = NONE, records = NONE, finished = NONE, unready = NONE, queued = NONE } = parts;
  return { tasks, edges, problems, notes, errors, observed, records, finished, unready, queued };
}

export function result(parts?: Partial<Result>): Result {
  for (const part in parts) if (parts[part as keyof Result]?.length) return withDefaults(parts);
  return SILENT;
}

const FEW_RESULTS = 4;

export function combine(results: readonly Result[]): Result {
  const saying = results.filter((each) => each !== SILENT);
  if (saying.length > FEW_RESULTS) return inOnePass(saying);
  return saying.length === 0 ? SILENT : saying.reduce(Results.concat);
}

function inOnePass(results: readonly Result[]): Result {
  const sum = new ResultSum();
  for (const each of results) sum.add(each);
  return result(sum);
}

/** Combines many results. `Results.concat` would copy the whole for each. */
export class ResultSum implements Result {
  readonly tasks: Task[] = [];
  readonly edges: Edge[] = [];
  readonly problems: SharedProblem[] = [];
  readonly notes: Problem[] = [];
  readonly errors: InputError[] = [];
  readonly observed: Observation[] = [];
  readonly records: Recording[] = [];
  readonly finished: string[] = [];
  readonly unready: Unready[] = [];
  readonly queued: Task[] = [];

  add(each: Result): void {
    for (const item of each.tasks) this.tasks.push(item);
    for (const item of each.edges) this.edges.push(item);
    for (const item of each.problems) this.problems.push(item);
    for (const item of each.notes) this.notes.push(item);
    for (const item of each.errors) this.errors.push(item);
    for (const item of each.observed) this.observed.push(item);
    for (const item of each.records) this.records.push(item);
    for (const item of each.finished) this.finished.push(item);
    for (const item of each.unready) this.unready.push(item);
    for (const item of each.queued) this.queued.push(item);
  }
}

keepShapeOf(new ResultSum());
