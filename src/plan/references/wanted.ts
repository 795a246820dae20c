// The references of each wanted object, and an order in which a body can use the replies to the writes before it.
import { isLeft, right } from "fp-ts/lib/Either.js";
import type { InputError } from "../../model/decode/input-error.js";
import { formatPlace } from "../../model/decode/read-objects.js";
import { NONE, sorted } from "../../model/json/json.js";
import { describe, keyOf, sameIdentity } from "../../model/ref.js";
import { holdsData } from "../input/choices.js";
import type { PlanInput } from "../input/context.js";
import { isOnlyNamed, type Member, type Wanted } from "../input/member.js";
import { placeStamps, saltsAmong, type PlacedStamp, type Source, type Stamps } from "../input/stamps.js";
import { sortByNeeds, type Sorted } from "../tasks/sort.js";
import { declarationErrors } from "./declared.js";
import { neighboursOf } from "./neighbours.js";
import { MENTIONED, type Reference } from "./reference.js";
import { referencesOf } from "./references.js";

interface Referrer {
  readonly member: Member;
  readonly references: readonly Reference[];
}

/** How the members depend on each other and on other objects. It follows from their manifests alone. */
export interface Links {
  /** Each member comes after those that it has a hard edge to. */
  readonly ordered: readonly Member[];
  /** Everything that a member's manifest refers to, and the sources of its stamps. */
  readonly referencesOf: (member: Member) => readonly Reference[];
  readonly stampsOf: (member: Member) => readonly PlacedStamp[] | undefined;
  readonly errors: readonly InputError[];
}

export function findLinks(input: PlanInput): Links {
  const { wanted } = input;
  const { stamps, errors: stampErrors } = placeStamps(input);
  const neighbours = neighboursOf(
    (identity) => wanted.get(identity)?.manifest,
    (groupKind, namespace) => wanted.ofKind(groupKind, namespace).map(({ manifest }) => manifest),
  );
  const referrers: Referrer[] = [];
  const errors = [...stampErrors];
  for (const member of wanted.values()) {
    for (const error of declarationErrors(member, input)) errors.push(error);
    const found = isOnlyNamed(member) ? right(NONE) : referencesOf(member.manifest, member.type, neighbours, input);
    if (isLeft(found)) errors.push(...found.left);
    const references = isLeft(found) ? NONE : found.right;
    referrers.push({
      member,
      references: stamps.size === 0 ? references : withSources(references, stamps.get(member.index) ?? NONE, input),
    });
  }
  const { ordered, cycles } = inOrder(referrers, wanted);
  return linksOf(
    ordered.map(({ member }) => member),
    referrers,
    stamps,
    [...errors, ...cycles.map(cycleError)],
  );
}

/** A function of its own, so that these closures keep no context, and with it no snapshot, alive. */
function linksOf(
  ordered: readonly Member[],
  referrers: readonly Referrer[],
  stamps: Stamps,
  errors: readonly InputError[],
): Links {
  return {
    ordered,
    referencesOf: ({ index }) => referrers[index]?.references ?? NONE,
    stampsOf: ({ index }) => stamps.get(index),
    errors,
  };
}

/** A workload follows the sources of its stamps. It needs the reply to a source's write for a resourceVersion, or for the
 * uid that salts a stamp. A source that its pod marks optional may be absent.
 */
function withSources(
  references: readonly Reference[],
  stamps: readonly PlacedStamp[],
  input: PlanInput,
): readonly Reference[] {
  const toSource = (source: Source, { value, sources }: PlacedStamp): Reference => {
    const isOptional = references.some((each) => each.relation === MENTIONED && sameIdentity(each, source));
    const whenAbsent = isOptional ? "ignore" : "report";
    const isBound = value !== "content" || saltsAmong(sources, input).includes(source);
    return { ...source, relation: { edge: isBound ? "hard" : "soft", whenAbsent } };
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
      const member = each.relation.edge === "hard" ? wanted.get(each) : undefined;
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
