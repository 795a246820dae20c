// The references of each wanted object, and an order in which a body can use the replies to the writes before it.
// test/property/shortcuts.long.test.ts holds these references equal to those that `referencesOf` finds.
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
import { declarationErrors, declaresReferences, dependsOn } from "./declared.js";
import { neighboursOf, type Neighbours } from "./neighbours.js";
import { MENTIONED, reference, type Reference } from "./reference.js";
import { inferredReferences, namedByPod, referencesOf } from "./references.js";

/** By the `index` of the member. */
type References = (readonly Reference[] | undefined)[];

/** How the members depend on each other and on other objects. It follows from their manifests alone. */
export interface Links {
  /** Each member comes after those that it has a hard edge to. */
  readonly ordered: readonly Member[];
  /** Everything that a member's manifest refers to, and the sources of its stamps. */
  readonly referencesOf: (member: Member) => readonly Reference[];
  /** Some of those, which are quicker to find: at least the ones whose absence matters. */
  readonly requiredBy: (member: Member) => readonly Reference[];
  readonly stampsOf: (member: Member) => readonly PlacedStamp[] | undefined;
  readonly errors: readonly InputError[];
}

/**
 * Declared references and stamps are found at once, because they can cause input errors, and decide in which order the members
 * are planned. The references that follow from an object's kind are found only when a rule asks for them.
 */
export function findLinks(input: PlanInput): Links {
  const { wanted } = input;
  const { stamps, errors: stampErrors } = placeStamps(input);
  const neighbours = neighboursAmong(wanted);
  const known: References = wanted.values().map(() => undefined);
  const dependents: Member[] = [];
  const errors = [...stampErrors];
  for (const member of wanted.values()) {
    const placed = stamps.get(member.index);
    if (placed === undefined && !declaresReferences(member.manifest, input)) continue;
    const stated = dependsOn(member.manifest, input);
    for (const error of declarationErrors(member, stated, input)) errors.push(error);
    const found = isOnlyNamed(member)
      ? right(NONE)
      : referencesOf(member.manifest, member.type, neighbours, input, stated);
    if (isLeft(found)) errors.push(...found.left);
    const declared = isLeft(found) ? NONE : found.right;
    const references = (known[member.index] = placed ? withSources(declared, placed, input) : declared);
    if (references.some(needsReply)) dependents.push(member);
  }
  const links = lazyLinks(wanted.values(), known, stamps, neighbours);
  const { ordered, cycles } = inOrder(dependents, wanted, links.referencesOf);
  return { ...links, ordered, errors: [...errors, ...cycles.map(cycleError)] };
}

// These two are functions of their own, so that their closures keep no context, and with it no snapshot, alive.

export function neighboursAmong(wanted: Wanted): Neighbours {
  return neighboursOf(
    (identity) => wanted.get(identity)?.manifest,
    (groupKind, namespace) => wanted.ofKind(groupKind, namespace).map(({ manifest }) => manifest),
  );
}

function lazyLinks(
  members: readonly Member[],
  declared: Readonly<References>,
  stamps: Stamps,
  neighbours: Neighbours,
): Omit<Links, "ordered" | "errors"> {
  const known = [...declared];
  const find = (index: number, finder: typeof inferredReferences): readonly Reference[] => {
    const member = members[index];
    return member === undefined || isOnlyNamed(member) ? NONE : finder(member.manifest, member.type, neighbours);
  };
  const referencesAt = (index: number): readonly Reference[] => (known[index] ??= find(index, inferredReferences));
  return {
    referencesOf: ({ index }) => referencesAt(index),
    // A member that may be written will need all its references anyway.
    requiredBy: ({ index, atRest }) => known[index] ?? (atRest ? find(index, namedByPod) : referencesAt(index)),
    stampsOf: ({ index }) => stamps.get(index),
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
    const { group, kind, namespace, name, apiVersion } = source;
    return reference({ edge: isBound ? "hard" : "soft", whenAbsent }, group, kind, namespace, name, apiVersion);
  };
  return references.concat(stamps.flatMap((stamp) => stamp.sources.map((source) => toSource(source, stamp))));
}

const needsReply = ({ relation }: Reference): boolean => relation.edge === "hard" && !relation.presenceSuffices;

/** Most members need only their Namespace or CRD, which give a body no value and seldom need anything themselves. */
function inOrder(dependents: readonly Member[], wanted: Wanted, referencesOf: Links["referencesOf"]): Sorted<Member> {
  if (dependents.length === 0) return { ordered: wanted.values(), cycles: [] };
  const canCycleThroughContainers = dependents.some(holdsData);
  const sorting = canCycleThroughContainers ? wanted.values() : dependents;
  const isSorted = new Uint8Array(wanted.size);
  for (const { index } of sorting) isSorted[index] = 1;

  const { ordered, cycles } = sortByNeeds(sorting, wanted.size, (dependent) => {
    const needs: Member[] = [];
    for (const each of referencesOf(dependent)) {
      const member = each.relation.edge === "hard" ? wanted.get(each) : undefined;
      // The owner is there before any member, so naming it orders nothing.
      if (member !== undefined && !member.isOwner && isSorted[member.index]) needs.push(member);
    }
    return needs;
  });
  const free = wanted.values().filter(({ index }) => !isSorted[index]);
  return { ordered: free.concat(ordered), cycles };
}

const MAX_CYCLE_LENGTH_SHOWN = 20;

function cycleError(cycle: readonly Member[]): InputError {
  const keys = cycle.map(keyOf);
  const start = keys.indexOf(sorted(keys)[0] ?? "");
  const shown = [...cycle.slice(start), ...cycle.slice(0, start)].slice(0, MAX_CYCLE_LENGTH_SHOWN);
  const more = cycle.length - shown.length;
  const names = [...shown.map(describe), ...(more > 0 ? [`${more} more`] : [])];
  return {
    code: "cycle",
    at: shown.map(({ place }) => formatPlace(place)),
    object: names[0],
    cause: `these objects form a cycle, each needing the next: ${[...names, names[0]].join(" -> ")}`,
    remedy: "Remove one of the depends-on annotations, ownerReferences or dependencies that close it.",
  };
}
