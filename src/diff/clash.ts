// Whether the server has refused an object because another one is in its way.
import type { ApiObject } from "../model/object.js";
import type { Rejection } from "../model/rejection.js";
import { fitsWithout } from "./quota.js";

export function isClash(rejection: Rejection | undefined): rejection is Rejection {
  return rejection !== undefined && rejection.overQuota.length + rejection.duplicates.length > 0;
}

/** For a duplicate, admission has to name the old object, or a host that the old object holds. */
export function isInTheWay(old: ApiObject, namespace: string, { overQuota, duplicates }: Rejection): boolean {
  if (overQuota.length > 0) return (old.metadata.namespace ?? "") === namespace && fitsWithout(old, overQuota);
  const content = JSON.stringify(old.spec ?? null);
  return duplicates.some((word) => word === old.metadata.name || (word.includes(".") && content.includes(`"${word}"`)));
}
