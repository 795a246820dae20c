import type { Desired, PlanOptions, Policy } from "../../model/desired.js";
import type { View } from "../../snapshot/view.js";
import type { Failures } from "../tasks/step-id.js";
import type { CheckedInput } from "./check.js";
import type { Wanted } from "./member.js";
import { resolveOwner, type Owner } from "./owner.js";

/** What is given before any manifest is looked at. */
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
  readonly failures: Failures;
}

/** What every rule starts from. */
export interface PlanInput extends Context {
  readonly wanted: Wanted;
}

export function contextFor(view: View, input: CheckedInput, failures: Failures = new Map()): Context {
  const { desired, options } = input;
  const owner = resolveOwner(input.owner, view);
  const now = options.now === undefined ? undefined : new Date(options.now).getTime();
  const namespace = desired.namespace || owner.identity.namespace;
  const { manager, policy = {} } = desired;
  return { desired, manager, policy, options, now, view, owner, namespace, failures };
}

export function isRetired({ desired }: Context, manager: string | undefined): boolean {
  return manager !== undefined && desired.retire?.includes(manager) === true;
}
