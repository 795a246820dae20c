// What `derive` has asked for and is about to get. Until then it may return less than is wanted.
import { describeCall } from "../../model/calls.js";
import { NONE } from "../../model/json/json.js";
import { describe, identityOfRef, sameIdentity } from "../../model/ref.js";
import type { Derived } from "../input/derived.js";
import { internalName } from "../input/finalize.js";
import { callStepId } from "../tasks/step-id.js";
import { creates, type Task } from "../tasks/task.js";
import type { Facts } from "./facts.js";

export interface AwaitedByDerive {
  /** A sentence that names the first. */
  readonly cause: string;
  /** The creates and the calls. */
  readonly tasks: readonly Task[];
  /** All that `derive` may return once they are done, where that is known. */
  readonly atMost: Derived["withResults"];
}

export function awaitedByDerive({ derived, writes, owner, earlier }: Facts): AwaitedByDerive | undefined {
  const creating = derived.observed.flatMap(({ scope: { name, ...scope }, found }) => {
    const identity = name !== undefined && found.length === 0 ? identityOfRef({ ...scope, name }) : undefined;
    // kubeplan has read these on behalf of `derive`, and knows what they will hold.
    const isForeseen =
      identity &&
      (name === internalName(owner) || derived.newValues.some(({ secret }) => sameIdentity(secret, identity)));
    const task = identity && !isForeseen ? writes.get(identity) : undefined;
    return task !== undefined && creates(task) ? task : NONE;
  });
  const [[member], [call]] = [creating.map(({ target }) => describe(target)).toSorted(), derived.awaitedCalls];
  const cause =
    member !== undefined
      ? `\`derive\` reads ${member}, which is yet to be created`
      : call && `\`derive\` reads the result of ${describeCall(call)}, which is yet to succeed`;
  if (cause === undefined) return undefined;
  const ids = new Set<string>(derived.awaitedCalls.map((each) => callStepId("make", each)));
  const calling = ids.size === 0 ? NONE : earlier.tasks.filter(({ steps: [first] }) => ids.has(first?.id ?? ""));
  return { cause, tasks: [...creating, ...calling], atMost: member === undefined ? derived.withResults : undefined };
}
