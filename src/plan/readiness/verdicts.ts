import { isObject, type Json, type JsonObject, listAt, numberAt } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Readiness } from "../../model/readiness.js";

export const current: Readiness = { state: "current", message: "it is ready" };

export const COMPLETED_BEFORE: Readiness = { state: "current", message: "it has run to completion" };

export function inProgress(message: string): Readiness {
  return { state: "in-progress", message };
}

export function failed(message: string): Readiness {
  return { state: "failed", message };
}

export function condition(object: ApiObject, type: string): JsonObject | undefined {
  return listAt(object, "status", "conditions").find(
    (each): each is JsonObject => isObject(each) && each.type === type,
  );
}

export function holds(object: ApiObject, type: string): boolean {
  return condition(object, type)?.status === "True";
}

export const BEHIND = inProgress("its controller has not seen its latest generation");

export function isBehind(object: ApiObject, reported: Json | undefined): boolean {
  const observed = numberAt(reported, "observedGeneration");
  return observed !== undefined && observed < (object.metadata.generation ?? 0);
}
