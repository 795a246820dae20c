// Makes the calls that are due, each once the members that it comes after are ready.
import { isRight, right } from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import {
  callKey,
  dataKey,
  describeCall,
  encodePart,
  textsOf,
  type CallName,
  type RecordedCall,
} from "../../../model/calls.js";
import { NONE, objectAt } from "../../../model/json/json.js";
import { groupBy } from "../../../model/order.js";
import type { Problem } from "../../../model/problem.js";
import { describe, keyOf, refOf, type Identity } from "../../../model/ref.js";
import { judgeReadiness } from "../../input/callbacks.js";
import { callsSecretOf, isStarting, lacksResult, type WantedCall } from "../../input/calls.js";
import { ownerChangedAt, withDeadline } from "../../input/deadline.js";
import { anchorOf } from "../../input/finalize.js";
import { resolveRef } from "../../input/refs.js";
import { DECLARED_READY, type Reference } from "../../references/reference.js";
import { observe } from "../../tasks/observation.js";
import { notReadyProblem, unknownProblem } from "../../tasks/problems.js";
import { combine, edge, result, type Result, type SharedProblem } from "../../tasks/result.js";
import { newTask, type Task, type UnorderedStep } from "../../tasks/task.js";
import { hasFinished, type Facts, type SetRule } from "../facts.js";
import { firstListing, recordsOfWanted } from "./records.js";
import { startOf, stepsToMake, stepToStart } from "./steps.js";

/** The task of a call. `waits` puts it after the readiness of what it awaits. */
export interface CallTask extends Task {
  readonly awaits: readonly Reference[];
  /** The calls that it starts again with another input. */
  readonly changed: readonly CallName[];
  /** Whether its input has a generated value that is not stored yet. */
  readonly usesNewValue: boolean;
}

export function changedCalls(task: Task): readonly CallName[] {
  return isCallTask(task) ? task.changed : NONE;
}

export function isCallTask(task: Task): task is CallTask {
  return "awaits" in task;
}

/** A Secret holds 1 MiB. The rest is room for the results that are under way. */
const MAX_STORED_BYTES = 768 * 1024;

export const makeCalls: SetRule = (facts) => {
  const { derived, owner } = facts;
  if (derived.calls.length === 0 || derived.unknown !== undefined) return result();
  const [first, ...more] = derived.calls.filter(lacksResult);
  const message = first && `it waits for ${describeCall(first)}${more.length > 0 ? ` and ${more.length} more` : ""}`;
  const consuming = new Set(derived.consumingCalls.map(callKey));
  const due = derived.calls.flatMap((call, position): Due | readonly never[] =>
    call.due === undefined ? NONE : { call, why: call.due, position, usesNewValue: consuming.has(callKey(call)) },
  );
  const alike = groupBy(
    due,
    ({ call, usesNewValue }) => `${usesNewValue} ${call.after.map((ref) => keyOf(resolveRef(ref, facts))).join()}`,
  );
  const [records, tooLarge] = [recordsOfWanted(facts), sizeProblem(facts)];
  const listing = firstListing(records, facts);
  return combine([
    result({ tasks: listing ? [listing] : NONE, edges: edge(listing, facts.writes.get(callsSecretOf(facts)), "hard") }),
    result({ unready: message === undefined ? NONE : [{ target: owner.target, state: "in-progress", message }] }),
    ...[...alike.values()].map((each) => make(each, records, { tooLarge, listing }, facts)),
    keepMembers(facts),
  ]);
};

interface Due {
  readonly call: WantedCall;
  readonly why: NonNullable<WantedCall["due"]>;
  /** In what `derive` has returned. */
  readonly position: number;
  readonly usesNewValue: boolean;
}

/** Calls that wait for the same things are recorded by one write, and then start in the order in which they were listed. */
function make(
  alike: readonly [Due, ...Due[]],
  records: ReadonlyMap<string, RecordedCall>,
  { tooLarge, listing }: { readonly tooLarge: Problem | undefined; readonly listing: Task | undefined },
  facts: Facts,
): Result {
  const { writes, deletes, derived, owner, view } = facts;
  const [{ call, position, usesNewValue }] = alike;
  const after = call.after.map((ref) => ({
    ...resolveRef(ref, facts),
    apiVersion: ref.apiVersion,
    relation: DECLARED_READY,
  }));
  // A member may be held until this very call has succeeded, so the call goes by that member as it is.
  const { left: unheld, right: held } = RA.partition((each: Reference) => derived.holds.has(each))(after);
  const taskOf = (key: string, steps: readonly UnorderedStep[], changed: readonly CallName[] = NONE): CallTask => ({
    ...newTask("call", { key, target: owner.target }, right(steps)),
    awaits: unheld,
    changed,
    usesNewValue,
    isDetached: true,
  });
  const keyAt = (place: number): string => `make/${String(place).padStart(6, "0")}`;
  const starting = alike.map((each) => each.call).filter(isStarting);
  const start =
    starting.length === 0
      ? undefined
      : taskOf(
          `${keyAt(position)}/start`,
          [stepToStart(starting, records, facts)],
          starting.filter(({ due }) => due === "changed"),
        );
  const calls = alike.map((each) => taskOf(keyAt(each.position), stepsToMake(each.call, each.why, facts)));
  const tasks = start ? [start, ...calls] : calls;

  const values = usesNewValue ? derived.newValues.map(({ secret }) => secret) : NONE;
  const needed = [...unheld, ...values, callsSecretOf(facts), anchorOf(facts)].flatMap(
    (each) => (each && writes.get(each)) ?? NONE,
  );
  const problem = [
    start && tooLarge,
    ...after.map((each) => unmetProblem(call, each, facts)),
    ...held.map((each) => unreadyProblem(each, facts)),
  ].find(Boolean);
  return result({
    tasks,
    edges: tasks.flatMap((task) => [
      ...[start, listing, ...needed].flatMap((each) => edge(task, each, "hard")),
      ...after.flatMap((each) => edge(deletes.get(each), task, "hard")),
    ]),
    problems: problem ? [{ id: `call:${keyAt(position)}`, problem, holds: tasks }] : NONE,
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

/** An undo will need what its call needed. */
function keepMembers(facts: Facts): Result {
  const needs = facts.derived.calls.flatMap((call) =>
    (call.undo === undefined ? NONE : call.after).flatMap((ref) => {
      const task = facts.deletes.get(resolveRef(ref, facts));
      return task === undefined ? NONE : { call, task };
    }),
  );
  const remedy = "Take the call out of the spec too, or take this object out of the call's `after`.";
  const problems = [...groupBy(needs, ({ task }) => task)].map(([task, [{ call }]]): SharedProblem => {
    const cause = `${describeCall(call)} comes after it, and will need it for its undo`;
    return { id: task.id, problem: { code: "still-needed", target: task.target, cause, remedy }, holds: [task] };
  });
  return result({ problems });
}

function sizeProblem(facts: Facts): Problem | undefined {
  const starting = facts.derived.calls.filter(isStarting);
  const replaced = new Set(starting.map((call) => dataKey(call, "started")));
  const stored = Object.entries(objectAt(facts.view.held(callsSecretOf(facts)), "data") ?? {});
  const encoded = [
    ...stored.flatMap(([key, value]) => (replaced.has(key) ? NONE : textsOf(value))),
    ...starting.map((call) => encodePart(startOf(call))),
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
