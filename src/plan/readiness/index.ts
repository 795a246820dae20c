import { isDeclared } from "../../diff/field-set.js";
import { listAt, numberAt, stringAt, valueAt } from "../../model/json/json.js";
import { builtinVersions } from "../../model/kinds/builtin.js";
import type { Kind } from "../../model/kinds/kind.js";
import { childSchema } from "../../model/kinds/schema.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Readiness, ReadinessRule } from "../../model/readiness.js";
import { formatGroupKind, type GroupKind, identityOf } from "../../model/ref.js";
import { byConvention } from "./conventions.js";
import { BY_KIND } from "./kinds.js";
import { BEHIND, condition, current, failed, inProgress, isBehind } from "./verdicts.js";

/**
 * Judges by the caller's rules, then the object's generation and standard conditions, then its kind, and last by common
 * conventions. With `expectsStatus`, an object that its controller has not written to yet is in progress, and a Pod must
 * not have failed.
 */
export function readinessOf(object: ApiObject, rules: readonly ReadinessRule[] = [], expectsStatus = false): Readiness {
  if (isTerminating(object)) return { state: "terminating", message: "it is being deleted" };
  for (const rule of rules) {
    const verdict = rule(object);
    if (typeof verdict?.state === "string") return verdict;
  }
  const identity = identityOf(object);
  if (expectsStatus && isPod(identity) && stringAt(object, "status", "phase") === "Failed")
    return failed("it has failed");
  const verdict = byStandard(object) ?? BY_KIND.get(formatGroupKind(identity))?.(object) ?? byReadyCondition(object);
  if (verdict !== undefined || builtinVersions(identity).length > 0) return verdict ?? current;
  const hasStatus =
    listAt(object, "status", "conditions").length > 0 ||
    valueAt(object, ["status", "observedGeneration"]) !== undefined;
  return (
    byConvention(object) ??
    (expectsStatus && !hasStatus ? inProgress("its controller has not reported on it yet") : current)
  );
}

function byStandard(object: ApiObject): Readiness | undefined {
  // After a restore, a status can be ahead of its object.
  const { generation } = object.metadata;
  if (generation !== undefined && (numberAt(object, "status", "observedGeneration") ?? generation) !== generation)
    return BEHIND;
  for (const each of listAt(object, "status", "conditions")) {
    if (stringAt(each, "status") !== "True") continue;
    const message = stringAt(each, "message") ?? stringAt(each, "reason");
    if (stringAt(each, "type") === "Reconciling") return inProgress(message ?? "it is reconciling");
    if (stringAt(each, "type") === "Stalled") return failed(message ?? "it is stalled");
  }
  return undefined;
}

function byReadyCondition(object: ApiObject): Readiness | undefined {
  const ready = condition(object, "Ready");
  if (ready === undefined) return undefined;
  if (isBehind(object, ready)) return BEHIND;
  return ready.status === "True"
    ? current
    : inProgress(stringAt(ready, "message") ?? "its Ready condition is not True");
}

const isPod = ({ group, kind }: GroupKind): boolean => group === "" && kind === "Pod";

export function declaresStatus(kind: Kind): boolean {
  const { custom, schema } = kind;
  if (isPod(kind)) return true;
  return (
    custom && ["conditions", "observedGeneration"].some((field) => isDeclared(childSchema(schema, "status"), field))
  );
}
