// Makes the calls that are due, each once the members that it comes after are ready.
import { isRight, right } from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { callKey, dataKey, describeCall, encodePart, textsOf, type CallName } from "../../../model/calls.js";
import { NONE, objectAt } from "../../../model/json/json.js";
import { groupBy } from "../../../model/order.js";
import type { Problem } from "../../../model/problem.js";
import { describe, refOf, type Identity } from "../../../model/ref.js";
import { judgeReadiness } from "../../input/callbacks.js";
import { callsSecretOf, lacksResult, type WantedCall } from "../../input/calls.js";
import { ownerChangedAt, withDeadline } from "../../input/deadline.js";
import { anchorOf } from "../../input/finalize.js";
import { resolveRef } from "../../input/refs.js";
import { DECLARED_READY, type Reference } from "../../references/reference.js";
import { observe } from "../../tasks/observation.js";
import { notReadyProblem, unknownProblem } from "../../tasks/problems.js";
import { combine, edge, result, type Result } from "../../tasks/result.js";
import { newTask, type Task } from "../../tasks/task.js";
import { hasFinished, type Facts, type SetRule } from "../facts.js";
import { stepsToMake } from "./steps.js";

/** The task of a call. `waits` puts it after the readiness of what it awaits. */
export interface CallTask extends Task {
  readonly awaits: readonly Reference[];
}

export function isCallTask(task: Task): task is CallTask {
  return "awaits" in task;
}

/** A Secret holds 1 MiB. The rest is room for the results that are under way. */
const MAX_STORED_BYTES = 768 * 1024;

export const makeCalls: SetRule = (facts) => {
  const { derived, owner } = facts;
  if (derived.calls.length === 0 || derived.unknown !== undefined) return result();
  const tooLarge = sizeProblem(facts);
  const [first, ...more] = derived.calls.filter(lacksResult);
  const message = first && `it waits for ${describeCall(first)}${more.length > 0 ? ` and ${more.length} more` : ""}`;
  const all = combine([
    result({ unready: message === undefined ? NONE : [{ target: owner.target, state: "in-progress", message }] }),
    ...derived.calls.flatMap((call, position) => [make(call, position, tooLarge, facts), keepsMembers(call, facts)]),
  ]);
  // A problem that holds many calls is reported once.
  const alike = groupBy(all.problems, ({ problem }) => `${problem.code} ${describe(problem.target)}`);
  const problems = [...alike.values()].map((each) => ({
    ...each[0],
    holds: each.flatMap(({ holds = NONE }) => holds),
  }));
  return { ...all, problems };
};

function make(call: WantedCall, position: number, tooLarge: Problem | undefined, facts: Facts): Result {
  if (call.due === undefined) return result();
  const { writes, deletes, derived, owner, view } = facts;
  const after = call.after.map((ref) => ({
    ...resolveRef(ref, facts),
    apiVersion: ref.apiVersion,
    relation: DECLARED_READY,
  }));
  // A member may be held until this very call has succeeded, so the call goes by that member as it is.
  const { left: unheld, right: held } = RA.partition((each: Reference) => derived.holds.has(each))(after);

  const isStarting = call.due === "new" || call.due === "changed";
  // Calls start in the order in which `derive` has listed them.
  const address = { key: `make/${String(position).padStart(6, "0")}`, target: owner.target };
  const work = right(stepsToMake(call, call.due, facts));
  const task: CallTask = { ...newTask("call", address, work), awaits: unheld, isDetached: true };
  const values = derived.consumingCalls.some((each) => callKey(each) === callKey(call)) ? derived.newValues : NONE;
  const needed = [
    ...unheld,
    ...values.map(({ secret }) => secret),
    callsSecretOf(facts),
    ...[anchorOf(facts) ?? NONE].flat(),
  ];
  const problem = [
    isStarting ? tooLarge : undefined,
    ...after.map((each) => unmetProblem(call, each, facts)),
    ...held.map((each) => unreadyProblem(each, facts)),
  ].find(Boolean);
  return result({
    tasks: [task],
    edges: [
      ...needed.flatMap((each) => edge(task, writes.get(each), "hard")),
      ...after.flatMap((each) => edge(deletes.get(each), task, "hard")),
    ],
    problems: problem ? [{ id: task.id, problem, holds: [task] }] : NONE,
    observed: after.flatMap((each) => observe(each, [view.held(each) ?? NONE].flat(), view)),
  });
}

/** Nothing if the object exists, or this plan creates it. */
function unmetProblem(call: CallName, awaited: Reference, facts: Facts): Problem | undefined {
  const { writes, view, owner, derived } = facts;
  if ((writes.has(awaited) && !derived.holds.has(awaited)) || hasFinished(awaited, facts)) return undefined;
  const seen = view.find(awaited, awaited.apiVersion);
  if (seen.state !== "absent") return seen.state === "unknown" ? unknownProblem(owner.target, seen) : undefined;
  const cause = `${describeCall(call)} needs ${describe(awaited)}, which does not exist`;
  const remedy = "Add it to the objects, or take it out of the call's `after`.";
  return withDeadline(facts, { code: "reference-missing", target: owner.target, cause, remedy }, ownerChangedAt(facts));
}

function unreadyProblem(awaited: Identity, facts: Facts): Problem | undefined {
  const live = facts.view.held(awaited);
  const judged = live && judgeReadiness(live, facts);
  if (live === undefined || judged === undefined || (isRight(judged) && judged.right.state === "current"))
    return undefined;
  const readiness = isRight(judged) ? judged.right : ({ state: "unknown", message: "its rule threw" } as const);
  return withDeadline(facts, notReadyProblem(refOf(live), readiness), ownerChangedAt(facts));
}

/** The undo will need what the call needed. */
function keepsMembers(call: WantedCall, facts: Facts): Result {
  const pruned =
    call.undo === undefined ? NONE : call.after.flatMap((ref) => facts.deletes.get(resolveRef(ref, facts)) ?? NONE);
  const cause = `${describeCall(call)} comes after it, and will need it for its undo`;
  const remedy = "Take the call out of the spec too, or take this object out of the call's `after`.";
  return result({
    problems: pruned.map((task) => ({
      id: task.id,
      problem: { code: "still-needed", target: task.target, cause, remedy },
      holds: [task],
    })),
  });
}

function sizeProblem(facts: Facts): Problem | undefined {
  const starting = facts.derived.calls.filter(({ due }) => due === "new" || due === "changed");
  const replaced = new Set(starting.map((call) => dataKey(call, "started")));
  const stored = Object.entries(objectAt(facts.view.held(callsSecretOf(facts)), "data") ?? {});
  const encoded = [
    ...stored.flatMap(([key, value]) => (replaced.has(key) ? NONE : textsOf(value))),
    ...starting.map(({ input }) => encodePart({ input })),
  ];
  const size = Math.ceil(encoded.join("").length * 0.75);
  if (size <= MAX_STORED_BYTES || starting.length === 0) return undefined;
  const cause = `the inputs and results of its calls would take ${size} bytes, and the limit is ${MAX_STORED_BYTES}`;
  return {
    code: "cannot-call",
    target: facts.owner.target,
    cause,
    remedy: "Make them smaller, or split the calls among several owners.",
  };
}
