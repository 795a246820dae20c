// How custom resources without a Ready condition commonly report their state.
// An unrecognised condition or phase does not delay the object's dependents.
import { isObject, listAt, numberAt, stringAt, valueAt, type Json, type JsonObject } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Readiness } from "../../model/readiness.js";
import { BEHIND, failed, inProgress, isBehind } from "./verdicts.js";

/** What keeps the object from being ready, if any convention shows something. A failure comes first. */
export function byConvention(object: ApiObject): Readiness | undefined {
  const reporters = [
    object.status,
    ...["parents", "ancestors", "listeners"].flatMap((key) => listAt(object, "status", key)),
  ];
  const signs = [
    ...reporters.flatMap((reporter) => inConditions(listAt(reporter, "conditions").filter(isObject), object)),
    ...SUMMARIES.flatMap((path) => inSummary(path, valueAt(object.status, path))),
    ...inCounts(object.status),
  ];
  return signs.find(({ state }) => state === "failed") ?? signs[0];
}

/** These speak for the whole object. */
const GOOD =
  /^(Available|Healthy|Succeeded|Successful|Synced|Reconciled|ReconcileSuccess|Programmed|Accepted|ResolvedRefs|Established|Admitted|Deployed|Valid)$/i;
/** These speak for a part, which may be turned off. */
const GOOD_PART = /(Ready|Available|Healthy|Synced|Reconciled|Succeeded|Installed|Provisioned|Complete|Completed)$/;
const FAILURE = /(Failed|Failure|Error|Errors|Errored|Terminal)$|^Invalid/;
const TROUBLE = /(Degraded|Unhealthy|NotReady|Unavailable|Conflicted)$/;
const BUSY = /^(Progressing|Pending|Provisioning|Creating|Updating|Upgrading|Installing|Initializing)$/;
/** `NoErrors` and `NotDegraded` are good when true. */
const NEGATED = /(^|\.)(No|Not)(?!Ready)[A-Z]/;

function inConditions(all: readonly JsonObject[], object: ApiObject): Readiness[] {
  // Some controllers append to the list, so only the last of each type counts.
  const conditions = new Map(all.map((each) => [stringAt(each, "type") ?? "", each]));
  const isTrue = (condition: JsonObject): boolean => condition.status === "True" || condition.status === true;
  const isWell = [...conditions].some(([type, each]) => GOOD.test(type) && isTrue(each));
  return [...conditions].flatMap(([type, each]) => {
    const detail = stringAt(each, "message") ?? stringAt(each, "reason");
    const message = `its condition ${type} is ${isTrue(each) ? "" : "not "}True${detail ? `: ${detail}` : ""}`;
    if (GOOD.test(type) && isBehind(object, each)) return BEHIND;
    if (NEGATED.test(type) || each.status === undefined) return [];
    if (FAILURE.test(type)) return isTrue(each) ? failed(message) : [];
    if (TROUBLE.test(type)) return isTrue(each) ? inProgress(message) : [];
    // As on a Deployment, Progressing may stay True once the work is done.
    if (BUSY.test(type))
      return isTrue(each) && !/Available|Complete|Succe|Ready/i.test(stringAt(each, "reason") ?? "")
        ? inProgress(message)
        : [];
    if (isTrue(each) || !(GOOD.test(type) || (!isWell && GOOD_PART.test(type)))) return [];
    return type === "Succeeded" && each.status === "False" ? failed(message) : inProgress(message);
  });
}

const SUMMARIES = [["phase"], ["state"], ["status"], ["health"], ["health", "status"], ["ready"]];
const FAILED_WORD = /\b(fail(ed|ure|ing)?|error(ed)?|invalid|aborted|denied|rejected|crash\w*|unrecoverable)\b/;
const UNREADY_WORD =
  /\b(degraded|unhealthy|unavailable|unknown|unreachable|not ?ready|progress|red|missing|new|queued|submitted|init|offline)\b/;
/** Most words for work under way end in -ing. These are states of rest. */
const ACTIVITY =
  /^(?!running|serving|working|listening|streaming|replicating|monitoring|watching|existing|passing)[a-z]+ing\b/;

function inSummary(path: readonly string[], value: Json | undefined): Readiness[] {
  const name = `status.${path.join(".")}`;
  if (path[0] === "ready") return value === false ? [inProgress(`${name} is false`)] : [];
  if (typeof value !== "string") return [];
  const words = value.replaceAll(/(?<=[a-z])(?=[A-Z])|[_-]/g, " ").toLowerCase();
  if (FAILED_WORD.test(words)) return [failed(`${name} is ${value}`)];
  return UNREADY_WORD.test(words) || ACTIVITY.test(words) || /\bpending\b/.test(words)
    ? [inProgress(`${name} is ${value}`)]
    : [];
}

function inCounts(status: Json | undefined): Readiness[] {
  const [ready, all] = [numberAt(status, "readyReplicas"), numberAt(status, "replicas")];
  return ready !== undefined && all !== undefined && ready < all
    ? [inProgress(`${ready} of ${all} replicas are ready`)]
    : [];
}
