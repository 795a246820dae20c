import type { Desired, PlanOptions, Policy } from "../model/desired.js";
import { labelOf, type InputError } from "../model/decode/input-error.js";
import type { ApiObject } from "../model/object.js";
import type { Problem } from "../model/problem.js";
import { messageOf } from "../model/thrown.js";
import type { Owner } from "./owner/owner.js";
import type { View } from "../snapshot/view.js";

/** What every rule may consult, and the two lists that it may add to. */
export interface Context {
  readonly desired: Desired;
  readonly manager: string;
  readonly policy: Policy;
  readonly options: PlanOptions;
  /** Epoch milliseconds. */
  readonly now: number | undefined;
  readonly view: View;
  readonly owner: Owner;
  /** For objects that name none. Empty under a cluster-scoped owner, unless the caller gave one. */
  readonly namespace: string;
  /** What the server said to steps of an earlier plan in this pass, by step id. */
  readonly setbacks: ReadonlyMap<string, Problem>;
  readonly errors: InputError[];
  readonly notes: Problem[];
}

export function isRetired({ desired }: Context, manager: string | undefined): boolean {
  return manager !== undefined && desired.retire?.includes(manager) === true;
}

/** Calls one of the caller's functions. If it throws, that is an input error, not a crash of the controller. */
export function calling<T>(errors: InputError[], at: string, object: ApiObject, call: () => T): T | undefined {
  try {
    return call();
  } catch (error) {
    const cause = `the function threw: ${messageOf(error)}`;
    errors.push({
      code: "callback",
      at: [at],
      object: labelOf(object),
      cause,
      remedy: "Make it return for every input.",
    });
    return undefined;
  }
}
