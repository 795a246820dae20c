// Undoes the calls that have left the spec, and all of them when the owner is deleted: the newest first.
import { right } from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { callKey, dataKey, describeCall, storedCall, type CallName, type RecordedCall } from "../../../model/calls.js";
import { NONE, sorted, stringAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { describe, keyOf, type Identity, type Ref } from "../../../model/ref.js";
import { callsSecretOf } from "../../input/calls.js";
import { resolveRef } from "../../input/refs.js";
import { holdsPlainData } from "../../input/stamps.js";
import { observe } from "../../tasks/observation.js";
import { unknownProblem } from "../../tasks/problems.js";
import { remember, type Recording } from "../../tasks/recording.js";
import { edge, result } from "../../tasks/result.js";
import { callStepId } from "../../tasks/step-id.js";
import { newTask, type Task } from "../../tasks/task.js";
import { awaitedByDerive } from "../awaited.js";
import { rendersNothing } from "../empty-render.js";
import type { Facts, SetRule } from "../facts.js";
import { AWAITS_UNDO } from "../removals/teardown.js";
import { stepsToUndo } from "./steps.js";

export const undoCalls: SetRule = (facts) => {
  const { owner, derived } = facts;
  if (owner.records.calls.length === 0) return result();
  if (isTerminating(owner.object) && !isUndoing(facts))
    return result({ records: [remember({ calls: owner.records.calls })] });
  const secret = callsSecretOf(facts);
  const seen = facts.view.find(secret, "v1");
  const wanted = new Set(derived.calls.map(callKey));
  const leaving = owner.records.calls.filter((call) => !wanted.has(callKey(call)));
  const doubt =
    seen.state === "unknown" ? (derived.unknown ?? unknownProblem(owner.target, seen)) : whyNotYet(leaving, facts);
  // A result that outlives its call is trusted when the call returns, so it is kept only if `derive` may not have got that far.
  const names = new Set(derived.unknown === undefined ? derived.calls.map(({ name }) => name) : NONE);
  const live = seen.state === "present" ? seen.object : undefined;
  const { left: done, right: open } = RA.partition((call: RecordedCall) => needsUndo(call, live, facts))(leaving);
  const successorOf = successorsAmong(open.length === 0 ? NONE : derived.calls);
  const { left: ended, right: succeeded } = RA.partition((call: RecordedCall) => successorOf(call) !== undefined)(open);
  const toHandOver = succeeded.filter((call) => storedCall(live, successorOf(call) ?? call).started === undefined);
  const { left: possible, right: hopeless } = RA.partition((call: RecordedCall) => isHopeless(call, facts))(ended);
  const undos = possible
    .toSorted((one, other) => (other.undo?.order ?? 0) - (one.undo?.order ?? 0))
    .map((call, position) => ({ call, task: taskOf(call, position, live, facts) }));
  const tasks = undos.map(({ task }) => task);
  const whileHeld: Recording = ({ goesAhead }) => ({
    before: { calls: leaving },
    throughout: {
      calls: [
        ...toHandOver,
        ...(doubt ? done.filter(({ name }) => !names.has(name)) : NONE),
        ...undos.flatMap(({ call, task }) => (goesAhead(task) ? NONE : call)),
      ],
    },
  });
  const edges = undos.flatMap(({ call, task }, position) => [
    ...edge(task, tasks[position - 1], "hard"),
    ...edge(task, facts.writes.get(secret), "hard"),
    ...(call.undo?.after ?? NONE).flatMap((ref) => edge(facts.deletes.get(resolveRef(ref, facts)), task, "hard")),
  ]);
  return result({
    tasks,
    edges,
    problems: doubt === undefined || tasks.length === 0 ? NONE : [{ id: "undo", problem: doubt, holds: tasks }],
    notes: hopeless.map((call) => abandonedNote(call, facts)),
    // A cache that lags could show a call as not yet started.
    observed:
      leaving.length === 0 || seen.state === "unknown" ? NONE : observe(secret, live ? [live] : NONE, facts.view),
    records: [whileHeld],
  });
};

/** A wanted call with the same `id` and `undo` stands for the same thing, which that undo would destroy. */
function successorsAmong(wanted: Facts["derived"]["calls"]): (call: RecordedCall) => CallName | undefined {
  const byUndo = new Map(wanted.map((call) => [callKey({ name: call.undo ?? "", id: call.id }), call]));
  return ({ undo, id }) => undo && byUndo.get(callKey({ name: undo.name, id }));
}

/** Whether the teardown waits for the undos. It does not if the deletion orphans, or before `finalize` is done. */
function isUndoing({ earlier }: Facts): boolean {
  return earlier.problems.some(({ id }) => id === AWAITS_UNDO);
}

/** Without the Secret, any call may have been made. So may one of which any part is on record, even if it cannot be read. */
function needsUndo(call: RecordedCall, secret: ApiObject | undefined, { derived }: Facts): boolean {
  if (call.undo === undefined || derived.callsWithoutUndo.includes(callKey(call))) return false;
  const hasStarted = (["started", "returned", "ended"] as const).some(
    (part) => stringAt(secret, "data", dataKey(call, part)) !== undefined,
  );
  return secret === undefined || (hasStarted && !storedCall(secret, call).ended?.undone);
}

function taskOf(call: RecordedCall, position: number, secret: ApiObject | undefined, facts: Facts): Task {
  const address = { key: `undo/${String(position).padStart(6, "0")}`, target: facts.owner.target };
  return newTask("call", address, right(stepsToUndo(call, call.undo?.name ?? "", storedCall(secret, call), facts)));
}

/** Why a call that `derive` has not returned may still be wanted. */
function whyNotYet(leaving: readonly CallName[], facts: Facts): Problem | undefined {
  const { derived, owner, removals } = facts;
  const wait = whatDeriveAwaits(leaving, facts);
  if (wait !== undefined) {
    const cause = `no call is undone while ${wait}, since the calls may return`;
    return { code: "deferred", target: owner.target, cause, remedy: "Wait, or mend what it waits for." };
  }
  if (!rendersNothing(facts) || (derived.calls.length > 0 && removals.length === 0)) return undefined;
  const [cause, remedy] = ["no object is wanted, so no call is undone", "If that is meant, set `policy.allowEmpty`."];
  return { code: "empty-set", target: owner.target, cause, remedy };
}

function whatDeriveAwaits(leaving: readonly CallName[], facts: Facts): string | undefined {
  const { unknown, holds, foundUnready } = facts.derived;
  if (unknown !== undefined) return "`derive` lacks an answer";
  const awaited = awaitedByDerive(facts);
  const atMost = awaited?.atMost;
  // Calls of one name are items of a list, which do not depend on each other.
  const isSibling = ({ name }: CallName): boolean => facts.derived.awaitedCalls.some((each) => each.name === name);
  const mayReturn = (call: CallName): boolean =>
    atMost === undefined || atMost.calls.has(callKey(call)) || (atMost.isGuess && !isSibling(call));
  if (awaited !== undefined) return leaving.some(mayReturn) ? awaited.cause : undefined;
  const [held] = sorted(holds.values().map(({ target }) => describe(target)));
  if (held !== undefined) return `\`derive\` holds ${held}`;
  return foundUnready ? "`derive` asks about an object that is not ready" : undefined;
}

/** In a namespace that is being deleted, the server that an undo needs may be gone for good. Waiting would keep the namespace. */
function isHopeless(call: RecordedCall, facts: Facts): boolean {
  const { owner, failures, view } = facts;
  const hasFailed = failures.get(callStepId("undo", call))?.problem.code === "call-failed";
  if (!isTerminating(owner.object) || !hasFailed) return false;
  const isGone = (ref: Ref): boolean => view.find(resolveRef(ref, facts), ref.apiVersion).state === "absent";
  const isNearby = (ref: Ref): boolean => resolveRef(ref, facts).namespace === owner.identity.namespace;
  const after = (call.undo?.after ?? NONE).filter((ref) => !hasRun(resolveRef(ref, facts), facts));
  const servers = after.filter((ref) => !holdsPlainData(ref));
  // A server in the owner's namespace goes with it, so there a lost Secret or ConfigMap need not stand for one.
  return (servers.some(isNearby) ? servers : after).some(isGone);
}

function hasRun(job: Identity, { owner }: Facts): boolean {
  return owner.records.completed.some(([key]) => key === keyOf(job));
}

function abandonedNote(call: CallName, { owner }: Facts): Problem {
  const cause = `the undo of ${describeCall(call)} has failed, and an object that it comes after is gone already`;
  return {
    code: "finalize-skipped",
    target: owner.target,
    cause,
    remedy: "If the call has left anything behind, remove that yourself.",
  };
}
