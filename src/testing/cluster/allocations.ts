// A cluster IP or a node port belongs to one Service at a time.
import { invalidValue } from "../../apiserver/refusal.js";
import type { Cause } from "../../apiserver/request.js";
import type { ApiObject } from "../../model/object.js";
import { allocationsOf, indexKey, select, type Storage } from "./storage.js";

export function isAllocated(storage: Storage, value: string | number): boolean {
  return !select(storage, "", indexKey.allocated(value)).next().done;
}

/** A dry run checks ports, but not addresses. */
export function collisions(storage: Storage, object: ApiObject, live: ApiObject | undefined, dryRun: boolean): Cause[] {
  const held = allocationsOf(live).map(([, value]) => value);
  return allocationsOf(object).flatMap(([field, value]) => {
    const isPort = typeof value === "number";
    if (held.includes(value) || (dryRun && !isPort) || !isAllocated(storage, value)) return [];
    const why = isPort ? `${value}: provided port` : `["${value}"]: failed to allocate IP ${value}: provided IP`;
    return [invalidValue(field, `${why} is already allocated`)];
  });
}
