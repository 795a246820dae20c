// What `derive` returns may be less than is wanted: while it lacks an answer, or a member that it reads is yet to be made.
import { GENERATED } from "../../model/format.js";
import { IdentityMap } from "../../model/identity-map.js";
import { NONE } from "../../model/json/json.js";
import { sortedBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import { describe, identityOfRef, keyOf } from "../../model/ref.js";
import { identityIn } from "../derive/derive.js";
import type { Facts, Guard } from "../rules/facts.js";
import { creates, deletes, type Task } from "../tasks/task.js";

export const partialDerive: Guard = (facts) => {
  const { unknown, manifests, holds } = facts.derived;
  const derived = IdentityMap.of(unknown === undefined ? NONE : manifests, (each) => identityIn(each, facts));
  const awaited = awaitedMember(facts);
  const [held] = sortedBy(holds.values(), ({ target }) => keyOf(identityOfRef(target)));
  if (unknown === undefined && awaited === undefined && held === undefined) return () => undefined;
  return (task) => {
    if (task.purpose === "record") return undefined;
    if (unknown !== undefined) return takesAway(task) || derived.has(identityOfRef(task.target)) ? unknown : undefined;
    // A function that returns early with a hold may not have come to its `generated`.
    const keepsValues = task.live?.metadata.annotations?.[GENERATED] !== undefined;
    return takesAway(task) ? ((creates(task) ? undefined : awaited) ?? (keepsValues ? held : undefined)) : undefined;
  };
};

function takesAway(task: Task): boolean {
  const dropsField = task.steps.some(
    (step) => step.action === "update" && step.changes.some(({ op }) => op === "remove"),
  );
  return dropsField || deletes(task) || task.purpose === "keep";
}

function awaitedMember({ derived, writes, owner }: Facts): Problem | undefined {
  const absent = derived.observed.flatMap(({ scope: { name, ...scope }, found }) => {
    const identity = name !== undefined && found.length === 0 ? identityOfRef({ ...scope, name }) : undefined;
    const isGenerated = identity && derived.newValues.some(({ secret }) => keyOf(secret) === keyOf(identity));
    return identity && !isGenerated && creates(writes.get(identity)) ? describe(identity) : NONE;
  });
  const [first] = absent.toSorted();
  if (first === undefined) return undefined;
  const cause = `\`derive\` reads ${first}, which is yet to be created, so nothing is taken away before that`;
  return { code: "deferred", target: owner.target, cause, remedy: "None, unless that object is held back itself." };
}
