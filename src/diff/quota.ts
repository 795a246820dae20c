// Whether deleting one object would let another past a ResourceQuota.
import { equal, listAt, objectAt, stringAt, valueAt, type JsonObject } from "../model/json/json.js";
import { quantityAmount } from "./quantity.js";

const EXCEEDED = /exceeded quota: .*, requested: (\S+), used: (\S+), limited: (\S+)$/;

export function isOverQuota(refusal: string): boolean {
  return EXCEEDED.test(refusal);
}

/** `refusal` is the server's message for `next`. It names only one quota, so `next` must take no more of any. */
export function makesRoom(old: JsonObject, next: JsonObject, refusal: string): boolean {
  const [, , used, limited] = EXCEEDED.exec(refusal) ?? [];
  if (used === undefined || limited === undefined) return false;
  const limits = amounts(limited);
  return amounts(used).every((amount, index) => amount <= (limits[index] ?? 0n)) && takesNoMore(next, old);
}

/** Whether what the refusal asks for fits the quota that it names, once `old` is gone. */
export function fitsWithout(old: JsonObject, refusal: string): boolean {
  const [, requested, used = "", limited = ""] = EXCEEDED.exec(refusal) ?? [];
  const usage = usageOf(old);
  const freedOf = (name: string): bigint => {
    const key = name.replace(/^services\.|^.*\//, "");
    return usage.get(key) ?? usage.get(`requests.${key}`) ?? (/storage|cpu|memory/.test(key) ? 0n : ONE);
  };
  const names = requested?.split(",").map((each) => each.split("=")[0] ?? "");
  const [asked, taken, limits] = [amounts(requested ?? ""), amounts(used), amounts(limited)];
  return (
    names?.every((name, at) => (taken[at] ?? 0n) - freedOf(name) + (asked[at] ?? 0n) <= (limits[at] ?? 0n)) === true
  );
}

const ONE = quantityAmount("1") ?? 1n;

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
    ["loadbalancers", type === "LoadBalancer" ? ONE : 0n],
    [
      "nodeports",
      type === "LoadBalancer" || type === "NodePort" ? ONE * BigInt(listAt(object, "spec", "ports").length) : 0n,
    ],
  ]);
  const containers = [...listAt(object, "spec", "containers"), ...listAt(object, "spec", "initContainers")];
  for (const holder of [object.spec, ...containers])
    for (const bound of ["requests", "limits"])
      for (const [name, amount] of Object.entries(objectAt(holder, "resources", bound) ?? {}))
        usage.set(`${bound}.${name}`, (usage.get(`${bound}.${name}`) ?? 0n) + (quantityAmount(amount) ?? 0n));
  return usage;
}
