import { objectAt, stringAt, valueAt, type JsonObject } from "../model/json/json.js";
import { isSecret, type ApiObject } from "../model/object.js";
import type { HoldCode, Problem } from "../model/problem.js";
import { redact, shortened, withoutTexts } from "../model/redact.js";
import type { Ref } from "../model/ref.js";
import { isWrite, type Step } from "../model/step.js";
import type { Edit } from "../snapshot/store.js";
import type { Failure } from "./replies.js";

/** `edits` is what the step saw of the cluster, whatever its result. */
export type StepResult = { readonly edits: readonly Edit[] } & (
  | {
      readonly result: "done";
      readonly reply?: ApiObject | undefined;
      readonly replaced?: string | undefined;
      readonly notes?: readonly Problem[];
      /** The result of a call, as a binding puts it into a body. */
      readonly returned?: string;
    }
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

/** `attempt` names the request in the problem's cause. */
export function failed(step: Step, failure: Failure, attempt?: string): StepResult {
  const { action, target } = step;
  const request = attempt ?? `its ${action === "confirm" ? "read" : action}`;
  const sent = step.action === "delete" ? (step.replacement ?? step.body) : isWrite(step) ? step.body : undefined;
  const correction = action === "status" ? "the status, or let the CRD's schema allow it" : undefined;
  const problem = problemOf(
    target,
    failure.rejection.echo === "nowhere" ? failure : { ...failure, message: withoutCopied(failure.message, step) },
    request,
    sent,
    correction,
  );
  return { result: "failed", edits: [], failure, problem };
}

export function problemOf(
  target: Ref,
  failure: Failure,
  request: string,
  sent: JsonObject | undefined,
  correction = "the manifest",
): Problem {
  const message = sent && isSecret(target) ? withoutSecret(failure, sent) : shortened(failure.message);
  const cause =
    failure.status === 0
      ? `${request} got no reply: ${message}`
      : failure.unconfirmed
        ? `${request} got a 404 that the API server does not confirm, as from a proxy`
        : `the server answered ${request} with ${failure.status}: ${message}`;
  const { code, overQuota } = failure.rejection;
  const remedy =
    overQuota.length > 0 ? "Raise the quota, or ask for less." : (REMEDIES[code] ?? `Correct ${correction}.`);
  return { code, target, cause, remedy };
}

const QUOTED_OR_BYTES = /"(?:\\.|[^"\\])*"?|'[^']*'|\[\]byte\{[^}]*\}?|\[[\d ]+\]/g;

/** The message of a refusal to write this Secret, without its values. */
export function withoutSecret({ message, rejection: { echo } }: Failure, secret: JsonObject): string {
  if (echo === "anywhere") return redact(message, secret);
  const name = JSON.stringify(stringAt(secret, "metadata", "name"));
  const masked = (part: string): string => (part === name ? part : redact(part, secret));
  return shortened(echo === "nowhere" ? message : message.replaceAll(QUOTED_OR_BYTES, masked));
}

/** Masks the text in the step's body that was copied from a Secret. */
export function withoutCopied(message: string, step: Step): string {
  if (!isWrite(step) || step.secretPaths === undefined) return message;
  const body = step.action === "delete" ? step.replacement : step.body;
  return withoutTexts(
    message,
    step.secretPaths.flatMap(
      (path) =>
        stringAt(body, ...path) ?? [
          JSON.stringify(valueAt(body, path) ?? ""),
          ...Object.keys(objectAt(body, ...path) ?? {}),
        ],
    ),
  );
}
