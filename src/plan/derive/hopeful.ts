// A call may fail for a long time. To find what depends on it, `derive` is called as if every call had succeeded.
import { callKey, storedCall } from "../../model/calls.js";
import { IdentityMap } from "../../model/identity-map.js";
import { extended } from "../../model/json/copy.js";
import type { Live } from "../../model/live.js";
import { refOf } from "../../model/ref.js";
import type { Context } from "../input/context.js";
import type { Derived } from "../input/derived.js";
import { resolveRef } from "../input/refs.js";
import { Questions } from "./questions.js";
import { callDerive, mayHaveStoppedEarly, type Returned } from "./returned.js";

/** Stands for the result of a call that has never had one. Each of its fields is itself, and as text it is one word. */
const ANY_RESULT: unknown = new Proxy(
  {},
  { get: (_, key) => (key === Symbol.toPrimitive || key === "toJSON" ? () => "result" : ANY_RESULT) },
);

export function withEveryResult(
  { assumed }: Questions,
  context: Context,
): { readonly returned: Returned; readonly asked: Questions } {
  const aside = extended(context, { view: context.view.aside() });
  const asked = new Questions(aside, assumed);
  const result: Live["result"] = ({ call: name, id = "" }) => {
    const { returned } = storedCall(asked.callsSecret(), { name, id });
    return { value: returned === undefined ? ANY_RESULT : returned.value } as never;
  };
  return { returned: callDerive(asked, aside, { ...asked.live, result }), asked };
}

/** Nothing if `derive` may have left something out even then. */
export function ifCallsSucceeded(questions: Questions, context: Context): Derived["withResults"] {
  const { returned, asked } = withEveryResult(questions, context);
  if (mayHaveStoppedEarly(returned, asked)) return undefined;
  const identities = [
    ...returned.objects.map(({ object }) => resolveRef(refOf(object), context)),
    ...asked.values.all.map(({ secret }) => secret),
  ];
  const objects = IdentityMap.of(identities, (each) => each);
  return { objects, calls: new Set(returned.calls.map(callKey)) };
}
