import type { Problem } from "../../../src/model/problem.js";
import type { Ref } from "../../../src/model/ref.js";
import type { ApplyStep, Change, Plan, Step } from "../../../src/model/step.js";

export const ref = (kind: string, name: string): Ref => ({ apiVersion: "v1", kind, namespace: "shop", name });

export const OWNER = ref("ConfigMap", "shop");

export function planOf(steps: readonly Step[], rest: Partial<Plan> = {}): Plan {
  return { version: 1, manager: "demo", owner: OWNER, steps, blocked: [], notes: [], reads: [], ...rest };
}

export function step(target: Ref, reason: string, ...after: string[]) {
  return { id: target.name, target, reason, after };
}

export function update(target: Ref, changes: readonly Change[], body: ApplyStep["body"] = {}): ApplyStep {
  return { ...step(target, "it changed"), action: "update", body, changes };
}

export const IMMUTABLE: Problem = {
  code: "immutable",
  target: ref("Job", "migrate"),
  cause: "spec.template cannot be changed",
  remedy: "Allow recreate.",
};
