// What a rule wants the owner to record. The owner is written at most twice: before a plan's tasks, and after them.
import type { ManagedFieldsEntry } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Records } from "../../model/record-table.js";
import type { Task, UnorderedStep } from "./task.js";

export interface RecordChange {
  /** On record before the tasks run, and afterwards. */
  readonly throughout?: Partial<Records>;
  /** On record while the tasks run, and forgotten once they are done and `proofs` have passed. */
  readonly before?: Partial<Records>;
  /** Recorded only once the tasks are done. */
  readonly after?: Partial<Records>;
  /** Reads from the server that must pass before anything is forgotten, since a cache may lag. */
  readonly proofs?: readonly UnorderedStep[];
  /** Whether the owner needs its finalizer, because garbage collection alone would not clean up properly. */
  readonly finalizer?: "before" | "throughout" | undefined;
  /** The reason to show on the step that writes `after`, in place of "forget what is gone". */
  readonly reason?: string;
  /** The owner's `managedFields`, if they have to be rewritten before the tasks run. */
  readonly managedFields?: readonly ManagedFieldsEntry[];
}

/** What `resolve` has decided about the tasks. */
export interface Fates {
  /** What holds a task: a problem of its own, or one that reached it along edges. */
  readonly problemOf: (task: Task) => Problem | undefined;
  readonly goesAhead: (task: Task) => boolean;
  /** Each problem once, with the objects that it holds. */
  readonly blocked: readonly Problem[];
}

/** A function, if the change depends on which tasks go ahead. */
export type Recording = RecordChange | ((fates: Fates) => RecordChange);

/** Keeps these items on the owner, for as long as each plan says so. */
export function remember(items: Partial<Records>): RecordChange {
  return { throughout: items };
}
