// Calls the caller's `derive` once, and sorts what it returns.
import { isLeft, left, right } from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { constant } from "fp-ts/lib/function.js";
import * as t from "io-ts";
import { callKey, describeCall } from "../../model/calls.js";
import { RefCodec, text } from "../../model/decode/codecs.js";
import { decode, errorsOf, type Checked, type InputError } from "../../model/decode/input-error.js";
import { readObjects, type Placed } from "../../model/decode/read-objects.js";
import { equal, isObject, NONE, type Json } from "../../model/json/json.js";
import type { Hold, Refusal } from "../../model/live.js";
import { groupBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import { makeRef, sameIdentity } from "../../model/ref.js";
import { attempt } from "../input/callbacks.js";
import { checkCall, type AskedCall } from "../input/calls.js";
import type { Context } from "../input/context.js";
import { resolveRef } from "../input/refs.js";
import type { Questions } from "./questions.js";

export interface Returned {
  readonly objects: readonly Placed[];
  readonly holds: readonly Held[];
  readonly calls: readonly AskedCall[];
  readonly errors: readonly InputError[];
}

/** An object that is held or refused. */
interface Held {
  readonly problem: Problem;
  /** The caller's own words, which may quote a Secret. */
  readonly text: string;
}

const Results = t.array(t.unknown, "a list of manifests, holds, refusals and calls");
const HoldCodec: t.Type<Hold> = t.type({ hold: RefCodec, reason: t.string });
const RefusalCodec: t.Type<Refusal> = t.type({
  refuse: RefCodec,
  // The pattern that the server asks of a condition's reason.
  reason: text('one word such as "Downgrade"', /^[A-Za-z](?:[\w,:]{0,1022}\w)?$/),
  message: t.string,
});

export function callDerive(asked: Questions, context: Context, live = asked.live): Returned {
  const { desired, owner } = context;
  const returned = attempt("derive", owner.object, () => (desired.derive ?? constant(NONE))(live));
  const all = isLeft(returned) ? returned : decode(Results, returned.right, "derive");
  if (asked.errors.length > 0 || isLeft(all))
    return { objects: NONE, holds: NONE, calls: NONE, errors: asked.errors.length > 0 ? asked.errors : errorsOf(all) };
  const [objects, holds, calls]: [Placed[], Checked<Held>[], Checked<AskedCall>[]] = [[], [], []];
  const errors: InputError[] = [];
  for (const [index, item] of all.right.entries()) {
    const at = `derive[${index}]`;
    const has = (key: string): boolean => isObject(item) && key in item && item.kind === undefined;
    if (has("hold") || has("refuse")) holds.push(checkHeld(item, at, context));
    else if (has("call")) calls.push(checkCall(item, at));
    else {
      const read = readObjects(item, at, "manifest");
      for (const object of read.objects) objects.push(object);
      errors.push(...read.errors);
    }
  }
  const byKey = [...groupBy(RA.rights(calls), callKey).values()];
  return {
    objects,
    holds: RA.rights(holds),
    calls: byKey.map(([first]) => first),
    errors: [...errors, ...[...holds, ...calls].flatMap(errorsOf), ...byKey.flatMap(conflictAmong)],
  };
}

function checkHeld(item: unknown, at: string, context: Context): Checked<Held> {
  const given = isObject(item) && "hold" in item ? decode(HoldCodec, item, at) : decode(RefusalCodec, item, at);
  if (isLeft(given)) return given;
  const ref = "hold" in given.right ? given.right.hold : given.right.refuse;
  const identity = resolveRef(ref, context);
  if (sameIdentity(identity, context.owner.identity))
    return left([
      { code: "invalid", at: [at], cause: "the owner cannot be held", remedy: "Name a member, or use `paused`." },
    ]);
  const [target, { reason }] = [makeRef(ref.apiVersion, ref.kind, identity.namespace, ref.name), given.right];
  const text = "hold" in given.right ? reason : given.right.message;
  const problem: Problem =
    "hold" in given.right
      ? {
          code: "held",
          target,
          cause: `it is held: ${text}`,
          remedy: "It goes on once the controller stops holding it.",
        }
      : {
          code: "declined",
          target,
          reason,
          cause: `it stays as it is: ${text}`,
          remedy: "Take back the change that asks for this.",
        };
  return right({ problem, text });
}

export function isSameCall(one: AskedCall, other: AskedCall | undefined): boolean {
  return equal(one as unknown as Json, other as unknown as Json);
}

function conflictAmong([first, ...others]: readonly [AskedCall, ...AskedCall[]]): InputError[] {
  if (others.every((other) => isSameCall(first, other))) return [];
  const [cause, remedy] = ["it is returned twice, with different options", "Give each call an `id` of its own."];
  return [{ code: "conflict", at: ["derive"], object: describeCall(first), cause, remedy }];
}

export function mayHaveStoppedEarly({ holds, errors }: Returned, asked: Questions): boolean {
  return holds.length + errors.length + asked.unknown.length > 0 || asked.foundUnready;
}
