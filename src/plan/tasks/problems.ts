// Problems that more than one rule reports.
import type { FieldError } from "../../model/decode/input-error.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import type { Readiness } from "../../model/readiness.js";
import { describeScope, formatGroupKind, type Ref } from "../../model/ref.js";
import type { Unknown } from "../../snapshot/view.js";

export function unknownProblem(target: Ref, { read, failure }: Unknown): Problem {
  const subject = read.verb === "read" ? describeScope(read) : `the kind ${formatGroupKind(read)}`;
  if (failure === undefined) {
    return {
      code: "unread",
      target,
      read,
      cause: `the snapshot does not cover ${subject}`,
      remedy: "Read it, and plan again.",
    };
  }
  const cause = `${subject} could not be read: ${failure.message}`;
  if (!failure.forbidden) return { code: "unread", target, read, cause, remedy: "Try again once that API answers." };
  const verb = read.verb === "read" && read.name !== undefined ? "get" : "list";
  return { code: "forbidden", target, read, cause, remedy: `Allow the controller to ${verb} it.` };
}

export function terminatingProblem(target: Ref, { metadata }: ApiObject): Problem {
  const finalizers = metadata.finalizers ?? [];
  return {
    code: "terminating",
    target,
    cause: `it is being deleted${finalizers.length > 0 ? `, and waits for the finalizers ${finalizers.join(", ")}` : ""}`,
    remedy: "Wait. If it stays, look at the controllers that should finish its deletion.",
  };
}

export function notReadyProblem(target: Ref, { state, message }: Readiness): Problem {
  if (state === "failed") {
    const remedy = "Find out why. Then correct its manifest, or delete it to have it created again.";
    return {
      code: "dependency-failed",
      target,
      cause: /^it (has )?failed$/.test(message) ? "it has failed" : `it has failed: ${message}`,
      remedy,
    };
  }
  const cause = message.startsWith("it ") ? message : `it is not ready: ${message}`;
  const remedy = "Wait, or find out what keeps it from becoming ready.";
  return { code: "not-ready", target, cause, remedy };
}

export function unreadableProblem(target: Ref, annotation: string): Problem {
  const cause = `its annotation ${annotation} is damaged, or comes from a newer kubeplan`;
  const remedy = "Upgrade kubeplan, or restore the annotation. Removing it orphans what it lists.";
  return { code: "unreadable-record", target, cause, remedy };
}

export function malformedProblem(target: Ref, { field, cause, remedy }: FieldError): Problem {
  return { code: "malformed", target, cause: `${field}: ${cause}`, remedy };
}

export function listed(paths: readonly string[]): string {
  return paths.length <= 3 ? paths.join(", ") : `${paths.slice(0, 3).join(", ")} and ${paths.length - 3} more`;
}

export function pausedProblem(target: Ref): Problem {
  return { code: "paused", target, cause: "it is paused, and has changes to make", remedy: "Unset `paused`." };
}

export function droppedNote(target: Ref, paths: readonly string[]): Problem {
  const cause = `the server did not store ${listed(paths)}; admission or a feature gate drops it`;
  return { code: "not-applied", target, cause, remedy: "Take it out of the manifest, or have the cluster allow it." };
}
