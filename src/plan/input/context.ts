import type { Desired, Policy } from "../../model/desired.js";
import { extended } from "../../model/json/copy.js";
import { words } from "../../model/json/json.js";
import type { PlanOptions } from "../../model/plan-options.js";
import type { View } from "../../snapshot/view.js";
import { NO_FAILURES, NOTHING_SENT, type Failures, type Sent } from "../tasks/step-id.js";
import type { CheckedInput } from "./check.js";
import type { Derived } from "./derived.js";
import type { Wanted } from "./member.js";
import { resolveOwner, type Owner } from "./owner.js";

/** What can differ between two plans of one spec, besides the cluster. */
export interface Circumstances {
  /** Epoch milliseconds. */
  readonly now: number | undefined;
  /** The time by the server's clock, if the caller gave none. */
  readonly serverNow: number | undefined;
  readonly entropy: PlanOptions["entropy"];
  readonly maxRestarting: PlanOptions["maxRestarting"];
  readonly turn: PlanOptions["turn"];
  readonly failures: Failures;
  readonly sent: Sent;
}

/** What `reconcile` has learnt earlier in its pass. */
export type PassSoFar = Partial<Pick<Circumstances, "failures" | "sent" | "serverNow">>;

/** What is given before any manifest is looked at. */
export interface Context extends Circumstances {
  readonly desired: Desired;
  readonly manager: string;
  readonly policy: Policy;
  /** The caller's functions. */
  readonly options: Pick<PlanOptions, "dependencies" | "byProducts" | "readiness">;
  readonly view: View;
  readonly owner: Owner;
  /** For objects that name none. Empty under a cluster-scoped owner, unless the caller gave one. */
  readonly namespace: string;
  /** Whether work has to be done between the owner's deletion and its members': a `finalize`, or the undo of a call. */
  readonly hasLastWork: boolean;
  /** Whether the render is empty, and lacks a `finalize` or a pause that the owner has on record. Neither is over then. */
  readonly isRenderInDoubt?: boolean;
}

/** What every rule starts from. */
export interface PlanInput extends Context {
  readonly wanted: Wanted;
  readonly derived: Derived;
}

/** On record among the parts of `finalized` while some call has an `undo`. */
export const UNDO = "undo";

/** With room for what later phases add, every context has this one shape, so V8 keeps the code compiled for it. */
const SLOTS =
  words(`desired manager policy options now serverNow entropy maxRestarting turn view owner namespace hasLastWork isRenderInDoubt failures sent wanted derived
  scopes referencesOf requiredBy stampsOf unwanted eachMember phase earlier writes deletes written removals finished`);
const BLANK: object = extended({}, Object.fromEntries([...SLOTS].map((key) => [key, undefined])));

export function circumstancesOf(
  { options }: CheckedInput,
  { failures = NO_FAILURES, sent = NOTHING_SENT, serverNow }: PassSoFar,
): Circumstances {
  const now = options.now === undefined ? undefined : new Date(options.now).getTime();
  const { entropy, maxRestarting, turn } = options;
  return { now, serverNow, entropy, maxRestarting, turn, failures, sent };
}

export function contextFor(view: View, input: CheckedInput, pass: PassSoFar = {}): Context {
  const { desired } = input;
  const { manager, policy = {} } = desired;
  const { dependencies, byProducts, readiness } = input.options;
  const owner = resolveOwner(input.owner, view);
  const namespace = desired.namespace || owner.identity.namespace;
  const given = { desired, manager, policy, options: { dependencies, byProducts, readiness }, view, owner, namespace };
  const hasLastWork = desired.finalize !== undefined || owner.records.finalized.includes(UNDO);
  return Object.assign({}, BLANK, { ...given, hasLastWork }, circumstancesOf(input, pass));
}

export function isRetired({ desired }: Context, manager: string | undefined): boolean {
  return manager !== undefined && desired.retire?.includes(manager) === true;
}

export function isPaused({ desired }: Pick<Context, "desired">): boolean {
  return desired.paused === true;
}
