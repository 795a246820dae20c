import assert from "node:assert";
import { applyPlan, explain, explainErrors, plan, snapshot } from "kubeplan";

const owner = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: "app", namespace: "shop", uid: "1f3a" } };
const desired = {
  manager: "shop",
  owner,
  objects: [{ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "web" } }],
};

const before = snapshot([owner]);
if (before._tag === "Left") throw new Error(explainErrors(before.left));
const first = plan(before.right, desired);
if (first._tag === "Left") throw new Error(explainErrors(first.left));
console.log(explain(first.right));

const second = plan(applyPlan(before.right, first.right), desired);
assert(second._tag === "Right" && second.right.steps.length === 0);
