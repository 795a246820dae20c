// One owner's turn: render, reconcile, and tell its author how that went.
import { SKIP_FINALIZE, MANAGER } from "../model/format.js";
import type { Desired } from "../model/desired.js";
import { isObject, listAt, objectAt, stringAt, type JsonObject } from "../model/json/json.js";
import { isTerminating, type ApiObject } from "../model/object.js";
import type { Outcome } from "../model/outcome.js";
import { readRecords } from "../model/records.js";
import { ownedFields } from "../plan/rules/members/owned.js";
import type { Machine } from "../run/machine.js";
import type { ReconcileOptions } from "../run/options.js";
import { invalid } from "../run/outcome.js";
import { reconciling, type PassEnd } from "../run/reconcile.js";
import { isLeft, type Either } from "fp-ts/lib/Either.js";
import { labelOf } from "../model/decode/input-error.js";

/** Writes the status of an owner that has never been rendered, and so has no known manager. */
const FALLBACK_MANAGER = "kubeplan-controller";
const REASON = "InvalidSpec";

/** On the left of `rendered` is what the render function threw. */
export function* passing(
  owner: ApiObject,
  rendered: Either<string, Desired>,
  options: ReconcileOptions,
): Machine<PassEnd> {
  const manager =
    (isLeft(rendered) ? undefined : stringAt(rendered.right as unknown as JsonObject, "manager")) ??
    owner.metadata.annotations?.[MANAGER] ??
    FALLBACK_MANAGER;
  if (isLeft(rendered) && mayGoUnrendered(owner)) return yield* reconciling({ manager, owner, objects: [] }, options);
  const end: PassEnd = isLeft(rendered)
    ? {
        outcome: invalid([
          {
            code: "callback",
            at: ["render"],
            object: labelOf(owner),
            cause: `the function threw: ${rendered.left}`,
            remedy: "Make it return for every owner.",
          },
        ]),
      }
    : yield* reconciling(withoutComplaint(rendered.right, owner), options);
  if (end.outcome.state !== "invalid") return end;
  const told = yield* reconciling(complaint(owner, manager, end.outcome), options);
  // What `derive` read before it threw may be what mends it.
  return { ...end, outcome: { ...end.outcome, writes: [...end.outcome.writes, ...told.outcome.writes] } };
}

/** A teardown needs no render, unless it would skip a `finalize`. */
function mayGoUnrendered(owner: ApiObject): boolean {
  const records = readRecords(owner);
  const hasFinalize = isLeft(records) || records.right.finalized.length > 0;
  return isTerminating(owner) && (!hasFinalize || owner.metadata.annotations?.[SKIP_FINALIZE] === "true");
}

const STANDARD = { Ready: "False", Reconciling: "False", Stalled: "True" };

function statusBesides(owner: ApiObject, manager: string): JsonObject {
  const status = objectAt(ownedFields(owner, manager), "status");
  return {
    ...status,
    conditions: listAt(status, "conditions").filter((each) => !Object.hasOwn(STANDARD, stringAt(each, "type") ?? "")),
  };
}

/** Paused, a pass writes only the status. With `finalize`, it does so for a terminating owner too. */
function complaint(
  owner: ApiObject,
  manager: string,
  { errors: [{ object, field, cause }] }: Extract<Outcome, { state: "invalid" }>,
): Desired {
  const message = `The controller cannot act on it: ${[object, field, cause].filter(Boolean).join(": ")}`.slice(
    0,
    1024,
  );
  const conditions = Object.entries(STANDARD).map(([type, status]) => ({ type, status, reason: REASON, message }));
  const status = statusBesides(owner, manager);
  const held = isTerminating(owner) && { finalize: { calls: ["none"] } };
  return {
    manager,
    owner,
    objects: [],
    paused: true,
    status: { ...status, conditions: [...listAt(status, "conditions"), ...conditions] },
    ...held,
  };
}

/** Once the owner renders again, the conditions of `complaint` have to go, even if the spec has no status. */
function withoutComplaint(desired: Desired, owner: ApiObject): Desired {
  if (!isObject(desired) || !listAt(owner, "status", "conditions").some((each) => stringAt(each, "reason") === REASON))
    return desired;
  const retire = [...(desired.retire ?? []), FALLBACK_MANAGER];
  return { ...desired, retire, status: desired.status ?? statusBesides(owner, desired.manager) };
}
