// The options of `plan`, which hold for every spec.
import * as t from "io-ts";
import { Callback, guard, list, oneOf } from "./decode/codecs.js";
import { decode, errorsOf, unlessErrors, type Checked } from "./decode/input-error.js";
import { Count } from "./desired.js";
import type { ApiObject, Labels } from "./object.js";
import { unknownOptionErrors } from "./option-names.js";
import type { ReadinessRule } from "./readiness.js";
import type { Ref } from "./ref.js";

/** Something that an object needs. Without a `namespace`, it is looked for in that object's namespace. */
export interface Dependency extends Ref {
  /** Default: `exists`. */
  readonly until?: "exists" | "ready";
}

/** Something that another controller makes for a member, and leaves behind. */
export interface ByProduct {
  readonly target: Ref;
  /** What it must carry to be deleted, since a name alone proves nothing. */
  readonly proof: { readonly labels?: Labels; readonly annotations?: Labels };
}

/** The options of `plan`. Each list is empty by default. */
export interface PlanOptions {
  /** For deadlines and for the times of conditions. By default, no deadline passes. */
  readonly now?: Date | number | string;
  /** More sources of order. Each is called with every object that is wanted or being removed. */
  readonly dependencies?: readonly ((object: ApiObject) => readonly Dependency[])[];
  /** More by-products to delete once the member that they were made for is gone. */
  readonly byProducts?: readonly ((object: ApiObject) => readonly ByProduct[])[];
  /** Tried before the built-in rules. */
  readonly readiness?: readonly ReadinessRule[];
  /** Secret random bytes, 32 or more, from which `generated` makes new values. `plan` has no default. */
  readonly entropy?: Uint8Array | string;
  /** How many owners new code may restart at a time. With it, such a restart needs a turn. Default: no limit. */
  readonly maxRestarting?: number | undefined;
  /** Whether this owner may take a turn now. Only the caller can count the other owners' turns. Default: `withheld`. */
  readonly turn?: Turn | undefined;
}

/**
 * `unneeded` is for an owner that this very code has already brought up to date, so that no restart is due to new code.
 * `uncounted` is like `withheld`, where the reason is that the other owners cannot be listed.
 */
export type Turn = "withheld" | "granted" | "unneeded" | "uncounted";

export const Instant = guard(
  "a date, epoch milliseconds or an RFC 3339 time",
  (value): value is Date | number | string =>
    (value instanceof Date || typeof value === "number" || typeof value === "string") &&
    !Number.isNaN(new Date(value).getTime()),
);

const Entropy = guard(
  "random bytes or text",
  (value): value is Uint8Array | string =>
    (value instanceof Uint8Array || typeof value === "string") && value.length > 0,
);

const PlanOptionsCodec: t.Mixed = t.partial(
  {
    now: Instant,
    dependencies: list(Callback),
    byProducts: list(Callback),
    readiness: list(Callback),
    entropy: Entropy,
    maxRestarting: Count,
    turn: oneOf("withheld", "granted", "unneeded", "uncounted"),
  },
  "an object",
);

export function checkPlanOptions(options: PlanOptions): Checked<PlanOptions> {
  return unlessErrors(
    [...errorsOf(decode(PlanOptionsCodec, options, "options")), ...unknownOptionErrors(options)],
    options,
  );
}
