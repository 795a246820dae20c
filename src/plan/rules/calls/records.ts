// Lists the wanted calls on the owner before any is made, and clears the Secret of those that are no longer listed.
import { right } from "fp-ts/lib/Either.js";
import { callKey, type CallName, type RecordedCall } from "../../../model/calls.js";
import { NONE, numberAt, objectAt } from "../../../model/json/json.js";
import { groupBy } from "../../../model/order.js";
import { makeRef } from "../../../model/ref.js";
import { callsSecretOf } from "../../input/calls.js";
import { UNDO } from "../../input/context.js";
import type { Member } from "../../input/member.js";
import { resolveRef } from "../../input/refs.js";
import { combine, edge, result, type Result } from "../../tasks/result.js";
import { patchStep } from "../../tasks/steps.js";
import { hasSteps, newTask } from "../../tasks/task.js";
import { liveOf, type Facts, type SetRule } from "../facts.js";
import { addressOfSecret } from "./steps.js";

export const recordCalls: SetRule = (facts) => {
  const { derived, owner } = facts;
  const { calls: recorded, finalized } = owner.records;
  if (derived.calls.length + recorded.length === 0 && !finalized.includes(UNDO)) return result();
  const earlier = groupBy(recorded, callKey);
  const next = recorded.reduce((latest, { undo }) => Math.max(latest, undo?.order ?? 0), 0) + 1;
  const calls = derived.calls.flatMap((call, position): RecordedCall | readonly never[] => {
    const [before] = earlier.get(callKey(call)) ?? NONE;
    // What `derive` returns without its answers may be wrong.
    if (derived.unknown !== undefined) return before ?? NONE;
    const { name, id, undo } = call;
    const after = call.after.map((ref) =>
      makeRef(ref.apiVersion, ref.kind, resolveRef(ref, facts).namespace, ref.name),
    );
    return { name, id, ...(undo && { undo: { name: undo, after, order: before?.undo?.order ?? next + position } }) };
  });
  const mayUndo = [...calls, ...recorded].some(({ undo }) => undo) || (finalized.includes(UNDO) && isUnsettled(facts));
  const records = [
    {
      throughout: { calls, finalized: mayUndo ? [UNDO] : NONE },
      finalizer: mayUndo ? ("throughout" as const) : undefined,
    },
  ];
  return combine([result({ records }), clearForgotten([...derived.calls, ...recorded], facts)]);
};

/**
 * Members lose their ownerReferences with the first undo, and get them back after the last. That makes a Deployment unready
 * for a moment, which could take away a call that depends on it, and so on for ever.
 */
function isUnsettled({ written, wanted }: Facts): boolean {
  const isUnobserved = ({ stored }: Member): boolean =>
    (numberAt(stored, "status", "observedGeneration") ?? Infinity) < (stored?.metadata.generation ?? 0);
  return written.some(hasSteps) || wanted.values().some(isUnobserved);
}

function clearForgotten(known: readonly CallName[], facts: Facts): Result {
  const secret = callsSecretOf(facts);
  const member = facts.derived.unknown === undefined ? facts.wanted.get(secret) : undefined;
  const live = member && !facts.writes.has(secret) ? liveOf(member, facts) : undefined;
  const keys = new Set(known.map(callKey));
  const stale = Object.keys(objectAt(live, "data") ?? {}).filter((key) => !keys.has(key.split(".")[0] ?? ""));
  if (live === undefined || stale.length === 0) return result();
  const body = { data: Object.fromEntries(stale.map((key) => [key, null])) };
  const step = patchStep("clear", addressOfSecret(facts), live, {
    body,
    changes: [],
    reason: "forget the calls that have left the spec",
  });
  const task = newTask("call", addressOfSecret(facts), right([step]));
  // Its precondition would not outlast a call's write.
  const calls = facts.earlier.tasks.filter(({ purpose }) => purpose === "call");
  return result({ tasks: [task], edges: calls.flatMap((each) => edge(each, task, "order-only")) });
}
