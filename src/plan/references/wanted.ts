// The references of each wanted object, and an order in which a body can use the replies to the writes before it.
import { isLeft } from "fp-ts/lib/Either.js";
import { cachedByObject } from "../../model/cache.js";
import type { InputError } from "../../model/decode/input-error.js";
import { formatPlace } from "../../model/decode/read-objects.js";
import { NONE, sorted } from "../../model/json/json.js";
import { describe, keyOf, sameIdentity } from "../../model/ref.js";
import { holdsData } from "../input/choices.js";
import type { PlanInput } from "../input/context.js";
import type { Member, Wanted } from "../input/member.js";
import type { PlacedStamp, Source, Stamps } from "../input/stamps.js";
import { sortByNeeds, type Sorted } from "../tasks/sort.js";
import { declarationErrors } from "./declared.js";
import { neighboursOf, type Neighbours } from "./neighbours.js";
import { MENTIONED, type Reference } from "./reference.js";
import { referencesOf } from "./references.js";

export interface Referrer {
  readonly member: Member;
  readonly references: readonly Reference[];
}

export interface Referrers {
  /** Each follows the members that it has a hard edge to. */
  readonly ordered: readonly Referrer[];
  readonly errors: readonly InputError[];
}

function neighboursAmong(members: Wanted["byIdentity"]): Neighbours {
  return neighboursOf(
    (identity) => members.get(identity)?.manifest,
    (groupKind, namespace) => members.ofKind(groupKind, namespace).map(({ manifest }) => manifest),
  );
}

/** `replan` uses the indexes again. For a few members, keeping them costs the garbage collector more than it saves. */
const cachedNeighboursAmong = cachedByObject(neighboursAmong);
const FEW_MEMBERS = 100;

export function findReferences(input: PlanInput, stamps: Stamps, all = input.wanted.all): Referrers {
  const { resting, byIdentity } = input.wanted;
  const isSmall = resting === undefined && input.wanted.all.length <= FEW_MEMBERS;
  const neighbours = (isSmall ? neighboursAmong : cachedNeighboursAmong)(resting?.earlier ?? byIdentity);
  const referrers: Referrer[] = [];
  const errors: InputError[] = [];
  for (const member of all) {
    for (const error of declarationErrors(member, input)) errors.push(error);
    const found = referencesOf(member.manifest, member.type, neighbours, input);
    if (isLeft(found)) errors.push(...found.left);
    const references = isLeft(found) ? NONE : found.right;
    referrers.push({
      member,
      references: stamps.size === 0 ? references : withSources(references, stamps.get(member)),
    });
  }
  const { ordered, cycles } = inOrder(referrers, input.wanted);
  return { ordered, errors: [...errors, ...cycles.map(cycleError)] };
}

/** A workload follows the sources of its stamps. One that its pod marks optional may be absent. */
function withSources(references: readonly Reference[], stamps: readonly PlacedStamp[] = NONE): readonly Reference[] {
  const toSource = (source: Source, { value }: PlacedStamp): Reference => {
    const isOptional = references.some((each) => each.relation === MENTIONED && sameIdentity(each, source));
    const whenAbsent = isOptional ? "ignore" : "report";
    return { ...source, relation: { edge: value === "content" ? "soft" : "hard", whenAbsent } };
  };
  return references.concat(stamps.flatMap((stamp) => stamp.sources.map((source) => toSource(source, stamp))));
}

const needsReply = ({ relation }: Reference): boolean => relation.edge === "hard" && !relation.presenceSuffices;
const needsReplies = ({ references }: Referrer): boolean => references.some(needsReply);

/** Most members need only their Namespace or CRD, which give a body no value and seldom need anything themselves. */
function inOrder(referrers: readonly Referrer[], wanted: Wanted): Sorted<Referrer> {
  const dependents = referrers.filter(needsReplies);
  if (dependents.length === 0) return { ordered: referrers, cycles: [] };
  const canCycleThroughContainers = dependents.some(({ member }) => holdsData(member));
  const free = canCycleThroughContainers ? [] : referrers.filter((each) => !needsReplies(each));
  const sorting = canCycleThroughContainers ? referrers : dependents;

  const byMember = new Map(sorting.map((each) => [each.member, each]));
  const { ordered, cycles } = sortByNeeds(sorting, ({ references }) =>
    references.flatMap((each) => {
      // The owner is there before any member, so naming it orders nothing.
      const member = each.relation.edge === "hard" ? wanted.byIdentity.get(each) : undefined;
      return (member !== undefined && !member.isOwner && byMember.get(member)) || [];
    }),
  );
  return { ordered: free.concat(ordered), cycles };
}

const MAX_CYCLE_LENGTH_SHOWN = 20;

function cycleError(cycle: readonly Referrer[]): InputError {
  const keys = cycle.map(({ member }) => keyOf(member));
  const start = keys.indexOf(sorted(keys)[0] ?? "");
  const shown = [...cycle.slice(start), ...cycle.slice(0, start)].slice(0, MAX_CYCLE_LENGTH_SHOWN);
  const more = cycle.length - shown.length;
  const names = [...shown.map(({ member }) => describe(member)), ...(more > 0 ? [`${more} more`] : [])];
  return {
    code: "cycle",
    at: shown.map(({ member }) => formatPlace(member.place)),
    object: names[0],
    cause: `these objects form a cycle, each needing the next: ${[...names, names[0]].join(" -> ")}`,
    remedy: "Remove one of the depends-on annotations, ownerReferences or dependencies that close it.",
  };
}
