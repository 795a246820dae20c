// One pass for an owner that has been rendered: reconcile it, and tell its author how that went.
import { isLeft, map, type Either } from "fp-ts/lib/Either.js";
import { type InputErrors } from "../model/decode/input-error.js";
import type { Desired } from "../model/desired.js";
import { stringAt, type JsonObject } from "../model/json/json.js";
import { isTerminating, type ApiObject } from "../model/object.js";
import { preparationOf, prepare, type Prepared } from "../plan/replan/prepared.js";
import {
  complaint,
  complaintOfManager,
  managerOf,
  mayGoUnrendered,
  reminderFor,
  standingProblems,
  withoutComplaint,
} from "../plan/unrendered.js";
import type { Machine } from "../run/machine.js";
import type { ReconcileOptions } from "../run/options.js";
import { invalid, retry } from "../run/outcome.js";
import { reconciling, type PassEnd } from "../run/reconcile.js";
import { running } from "../run/run.js";
import { postponementOf } from "./progress-messages.js";
import type { StatusContest } from "./status-contest.js";

/** On the left of `given` is why the render function gave no spec. */
export function* passing(
  owner: ApiObject,
  given: Either<InputErrors, Desired | Prepared>,
  options: ReconcileOptions,
  contest: StatusContest,
): Machine<PassEnd> {
  const rendered = map((each: Desired | Prepared) => preparationOf(each)?.input.desired ?? (each as Desired))(given);
  const manager =
    (isLeft(rendered) ? undefined : stringAt(rendered.right as unknown as JsonObject, "manager")) ?? managerOf(owner);

  if (isLeft(rendered) && mayGoUnrendered(owner, options.previous))
    return yield* reconciling({ manager, owner, objects: [] }, options);
  const standing = isLeft(rendered) ? standingProblems(owner, options.previous) : [];
  const end: PassEnd = isLeft(rendered)
    ? { outcome: { ...invalid(rendered.left), problems: standing } }
    : yield* reconciling(toReconcile(isLeft(given) ? rendered.right : given.right, owner, options), {
        ...options,
        objections: (plan) => contest.objections(plan),
        postponement: (planned, writes) => postponementOf(planned, contest.sinceLastMs(writes)),
      });
  // The complaint replaces the conditions, which may be all that shows a pause.
  const lastKnown = isLeft(rendered) ? { manager, owner, objects: [], paused: standing.length > 0 } : rendered.right;
  const reminder = reminderFor(owner, lastKnown, end.outcome);
  const reminded = reminder && (yield* running(reminder, options));
  if (reminded?.state === "retry" && !isTerminating(owner))
    return { ...end, outcome: retry(reminded.cause, end.outcome) };
  const stalled =
    end.outcome.state === "invalid"
      ? complaint(owner, manager, end.outcome, !isLeft(rendered))
      : complaintOfManager(owner, end.outcome);
  if (stalled === undefined) return end;
  const told = yield* reconciling(stalled, {
    ...options,
    objections: (plan) => contest.objections(plan, "complaint"),
  });
  // The first pass is the one reported, because a change to what it has read may mend the error.
  return { ...end, outcome: { ...end.outcome, writes: [...end.outcome.writes, ...told.outcome.writes] } };
}

/** A spec that `prepare` refuses goes as it is, so that `reconcile` reports all its errors. */
function toReconcile(given: Desired | Prepared, owner: ApiObject, options: ReconcileOptions): Desired | Prepared {
  if (preparationOf(given) !== undefined) return given;
  const desired = withoutComplaint(given as Desired, owner);
  const { dependencies, byProducts, readiness, maxRestarting } = options;
  const prepared = prepare(desired, { dependencies, byProducts, readiness, maxRestarting });
  return isLeft(prepared) ? desired : prepared.right;
}

/** The first plan of `passing`. */
export function* previewing(
  owner: ApiObject,
  rendered: Either<InputErrors, Desired>,
  options: ReconcileOptions,
): Machine<PassEnd> {
  if (!isLeft(rendered)) return yield* reconciling(withoutComplaint(rendered.right, owner), options, "preview");
  return mayGoUnrendered(owner, undefined)
    ? yield* reconciling({ manager: managerOf(owner), owner, objects: [] }, options, "preview")
    : { outcome: invalid(rendered.left) };
}
