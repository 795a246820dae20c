import { isLeft, right, type Either } from "fp-ts/lib/Either.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../model/identity-map.js";
import { NONE, compareText } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { identityOfRef, type Ref } from "../../model/ref.js";
import type { Step } from "../../model/step.js";
import type { StepId } from "./step-id.js";

type WithoutAfter<S> = S extends unknown ? Omit<S, "after"> & { readonly id: StepId } : never;

/** A step whose `after` is not known yet. */
export type UnorderedStep = WithoutAfter<Step>;

/** The steps to take, or the problem that leaves none. */
export type Work = Either<Problem, readonly UnorderedStep[]>;

export const NO_WORK: Work = right(NONE);

/** How a task's id begins, by its purpose. Tasks that nothing else orders go by their ids. */
const ID_PREFIXES = {
  /** Create, update or replace a wanted object. */
  write: "write",
  /** Delete a member or a leftover that is not wanted. */
  delete: "remove",
  /** Leave an unwanted member in the cluster. */
  keep: "remove",
  /** Delete a by-product. */
  "clean-up": "remove",
  contribute: "contribute",
  wait: "wait",
  call: "call",
  /** Write the owner's own records. It is only shown to the guards, since these steps open and close the plan. */
  record: "record",
} as const;

/** The steps that do one thing to one object, in order. */
export interface Task {
  readonly id: string;
  readonly purpose: keyof typeof ID_PREFIXES;
  readonly target: Ref;
  readonly steps: readonly UnorderedStep[];
  /** Why its rule could give it no steps. Whether a task with steps goes ahead is for `resolve` to say. */
  readonly problem: Problem | undefined;
  /** The object as it is now, if it is a member or a leftover. */
  readonly live: ApiObject | undefined;
  /** The object as the steps should leave it. */
  readonly expected: (() => ApiObject) | undefined;
  /** The owner's records and status do not wait for it, since it may hang. */
  readonly isDetached?: true;
}

export function newTask(
  purpose: Task["purpose"],
  { key, target }: { readonly key: string; readonly target: Ref },
  work: Work,
  live?: ApiObject,
  expected?: () => ApiObject,
): Task {
  const id = `${ID_PREFIXES[purpose]}:${key}`;
  return isLeft(work)
    ? { id, purpose, target, steps: NONE, problem: work.left, live, expected }
    : { id, purpose, target, steps: work.right, problem: undefined, live, expected };
}

export function hasSteps(task: Task | undefined): task is Task & { readonly problem: undefined } {
  return task !== undefined && task.steps.length > 0;
}

/** Whether the object will be a new one, with a new uid. */
export function creates(task: Task | undefined): boolean {
  return task?.steps.at(-1)?.action === "create";
}

/** Whether the task deletes its object, be it for a prune, a replacement or a clean-up. */
export function deletes(task: Task | undefined): boolean {
  return task?.steps.some(({ action }) => action === "delete") === true;
}

export function byTarget(tasks: readonly Task[]): ReadonlyIdentityMap<Task> {
  return IdentityMap.of(tasks, ({ target }) => identityOfRef(target));
}

/** A hot loop, so it does without `Ord`. */
export function sortById<T extends { readonly id: string }>(items: readonly T[]): readonly T[] {
  return items.length < 2 ? items : items.toSorted((left, right) => compareText(left.id, right.id));
}
