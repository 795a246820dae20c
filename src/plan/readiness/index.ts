import { listAt, numberAt, stringAt, type Json } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Readiness, ReadinessRule } from "../../model/readiness.js";
import { formatGroupKind, identityOf } from "../../model/ref.js";
import { BY_KIND } from "./kinds.js";
import { condition, current, failed, inProgress } from "./verdicts.js";

/** Judges an object as kstatus does: by the caller's rules, then its generation and standard conditions, then its kind. */
export function readinessOf(object: ApiObject, rules: readonly ReadinessRule[] = []): Readiness {
  if (isTerminating(object)) return { state: "terminating", message: "it is being deleted" };
  for (const rule of rules) {
    const verdict = rule(object);
    if (typeof verdict?.state === "string") return verdict;
  }
  return byConvention(object) ?? BY_KIND.get(formatGroupKind(identityOf(object)))?.(object) ?? byReadyCondition(object);
}

function isBehind(object: ApiObject, status: Json | undefined): boolean {
  const observed = numberAt(status, "observedGeneration");
  return observed !== undefined && observed < (object.metadata.generation ?? 0);
}

const BEHIND = inProgress("its controller has not seen its latest generation");

function byConvention(object: ApiObject): Readiness | undefined {
  if (isBehind(object, object.status)) return BEHIND;
  for (const each of listAt(object, "status", "conditions")) {
    if (stringAt(each, "status") !== "True") continue;
    const message = stringAt(each, "message") ?? stringAt(each, "reason");
    if (stringAt(each, "type") === "Reconciling") return inProgress(message ?? "it is reconciling");
    if (stringAt(each, "type") === "Stalled") return failed(message ?? "it is stalled");
  }
  return undefined;
}

function byReadyCondition(object: ApiObject): Readiness {
  const ready = condition(object, "Ready");
  if (ready === undefined) return current;
  if (isBehind(object, ready)) return BEHIND;
  return ready.status === "True"
    ? current
    : inProgress(stringAt(ready, "message") ?? "its Ready condition is not True");
}
