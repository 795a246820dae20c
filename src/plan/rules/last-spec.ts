// The spec may have changed just before the owner was deleted. The teardown goes by the live objects, so it waits until those
// show what the last spec says to keep.
import { setOf } from "../../model/format.js";
import { NONE } from "../../model/json/json.js";
import { isTerminating } from "../../model/object.js";
import { groupBy } from "../../model/order.js";
import { keyOf, refOf } from "../../model/ref.js";
import { keepChoice } from "../input/choices.js";
import { skipsLastWork, WAY_OUT } from "../input/finalize.js";
import { resolveRef } from "../input/refs.js";
import { fieldsToRetain } from "../input/retention.js";
import { result } from "../tasks/result.js";
import type { SetRule } from "./facts.js";
import { retainingTask } from "./retention.js";
import { unlinking } from "./unlinks.js";

export const lastSpec: SetRule = (facts) => {
  const [{ manager, owner, removals, view }, { lastSafeguards }] = [facts, facts.derived];
  if (lastSafeguards.length === 0 || skipsLastWork(facts)) return result();
  const byObject = groupBy(lastSafeguards, (each) => keyOf(resolveRef(refOf(each), facts)));
  const tasks = [...byObject.values()].flatMap((manifests) => {
    const live = view.held(resolveRef(refOf(manifests[0]), facts));
    if (live === undefined || setOf(live) !== owner.setId || isTerminating(live)) return NONE;
    if (manifests.some(keepChoice) && keepChoice(live) !== true)
      return unlinking(live, { reference: false, mark: true }, facts);
    const retaining = fieldsToRetain(manifests, live, manager);
    return retaining.includes("whenDeleted") ? retainingTask(live, retaining, facts) : NONE;
  });
  const cause = "its members stay until they show what the spec asks to keep";
  const problem = { code: "deferred", target: owner.target, cause, remedy: `Wait. ${WAY_OUT}` } as const;
  return tasks.length === 0 ? result() : result({ tasks, problems: [{ id: "~retain", problem, holds: removals }] });
};
