// What happens to one wanted object: nothing, a create, an update, a replacement, or a problem.
import { isLeft, isRight, left, right } from "fp-ts/lib/Either.js";
import { previewApply } from "../../../apiserver/index.js";
import { Selector } from "../../../model/decode/codecs.js";
import { CREATE_ONLY, RUN_ONCE } from "../../../model/format.js";
import { NONE } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import type { Unknown } from "../../../snapshot/view.js";
import { choice } from "../../input/choices.js";
import type { Context, PlanInput } from "../../input/context.js";
import { stillTerminating } from "../../input/deadline.js";
import { earlierWorkProblem, isOfEarlierOwner } from "../../input/finalize.js";
import { isKept } from "../../input/keep.js";
import { areLive } from "../../input/live-stamps.js";
import { canReferToOwner } from "../../input/marks.js";
import { targetOf, type Member } from "../../input/member.js";
import { isOnRecord } from "../../input/owner.js";
import { listed, malformedProblem, unknownProblem } from "../../tasks/problems.js";
import { result } from "../../tasks/result.js";
import { stepId } from "../../tasks/step-id.js";
import { addressOf, createStep, waitForPodsStep, waitStep } from "../../tasks/steps.js";
import { NO_WORK, type UnorderedStep } from "../../tasks/task.js";
import type { Facts } from "../facts.js";
import { dryRun, refusalOfReplacement } from "./admission.js";
import { render, type Rendered } from "./body.js";
import {
  carriedFrom,
  carriedOnRecord,
  marksCarried,
  keysAtRiskProblem,
  whileReplacing,
  withCarried,
} from "./carried.js";
import { carriedByPods } from "./carried-by-pods.js";
import { standingOf, type Standing } from "./claim.js";
import { addedFieldNotes, withFrozenContent } from "./create-only.js";
import { foldInto } from "./handover.js";
import { valueAtRiskProblem } from "./kept-values.js";
import { missingFieldsProblem } from "./missing-fields.js";
import { immutableProblem, isOutlivedToken, mayRecreate, replacementSteps } from "./replace.js";
import type { StampValues } from "./stamps.js";
import { beforeCreation, isStatefulSet, partitionProblem } from "./stateful-sets.js";
import { isImmutable, planUpdate, type ImmutableFields } from "./update.js";
import { verdictOf, type Action, type Verdict } from "./verdict.js";

/** As `render` would say for a member that declares no ownerReference. */
export function needsTeardown(member: Member, context: Context): boolean {
  return !canReferToOwner(member, context) && !isKept(member, member.manifest, member.stored, context);
}

export function decide(member: Member, stamps: StampValues, input: Facts): Verdict {
  if (member.atRest && isRight(stamps) && areLive(stamps.right, member.liveStamps ?? NONE))
    return { live: member.stored, task: undefined, needsTeardown: needsTeardown(member, input), notes: NONE };
  const live = member.unknownKind === undefined ? member.stored : undefined;
  const standing = live && standingOf(member, live, input);
  const isUnseen = live === undefined && member.unknownKind === undefined;
  const seen = isUnseen ? input.view.find(member, member.type.apiVersion) : undefined;
  const before = seen?.state === "absent" ? marksCarried(member, input) : live;
  const rendered = render(member, before, isRight(stamps) ? stamps.right : NONE, input);
  const unknown = seen?.state === "unknown" ? unknownState(member, seen, rendered, input) : undefined;
  const problem =
    member.unknownKind ??
    (member.malformed && malformedProblem(targetOf(member), member.malformed)) ??
    unknown ??
    (isLeft(stamps) ? stamps.left : undefined);

  let action: Action;
  if (problem !== undefined) action = { work: left(problem) };
  else if (seen?.state === "unknown")
    action = creation(member, rendered, NONE, input, "it may not be read, so a create is tried");
  else if (live === undefined || standing === undefined) action = creation(member, rendered, NONE, input);
  else action = forExisting(member, live, standing, rendered, input);
  const isOurs = standing !== undefined && isRight(standing) && standing.right === "ours";
  return verdictOf(member, isOurs ? live : undefined, action, rendered.needsTeardown);
}

/** If the read is forbidden, a create is tried once. It fails if the object exists, so it assumes nothing. */
function unknownState(member: Member, seen: Unknown, rendered: Rendered, context: Context): Problem | undefined {
  const { failures, owner } = context;
  const mayTry = seen.failure?.forbidden && !failures.has(stepId("create", addressOf(member, member.type)));
  // A scope that we may not list could never be forgotten, so it goes on record only if we may write there.
  const tried = mayTry && !isOnRecord(member, owner) ? dryRun("apply", member, rendered, context) : undefined;
  const isRefused = tried !== undefined && isLeft(tried) && tried.left.problem.code === "forbidden";
  return mayTry && !isRefused ? undefined : unknownProblem(targetOf(member), seen);
}

function forExisting(member: Member, live: ApiObject, standing: Standing, rendered: Rendered, input: Facts): Action {
  if (isTerminating(live)) {
    const overdue = stillTerminating(targetOf(member), live, input);
    if (overdue.code === "deadline-exceeded") return { work: left(overdue) };
    const reason = "it is wanted, but still being deleted";
    const wait = waitStep(addressOf(member, member.type), "gone", reason, live.metadata.uid);
    return creation(member, rendered, [wait], input);
  }
  const createOnly = choice(member.manifest, CREATE_ONLY) === true;
  if (isLeft(standing)) return { work: createOnly && standing.left.code === "not-ours" ? NO_WORK : standing };
  if (isOutlivedToken(member, live, input))
    return replacement(member, live, rendered, { fields: NONE, cause: "its ServiceAccount is another one now" }, input);
  if (isOfEarlierOwner(member, live, input)) {
    const why = { fields: NONE, cause: "it was made for an earlier owner" };
    return member.kind === "Job"
      ? replacement(member, live, rendered, why, input)
      : { work: left(earlierWorkProblem(member)) };
  }
  if (!createOnly) return inPlace(member, live, rendered, standing.right === "adopt", input);
  const frozen = standing.right === "ours" ? withFrozenContent(member, live, rendered.body, input) : undefined;
  const action = frozen ? inPlace(frozen, live, render(frozen, live, NONE, input), false, input) : { work: NO_WORK };
  return { ...action, notes: addedFieldNotes(member, live, input) };
}

function inPlace(member: Member, live: ApiObject, rendered: Rendered, adopting: boolean, input: Facts): Action {
  const blind = missingFieldsProblem(live, input);
  if (blind !== undefined) return { work: left(blind) };

  const address = addressOf(member, member.type);
  const recreate = (change: ImmutableFields): Action =>
    mayRecreate(member, input)
      ? replacement(member, live, rendered, change, input)
      : { work: left(immutableProblem(member, change)), immutable: change.fields };
  const update = planUpdate(member, live, rendered, adopting, input);
  if (isLeft(update)) return isImmutable(update.left) ? recreate(update.left) : { work: left(update.left) };
  const { entries, steps, expected, notes, dropped = NONE } = update.right;
  const message = `the server does not store ${listed(dropped)}`;
  const more = result({
    unready: dropped.length === 0 ? NONE : [{ target: targetOf(member), state: "failed", message }],
  });
  return { work: right([...foldInto(entries, address, live, input), ...steps]), expected, notes, more };
}

function creation(
  member: Member,
  { body, bindings }: Rendered,
  before: readonly UnorderedStep[],
  input: Facts,
  reason = "it does not exist",
): Action {
  const carried = carriedOnRecord(member, input) ?? carriedByPods(member, body, input);
  const create = createStep(
    addressOf(member, member.type),
    carried ? withCarried(member, body, carried) : body,
    bindings,
    reason,
  );
  const expected = (): ApiObject => previewApply(undefined, create.body, member.type, input.manager);
  const waits = afterEarlierRun(member);
  const work = right(before.length + waits.length === 0 ? [create] : [...before, ...waits, create]);
  return withClaims(member, undefined, { work, expected }, input);
}

/** A Job that somebody deletes in the background is gone at once, while its pods run on. */
function afterEarlierRun(member: Member): readonly UnorderedStep[] {
  if (choice(member.manifest, RUN_ONCE) !== true) return NONE;
  const pods = { "job-name": member.name };
  return Selector.is(pods)
    ? [waitForPodsStep(addressOf(member, member.type), pods, "two runs must not overlap")]
    : NONE;
}

function replacement(member: Member, live: ApiObject, rendered: Rendered, why: ImmutableFields, input: Facts): Action {
  const carried = why.updated && carriedFrom(member, why.updated, rendered.body, input);
  const risk =
    valueAtRiskProblem(member, live, why.cause) ??
    (why.updated && partitionProblem(member, live, why.updated, why.cause)) ??
    (carried && keysAtRiskProblem(member, carried, why.cause, input));
  if (risk !== undefined) return { work: left(risk) };
  const body = carried ? withCarried(member, rendered.body, carried) : rendered.body;
  const work = right(replacementSteps(member, live, { ...rendered, body }, why, input.manager));
  const expected = (): ApiObject => previewApply(undefined, body, member.type, input.manager);
  return withClaims(member, live, { work, expected, more: carried && whileReplacing(member, carried, input) }, input);
}

function withClaims(member: Member, old: ApiObject | undefined, action: Action, input: PlanInput): Action {
  if (!isStatefulSet(member) || !mayRecreate(member, input) || isLeft(action.work)) return action;
  const { work, notes } = beforeCreation(member, old, input);
  // Growth cannot be undone.
  const refusal =
    isRight(work) && work.right.length > 0 ? refusalOfReplacement(member, action.work.right, input) : undefined;
  if (refusal !== undefined) return { work: left(refusal) };
  return isLeft(work) ? { work } : { ...action, work: right([...work.right, ...action.work.right]), notes };
}
