import { isDeclared } from "../../diff/field-set.js";
import { NO_STATUS } from "../../model/format.js";
import { isEmpty, listAt, numberAt, objectAt, stringAt, valueAt } from "../../model/json/json.js";
import { builtinVersions } from "../../model/kinds/builtin.js";
import type { Kind } from "../../model/kinds/kind.js";
import { childSchema } from "../../model/kinds/schema.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Readiness, ReadinessRule, StatusExpectation } from "../../model/readiness.js";
import { formatGroupKind, identityOf, type GroupKind } from "../../model/ref.js";
import { byConvention } from "./conventions.js";
import { BY_KIND } from "./kinds.js";
import { BEHIND, condition, current, failed, inProgress, isBehind } from "./verdicts.js";

/**
 * Judges by the caller's rules, then the object's generation and standard conditions, then its kind, and last by common
 * conventions. With `expectsStatus`, an object that its controller has not written to yet is in progress, and a Pod must
 * not have failed.
 */
export function readinessOf(
  object: ApiObject,
  rules: readonly ReadinessRule[] = [],
  expectsStatus: StatusExpectation = false,
): Readiness {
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
  const isSilent =
    expectsStatus && !hasReported(object, expectsStatus) && object.metadata.annotations?.[NO_STATUS] !== "true";
  return byConvention(object) ?? (isSilent ? inProgress("its controller has not reported on it yet") : current);
}

function hasReported(object: ApiObject, expected: StatusExpectation): boolean {
  if (expected === "any") return !isEmpty(objectAt(object, "status") ?? {});
  return (
    listAt(object, "status", "conditions").length > 0 || valueAt(object, ["status", "observedGeneration"]) !== undefined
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

export function expectedStatus(kind: Kind): StatusExpectation {
  const { custom, schema, hasStatus } = kind;
  if (!custom) return isPod(kind);
  const isStandard = ["conditions", "observedGeneration"].some((field) =>
    isDeclared(childSchema(schema, "status"), field),
  );
  return isStandard || (hasStatus && "any");
}
