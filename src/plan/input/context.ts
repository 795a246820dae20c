import type { Desired, PlanOptions, Policy } from "../../model/desired.js";
import { extended } from "../../model/json/copy.js";
import { words } from "../../model/json/json.js";
import type { View } from "../../snapshot/view.js";
import type { Failures, Sent } from "../tasks/step-id.js";
import type { CheckedInput } from "./check.js";
import type { Derived } from "./derived.js";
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
  /** The time by the server's clock, if the caller gave none. */
  readonly serverNow: number | undefined;
  readonly view: View;
  readonly owner: Owner;
  /** For objects that name none. Empty under a cluster-scoped owner, unless the caller gave one. */
  readonly namespace: string;
  readonly failures: Failures;
  readonly sent: Sent;
}

/** What every rule starts from. */
export interface PlanInput extends Context {
  readonly wanted: Wanted;
  readonly derived: Derived;
}

/** With room for what later phases add, every context has this one shape, so V8 keeps the code compiled for it. */
const SLOTS = words(`desired manager policy options now serverNow view owner namespace failures sent
  wanted derived completed writes deletes stamps decisions removals unmet stillUsed`);
const BLANK = extended({}, Object.fromEntries([...SLOTS].map((key) => [key, undefined])));

export function contextFor(
  view: View,
  input: CheckedInput,
  { failures = new Map(), sent = new Map(), serverNow }: Partial<Pick<Context, "failures" | "sent" | "serverNow">> = {},
): Context {
  const { desired, options } = input;
  const owner = resolveOwner(input.owner, view);
  const now = options.now === undefined ? undefined : new Date(options.now).getTime();
  const namespace = desired.namespace || owner.identity.namespace;
  const { manager, policy = {} } = desired;
  return extended(BLANK as object, {
    desired,
    manager,
    policy,
    options,
    now,
    serverNow,
    view,
    owner,
    namespace,
    failures,
    sent,
  });
}

export function isRetired({ desired }: Context, manager: string | undefined): boolean {
  return manager !== undefined && desired.retire?.includes(manager) === true;
}
