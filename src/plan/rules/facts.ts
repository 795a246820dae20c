// The two shapes of rule, and all that a rule may look at.
import { setOf } from "../../model/format.js";
import type { ReadonlyIdentityMap } from "../../model/identity-map.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { keyOf, type Identity } from "../../model/ref.js";
import type { PlanInput } from "../input/context.js";
import type { Member } from "../input/member.js";
import type { Links } from "../references/wanted.js";
import type { Result } from "../tasks/result.js";
import { hasSteps, type Task } from "../tasks/task.js";
import type { InventoryScope } from "./removals/inventory.js";

/** The task that creates, updates or replaces a wanted object. */
export interface WriteTask extends Task {
  readonly member: Member;
}

/** The task that deletes or keeps an object that is not wanted. */
export interface Removal extends Task {
  readonly live: ApiObject;
}

/** The input, and all that the rules of earlier phases have returned. */
export interface Facts extends PlanInput, Pick<Links, "referencesOf" | "requiredBy" | "stampsOf"> {
  /** Each kind in each namespace of the inventory. */
  readonly scopes: readonly InventoryScope[];
  /** The objects of these kinds that carry the set's label, rightly or not, and are not wanted. */
  readonly unwanted: (kinds: readonly string[]) => readonly ApiObject[];
  /** What a query gives for each member. The very same value counts once, however many members give it. */
  readonly eachMember: <T extends object>(query: MemberQuery<T>) => readonly T[];
  /** The number of phases that have run. */
  readonly phase: number;
  /** Their results, combined. The fields below are parts of it, for looking up. */
  readonly earlier: Result;
  /** By target. A member that is as it should be has none. */
  readonly writes: ReadonlyIdentityMap<WriteTask>;
  readonly written: readonly WriteTask[];
  /** The deletes of unwanted members and leftovers, by target. */
  readonly deletes: ReadonlyIdentityMap<Task>;
  readonly removals: readonly Removal[];
  readonly finished: ReadonlySet<string>;
}

export type MemberQuery<T> = (member: Member, facts: Facts) => T | undefined;

const CACHEABLE = new WeakSet<object>();

/**
 * Lets `replan` cache the calls of a query, as it does those of a member rule. Use it only at the top of a module, where
 * the query can read nothing but its two arguments. The query has to return plain data.
 */
export function cacheable<T>(query: MemberQuery<T>): MemberQuery<T> {
  CACHEABLE.add(query);
  return query;
}

export function isCacheable(query: MemberQuery<unknown>): boolean {
  return CACHEABLE.has(query);
}

/** It is called for each wanted object. The very same result counts once, however many members give it. */
export type MemberRule = (member: Member, facts: Facts) => Result;

/** It is called once for the whole set. */
export type SetRule = (facts: Facts) => Result;

/**
 * A reason for a task not to go ahead. A guard gets the facts once, so that it can index them, and then each task.
 * If it returns a problem of another object, that problem is reported once, with the tasks that it holds.
 */
export type Guard = (facts: Facts) => (task: Task) => Problem | undefined;

export function isWriteTask(task: Task): task is WriteTask {
  return "member" in task;
}

/** Whether this plan sends a delete for the object. One that is already terminating needs none. */
export function isDeleted(identity: Identity, { deletes }: Facts): boolean {
  return hasSteps(deletes.get(identity));
}

export function hasFinished(identity: Identity, { finished }: Facts): boolean {
  return finished.size > 0 && finished.has(keyOf(identity));
}

/** A member's live object, if that is in the set. */
export function liveOf(member: Member, { writes, owner }: Facts): ApiObject | undefined {
  const { stored } = member;
  const write = writes.get(member);
  if (write !== undefined) return write.live;
  return stored !== undefined && !member.isOwner && setOf(stored) === owner.setId && !isTerminating(stored)
    ? stored
    : undefined;
}
