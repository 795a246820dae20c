// Lists the wanted calls on the owner before any is made, and clears the Secret of those that are no longer listed.
import { right } from "fp-ts/lib/Either.js";
import { anyHasUndo, callKey, callKeyIn, type CallName, type RecordedCall } from "../../../model/calls.js";
import { NONE, numberAt, objectAt } from "../../../model/json/json.js";
import { isSecret } from "../../../model/object.js";
import { groupBy } from "../../../model/order.js";
import { RECORDS } from "../../../model/record-table.js";
import { identityOfRef, keyOf, makeRef } from "../../../model/ref.js";
import { callsSecretOf } from "../../input/calls.js";
import { UNDO } from "../../input/context.js";
import { internalName } from "../../input/finalize.js";
import type { Member } from "../../input/member.js";
import { resolveRef } from "../../input/refs.js";
import { combine, edge, result, type Result } from "../../tasks/result.js";
import { patchStep } from "../../tasks/steps.js";
import { hasSteps, newTask, type Task } from "../../tasks/task.js";
import { liveOf, type Facts, type SetRule } from "../facts.js";
import { lostCalls } from "../lost-calls.js";
import { addressOfSecret } from "./steps.js";

export const recordCalls: SetRule = (facts) => {
  const { derived, owner, desired, hasLastWork } = facts;
  const { calls: recorded, finalized } = owner.records;
  // The anchor is also made for a call that `derive` takes back on learning what this plan changes.
  const isAnchored =
    finalized.includes(UNDO) || (hasLastWork && desired.finalize === undefined && !facts.isRenderInDoubt);
  if (derived.calls.length + recorded.length === 0 && !isAnchored) return result();
  // What `derive` returns without its answers may be wrong.
  const calls = derived.unknown === undefined ? [...recordsOfWanted(facts).values(), ...lostCalls(facts)] : recorded;
  const mayUndo = anyHasUndo([...calls, ...recorded]) || (isAnchored && isUnsettled(facts));
  const records = [
    {
      throughout: {
        calls: isFirstListing(facts) ? NONE : calls,
        finalized: mayUndo ? [UNDO] : NONE,
        secretsRead: secretsForUndos(facts),
      },
      finalizer: mayUndo ? ("throughout" as const) : undefined,
    },
  ];
  return combine([result({ records }), clearForgotten([...calls, ...recorded], facts)]);
};

/** An undo may log in with a Secret that `derive` reads no longer by then, and quote the password in its error. */
function secretsForUndos({ derived, owner }: Facts): readonly string[] {
  const wanted = new Set(derived.calls.map(callKey));
  const isUndoDue = owner.records.calls.some((call) => call.undo !== undefined && !wanted.has(callKey(call)));
  const read = (anyHasUndo(derived.calls) ? derived.observed : NONE).flatMap(({ scope: { name, ...scope } }) =>
    isSecret(scope) && name !== undefined && name !== internalName(owner)
      ? keyOf(identityOfRef({ ...scope, name }))
      : NONE,
  );
  return isUndoDue || derived.unknown !== undefined ? [...read, ...owner.records.secretsRead] : read;
}

/** A listed call without the Secret may have been made. So the first calls are listed only once that Secret exists. */
function isFirstListing(facts: Facts): boolean {
  const secret = callsSecretOf(facts);
  return facts.owner.records.calls.length === 0 && facts.writes.has(secret) && facts.view.held(secret) === undefined;
}

/** The write that lists the first calls, between the create of their Secret and their start. */
export function firstListing(records: ReadonlyMap<string, RecordedCall>, facts: Facts): Task | undefined {
  if (!isFirstListing(facts)) return undefined;
  const { owner } = facts;
  const address = { ...owner, key: `${owner.key}/calls` };
  const body = {
    metadata: { annotations: { [RECORDS.calls.annotation]: RECORDS.calls.write([...records.values()]) } },
  };
  const step = patchStep("widen", address, owner.object, {
    body,
    changes: [],
    reason: "list the calls before any is made",
  });
  return newTask("contribute", address, right([step]));
}

/** By the keys of the calls. A call keeps its place in the order of undos. */
export function recordsOfWanted(facts: Facts): ReadonlyMap<string, RecordedCall> {
  const recorded = facts.owner.records.calls;
  const earlier = groupBy(recorded, callKey);
  const next = recorded.reduce((latest, { undo }) => Math.max(latest, undo?.order ?? 0), 0) + 1;
  return new Map(
    facts.derived.calls.map((call, position) => {
      const { name, id, undo } = call;
      const after = call.after.map((ref) =>
        makeRef(ref.apiVersion, ref.kind, resolveRef(ref, facts).namespace, ref.name),
      );
      const order = earlier.get(callKey(call))?.[0].undo?.order ?? next + position;
      return [callKey(call), { name, id, ...(undo && { undo: { name: undo, after, order } }) }];
    }),
  );
}

/**
 * Members lose their ownerReferences with the first undo, and get them back after the last. That makes a workload unready
 * for a while, which could take away a call that depends on it, and so on for ever.
 */
function isUnsettled({ written, wanted, derived }: Facts): boolean {
  const isUnobserved = ({ stored }: Member): boolean =>
    (numberAt(stored, "status", "observedGeneration") ?? Infinity) < (stored?.metadata.generation ?? 0);
  return derived.foundUnready || written.some(hasSteps) || wanted.values().some(isUnobserved);
}

function clearForgotten(known: readonly CallName[], facts: Facts): Result {
  const secret = callsSecretOf(facts);
  const member = facts.derived.unknown === undefined ? facts.wanted.get(secret) : undefined;
  const live = member && !facts.writes.has(secret) ? liveOf(member, facts) : undefined;
  const keys = new Set(known.map(callKey));
  const stale = Object.keys(objectAt(live, "data") ?? {}).filter((key) => !keys.has(callKeyIn(key)));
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
