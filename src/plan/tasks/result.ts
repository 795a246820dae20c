// What every rule returns, and how results are combined.
import { struct, type Monoid } from "fp-ts/lib/Monoid.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import type { InputError } from "../../model/decode/input-error.js";
import { NONE } from "../../model/json/json.js";
import type { Problem } from "../../model/problem.js";
import type { Unready } from "../../model/readiness.js";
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

/** Adding 100,000 results one at a time would copy the whole for each. */
function inOnePass(results: readonly Result[]): Result {
  const sum = emptySum();
  for (const each of results) addTo(sum, each);
  return sum;
}

/** A result that its maker is still adding to. */
type Sum = { readonly [Part in keyof Result]: Result[Part][number][] };

export function emptySum(): Sum {
  return {
    tasks: [],
    edges: [],
    problems: [],
    notes: [],
    errors: [],
    observed: [],
    records: [],
    finished: [],
    unready: [],
    queued: [],
  };
}

export function addTo(sum: Sum, each: Result): void {
  append(sum.tasks, each.tasks);
  append(sum.edges, each.edges);
  append(sum.problems, each.problems);
  append(sum.notes, each.notes);
  append(sum.errors, each.errors);
  append(sum.observed, each.observed);
  append(sum.records, each.records);
  append(sum.finished, each.finished);
  append(sum.unready, each.unready);
  append(sum.queued, each.queued);
}

function append<T>(list: T[], items: readonly T[]): void {
  if (items !== NONE) for (const item of items) list.push(item);
}
