import { NONE, stringAt } from "../../model/json/json.js";
import type { Problem } from "../../model/problem.js";
import { keyOf, makeRef } from "../../model/ref.js";
import { combine, edge, result } from "../tasks/result.js";
import type { SetRule } from "./facts.js";

/** A generated value is stored before anything that uses it is written. */
export const newValues: SetRule = ({ derived, writes }) => {
  const consumers = derived.consumers.flatMap((each) => writes.get(each) ?? NONE);
  return combine(
    derived.newValues.map(({ secret, key, encoded }) => {
      const storing = writes.get(secret);
      const isStored = storing?.problem !== undefined || stringAt(storing?.expected?.(), "data", key) === encoded;
      if (isStored) return result({ edges: consumers.flatMap((task) => edge(task, storing, "hard")) });
      const problem: Problem = {
        code: "immutable",
        target: makeRef("v1", "Secret", secret.namespace, secret.name),
        cause: `a new value for ${key} cannot be stored, because the Secret is create-only or ignores that key`,
        remedy: "Take that annotation off. A generated value is kept without it.",
      };
      return result({ problems: [{ id: `generated:${keyOf(secret)} ${key}`, problem, holds: consumers }] });
    }),
  );
};
