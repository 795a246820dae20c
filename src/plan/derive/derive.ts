// Calls the caller's `derive`, and sorts what it returns.
import { isLeft } from "fp-ts/lib/Either.js";
import { toUndefined, tryCatch } from "fp-ts/lib/Option.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import * as t from "io-ts";
import { RefCodec } from "../../model/decode/codecs.js";
import { decode, errorsOf, type InputError } from "../../model/decode/input-error.js";
import { readObjects, tryWalk, type Placed } from "../../model/decode/read-objects.js";
import { toWire } from "../../model/decode/wire.js";
import { KEEP } from "../../model/format.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../model/identity-map.js";
import { extended } from "../../model/json/copy.js";
import { canonical, isObject, NONE, type Json } from "../../model/json/json.js";
import { ANY } from "../../model/kinds/schema.js";
import type { Hold } from "../../model/live.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import { groupBy, sortedBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import type { Readiness } from "../../model/readiness.js";
import { keyOf, makeRef, refOf, sameIdentity, type Identity, type Ref } from "../../model/ref.js";
import type { Unknown } from "../../snapshot/view.js";
import { attempt } from "../input/callbacks.js";
import type { CheckedInput } from "../input/check.js";
import { choice, keepChoice } from "../input/choices.js";
import type { Context } from "../input/context.js";
import { NOT_DERIVED, type Derived, type Provenance } from "../input/derived.js";
import { resolveRef } from "../input/refs.js";
import { unknownProblem } from "../tasks/problems.js";
import { secretOf, type Value } from "./generated.js";
import { bearingOnValues, leavesData } from "./lasting-data.js";
import { provenanceOf, withScrambledSecrets, type Output } from "./provenance.js";
import { Questions } from "./questions.js";

/** Where the manifest of a Secret comes from that only `live.generated` has asked for. */
export const GENERATED_PLACE = "derive: live.generated";

const Results = t.array(t.unknown, "a list of manifests and holds");
const HoldCodec: t.Type<Hold> = t.type({ hold: RefCodec, reason: t.string });

export function derive(checked: CheckedInput, context: Context, changing: ReadonlyIdentityMap<Readiness>): Derived {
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
  const values = [...asked.values.values()];
  const secrets =
    values.length === 0
      ? NONE
      : secretsFor(
          values,
          [...bearingOnValues(checked.manifests), ...checked.finalObjects, ...objects, ...standIns],
          context,
        );
  const seenSecrets = [...asked.observed.flatMap(({ found }) => found), context.owner.object]
    .filter(isSecret)
    .concat(secrets);
  const newValues = values.filter(({ isNew }) => isNew);
  const manifests = [...objects, ...secrets.map((object) => ({ object, place: GENERATED_PLACE }))];
  return {
    manifests: [...manifests.filter((each) => !held.has(identityIn(each, context))), ...standIns],
    holds: held,
    unknown: unknown && unknownProblem(context.owner.target, unknown),
    observed: [...new Map(asked.observed.map((each) => [canonical(each.scope), each])).values()],
    foundReady: asked.foundReady,
    newValues,
    consumers: newValues.length === 0 || unknown !== undefined ? NONE : consumersAmong(objects, context, changing),
    secrets: seenSecrets,
    provenance:
      seenSecrets.length === 0 ? NOT_DERIVED.provenance : traced({ objects, holds }, seenSecrets, context, changing),
    wakeAt: asked.times.length === 0 ? undefined : asked.times.reduce((one, other) => Math.min(one, other)),
    // `derive` may have thrown only because an object was not read yet, so its errors count once all are read.
    errors: asked.unknown.length > 0 ? NONE : errors,
  };
}

/**
 * A value may open the data in any claim, so its Secret is kept if a claim will outlive the owner. It then stays kept,
 * because a claim that has left the spec is still there. The caller's own choice on the Secret comes first.
 */
function secretsFor(values: readonly Value[], manifests: readonly Placed[], context: Context): ApiObject[] {
  const hasData = manifests.some(({ object }) => leavesData(object, context));
  const chosen = IdentityMap.of(
    manifests.filter(({ object }) => isSecret(object) && keepChoice(object) !== undefined),
    (each) => identityIn(each, context),
  );
  return [...groupBy(values, ({ secret }) => keyOf(secret)).values()].map((all) => {
    const [{ secret }] = all;
    const live = context.view.held(secret);
    const opensData = all.some(({ keep }) => keep) && (hasData || (live !== undefined && choice(live, KEEP) === true));
    return secretOf(all, opensData && !chosen.has(secret));
  });
}

export function identityIn({ object }: Placed, context: Context): Identity {
  return resolveRef(refOf(object), context);
}

interface Returned {
  readonly objects: readonly Placed[];
  readonly holds: readonly Hold[];
  readonly errors: readonly InputError[];
}

function call(asked: Questions, context: Context, live = asked.live): Returned {
  const { desired, owner } = context;
  const returned = attempt("derive", owner.object, () => desired.derive?.(live));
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

function traced(
  returned: Omit<Returned, "errors">,
  secrets: readonly ApiObject[],
  context: Context,
  changing: ReadonlyIdentityMap<Readiness>,
): Provenance {
  const aside = extended(context, { view: context.view.aside() });
  const asked = new Questions(aside, context.entropy, changing);
  const other = call(asked, aside, withScrambledSecrets(asked.live));
  // A render function may have read the owner before `derive` ran.
  return provenanceOf(
    outputOf(returned, context),
    outputOf(other, aside),
    secrets,
    [context.owner.object].filter(isSecret),
  );
}

function outputOf({ objects, holds }: Omit<Returned, "errors">, context: Context): Output {
  const byKey = <T>(
    items: readonly T[],
    identity: (item: T) => Identity,
    value: (item: T) => unknown,
  ): Output["objects"] =>
    new Map(
      [...groupBy(items, (each) => keyOf(identity(each)))].map(([key, all]) => [
        key,
        RA.rights(all.map((each) => tryWalk("derive", undefined, () => toWire(value(each), ANY) as Json))),
      ]),
    );
  return {
    objects: byKey(
      objects,
      (each) => identityIn(each, context),
      ({ object }) => object,
    ),
    reasons: byKey(
      holds,
      ({ hold }) => resolveRef(hold, context),
      ({ reason }) => reason,
    ),
  };
}
