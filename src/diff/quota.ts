// Whether deleting one object would let another past the ResourceQuotas of its namespace.
import { equal, listAt, objectAt, stringAt, valueAt, type JsonObject } from "../model/json/json.js";
import type { QuotaExcess } from "../model/rejection.js";
import { quantityAmount } from "./quantity.js";

export const RESOURCE_QUOTA = { group: "", kind: "ResourceQuota" };

export interface Exchange {
  readonly old: JsonObject;
  readonly next: JsonObject;
  /** The plural of their kind. */
  readonly resource: string;
  /** Every quota of the namespace, if they could be read. */
  readonly quotas: readonly JsonObject[] | undefined;
}

/** A refusal names only one quota. Without the others, `next` must take no more than `old` of anything. */
export function makesRoom(exchange: Exchange, excesses: readonly QuotaExcess[]): boolean {
  const { old, next, quotas } = exchange;
  const keeps = (field: string): boolean => {
    const value = valueAt(next, ["spec", field]);
    return value === undefined || equal(value, valueAt(old, ["spec", field]));
  };
  if (!keeps("storageClassName") || !keeps("priorityClassName") || !fitsWithout(old, excesses)) return false;
  if (quotas?.length)
    return fitsWithout(
      old,
      quotas.flatMap((quota) => demandsOn(quota, exchange)),
    );
  const before = usageOf(old);
  return [...usageOf(next)].every(([name, amount]) => amount <= (before.get(name) ?? 0n));
}

/** Whether what was requested fits once `old` is gone. */
function fitsWithout(old: JsonObject, demands: readonly QuotaExcess[]): boolean {
  return demands.every(
    ({ resource, requested, used, limited }) => used - amountOf(resource, old) + requested <= limited,
  );
}

/** What `next` would ask of one quota. */
function demandsOn(quota: JsonObject, { old, next, resource: plural }: Exchange): QuotaExcess[] {
  const applies = (name: string): boolean => {
    const [, storageClass, rest = name] = /^(.*)\.storageclass\.storage\.k8s\.io\/(.*)$/.exec(name) ?? [];
    if (storageClass !== undefined && storageClass !== stringAt(old, "spec", "storageClassName")) return false;
    return rest.replace(/^count\/([^.]*).*/, "$1") === plural || measured(rest, next) !== undefined;
  };
  return Object.entries(objectAt(quota, "status", "hard") ?? {})
    .filter(([name]) => applies(name) && amountOf(name, next) > 0n)
    .map(([name, hard]) => ({
      resource: name,
      requested: amountOf(name, next),
      used: quantityAmount(valueAt(quota, ["status", "used", name])) ?? 0n,
      limited: quantityAmount(hard) ?? 0n,
    }));
}

const ONE = quantityAmount("1") ?? 1n;

/** How much of a resource the object takes, given that the resource concerns its kind. */
function amountOf(name: string, object: JsonObject): bigint {
  const key = name.replace(/^.*\.storageclass\.storage\.k8s\.io\//, "");
  return measured(key, object) ?? (/^(?:(?:requests|limits)\.|cpu$|memory$|ephemeral-storage$)/.test(key) ? 0n : ONE);
}

function measured(name: string, object: JsonObject): bigint | undefined {
  const usage = usageOf(object);
  return usage.get(name) ?? usage.get(`requests.${name}`);
}

/** Quotas count every kind. Of Services, claims and Pods, they also measure what is inside. */
function usageOf(object: JsonObject): ReadonlyMap<string, bigint> {
  const usage = new Map<string, bigint>();
  if (object.kind === "Service") {
    const type = stringAt(object, "spec", "type");
    const ports = type === "LoadBalancer" || type === "NodePort" ? listAt(object, "spec", "ports").length : 0;
    usage
      .set("services.loadbalancers", type === "LoadBalancer" ? ONE : 0n)
      .set("services.nodeports", ONE * BigInt(ports));
  }
  if (object.kind !== "Pod" && object.kind !== "PersistentVolumeClaim") return usage;
  const containers = [...listAt(object, "spec", "containers"), ...listAt(object, "spec", "initContainers")];
  for (const holder of [object.spec, ...containers])
    for (const bound of ["requests", "limits"])
      for (const [name, amount] of Object.entries(objectAt(holder, "resources", bound) ?? {}))
        usage.set(`${bound}.${name}`, (usage.get(`${bound}.${name}`) ?? 0n) + (quantityAmount(amount) ?? 0n));
  return usage;
}
