import { NONE } from "../../model/json/json.js";
import { concatMap, groupBy, sortedBy } from "../../model/order.js";
import { describe, identityOfRef, keyOf, parseKey } from "../../model/ref.js";
import { withDeadline } from "../input/deadline.js";
import type { Guard } from "../rules/facts.js";
import { ANYTHING } from "../rules/older-pods.js";
import { updatedAt } from "../rules/revisions.js";
import { mayBeNamedByPods } from "../rules/workloads.js";
import { creates, deletes, hasSteps } from "../tasks/task.js";

/** What a workload's older pods name stays until they are gone. */
export const olderPods: Guard = (facts) => {
  const stillUsed = concatMap(facts.earlier.records, (each) =>
    typeof each === "function" ? NONE : each.throughout?.stillUsed,
  );
  const users = groupBy(
    sortedBy(stillUsed, ([workload]) => workload),
    ([, used]) => used,
  );
  return (task) => {
    if (users.size === 0 || !deletes(task) || creates(task)) return undefined;
    const used = identityOfRef(task.target);
    const mayBeNamed = mayBeNamedByPods(task.target);
    const [[key] = NONE] = users.get(keyOf(used)) ?? (mayBeNamed ? users.get(ANYTHING) : undefined) ?? NONE;
    if (key === undefined) return undefined;
    const workload = parseKey(key);
    const live = workload && !hasSteps(facts.writes.get(workload)) ? facts.view.held(workload) : undefined;
    const cause = `${workload ? describe(workload) : "a workload"} still has pods of an older revision, which need it`;
    const remedy = "Wait for the rollout. If it is stuck, find out why the new pods do not become ready.";
    return withDeadline(
      facts,
      { code: "still-needed", target: task.target, cause, remedy },
      live && updatedAt(live, facts.manager),
    );
  };
};
