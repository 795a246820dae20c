import { NONE } from "../../model/json/json.js";
import { groupBy } from "../../model/order.js";
import { isUndo } from "../../model/step.js";
import type { SetRule } from "../rules/facts.js";
import { edge, result } from "../tasks/result.js";

/** A call with the `id` of one that is undone may make the same thing, which a later undo would destroy. */
export const undosFirst: SetRule = ({ earlier, owner }) => {
  const calls = (owner.records.calls.length === 0 ? NONE : earlier.tasks).flatMap((task) =>
    task.steps.flatMap((step) =>
      step.action === "call" && step.argument?.id ? { task, id: step.argument.id, undoes: isUndo(step) } : NONE,
    ),
  );
  const undos = groupBy(
    calls.filter(({ undoes }) => undoes),
    ({ id }) => id,
  );
  return result({
    edges: calls.flatMap(({ task, id, undoes }) =>
      ((!undoes && undos.get(id)) || NONE).flatMap((undo) => edge(task, undo.task, "order-only")),
    ),
  });
};
