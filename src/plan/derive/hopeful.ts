// A call may fail for a long time. To find what depends on it, `derive` is called as if every call had succeeded.
import { toUndefined, tryCatch } from "fp-ts/lib/Option.js";
import { callKey } from "../../model/calls.js";
import { IdentityMap } from "../../model/identity-map.js";
import { extended } from "../../model/json/copy.js";
import type { Live } from "../../model/live.js";
import { refOf } from "../../model/ref.js";
import type { Context } from "../input/context.js";
import type { Derived } from "../input/derived.js";
import { resolveRef } from "../input/refs.js";
import { Questions } from "./questions.js";
import { callDerive, mayHaveStoppedEarly, type Returned } from "./returned.js";
import { StandIns } from "./stand-ins.js";

export function withEveryResult(
  { assumed }: Questions,
  context: Context,
  standIns = new StandIns(),
): { readonly returned: Returned; readonly asked: Questions } {
  const aside = extended(context, { view: context.view.aside() });
  const asked = new Questions(aside, assumed);
  const guessed = {
    get value(): unknown {
      return standIns.next();
    },
  };
  // What a call has returned for another input says nothing about this one.
  const result: Live["result"] = (call) => (asked.live.result(call) ?? guessed) as never;
  return { returned: callDerive(asked, aside, { ...asked.live, result }), asked };
}

/** Nothing if `derive` may have left something out even then. */
export function ifCallsSucceeded(questions: Questions, context: Context): Derived["withResults"] {
  const atMost = returnedWith(new StandIns(), questions, context);
  if (!atMost?.isGuess) return atMost;
  // A name or an id that follows from a result would make the real one look unwanted.
  const other = returnedWith(new StandIns("other"), questions, context);
  const isSame =
    other !== undefined &&
    atMost.objects.values().every((each) => other.objects.has(each)) &&
    [...atMost.calls].every((key) => other.calls.has(key));
  return isSame ? atMost : undefined;
}

function returnedWith(standIns: StandIns, questions: Questions, context: Context): Derived["withResults"] {
  const { returned, asked } = withEveryResult(questions, context, standIns);
  // This turns the stand-ins that it has only passed on into text.
  const text = toUndefined(tryCatch(() => JSON.stringify([returned.objects, returned.calls])));
  if (text === undefined || standIns.mayHaveDecided(text) || mayHaveStoppedEarly(returned, asked)) return undefined;
  const identities = [
    ...returned.objects.map(({ object }) => resolveRef(refOf(object), context)),
    ...asked.values.all.map(({ secret }) => secret),
  ];
  const objects = IdentityMap.of(identities, (each) => each);
  return { objects, calls: new Set(returned.calls.map(callKey)), isGuess: standIns.wereRead };
}
