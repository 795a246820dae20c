// What one phase hands to the next.
import type { ReadonlyIdentityMap } from "../../model/identity-map.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Use } from "../../model/records.js";
import type { Identity } from "../../model/ref.js";
import type { Unknown } from "../../snapshot/view.js";
import type { PlanInput } from "../input/context.js";
import { isKept } from "../input/keep.js";
import { canReferToOwner } from "../input/marks.js";
import type { Stamps } from "../input/stamps.js";
import type { Reference } from "../references/reference.js";
import { type Referrer, findReferences } from "../references/wanted.js";
import type { Result } from "../tasks/result.js";
import { hasSteps, type Task } from "../tasks/task.js";

/** What the decision about one member can see of the decisions before it. */
export interface MemberInput extends PlanInput {
  /** The creates, updates and replacements, by target. A member that is as it should be has none. */
  readonly writes: ReadonlyIdentityMap<Task>;
  /** The deletes of unwanted members and leftovers, by target. */
  readonly deletes: ReadonlyIdentityMap<Task>;
}

/** What is to happen to one wanted object. */
export interface Decision extends Referrer {
  /** The live object, if it is in the set. */
  readonly live: ApiObject | undefined;
  /** None if it is as it should be. */
  readonly task: Task | undefined;
  /** Whether it should go with the owner, and garbage collection would not see to that. */
  readonly needsTeardown: boolean;
}

/** The task that deletes or keeps an object that is not wanted. */
export interface Removal extends Task {
  readonly live: ApiObject;
}

/** What a member refers to outside the wanted objects, and may not find. */
export interface Unmet {
  readonly decision: Decision;
  readonly absent: readonly Reference[];
  /** The first that could not be read, of those that it must not be written without. */
  readonly unknown: Unknown | undefined;
}

/** What further rules, edges and guards work from: the input, and what is to happen to each object. */
export interface Facts extends MemberInput {
  readonly stamps: Stamps;
  /** Every member that has a task is among these. For the others too, see `withResting`. */
  readonly decisions: readonly Decision[];
  readonly removals: readonly Removal[];
  readonly unmet: readonly Unmet[];
  readonly stillUsed: readonly Use[];
  /** The keys of the run-once Jobs that have completed as they are wanted now, whether or not they are still there. */
  readonly completed: ReadonlySet<string>;
}

export type Rule = (facts: Facts) => Result;

/**
 * A reason for a task not to go ahead. A guard gets the facts once, so that it can index them, and then each task.
 * If it returns a problem of another object, that problem is reported once, with the tasks that it holds.
 */
export type Guard = (facts: Facts) => (task: Task) => Problem | undefined;

/** Whether this plan sends a delete for the object. One that is already terminating needs none. */
export function isDeleted(identity: Identity, { deletes }: Pick<MemberInput, "deletes">): boolean {
  return hasSteps(deletes.get(identity));
}

/** The decisions about all members. A rule that looks at members without a task must go by these. */
export function withResting(decisions: readonly Decision[], input: PlanInput): readonly Decision[] {
  const members = input.wanted.resting?.members();
  if (members === undefined) return decisions;
  const resting = findReferences(input, new Map(), members).ordered.map(({ member, references }): Decision => {
    const needsTeardown = !canReferToOwner(member, input) && !isKept(member, member.manifest, member.stored, input);
    return { member, references, live: member.stored, task: undefined, needsTeardown };
  });
  return decisions.concat(resting);
}
