import { isObject, listAt, type JsonObject } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Readiness } from "../../model/readiness.js";

export const current: Readiness = { state: "current", message: "it is ready" };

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
