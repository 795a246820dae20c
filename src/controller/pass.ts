// One owner's turn: render, reconcile, and tell its author how that went.
import { SKIP_FINALIZE, MANAGER } from "../model/format.js";
import type { Desired } from "../model/desired.js";
import { listAt, objectAt, stringAt, type JsonObject } from "../model/json/json.js";
import { isTerminating, type ApiObject } from "../model/object.js";
import type { Outcome } from "../model/outcome.js";
import { readRecords } from "../model/records.js";
import { ownedFields } from "../plan/rules/members/owned.js";
import type { Machine } from "../run/machine.js";
import type { ReconcileOptions } from "../run/options.js";
import { invalid } from "../run/outcome.js";
import { reconciling, type PassEnd } from "../run/reconcile.js";
import { isLeft, type Either, map } from "fp-ts/lib/Either.js";
import { labelOf, type InputError } from "../model/decode/input-error.js";
import type { Problem } from "../model/problem.js";
import { refOf } from "../model/ref.js";
import { pausedProblem } from "../plan/owner/owner-steps.js";
import { type Prepared, preparationOf, prepare } from "../plan/replan/prepared.js";

/** Writes the status of an owner that has never been rendered, and so has no known manager. */
const FALLBACK_MANAGER = "kubeplan-controller";
const REASON = "InvalidSpec";

/** On the left of `given` is why the render function gave no spec. */
export function* passing(
  owner: ApiObject,
  given: Either<string, Desired | Prepared>,
  options: ReconcileOptions,
): Machine<PassEnd> {
  const rendered = map((each: Desired | Prepared) => preparationOf(each)?.input.desired ?? (each as Desired))(given);
  const manager =
    (isLeft(rendered) ? undefined : stringAt(rendered.right as unknown as JsonObject, "manager")) ??
    owner.metadata.annotations?.[MANAGER] ??
    FALLBACK_MANAGER;
  // Only a render can say that the pause is over.
  const pause = isLeft(rendered) ? lastPause(owner, options.previous) : [];
  if (isLeft(rendered) && pause.length === 0 && mayGoUnrendered(owner))
    return yield* reconciling({ manager, owner, objects: [] }, options);
  const end: PassEnd = isLeft(rendered)
    ? { outcome: { ...invalid([renderError(owner, rendered.left)]), problems: pause } }
    : yield* reconciling(toReconcile(isLeft(given) ? rendered.right : given.right, owner, options), options);
  if (end.outcome.state !== "invalid" || pause.length > 0) return end;
  const told = yield* reconciling(complaint(owner, manager, end.outcome), options);
  // What `derive` read before it threw may be what mends it.
  return { ...end, outcome: { ...end.outcome, writes: [...end.outcome.writes, ...told.outcome.writes] } };
}

/** A spec that `prepare` refuses goes as it is, so that `reconcile` reports all its errors. */
function toReconcile(given: Desired | Prepared, owner: ApiObject, options: ReconcileOptions): Desired | Prepared {
  if (preparationOf(given) !== undefined) return given;
  const desired = withoutComplaint(given as Desired, owner);
  const { dependencies, byProducts, readiness } = options;
  const prepared = prepare(desired, { dependencies, byProducts, readiness });
  return isLeft(prepared) ? desired : prepared.right;
}

function renderError(owner: ApiObject, why: string): InputError {
  const remedy = "Make it return a spec for every owner.";
  return { code: "callback", at: ["render"], object: labelOf(owner), cause: `the function failed: ${why}`, remedy };
}

/** By the last outcome, or after a restart by the conditions that it wrote. */
function lastPause(owner: ApiObject, previous: Outcome | undefined): readonly Problem[] {
  if (previous !== undefined) return previous.problems.filter(({ code }) => code === "paused");
  return hasReason(owner, "Paused") ? [pausedProblem(refOf(owner))] : [];
}

function hasReason(owner: ApiObject, reason: string): boolean {
  return listAt(owner, "status", "conditions").some((each) => stringAt(each, "reason") === reason);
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
  if (!hasReason(owner, REASON)) return desired;
  const retire = [...(desired.retire ?? []), FALLBACK_MANAGER];
  return { ...desired, retire, status: desired.status ?? statusBesides(owner, desired.manager) };
}
