import { isSecret, type ApiObject } from "../model/object.js";
import type { HoldCode, Problem } from "../model/problem.js";
import type { Edit } from "../snapshot/store.js";
import type { Step } from "../model/step.js";
import { redact, shortened } from "./redact.js";
import { codeOf, type Failure } from "./replies.js";

/** `edits` is what the step learnt of the cluster, whatever its result. */
export type StepResult = { readonly edits: readonly Edit[] } & (
  | { readonly result: "done"; readonly reply?: ApiObject | undefined; readonly replaced?: string | undefined }
  | { readonly result: "stale" }
  | { readonly result: "failed"; readonly problem: Problem; readonly failure?: Failure }
);

const REMEDIES: Partial<Record<HoldCode, string>> = {
  unanswered: "Try again.",
  forbidden: "Give the controller that permission. `permissions` lists what it needs.",
  terminating: "Wait until the deletion is over.",
  "reference-missing": "Create what is missing, or add it to the objects.",
  "unknown-kind": "Install its CRD, or enable its API.",
  immutable: "Undo the change, or allow the object to be recreated.",
};

export function failed(
  step: Step,
  failure: Failure,
  attempt = `its ${step.action === "confirm" ? "read" : step.action}`,
): StepResult {
  const code = codeOf(failure);
  const sent =
    "body" in step && isSecret(step.target)
      ? ((step.action === "delete" ? step.replacement : undefined) ?? step.body)
      : undefined;
  const message = sent === undefined ? shortened(failure.message) : redact(failure.message, sent);
  const cause =
    failure.status === 0
      ? `${attempt} got no reply: ${message}`
      : `the server answered ${attempt} with ${failure.status}: ${message}`;
  return {
    result: "failed",
    edits: [],
    failure,
    problem: {
      code,
      target: step.target,
      cause,
      remedy:
        REMEDIES[code] ??
        (step.action === "status" ? "Correct the status, or let the CRD's schema allow it." : "Correct the manifest."),
    },
  };
}
