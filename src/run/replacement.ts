// An object is deleted for the sake of a replacement only on proof that the server will accept the replacement.
import { isLeft, isRight } from "fp-ts/lib/Either.js";
import { quantityAmount } from "../diff/quantity.js";
import { equal, listAt, objectAt, stringAt, valueAt, type JsonObject } from "../model/json/json.js";
import type { DeleteStep } from "../model/step.js";
import { exchange } from "./exchange.js";
import { fetchObject } from "./fetch.js";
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
  { message }: Failure,
  { target }: DeleteStep,
  replacement: JsonObject,
  resource: string,
): Machine<boolean> {
  if (message.includes(`PriorityClass ${target.name} is already marked as default`)) return true;
  const [, used, limited] = /exceeded quota: .*, used: (\S+), limited: (\S+)$/.exec(message) ?? [];
  if (used === undefined || limited === undefined) return false;
  const limits = amounts(limited);
  if (amounts(used).some((amount, index) => amount > (limits[index] ?? 0n))) return false;
  // The server names only the first quota that is exceeded, so the replacement must take no more of any.
  const fetched = yield* fetchObject(target, resource);
  const [old] = isLeft(fetched) ? [] : fetched.right;
  return old !== undefined && takesNoMore(replacement, old);
}

/** Reads `pods=2,requests.cpu=500m`. */
function amounts(list: string): bigint[] {
  return list.split(",").map((each) => quantityAmount(each.split("=")[1]) ?? 0n);
}

/** Quotas count every kind. Of these three, they also measure what is inside. */
function takesNoMore(next: JsonObject, old: JsonObject): boolean {
  const keeps = (field: string): boolean => {
    const value = valueAt(next, ["spec", field]);
    return value === undefined || equal(value, valueAt(old, ["spec", field]));
  };
  if (!keeps("storageClassName") || !keeps("priorityClassName")) return false;
  const before = usageOf(old);
  return [...usageOf(next)].every(([name, amount]) => amount <= (before.get(name) ?? 0n));
}

function usageOf(object: JsonObject): ReadonlyMap<string, bigint> {
  const type = object.kind === "Service" ? stringAt(object, "spec", "type") : undefined;
  const usage = new Map([
    ["loadbalancers", type === "LoadBalancer" ? 1n : 0n],
    ["nodeports", type === "LoadBalancer" || type === "NodePort" ? BigInt(listAt(object, "spec", "ports").length) : 0n],
  ]);
  const containers = [...listAt(object, "spec", "containers"), ...listAt(object, "spec", "initContainers")];
  for (const holder of [object.spec, ...containers])
    for (const bound of ["requests", "limits"])
      for (const [name, amount] of Object.entries(objectAt(holder, "resources", bound) ?? {}))
        usage.set(`${bound}.${name}`, (usage.get(`${bound}.${name}`) ?? 0n) + (quantityAmount(amount) ?? 0n));
  return usage;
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
