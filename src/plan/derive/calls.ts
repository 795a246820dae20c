// Compares the calls that `derive` has returned with what the Secret of the calls remembers.
import { dataKey, encodePart, storedCall, type RecordedCall, type StoredCall } from "../../model/calls.js";
import type { Placed } from "../../model/decode/read-objects.js";
import { CREATE_ONLY } from "../../model/format.js";
import { equal, NONE } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { callsSecretOf, hasSucceeded, type AskedCall, type WantedCall } from "../input/calls.js";
import type { Context } from "../input/context.js";
import type { Questions } from "./questions.js";

/** Where the manifest of that Secret comes from. */
export const CALLS_PLACE = "derive: call";

interface Calls {
  readonly calls: readonly WantedCall[];
  /** The Secret, if it is needed. */
  readonly manifests: readonly Placed[];
}

const NO_CALLS: Calls = { calls: NONE, manifests: NONE };

/** The read of the Secret and the times of periodic calls become questions of `asked`, as if `derive` had put them. */
export function withProgress(returned: readonly AskedCall[], asked: Questions, context: Context): Calls {
  const recorded = context.owner.records.calls;
  if (returned.length + recorded.length === 0) return NO_CALLS;
  const checked = asked.checking(() => {
    const live = asked.callsSecret();
    const calls = returned.map((call): WantedCall => {
      const stored = storedCall(live, call);
      return { ...call, stored, due: whyDue(call, stored, asked, context) };
    });
    return { calls, manifests: [{ object: secretFor(live ? NONE : recorded, context), place: CALLS_PLACE }] };
  });
  return checked ?? NO_CALLS;
}

function whyDue(call: AskedCall, stored: StoredCall, { live }: Questions, context: Context): WantedCall["due"] {
  const { started, ended } = stored;
  const hasPassed = call.everyMs !== undefined && live.passed(Math.min((ended?.at ?? 0) + call.everyMs, LATEST_TIME));
  if (hasSucceeded(call, stored, context)) return hasPassed ? "periodic" : undefined;
  if (started !== undefined && equal(started.input, call.input)) return ended === undefined ? "unfinished" : "new";
  return started === undefined ? "new" : "changed";
}

/** The last millisecond that a `Date` can hold. */
const LATEST_TIME = 8.64e15;

/**
 * It is create-only, because each call writes its own keys with a patch. If it has been lost, the calls in `lost` may have
 * been made, so they begin as started.
 */
function secretFor(lost: readonly RecordedCall[], context: Context): ApiObject {
  const { name, namespace } = callsSecretOf(context);
  const data = lost.flatMap((call) => (call.undo ? [[dataKey(call, "started"), encodePart({})] as const] : []));
  const metadata = { name, namespace, annotations: { [CREATE_ONLY]: "true" } };
  return { apiVersion: "v1", kind: "Secret", metadata, data: Object.fromEntries(data) };
}
