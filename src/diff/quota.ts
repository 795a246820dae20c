// Whether deleting one object would let another past a ResourceQuota.
import { equal, listAt, objectAt, stringAt, valueAt, type JsonObject } from "../model/json/json.js";
import type { QuotaExcess } from "../model/rejection.js";
import { quantityAmount } from "./quantity.js";

/** A refusal of `next` names only one quota, so `next` must take no more than `old` of any resource. */
export function makesRoom(old: JsonObject, next: JsonObject, excesses: readonly QuotaExcess[]): boolean {
  return excesses.every(({ used, limited }) => used <= limited) && takesNoMore(next, old);
}

/** Whether what was requested fits the quota once `old` is gone. */
export function fitsWithout(old: JsonObject, excesses: readonly QuotaExcess[]): boolean {
  const usage = usageOf(old);
  const freedOf = (name: string): bigint => {
    const key = name.replace(/^services\.|^.*\//, "");
    return usage.get(key) ?? usage.get(`requests.${key}`) ?? (/storage|cpu|memory/.test(key) ? 0n : ONE);
  };
  return excesses.every(({ resource, requested, used, limited }) => used - freedOf(resource) + requested <= limited);
}

const ONE = quantityAmount("1") ?? 1n;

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
