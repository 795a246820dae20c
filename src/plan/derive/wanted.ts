// All that the owner wants now: its objects and derived ones while it lives, and those of `finalize` once it is deleted.
import { anyHasUndo } from "../../model/calls.js";
import type { InputError } from "../../model/decode/input-error.js";
import type { Placed } from "../../model/decode/read-objects.js";
import { FINALIZES, PAUSED, RUN_ONCE } from "../../model/format.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../model/identity-map.js";
import { extended, withMetadata } from "../../model/json/copy.js";
import { isTerminating } from "../../model/object.js";
import type { Readiness } from "../../model/readiness.js";
import type { CheckedInput } from "../input/check.js";
import { isPaused, type Context, type PlanInput } from "../input/context.js";
import type { Derived } from "../input/derived.js";
import { anchorManifest, OBJECTS, partsLeft, skipsLastWork, WANTED } from "../input/finalize.js";
import type { Wanted } from "../input/member.js";
import { isOwnerItself, type Owner } from "../input/owner.js";
import { collectWanted, invalid } from "../input/wanted.js";
import { derive, derivesNothing, identityIn, isAddedByUs, deriveWhileDeleted } from "./derive.js";

const NOTHING_CHANGES = new IdentityMap<Readiness>();

/** Calls `collect`, unless it has the answer already. */
export type Collector = (derived: Derived, context: Context, collect: () => Wanted) => Wanted;

export function inputFor(
  checked: CheckedInput,
  given: Context,
  changing: ReadonlyIdentityMap<Readiness> = NOTHING_CHANGES,
  collector?: Collector,
): PlanInput {
  // A terminating owner wants no members, so no mistake in them can hold up its deletion.
  if (isTerminating(given.owner.object))
    return whileDeleted(
      checked,
      doubting(checked, given, () => derivesNothing(given)),
    );
  const derived = derive(checked, given, changing);
  const undoing = anyHasUndo(derived.calls) ? extended(given, { hasLastWork: true }) : given;
  const context = doubting(checked, undoing, () => derived.manifests.every(({ place }) => isAddedByUs(place)));
  const collect = (): Wanted => {
    const more = [...derived.manifests, ...anchorManifest(context)];
    const holds = derived.holds.values().length === 0 ? undefined : derived.holds;
    const listed = holds
      ? checked.manifests.filter((each) => !holds.has(identityIn(each, context)))
      : checked.manifests;
    return collectWanted(more.length === 0 ? listed : listed.concat(more), context, holds);
  };
  return extended(context, { derived, wanted: collector ? collector(derived, context, collect) : collect() });
}

/** An empty render is more often a bug than a wish, so it does not show that a `finalize` or a pause has left the spec. */
function doubting({ manifests }: CheckedInput, context: Context, derivesNoObject: () => boolean): Context {
  const { desired, owner, policy } = context;
  const lacksFinalize = desired.finalize === undefined && owner.records.finalized.includes(WANTED);
  const lacksPause = isTerminating(owner.object) && owner.object.metadata.annotations?.[PAUSED] !== undefined;
  if (!(lacksFinalize || lacksPause) || policy.allowEmpty || isPaused(context)) return context;
  if (isTerminating(owner.object) && (skipsLastWork(context) || desired.finalize !== undefined)) return context;
  const isEmpty = manifests.every(({ object }) => isOwnerItself(object, owner)) && derivesNoObject();
  return isEmpty ? extended(context, { hasLastWork: true, isRenderInDoubt: true }) : context;
}

function whileDeleted(checked: CheckedInput, context: Context): PlanInput {
  const fragments = checked.manifests.filter(({ object }) => isOwnerItself(object, context.owner));
  const final =
    partsLeft(context)[0] === OBJECTS
      ? checked.finalObjects.map((each) => markedFor(context.owner, runningOnce(each)))
      : [];
  return extended(context, {
    derived: deriveWhileDeleted(checked, context),
    wanted: collectWanted([...fragments, ...final], context),
  });
}

/** So that a Job with a TTL is not made again, and one that has failed is run again once it is corrected. */
export function runningOnce({ object, place }: Placed): Placed {
  const annotations = { [RUN_ONCE]: "true", ...object.metadata.annotations };
  return {
    object: object.kind === "Job" && object.apiVersion === "batch/v1" ? withMetadata(object, { annotations }) : object,
    place,
  };
}

function markedFor({ uid = "" }: Owner, { object, place }: Placed): Placed {
  return { object: withMetadata(object, { annotations: { ...object.metadata.annotations, [FINALIZES]: uid } }), place };
}

/** An earlier run of such a Job would pass for the last one. */
export function repeatedJobs({ finalObjects }: CheckedInput, input: PlanInput): InputError[] {
  const error = { cause: "a member has this name too", remedy: "Give the Job of `finalize` a name of its own." };
  return finalObjects
    .filter((each) => each.object.kind === "Job" && input.wanted.has(identityIn(each, input)))
    .map((each) => invalid(each, { field: "metadata.name", ...error }));
}
