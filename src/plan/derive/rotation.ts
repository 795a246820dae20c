// A password is changed inside a server by logging in with the one before. So the previous value is kept, and a further
// rotation waits until the server has the current one.
import { callKey, describeCall } from "../../model/calls.js";
import { extended } from "../../model/json/copy.js";
import { equal, NONE, sorted, type Json } from "../../model/json/json.js";
import type { Live } from "../../model/live.js";
import { groupBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import { describe, identityOfRef, makeRef, sameIdentity, type Identity } from "../../model/ref.js";
import { lacksResult } from "../input/calls.js";
import type { Context } from "../input/context.js";
import { resolveRef } from "../input/refs.js";
import { withProgress } from "./calls.js";
import { withEveryResult } from "./hopeful.js";
import { Questions, type Assumptions } from "./questions.js";
import { callDerive, isSameCall, mayHaveStoppedEarly, type Returned } from "./returned.js";
import { isSameValue, valueKeyOf, type ValueKey } from "./values.js";

export interface Run {
  readonly asked: Questions;
  readonly returned: Returned;
  readonly wanted: ReturnType<typeof withProgress>;
  /** One for each rotation that has to wait. */
  readonly problems: readonly Problem[];
}

/** Calls `derive` with the rotations that may happen now. */
export function withSafeRotations(context: Context, assumed: Assumptions): Run {
  const first = run(context, assumed);
  const due = first.asked.values.rotations;
  const usesCalls = first.returned.calls.length + context.owner.records.calls.length > 0;
  const keepsPrevious = usesCalls || first.asked.values.askedForPrevious;
  if (due.length === 0 || !(keepsPrevious || first.returned.holds.length > 0)) return first;

  const before = run(context, { ...assumed, withheld: due });
  const waiting = due.flatMap((at) => {
    const awaited =
      heldWorkload(at, first, before, context) ??
      (keepsPrevious ? awaitedBy(at, before, usesCalls, context) : undefined);
    return awaited === undefined ? NONE : { at, problem: waitingProblem(at, awaited) };
  });
  const withheld = waiting.map(({ at }) => at);
  const rotating = due.filter((at) => !withheld.includes(at));
  const last =
    rotating.length === 0 ? before : run(context, { ...assumed, withheld, ...(keepsPrevious && { rotating }) });
  return { ...last, problems: waiting.map(({ problem }) => problem) };
}

function run(context: Context, assumed: Assumptions): Run {
  const asked = new Questions(context, assumed);
  const returned = callDerive(asked, context);
  return { asked, returned, wanted: withProgress(returned.calls, asked, context), problems: NONE };
}

/**
 * A held workload could not load the new value. But a hold may be waiting for the call that gives it to the
 * server, so it counts only if `derive` would keep it with every result.
 */
function heldWorkload({ secret, key }: ValueKey, rotated: Run, before: Run, context: Context): string | undefined {
  const outputs = [rotated.returned, before.returned, withEveryResult(rotated.asked, context).returned];
  const isHeld = (workload: Identity): boolean =>
    outputs.every(({ holds }) => holds.some(({ problem }) => sameIdentity(identityOfRef(problem.target), workload)));
  const held = (context.desired.stamps ?? NONE)
    .filter(
      ({ from, keys }) =>
        (keys?.includes(key) ?? true) && from.some((ref) => sameIdentity(resolveRef(ref, context), secret)),
    )
    .map(({ to }) => resolveRef(to, context))
    .filter(isHeld);
  const [first] = sorted(held.map(describe));
  return first && `${first}, which is stamped with it, is no longer held`;
}

/** What has to happen first, if anything. The calls that read the previous value are those that change when it does. */
function awaitedBy(
  at: ValueKey,
  { asked, returned, wanted }: Run,
  usesCalls: boolean,
  context: Context,
): string | undefined {
  const aside = extended(context, { view: context.view.aside() });
  const probe = new Questions(aside, { ...asked.assumed, results: asked.results });
  let isRead = false;
  const previous: Live["previous"] = (named) => {
    const value = probe.live.previous(named);
    if (!isSameValue(valueKeyOf(named, aside), at)) return value;
    isRead = true;
    return value === undefined ? "another value" : undefined;
  };
  const otherwise = callDerive(probe, aside, { ...probe.live, previous });
  const others = groupBy(otherwise.calls, callKey);
  const readers = new Set(
    returned.calls.filter((call) => !isSameCall(call, others.get(callKey(call))?.[0])).map(callKey),
  );
  const unfinished = wanted.calls.find((call) => readers.has(callKey(call)) && lacksResult(call));
  if (unfinished !== undefined) return `${describeCall(unfinished)} has succeeded with the present value`;
  if (!asked.values.hasPrevious(at)) return undefined;
  // A function that returns early may not have come to every call.
  if (usesCalls && (mayHaveStoppedEarly(returned, asked) || [...asked.results.values()].includes(undefined)))
    return "`derive` waits for nothing, since a call that it has not returned may still need the previous value";
  // As with one call for each pod, while there is no pod.
  const isUnused =
    readers.size === 0 && isRead && equal(returned.objects as unknown as Json, otherwise.objects as unknown as Json);
  return isUnused ? "`derive` passes the previous value, which it reads, to a call that succeeds" : undefined;
}

function waitingProblem({ secret, key }: ValueKey, awaited: string): Problem {
  return {
    code: "deferred",
    target: makeRef("v1", "Secret", secret.namespace, secret.name),
    cause: `its key ${key} is rotated only once ${awaited}`,
    remedy: "Wait. If a call keeps failing, or a workload stays held or refused, mend that first.",
  };
}
