import { isRight } from "fp-ts/lib/Either.js";
import { readObject } from "../model/decode/read-objects.js";
import type { ApiObject, KubeObject } from "../model/object.js";
import type { Readiness, ReadinessRule } from "../model/readiness.js";
import { readinessOf as judge } from "../plan/readiness/index.js";

/** Judges an object as kstatus does, but is stricter about Jobs and about custom resources without a Ready condition. `rules` (default: none) are tried first, and get the object in its wire form. */
export function readinessOf(object: KubeObject, rules: readonly ReadinessRule[] = []): Readiness {
  const read = readObject(object, "object", "live");
  if (isRight(read)) return judge(read.right, rules);
  // Most of what can be wrong with an object, such as its name, has no bearing on its readiness.
  if (object.apiVersion && object.kind && object.metadata) return judge(object as ApiObject, rules);
  return { state: "unknown", message: "it lacks apiVersion, kind or metadata" };
}
