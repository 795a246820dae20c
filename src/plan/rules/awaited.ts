// What `derive` has asked for and is about to get. Until then it may return less than is wanted.
import { describeCall, type CallName } from "../../model/calls.js";
import { NONE } from "../../model/json/json.js";
import { describe, identityOfRef, sameIdentity } from "../../model/ref.js";
import { internalName } from "../input/finalize.js";
import { creates } from "../tasks/task.js";
import type { Facts } from "./facts.js";

export function awaitedMember({ derived, writes, owner }: Facts): string | undefined {
  const absent = derived.observed.flatMap(({ scope: { name, ...scope }, found }) => {
    const identity = name !== undefined && found.length === 0 ? identityOfRef({ ...scope, name }) : undefined;
    // kubeplan has read these on behalf of `derive`, and knows what they will hold.
    const isForeseen =
      identity &&
      (name === internalName(owner) || derived.newValues.some(({ secret }) => sameIdentity(secret, identity)));
    return identity && !isForeseen && creates(writes.get(identity)) ? describe(identity) : NONE;
  });
  const [first] = absent.toSorted();
  return first && `\`derive\` reads ${first}, which is yet to be created`;
}

export function awaitedResult([first]: readonly CallName[]): string | undefined {
  return first && `\`derive\` reads the result of ${describeCall(first)}, which is yet to succeed`;
}

export function awaitedByDerive(facts: Facts): string | undefined {
  return awaitedMember(facts) ?? awaitedResult(facts.derived.awaitedCalls);
}
