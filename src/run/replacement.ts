// An object is deleted for the sake of a replacement only on proof that the server will accept the replacement.
import { isLeft, isRight } from "fp-ts/lib/Either.js";
import { makesRoom, RESOURCE_QUOTA } from "../diff/quota.js";
import { stringAt, type JsonObject } from "../model/json/json.js";
import type { DeleteStep } from "../model/step.js";
import { exchange } from "./exchange.js";
import { fetchAll, fetchObject } from "./fetch.js";
import type { Machine } from "./machine.js";
import { failureOf, isStatus, isSuccess, malformedReply, type Failure } from "./replies.js";
import { dryRunRequest } from "./requests.js";
import { failed, type StepResult } from "./step-result.js";

/** Returns the failure of the delete step, or nothing if it may be sent. */
export function* tryReplacement(step: DeleteStep, resource: string, manager: string): Machine<StepResult | undefined> {
  const { replacement, target } = step;
  if (replacement === undefined) return undefined;
  const answer = yield* exchange(dryRunRequest(target, resource, replacement, manager));
  const failure = failureOf(answer);
  const isValid = isSuccess(answer) ? answer.body.startsWith("{") : answer.status === 409 && isStatus(answer);
  if (isValid || (yield* clashesOnlyWithOld(failure, step, replacement, resource))) return yield* takenAddress(step);
  return failed(step, isSuccess(answer) ? malformedReply(answer) : failure, "a dry run of its replacement");
}

function* clashesOnlyWithOld(
  { rejection: { defaultClass, overQuota } }: Failure,
  { target }: DeleteStep,
  replacement: JsonObject,
  resource: string,
): Machine<boolean> {
  // A plan of format version 1 may still have `globalDefault` in the replacement.
  if (defaultClass === target.name) return true;
  if (overQuota.length === 0) return false;
  const fetched = yield* fetchObject(target, resource);
  const [old] = isLeft(fetched) ? [] : fetched.right;
  const scope = { apiVersion: "v1", kind: RESOURCE_QUOTA.kind, namespace: target.namespace };
  const listed = yield* fetchAll(scope, "resourcequotas");
  const quotas = isLeft(listed) ? undefined : listed.right.objects;
  return old !== undefined && makesRoom({ old, next: replacement, resource, quotas }, overQuota);
}

/** A dry run does not check whether a cluster IP is free. From Kubernetes 1.33 an IPAddress shows it, if we may read it. */
function* takenAddress({ target, replacement }: DeleteStep): Machine<StepResult | undefined> {
  const name = target.kind === "Service" ? stringAt(replacement, "spec", "clusterIP") : undefined;
  if (name === undefined || name === "None") return undefined;
  const fetched = yield* fetchObject({ apiVersion: "networking.k8s.io/v1", kind: "IPAddress", name }, "ipaddresses");
  if (!isRight(fetched) || fetched.right.length === 0) return undefined;
  const cause = `its replacement asks for the cluster IP ${name}, which another Service holds`;
  return { result: "failed", edits: [], problem: { code: "refused", target, cause, remedy: "Choose a free address." } };
}
