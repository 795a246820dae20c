import { PREVIOUS_PREFIX } from "../../model/format.js";
import { NONE, stringAt } from "../../model/json/json.js";
import type { Problem } from "../../model/problem.js";
import { identityOfRef, keyOf, makeRef, sameIdentity } from "../../model/ref.js";
import { combine, edge, result } from "../tasks/result.js";
import type { Task } from "../tasks/task.js";
import type { Member } from "../input/member.js";
import { resolveRef } from "../input/refs.js";
import { isCallTask } from "./calls/make.js";
import type { Facts, SetRule } from "./facts.js";
import { isWorkload } from "./restarts.js";

/** A generated value is stored before anything that uses it is written. */
export const newValues: SetRule = ({ derived, writes, earlier }) => {
  const consumers = derived.consumers.flatMap((each) => writes.get(each) ?? NONE);
  return combine(
    derived.newValues.map(({ secret, key, encoded }) => {
      const storing = writes.get(secret);
      const [expected, previous] = [storing?.expected?.(), PREVIOUS_PREFIX + key];
      const keepsPrevious = [undefined, stringAt(expected, "data", previous)].includes(
        stringAt(storing?.member.manifest, "data", previous),
      );
      const isStored = storing?.problem !== undefined || (stringAt(expected, "data", key) === encoded && keepsPrevious);
      if (isStored) return result({ edges: consumers.flatMap((task) => edge(task, storing, "hard")) });
      const problem: Problem = {
        code: "immutable",
        target: makeRef("v1", "Secret", secret.namespace, secret.name),
        cause: `a new value for ${key} cannot be stored, because the Secret is create-only or ignores that key or ${previous}`,
        remedy: "Take that annotation off. A generated value is kept without it.",
      };
      // Its write would record the rotation as done.
      const holds = [
        ...(storing ? [storing] : NONE),
        ...consumers,
        ...earlier.tasks.filter((task) => isCallTask(task) && task.usesNewValue),
      ];
      return result({ problems: [{ id: `generated:${keyOf(secret)} ${key}`, problem, holds }] });
    }),
  );
};

/** Whether the task puts a new value in the place of a stored one. */
export function rotates({ target, live }: Task, { derived }: Facts): boolean {
  return derived.newValues.some(
    ({ secret, key }) => sameIdentity(secret, identityOfRef(target)) && stringAt(live, "data", key) !== undefined,
  );
}

/**
 * The workloads that a rotation may restart, in this plan or a later one. Any stamped workload counts, because the value
 * can reach its sources through the result of a call.
 */
export function restartedByRotation(facts: Facts): readonly Member[] {
  const stamped = (facts.desired.stamps ?? NONE).map(({ to }) => resolveRef(to, facts));
  return [...stamped, ...facts.derived.consumers]
    .flatMap((each) => facts.wanted.get(each) ?? NONE)
    .filter(({ stored }) => stored !== undefined && isWorkload(stored));
}
