// Whether the server has refused an object because another one is in its way.
import type { ApiObject } from "../model/object.js";
import { fitsWithout, isOverQuota } from "./quota.js";

const DUPLICATE = /denied (the )?request.*(already|duplicate|conflict|in use|is taken|must be unique)/is;

export function isClash(refusal: string): boolean {
  return isOverQuota(refusal) || DUPLICATE.test(refusal);
}

/** Admission has to name the old object, or a host that it holds. */
export function isInTheWay(old: ApiObject, namespace: string, refusal: string): boolean {
  if (isOverQuota(refusal)) return (old.metadata.namespace ?? "") === namespace && fitsWithout(old, refusal);
  const reason = DUPLICATE.test(refusal) ? refusal.slice(refusal.search(/denied/i)) : "";
  const content = JSON.stringify(old.spec ?? null);
  const words = reason.match(/[\w*-]+(\.[\w-]+)*/g) ?? [];
  return words.some((word) => word === old.metadata.name || (word.includes(".") && content.includes(`"${word}"`)));
}
