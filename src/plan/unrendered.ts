// What a controller does for an owner that it has no valid spec for.
import { isRight } from "fp-ts/lib/Either.js";
import type { Desired } from "../model/desired.js";
import { MANAGER, PAUSED, SKIP_FINALIZE } from "../model/format.js";
import { listAt, objectAt, stringAt, type JsonObject } from "../model/json/json.js";
import { isTerminating, type ApiObject } from "../model/object.js";
import type { Outcome } from "../model/outcome.js";
import type { Problem } from "../model/problem.js";
import { hasFinalizer, readRecords } from "../model/records.js";
import { asMessage } from "../model/redact.js";
import { refOf } from "../model/ref.js";
import type { Plan, Step } from "../model/step.js";
import { isPaused } from "./input/context.js";
import { ownedFields } from "./rules/members/owned.js";
import { stepId } from "./tasks/step-id.js";
import { addressOfRef } from "./tasks/steps.js";

/** Writes the status of an owner that has never been rendered, and so has no known manager. */
export const FALLBACK_MANAGER = "kubeplan-controller";
const REASON = "InvalidSpec";
const OTHER_MANAGER = "OtherManager";

export function managerOf(owner: ApiObject): string {
  return owner.metadata.annotations?.[MANAGER] ?? FALLBACK_MANAGER;
}

/**
 * Whether the last render had `paused`. That shows in the annotation of `reminderFor`, in the last outcome, or after a
 * restart in the conditions that were written.
 */
function wasPaused(owner: ApiObject, previous: Outcome | undefined): boolean {
  if (owner.metadata.annotations?.[PAUSED] !== undefined) return true;
  return previous ? previous.problems.some(({ code }) => code === "paused") : hasReason(owner, "Paused");
}

/** The problems that last until a render says that they are over: a pause. */
export function standingProblems(owner: ApiObject, previous: Outcome | undefined): readonly Problem[] {
  if (!wasPaused(owner, previous)) return [];
  const [cause, remedy] = ["it was paused when it was last rendered", "Mend its spec, or the render function."];
  return [{ code: "paused", target: refOf(owner), cause, remedy }];
}

/**
 * A plan that notes on the owner whether it is paused, if that has changed. Without the note, an owner whose render fails
 * would be torn down on deletion. Only an owner with our finalizer is ever torn down by us.
 */
export function reminderFor(owner: ApiObject, desired: Desired, { problems }: Outcome): Plan | undefined {
  const wanted = isPaused({ desired }) && hasFinalizer(owner) ? "true" : undefined;
  const isInDoubt = wanted === undefined && problems.some(({ code }) => code === "empty-set");
  if (isInDoubt || wanted === owner.metadata.annotations?.[PAUSED]) return undefined;
  const target = refOf(owner);
  const step: Step = {
    action: "patch",
    purpose: wanted ? "widen" : "narrow",
    id: stepId(wanted ? "widen" : "narrow", addressOfRef(target)),
    target,
    after: [],
    reason: "remember whether the owner is paused, in case its render fails",
    body: { metadata: { uid: owner.metadata.uid, annotations: { [PAUSED]: wanted ?? null } } },
    changes: [],
  };
  return { version: 1, manager: desired.manager, owner: target, steps: [step], blocked: [], notes: [], reads: [] };
}

function hasReason(owner: ApiObject, reason: string): boolean {
  return listAt(owner, "status", "conditions").some((each) => stringAt(each, "reason") === reason);
}

/** A teardown needs no render, unless it would skip a `finalize` or an undo, or ignore a pause. A person can waive all three. */
export function mayGoUnrendered(owner: ApiObject, previous: Outcome | undefined): boolean {
  if (!isTerminating(owner)) return false;
  if (owner.metadata.annotations?.[SKIP_FINALIZE] === "true") return true;
  const records = readRecords(owner);
  return isRight(records) && records.right.finalized.length === 0 && !wasPaused(owner, previous);
}

const KEPT = `Its deletion waits until the spec or the controller is mended. To delete it without its \`finalize\`, undos or pause, annotate it ${SKIP_FINALIZE}: "true".`;

const STANDARD = { Ready: "False", Reconciling: "False", Stalled: "True" };

function statusBesides(owner: ApiObject, manager: string): JsonObject {
  const status = objectAt(ownedFields(owner, manager), "status");
  return {
    ...status,
    conditions: listAt(status, "conditions").filter((each) => !Object.hasOwn(STANDARD, stringAt(each, "type") ?? "")),
  };
}

/**
 * A spec that only tells the owner's author of an error. It is paused, so that nothing but the status is written. For a
 * terminating owner it has `finalize`, without which no status would be written either.
 */
export function complaint(
  owner: ApiObject,
  manager: string,
  { errors: [{ object, field, cause }] }: Extract<Outcome, { state: "invalid" }>,
  isRendered: boolean,
): Desired {
  const error = asMessage(`The controller cannot act on it: ${[object, field, cause].filter(Boolean).join(": ")}`);
  const isKept = !isRendered && isTerminating(owner) && hasFinalizer(owner);
  const message = isKept ? `${error.replace(/\.$/, "")}. ${KEPT}` : error;
  return stalled(owner, manager, REASON, message);
}

/** The same for an owner whose set another manager keeps. It is written as that manager, whose conditions it replaces. */
export function complaintOfManager(owner: ApiObject, { problems }: Outcome): Desired | undefined {
  const problem = problems.find(({ code }) => code === "other-manager");
  if (problem === undefined || isTerminating(owner) || listAt(owner, "status", "conditions").length === 0)
    return undefined;
  return stalled(
    owner,
    managerOf(owner),
    OTHER_MANAGER,
    asMessage(`The controller cannot act on it: ${problem.cause}. ${problem.remedy}`),
  );
}

function stalled(owner: ApiObject, manager: string, reason: string, message: string): Desired {
  const conditions = Object.entries(STANDARD).map(([type, status]) => ({ type, status, reason, message }));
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
export function withoutComplaint(desired: Desired, owner: ApiObject): Desired {
  if (!hasReason(owner, REASON) && !hasReason(owner, OTHER_MANAGER)) return desired;
  const retire = [...(desired.retire ?? []), FALLBACK_MANAGER];
  return { ...desired, retire, status: desired.status ?? statusBesides(owner, desired.manager) };
}
