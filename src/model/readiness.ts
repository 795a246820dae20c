import type { ApiObject } from "./object.js";
import type { Ref } from "./ref.js";

/** How far an object is from doing its job, in the terms of kstatus. */
export interface Readiness {
  readonly state: "current" | "in-progress" | "failed" | "terminating" | "not-found" | "unknown";
  readonly message: string;
}

/** Judges the kinds that it knows, and returns `undefined` for the rest. */
export type ReadinessRule = (object: ApiObject) => Readiness | undefined;

export interface Unready extends Readiness {
  readonly target: Ref;
}

/** What an object must report before it is ready: nothing, `any` status, or conditions or `observedGeneration`. */
export type StatusExpectation = boolean | "any";
