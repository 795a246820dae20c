import { callKey, storedCalls, type RecordedCall } from "../../model/calls.js";
import { NONE } from "../../model/json/json.js";
import { callsSecretOf } from "../input/calls.js";
import type { Facts } from "./facts.js";

/** `kubectl replace` wipes the owner's annotations. The Secret then tells which calls have yet to be undone. */
export function lostCalls(facts: Facts): readonly RecordedCall[] {
  const { owner, view, derived } = facts;
  const recorded = owner.records.calls;
  const wanted = new Set([...derived.calls.map(callKey), ...derived.callsWithoutUndo]);
  return (recorded.length > 0 ? NONE : storedCalls(view.held(callsSecretOf(facts)))).flatMap(({ started, ended }) =>
    started?.call && started.ownerUid === owner.uid && !ended?.undone && !wanted.has(callKey(started.call))
      ? started.call
      : NONE,
  );
}
