import { applyPlan, explain, explainErrors, plan, snapshot, type Desired, type InputErrors } from "kubeplan";

export const desired: Desired = {
  manager: "demo",
  owner: { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "demo", namespace: "default" } },
  objects: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "settings" }, data: { mode: "fast" } }],
};

function orThrow<T>(result: { _tag: "Left"; left: InputErrors } | { _tag: "Right"; right: T }): T {
  if (result._tag === "Left") throw new Error(explainErrors(result.left));
  return result.right;
}

/** The first plan, and the plan after it. */
export function preview(): string {
  const empty = orThrow(snapshot([]));
  const first = orThrow(plan(empty, desired));
  return `${explain(first)}\n${explain(orThrow(plan(applyPlan(empty, first), desired)))}`;
}
