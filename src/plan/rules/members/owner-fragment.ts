// The fields that we apply to the owner itself.
import { isLeft, left, right } from "fp-ts/lib/Either.js";
import { setAt, union } from "../../../diff/field-set.js";
import { applyEntry, entriesOf, fieldsOfEntry, isOn, ownsMetadata, type Entries } from "../../../diff/managers.js";
import { FRAGMENT_DIGEST, PART_OF } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import { NONE } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import type { Problem } from "../../../model/problem.js";
import { isRetired, type Context } from "../../input/context.js";
import { targetOf, type Member } from "../../input/member.js";
import type { Owner } from "../../input/owner.js";
import { malformedProblem } from "../../tasks/problems.js";
import { result } from "../../tasks/result.js";
import type { Work } from "../../tasks/task.js";
import type { Facts, SetRule } from "../facts.js";
import { render } from "./body.js";
import { partOwned } from "./owned.js";
import { immutableProblem } from "./replace.js";
import { NO_STAMPS, stampValues } from "./stamps.js";
import { isImmutable, planUpdate } from "./update.js";
import { verdictOf, type Verdict } from "./verdict.js";

interface FragmentPlan extends Verdict {
  /** The owner's `managedFields` once former managers are folded in. That fold opens the plan. */
  readonly entries: Entries;
}

/** Without a fragment, the fields that an earlier one set may still have to go. */
export const ownerFragment: SetRule = (facts) => {
  const { task, notes, entries } = planFragment(facts.wanted.get(facts.owner.identity), facts);
  const records = entries === entriesOf(facts.owner.object) ? NONE : [{ managedFields: entries }];
  return result({ tasks: task === undefined ? NONE : [task], notes, records });
};

function planFragment(fragment: Member | undefined, input: Facts): FragmentPlan {
  const { owner, manager } = input;
  const stamps = fragment === undefined ? NO_STAMPS : stampValues(fragment, input);
  const live = owner.object;
  const entries = entriesOf(live);
  const ours = applyEntry(entries, manager);
  const isAlsoMember = ownsMetadata(ours, "labels", PART_OF);
  const given = fragment !== undefined && !saysNothing(fragment.manifest) ? fragment : undefined;
  const declared = !isTerminating(live) ? given : isAlsoMember ? undefined : withoutDroppedFinalizers(fragment, input);
  const hasLeftovers =
    ownsMetadata(ours, "annotations", FRAGMENT_DIGEST) ||
    entries.some(
      (entry) =>
        isOn(entry, undefined) &&
        entry.manager !== manager &&
        isRetired(input, entry.manager) &&
        "f:metadata" in fieldsOfEntry(entry),
    );
  if (declared === undefined && (!hasLeftovers || isAlsoMember || isTerminating(live)))
    return { live: undefined, task: undefined, needsTeardown: false, notes: NONE, entries };

  const member = declared ?? emptyFragment(owner);
  const only = (work: Work): FragmentPlan => ({ ...verdictOf(member, undefined, { work }), entries });
  if (member.malformed !== undefined) return only(left(malformedProblem(targetOf(member), member.malformed)));
  if (isLeft(stamps)) return only(stamps);
  if (isAlsoMember) return only(left(erasureProblem(input)));

  const rendered = declared ? render(member, live, stamps.right, input) : { body: member.manifest, bindings: NONE };
  const update = planUpdate(member, live, rendered, false, input);
  if (isLeft(update)) {
    const remedy = "Take the change out of the owner's fragment.";
    return only(left(isImmutable(update.left) ? { ...immutableProblem(member, update.left), remedy } : update.left));
  }
  const { steps, expected, notes, entries: folded } = update.right;
  return {
    ...verdictOf(member, undefined, { work: right(steps), expected, notes }),
    entries: steps.length === 0 || folded === entries ? folded : markedAsFragment(folded, manager),
  };
}

function saysNothing({ metadata, ...rest }: ApiObject): boolean {
  return Object.keys(rest).length === 2 && Object.keys(metadata).every((key) => key === "name" || key === "namespace");
}

/** A terminating owner keeps the fields that we gave it. Only finalizers that its fragment has dropped are taken off. */
function withoutDroppedFinalizers(fragment: Member | undefined, { owner, manager }: Context): Member | undefined {
  const ours = applyEntry(entriesOf(owner.object), manager);
  if (ours === undefined || !ownsMetadata(ours, "annotations", FRAGMENT_DIGEST)) return undefined;
  const owned = partOwned(owner.object, [ours], owner.kind);
  const held = owned.metadata.finalizers ?? [];
  const finalizers = held.filter((finalizer) => fragment?.manifest.metadata.finalizers?.includes(finalizer));
  if (finalizers.length === held.length) return undefined;
  const manifest = withValues(owned, [[["metadata", "finalizers"], finalizers.length === 0 ? undefined : finalizers]]);
  return { ...emptyFragment(owner), manifest };
}

/** Applying only a name gives up every field. */
function emptyFragment({ identity, target, object, kind: type }: Owner): Member {
  const { apiVersion, kind, ...metadata } = target;
  const manifest = { apiVersion, kind, metadata };
  const sound = { index: -1, given: undefined, malformed: undefined, unknownKind: undefined, held: undefined };
  return { ...identity, type, manifest, stored: object, isOwner: true, atRest: false, place: "owner", ...sound };
}

/** If we stop between the fold and the apply, this path tells the next pass that the folded fields are a fragment's. */
function markedAsFragment(entries: Entries, manager: string): Entries {
  const ours = applyEntry(entries, manager);
  const mark = setAt(["metadata", "annotations", FRAGMENT_DIGEST], {});
  return entries.map((entry) => (entry === ours ? { ...entry, fieldsV1: union(fieldsOfEntry(entry), mark) } : entry));
}

function erasureProblem({ owner, manager }: Context): Problem {
  return {
    code: "owner-is-member",
    target: owner.target,
    cause: `${manager} applied it as a member of another set, and applying a fragment under that name would erase the rest`,
    remedy: "Give the two controllers different manager names, or move the fields into the member's manifest.",
  };
}
