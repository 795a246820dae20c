import type { CallName } from "../../model/calls.js";
import type { Problem } from "../../model/problem.js";
import type { Setback } from "../../model/rejection.js";
import type { PatchStep, Step, WaitStep } from "../../model/step.js";

type Purpose = PatchStep["purpose"];

export type StepVerb =
  | Exclude<Step["action"], "patch" | "wait">
  | "retry-update"
  | "grow"
  | Purpose
  | `${Purpose}-status`
  | `wait-${WaitStep["until"]}`;

/** What a step does, and the key of the object that it does it to: `create:Deployment.apps/shop/web`. */
export type StepId = `${StepVerb}:${string}`;

export function stepId(verb: StepVerb, { key }: { readonly key: string }): StepId {
  return `${verb}:${key}`;
}

/** What the server answered to the steps that it refused earlier in this pass. */
export type Failures = Pick<ReadonlyMap<StepId, Setback>, "get" | "has" | "size" | "values">;

/** The writes of this pass that were stored, or that got no answer in time and may yet be. An update counts if it raised the generation. */
export type Sent = Pick<ReadonlyMap<StepId, "stored" | "timed-out">, "get" | "size">;

/** The problem of the first of these steps that has failed. */
export function failureOf(steps: readonly { readonly id: StepId }[], failures: Failures): Problem | undefined {
  return setbackOf(steps, failures)?.problem;
}

export function setbackOf(steps: readonly { readonly id: StepId }[], failures: Failures): Setback | undefined {
  return failures.size === 0 ? undefined : steps.map(({ id }) => failures.get(id)).find((each) => each !== undefined);
}

export const NO_FAILURES: Failures = new Map();
export const NOTHING_SENT: Sent = new Map();

export function callStepId(verb: "make" | "undo", { name, id }: CallName): StepId {
  return stepId("call", { key: [verb, name, id].map(encodeURIComponent).join("/") });
}
