// Calls the caller's `derive`, and sorts what it returns.
import { isLeft } from "fp-ts/lib/Either.js";
import { toUndefined, tryCatch } from "fp-ts/lib/Option.js";
import * as t from "io-ts";
import { RefCodec } from "../../model/decode/codecs.js";
import { decode, errorsOf, type InputError } from "../../model/decode/input-error.js";
import { readObjects, type Placed } from "../../model/decode/read-objects.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../model/identity-map.js";
import { canonical, isObject, NONE } from "../../model/json/json.js";
import type { Hold } from "../../model/live.js";
import { isSecret } from "../../model/object.js";
import { groupBy, sortedBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import type { Readiness } from "../../model/readiness.js";
import { type Identity, keyOf, makeRef, type Ref, refOf, sameIdentity } from "../../model/ref.js";
import type { Unknown } from "../../snapshot/view.js";
import { attempt } from "../input/callbacks.js";
import { keepChoice } from "../input/choices.js";
import type { Context } from "../input/context.js";
import { NOT_DERIVED, type Derived } from "../input/derived.js";
import { resolveRef } from "../input/refs.js";
import { unknownProblem } from "../tasks/problems.js";
import { secretOf, storedValues, type Value } from "./generated.js";
import { Questions } from "./questions.js";

const Results = t.array(t.unknown, "a list of manifests and holds");
const HoldCodec: t.Type<Hold> = t.type({ hold: RefCodec, reason: t.string });

export function derive(given: readonly Placed[], context: Context, changing: ReadonlyIdentityMap<Readiness>): Derived {
  if (context.desired.derive === undefined) return NOT_DERIVED;
  const asked = new Questions(context, context.entropy, changing);
  const { objects, holds, errors } = call(asked, context);
  const held = IdentityMap.of(
    sortedBy(holds, ({ reason }) => reason).map((hold) => heldProblem(hold, context)),
    ({ target }) => resolveRef(target, context),
  );
  const standIns = held.values().map(({ target }) => standIn(target, context));
  const [unknown] = sortedBy([...asked.unknown, ...standIns.flatMap((each) => each.unknown ?? NONE)], ({ read }) =>
    canonical(read),
  );
  const values = [...new Map([...keptValues([...given, ...objects], context), ...asked.values]).values()];
  const secrets = [...groupBy(values, ({ secret }) => keyOf(secret)).values()].map(secretOf);
  const newValues = values.filter(({ isNew }) => isNew);
  const manifests = [...objects, ...secrets.map((object) => ({ object, place: "derive: live.generated" }))];
  return {
    manifests: [...manifests.filter((each) => !held.has(identityIn(each, context))), ...standIns],
    holds: held,
    unknown: unknown && unknownProblem(context.owner.target, unknown),
    observed: [...new Map(asked.observed.map((each) => [canonical(each.scope), each])).values()],
    foundReady: asked.foundReady,
    newValues,
    consumers: newValues.length === 0 || unknown !== undefined ? NONE : consumersAmong(objects, context, changing),
    secrets: [...asked.observed.flatMap(({ found }) => found), context.owner.object].filter(isSecret).concat(secrets),
    wakeAt: asked.times.length === 0 ? undefined : asked.times.reduce((one, other) => Math.min(one, other)),
    // `derive` may have thrown only because an object was not read yet, so its errors count once all are read.
    errors: asked.unknown.length > 0 ? NONE : errors,
  };
}

/** The generated values in Secrets that are marked to be kept. They stay even if `derive` no longer asks for them. */
function keptValues(manifests: readonly Placed[], context: Context): [string, Value][] {
  return manifests
    .filter(({ object }) => isSecret(object) && keepChoice(object) === true)
    .flatMap((each) => {
      const secret = identityIn(each, context);
      return storedValues(secret, context.view.held(secret));
    })
    .map((value) => [`${keyOf(value.secret)} ${value.key}`, value]);
}

export function identityIn({ object }: Placed, context: Context): Identity {
  return resolveRef(refOf(object), context);
}

interface Returned {
  readonly objects: readonly Placed[];
  readonly holds: readonly Hold[];
  readonly errors: readonly InputError[];
}

function call(asked: Questions, context: Context): Returned {
  const { desired, owner } = context;
  const returned = attempt("derive", owner.object, () => desired.derive?.(asked.live));
  const all = isLeft(returned) ? returned : decode(Results, returned.right, "derive");
  if (asked.errors.length > 0 || isLeft(all))
    return { objects: NONE, holds: NONE, errors: asked.errors.length > 0 ? asked.errors : errorsOf(all) };
  const [objects, holds, errors]: [Placed[], Hold[], InputError[]] = [[], [], []];
  for (const [index, item] of all.right.entries()) {
    const at = `derive[${index}]`;
    if (isObject(item) && "hold" in item && item.kind === undefined) {
      const hold = decode(HoldCodec, item, at);
      if (isLeft(hold)) errors.push(...hold.left);
      else if (!sameIdentity(resolveRef(hold.right.hold, context), owner.identity)) holds.push(hold.right);
      else errors.push({ code: "invalid", at: [at], cause: "the owner cannot be held", remedy: "Use `paused`." });
    } else {
      const read = readObjects(item, at, "manifest");
      for (const object of read.objects) objects.push(object);
      errors.push(...read.errors);
    }
  }
  return { objects, holds, errors };
}

function heldProblem({ hold, reason }: Hold, context: Context): Problem {
  const target = makeRef(hold.apiVersion, hold.kind, resolveRef(hold, context).namespace, hold.name);
  return {
    code: "held",
    target,
    cause: `it is held: ${reason}`,
    remedy: "It goes on once the controller stops holding it.",
  };
}

/** A held object counts as wanted in its live form, so the objects that it refers to and its by-products are not pruned. */
function standIn(target: Ref, context: Context): Placed & { readonly unknown: Unknown | undefined } {
  const { apiVersion, kind, ...metadata } = target;
  const seen = context.view.find(resolveRef(target, context), apiVersion);
  const object = seen.state === "present" ? seen.object : { apiVersion, kind, metadata };
  return { object, place: "derive: hold", unknown: seen.state === "unknown" ? seen : undefined };
}

/** Finds the objects that use a new generated value. `derive` may have encoded or hashed the value, so searching for its
 * text would miss some. Instead `derive` is called again with other values, and the objects that change are the users.
 */
function consumersAmong(
  objects: readonly Placed[],
  context: Context,
  changing: ReadonlyIdentityMap<Readiness>,
): Identity[] {
  const textOf = ({ object }: Placed): string | undefined => toUndefined(tryCatch(() => JSON.stringify(object)));
  const others = new Set(call(new Questions(context, "other entropy", changing), context).objects.map(textOf));
  return objects
    .filter((each) => textOf(each) === undefined || !others.has(textOf(each)))
    .map((each) => identityIn(each, context));
}
