// What the caller's `derive` adds to the spec, and what it has looked at.
import { toUndefined, tryCatch } from "fp-ts/lib/Option.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { callKey } from "../../model/calls.js";
import { tryWalk, type Place, type Placed } from "../../model/decode/read-objects.js";
import { toWire } from "../../model/decode/wire.js";
import { ADOPT, KEEP } from "../../model/format.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../model/identity-map.js";
import { extended } from "../../model/json/copy.js";
import { withValues } from "../../model/json/edit.js";
import { canonical, NONE, type Json } from "../../model/json/json.js";
import { ANY } from "../../model/kinds/schema.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import { groupBy, sortedBy } from "../../model/order.js";
import type { Readiness } from "../../model/readiness.js";
import { keyOf, parseKey, refOf, sameIdentity, type Identity } from "../../model/ref.js";
import { callsSecretOf, lacksResult } from "../input/calls.js";
import type { CheckedInput } from "../input/check.js";
import { choice, keepChoice } from "../input/choices.js";
import type { Context } from "../input/context.js";
import { NOT_DERIVED, type Derived, type Provenance } from "../input/derived.js";
import { internalName } from "../input/finalize.js";
import { resolveRef } from "../input/refs.js";
import { unknownProblem } from "../tasks/problems.js";
import { callStepId } from "../tasks/step-id.js";
import { CALLS_PLACE } from "./calls.js";
import { awaitsPods } from "./gated.js";
import { secretOf, type Value } from "./generated.js";
import { ifCallsSucceeded } from "./hopeful.js";
import { bearingOnValues, leaveData } from "./lasting-data.js";
import { asSecret, provenanceOf, saltsOfJobs, withScrambledSecrets, type Output } from "./provenance.js";
import { Questions } from "./questions.js";
import { callDerive, type Returned } from "./returned.js";
import { withSafeRotations } from "./rotation.js";
import { standInsFor } from "./held.js";
import { suppliedAmong, undatedNote, unrotatedNote, withdrawnProblem } from "./supplied.js";

/** Where the manifest of a Secret comes from that only `live.generated` has asked for. */
export const GENERATED_PLACE = "derive: live.generated";

export const isAddedByUs = (place: Place): boolean => place === GENERATED_PLACE || place === CALLS_PLACE;

export function derive(checked: CheckedInput, context: Context, changing: ReadonlyIdentityMap<Readiness>): Derived {
  if (context.desired.derive === undefined && context.owner.records.calls.length === 0) return NOT_DERIVED;
  const { asked, returned, wanted, problems } = withSafeRotations(context, { entropy: context.entropy, changing });
  const { objects, holds } = returned;
  // Of two for one object the later stays, and a refusal outweighs a hold.
  const held = IdentityMap.of(
    sortedBy(
      holds.map(({ problem }) => problem),
      ({ code, cause }) => `${code === "declined"} ${cause}`,
    ),
    ({ target }) => resolveRef(target, context),
  );
  const standIns = standInsFor(held, [checked.manifests, objects], context);
  const [unknown] = sortedBy([...asked.unknown, ...standIns.flatMap((each) => each.unknown ?? NONE)], ({ read }) =>
    canonical(read),
  );
  const values = asked.values.all;
  const others = (): Placed[] => [
    ...bearingOnValues(checked.manifests),
    ...checked.finalObjects,
    ...objects,
    ...standIns,
  ];
  const supplied = suppliedAmong(values, [checked.manifests, objects], context);
  const ours = values.filter((value) => !supplied.includes(value));
  const secrets = ours.length === 0 ? NONE : secretsFor(ours, supplied, others(), context);
  const [withdrawn] = asked.values.withdrawn;
  const seenSecrets = secretsSeen(asked, context).concat(secrets, asSecret(asked.results, uidOfCalls(context)));
  const awaitedCalls = wanted.calls.filter((call) => lacksResult(call) && asked.results.has(callKey(call)));
  const newValues = values.filter(({ isNew }) => isNew);
  const manifests = [...objects, ...secrets.map((object) => ({ object, place: GENERATED_PLACE })), ...wanted.manifests];
  return {
    manifests: [...manifests.filter((each) => !held.has(identityIn(each, context))), ...standIns],
    holds: held,
    unknown: unknown
      ? unknownProblem(context.owner.target, unknown)
      : withdrawn && withdrawnProblem(withdrawn, context),
    observed: [...new Map(asked.observed.map((each) => [canonical(each.scope), each])).values()],
    calls: wanted.calls,
    lastSafeguards: NONE,
    callsWithoutUndo: NONE,
    awaitedCalls,
    withResults: awaitedCalls.some((call) => context.failures.has(callStepId("make", call)))
      ? ifCallsSucceeded(asked, context)
      : undefined,
    foundUnready: asked.foundUnready || awaitsPods(returned, asked, context),
    foundMissing: asked.foundMissing,
    problems,
    notes: [...asked.values.unrotated.map(unrotatedNote), ...asked.values.undated.map(undatedNote)],
    foundReady: asked.foundReady,
    newValues,
    supplied: supplied.map(({ secret, key }) => [keyOf(secret), key]),
    ...(newValues.length === 0 || unknown !== undefined
      ? { consumers: NONE, consumingCalls: NONE }
      : consumersAmong(returned, asked, context)),
    secrets: seenSecrets,
    provenance: seenSecrets.length === 0 ? NOT_DERIVED.provenance : traced(returned, asked, seenSecrets, context),
    wakeAt: asked.times.length === 0 ? undefined : asked.times.reduce((one, other) => Math.min(one, other)),
    // `derive` may have thrown only because an object was not read yet, so its errors count once all are read.
    errors: asked.unknown.length > 0 || withdrawn ? NONE : [...new Set([...returned.errors, ...asked.errors])],
  };
}

/**
 * A deleted owner wants nothing that `derive` returns. But its last work may quote a Secret that `derive` reads, and its last
 * spec may have dropped an `undo` that is still on record, or may keep what the live objects do not.
 */
export function deriveWhileDeleted({ manifests }: CheckedInput, context: Context): Derived {
  const { desired, owner } = context;
  const safeguardsAmong = (all: readonly Placed[]): ApiObject[] =>
    all.flatMap(({ object }) => (object.kind === "StatefulSet" || keepChoice(object) ? object : NONE));
  if (desired.derive === undefined) return { ...NOT_DERIVED, lastSafeguards: safeguardsAmong(manifests) };
  const asked = forDeletedOwner(context);
  const { calls, objects } = callDerive(asked, context);
  // It may have thrown before it came to a Secret that the user has supplied.
  for (const [key] of owner.records.supplied) {
    const { namespace, name = "" } = parseKey(key) ?? {};
    if (name !== "") asked.checking(() => asked.live.get({ apiVersion: "v1", kind: "Secret", namespace, name }));
  }
  const callsWithoutUndo = calls.filter(({ undo }) => undo === undefined).map(callKey);
  return {
    ...NOT_DERIVED,
    secrets: secretsSeen(asked, context),
    callsWithoutUndo,
    lastSafeguards: safeguardsAmong([...manifests, ...objects]),
  };
}

/** For a deleted owner. */
export function derivesNothing(context: Context): boolean {
  const { objects, holds } = callDerive(forDeletedOwner(context), context);
  return objects.length + holds.length === 0;
}

const forDeletedOwner = (context: Context): Questions =>
  new Questions(context, { entropy: "unused", changing: new IdentityMap() });

const uidOfCalls = (context: Context): string | undefined =>
  context.owner.records.calls.length === 0 ? undefined : context.view.held(callsSecretOf(context))?.metadata.uid;

function secretsSeen({ observed }: Questions, { owner }: Context): ApiObject[] {
  return [...observed.flatMap(({ found }) => found), owner.object].filter(
    (object) => isSecret(object) && object.metadata.name !== internalName(owner),
  );
}

/**
 * A value may open the data in any claim, so its Secret is kept if a claim will outlive the owner. It then stays kept,
 * because a claim that has left the spec is still there. The caller's own choice on the Secret comes first.
 */
function secretsFor(
  values: readonly Value[],
  supplied: readonly Value[],
  manifests: readonly Placed[],
  context: Context,
): ApiObject[] {
  const hasData = leaveData(
    manifests.map(({ object }) => object),
    context,
  );
  const chosen = IdentityMap.of(
    manifests.filter(({ object }) => isSecret(object) && keepChoice(object) !== undefined),
    (each) => identityIn(each, context),
  );
  return [...groupBy(values, ({ secret }) => keyOf(secret)).values()].map((all) => {
    const [{ secret }] = all;
    const live = context.view.held(secret);
    const opensData = all.some(({ keep }) => keep) && (hasData || (live !== undefined && choice(live, KEEP) === true));
    const manifest = secretOf(all, opensData && !chosen.has(secret));
    // A Secret that has some of the values is the user's, and only lacks a key.
    return supplied.some((each) => sameIdentity(each.secret, secret))
      ? withValues(manifest, [[["metadata", "annotations", ADOPT], "false"]])
      : manifest;
  });
}

export function identityIn({ object }: Placed, context: Context): Identity {
  return resolveRef(refOf(object), context);
}

/**
 * Finds what uses a new generated value. `derive` may have encoded or hashed the value, so searching for its text would miss
 * some. Instead `derive` is called again with other values, and the objects and calls that change are the users.
 */
function consumersAmong(
  { objects, calls }: Returned,
  { assumed }: Questions,
  context: Context,
): Pick<Derived, "consumers" | "consumingCalls"> {
  const textOf = (value: unknown): string | undefined => toUndefined(tryCatch(() => JSON.stringify(value)));
  const other = callDerive(new Questions(context, { ...assumed, entropy: "other entropy" }), context);
  const others = new Set([...other.objects.map(({ object }) => object), ...other.calls].map(textOf));
  const differs = (value: unknown): boolean => textOf(value) === undefined || !others.has(textOf(value));
  return {
    consumers: objects.filter(({ object }) => differs(object)).map((each) => identityIn(each, context)),
    consumingCalls: calls.filter(differs),
  };
}

function traced(
  returned: Returned,
  { assumed, results }: Questions,
  secrets: readonly ApiObject[],
  context: Context,
): Provenance {
  const aside = extended(context, { view: context.view.aside() });
  const outputWith = (only?: ReadonlySet<string>): Output => {
    const asked = new Questions(aside, { ...assumed, results });
    return outputOf(callDerive(asked, aside, withScrambledSecrets(asked.live, only)), aside);
  };
  const output = outputOf(returned, context);
  // A render function may have read the owner before `derive` ran.
  const found = provenanceOf(output, outputWith(), secrets, [context.owner.object].filter(isSecret));
  return { ...found, salts: saltsOfJobs(output, found, secrets, outputWith) };
}

function outputOf({ objects, holds }: Returned, context: Context): Output {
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
      ({ problem }) => resolveRef(problem.target, context),
      ({ text }) => text,
    ),
  };
}
