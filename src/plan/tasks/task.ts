import { isLeft, right, type Either } from "fp-ts/lib/Either.js";
import { cached } from "../../model/cache.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../model/identity-map.js";
import { compareText, NONE } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { flatten, sortedBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import { formatGroupKind, groupOf, identityOfRef, type Ref } from "../../model/ref.js";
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

/**
 * What `sortById` gives, for many tasks. Most ids are a long prefix, which a kind's objects in one namespace share, and then
 * a name. So only the names are compared, and the groups by one id each. test/property/shortcuts.long.test.ts holds the two equal.
 */
export function sortTasks<T extends Task>(tasks: readonly T[]): readonly T[] {
  if (tasks.length < MANY) return sortById(tasks);
  const byPrefix = { write: new Map<string, Map<string, T[]>>(), remove: new Map<string, Map<string, T[]>>() };
  const groups: T[][] = [];
  for (const task of tasks) {
    const prefix = ID_PREFIXES[task.purpose];
    if (prefix !== "write" && prefix !== "remove") {
      groups.push([task]);
      continue;
    }
    const { apiVersion, kind, namespace = "" } = task.target;
    const kindKey = groupKindOf(apiVersion)(kind);
    let namespaces = byPrefix[prefix].get(kindKey);
    if (namespaces === undefined) byPrefix[prefix].set(kindKey, (namespaces = new Map<string, T[]>()));
    const group = namespaces.get(namespace);
    if (group !== undefined) group.push(task);
    else groups.push(namespaces.set(namespace, [task]).get(namespace) as T[]);
  }
  const sorted = groups.map((group) =>
    group.length === 1 ? group : group.toSorted((left, right) => compareText(left.target.name, right.target.name)),
  );
  return flatten(sortedBy(sorted, ([first]) => first?.id ?? ""));
}

const MANY = 256;
const groupKindOf = cached((apiVersion) => cached((kind) => formatGroupKind({ group: groupOf(apiVersion), kind })));
