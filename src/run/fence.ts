// When a plan's first step, which confirms the owner, needs no request of its own.
import { stringAt } from "../model/json/json.js";
import { isWrite, type Plan, type Step } from "../model/step.js";
import { isForOwner } from "../plan/progress.js";

/**
 * The id of that step, if the first write goes to the owner with the uid and resourceVersion that the plan saw, and every
 * other write waits for that one. The server then refuses it in every case in which the step would have failed.
 */
export function impliedFence(plan: Plan): string | undefined {
  const [fence] = plan.steps;
  const first = plan.steps.find(isWrite);
  if (fence?.action !== "confirm" || first === undefined || !isForOwner(first, plan)) return undefined;
  // The lists that let the inventory shrink may lag behind the cache, and only a read of the owner shows that.
  const narrow = plan.steps.find((step) => step.action === "patch" && step.purpose === "narrow");
  if (plan.steps.some(({ action, id }) => action === "verify" && narrow?.after.includes(id))) return undefined;
  const isGuarded =
    stringAt(first.body, "metadata", "uid") === fence.fence.uid &&
    stringAt(first.body, "metadata", "resourceVersion") !== undefined &&
    !first.bindings?.some(({ path }) => path[0] === "metadata");
  const fenced = new Set([first.id]);
  for (const { id, after } of plan.steps) if (after.some((each) => fenced.has(each))) fenced.add(id);
  const isSafe = (step: Step): boolean => step.action !== "call" && (!isWrite(step) || fenced.has(step.id));
  return isGuarded && plan.steps.every(isSafe) ? fence.id : undefined;
}
