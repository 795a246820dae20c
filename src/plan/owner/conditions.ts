// Conditions as `metav1.Condition` defines them.
import type { Seen } from "../../model/desired.js";
import { isList, isObject, listAt, stringAt, type Json, type JsonObject } from "../../model/json/json.js";
import { allowsField, childSchema, itemSchema, type Schema } from "../../model/kinds/schema.js";
import { sortedBy } from "../../model/order.js";
import { stateOf, type Problem } from "../../model/problem.js";
import { asMessage } from "../../model/redact.js";
import { describe, type Ref } from "../../model/ref.js";
import { timestamp } from "../../model/time.js";
import type { Context } from "../input/context.js";
import { notReadyProblem } from "../tasks/problems.js";

/** Fills in `observedGeneration`, and moves `lastTransitionTime` only when a condition's `status` changes. */
export function withConditionTimes(status: JsonObject, schema: Schema, context: Context): JsonObject {
  const owner = context.owner.object;
  if (!isList(status.conditions)) return status;
  const item = itemSchema(childSchema(schema, "conditions"));
  const previous = listAt(owner, "status", "conditions");
  const conditions = status.conditions.map((condition): Json => {
    if (!isObject(condition) || typeof condition.type !== "string" || condition.status === undefined) return condition;
    const before = previous.find((each) => isObject(each) && each.type === condition.type);
    const since = stringAt(before, "lastTransitionTime");
    const steady = isObject(before) && before.status === condition.status;
    // A condition that was carried forward and then flipped still has its old time.
    const given = condition.lastTransitionTime === since && !steady ? undefined : condition.lastTransitionTime;
    const present = (): Json | undefined =>
      context.now === undefined ? condition.lastTransitionTime : timestamp(context.now);
    const time = allowsField(item, "lastTransitionTime")
      ? ((steady ? since : undefined) ?? given ?? present())
      : undefined;
    const observedGeneration = condition.observedGeneration ?? owner.metadata.generation;
    const filled = Object.entries({ lastTransitionTime: time, observedGeneration });
    const allowed = filled.filter(([key, value]) => value !== undefined && allowsField(item, key));
    return { ...condition, ...Object.fromEntries(allowed) };
  });
  return { ...status, conditions };
}

function summary(lines: readonly string[]): string {
  const first = lines[0] ?? "";
  return `${asMessage(first)}${lines.length > 1 ? ` (and ${lines.length - 1} more)` : ""}`;
}

/** A cause speaks of its object as "it". */
export function sentenceAbout(target: Ref, cause: string): string {
  const text = /^its? /.test(cause)
    ? cause.replace(/^it(s?) /, (_, s: string) => `${describe(target)}${s && "'s"} `)
    : `${describe(target)}: ${cause}`;
  return /[.!?]$/.test(text) ? text : `${text}.`;
}

export function reasonOf({ code, reason }: Problem): string {
  return reason ?? code.replaceAll(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());
}

/** What waits for a call is less telling than why that call fails. */
function callsFirst(problems: readonly Problem[]): readonly Problem[] {
  return sortedBy(problems, ({ code }) => (code === "call-failed" || code === "write-pending" ? "0" : "1"));
}

/** Ready, Reconciling and Stalled, as kstatus reads them. */
function standardConditions({ blocked, unready }: Seen): JsonObject[] {
  // The author's own reason comes first.
  const stuck = sortedBy(
    blocked.filter((problem) => stateOf(problem) === "blocked"),
    ({ reason }) => (reason ? "0" : "1"),
  );
  const failed = unready.filter(({ state }) => state === "failed");
  const [problems, objects] = stuck.length + failed.length > 0 ? [stuck, failed] : [callsFirst(blocked), unready];
  const stalled = stuck.length + failed.length > 0;
  const ready = problems.length + objects.length === 0;
  const reason = ready
    ? "Reconciled"
    : problems[0] === undefined
      ? stalled
        ? "Failed"
        : "Progressing"
      : reasonOf(problems[0]);
  const lines =
    problems.length > 0
      ? problems.map(({ target, cause }) => sentenceAbout(target, cause))
      : objects.map(({ target, ...readiness }) => sentenceAbout(target, notReadyProblem(target, readiness).cause));
  const message = ready ? "everything is in place and ready" : summary(lines);
  const condition = (type: string, holds: boolean): JsonObject => ({
    type,
    status: holds ? "True" : "False",
    reason,
    message,
  });
  return [condition("Ready", ready), condition("Reconciling", !ready && !stalled), condition("Stalled", stalled)];
}

/** The caller's own condition of the same type wins. */
export function withStandardConditions(status: JsonObject, seen: Seen, schema: Schema): JsonObject {
  const given = listAt(status, "conditions");
  const added = standardConditions(seen).filter(
    ({ type }) => !given.some((each) => isObject(each) && each.type === type),
  );
  const { generation } = seen.owner.metadata;
  const conditions = sortedBy([...given, ...added], (each) => stringAt(each, "type") ?? "");
  return {
    ...status,
    ...(generation !== undefined && allowsField(schema, "observedGeneration") && { observedGeneration: generation }),
    conditions,
  };
}
