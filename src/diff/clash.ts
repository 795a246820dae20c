// Whether admission has refused an object because another one is in its way.
import type { ApiObject } from "../model/object.js";
import type { Rejection } from "../model/rejection.js";

export function isClash(rejection: Rejection | undefined): rejection is Rejection {
  return rejection !== undefined && rejection.overQuota.length + rejection.duplicates.length > 0;
}

/** Admission has to name the old object, or a host that the old object holds. */
export function isDuplicated(old: ApiObject, { duplicates }: Rejection): boolean {
  const content = JSON.stringify(old.spec ?? null);
  return duplicates.some((word) => word === old.metadata.name || (word.includes(".") && content.includes(`"${word}"`)));
}
