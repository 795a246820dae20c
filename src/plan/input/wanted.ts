// From the caller's manifests to one normalised member for each identity.
import { isLeft, left } from "fp-ts/lib/Either.js";
import { mergeFragments, type Fragment } from "../../diff/merge-fragments.js";
import { cleaned, declaredPart } from "../../diff/normalise.js";
import { labelOf, type Checked, type FieldError, type InputError } from "../../model/decode/input-error.js";
import { formatPlace, tryWalk, type Placed } from "../../model/decode/read-objects.js";
import { OPTIONAL } from "../../model/format.js";
import { IdentityMap, type ReadonlyIdentityMap } from "../../model/identity-map.js";
import { isObject, NONE } from "../../model/json/json.js";
import { observedKind } from "../../model/kinds/custom.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { ApiObject } from "../../model/object.js";
import { groupBy, sortedBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import { withoutRecords } from "../../model/records.js";
import { describe, identityOf, keyOf, makeRef, sameIdentity } from "../../model/ref.js";
import { unknownProblem } from "../tasks/problems.js";
import type { Existing } from "./at-rest.js";
import { choice, choiceErrors } from "./choices.js";
import type { Context } from "./context.js";
import { byKindAndNamespace } from "./grouping.js";
import { withoutInherited } from "./inherited.js";
import { stampsAtRest } from "./live-stamps.js";
import { targetOf, type Member, type Wanted } from "./member.js";

export function collectWanted(
  manifests: readonly Placed[],
  context: Context,
  holds?: ReadonlyIdentityMap<Problem>,
): Wanted {
  const byIdentity = new IdentityMap<Member>();
  const firsts: Member[] = [];
  const repeats: Member[] = [];
  const types = new Set<Kind>();
  const statusFragments: Fragment[] = [];
  const errors: InputError[] = [];
  const leftOut: Member[] = [];
  for (const given of byKindAndNamespace(manifests)) {
    const read = toMember(given, firsts.length, context, holds);
    if (isLeft(read)) {
      errors.push(...read.left);
      continue;
    }
    const member = read.right;
    if (member.unknownKind !== undefined && isLeftOut(member, context)) leftOut.push(member);
    if (member.manifest.metadata.annotations !== undefined)
      errors.push(...choiceErrors(member.manifest).map((error) => invalid(given, error)));
    const { status } = given.object;
    if (member.isOwner && member.type.hasStatus && isObject(status))
      statusFragments.push({ value: status, place: given.place });
    const first = byIdentity.set(member, member);
    (first === undefined ? firsts : repeats).push(member);
    if (first === undefined) types.add(member.type);
    else byIdentity.set(first, first);
  }
  if (leftOut.length > 0) return without(leftOut, [...firsts, ...repeats], manifests, context, holds);
  for (const [first, rest] of groupBy(repeats, (member) => byIdentity.get(member) ?? member)) {
    const { member, conflicts } = merged(first, rest);
    byIdentity.set(first, member);
    errors.push(...conflicts);
  }
  const all = repeats.length === 0 ? firsts : firsts.map((first) => byIdentity.get(first) ?? first);
  return wantedOf(all, byIdentity, { types: [...types], statusFragments, errors });
}

/** If the kind is served in another version, the member may exist, and leaving it out would prune it. */
function isLeftOut(member: Member, { view }: Context): boolean {
  const isUnserved = member.unknownKind?.code === "unknown-kind";
  return isUnserved && choice(member.manifest, OPTIONAL) === true && view.kind(member).state === "absent";
}

/** Collects again, because one fragment can make an object optional, and the others must go with it. */
function without(
  leftOut: readonly Member[],
  all: readonly Member[],
  manifests: readonly Placed[],
  context: Context,
  holds: ReadonlyIdentityMap<Problem> | undefined,
): Wanted {
  const unserved = IdentityMap.of(leftOut, (member) => member);
  const dropped = new Set(all.flatMap((member) => (unserved.has(member) ? member.given : undefined)));
  const wanted = collectWanted(
    manifests.filter((each) => !dropped.has(each)),
    context,
    holds,
  );
  return { ...wanted, leftOut: sortedBy(unserved.values(), keyOf).map(targetOf) };
}

/** A function of its own, so that these closures keep no context, and with it no snapshot, alive. */
function wantedOf(
  all: readonly Member[],
  byIdentity: ReadonlyIdentityMap<Member>,
  { types, statusFragments, errors }: Pick<Wanted, "types" | "statusFragments" | "errors">,
): Wanted {
  return {
    size: all.length,
    types,
    has: byIdentity.has.bind(byIdentity),
    get: byIdentity.get.bind(byIdentity),
    ofKind: byIdentity.ofKind.bind(byIdentity),
    values: () => all,
    leftOut: NONE,
    statusFragments,
    errors,
  };
}

/** The member that `collectWanted` would make if the snapshot held `stored` under its identity. */
export function withStored(member: Member, stored: ApiObject | undefined, context: Context): Member {
  const { given, group, kind, namespace, name, type } = member;
  if (given === undefined || member.isOwner || member.unknownKind) return { ...member, stored };
  const existing = stored && { group, kind, namespace, name, type, live: stored };
  return {
    ...member,
    stored,
    ...cleanUnlessAtRest(declaredPart(given.object, type, namespace), type, existing, context),
  };
}

function toMember(
  given: Placed,
  index: number,
  context: Context,
  holds: ReadonlyIdentityMap<Problem> | undefined,
): Checked<Member> {
  const { object, place } = given;
  const { type, unknownKind } = typeOf(object, context);
  const namespace = type.namespaced ? object.metadata.namespace || context.namespace : "";
  if (type.namespaced && namespace === "") return left([invalid(given, NO_NAMESPACE)]);
  const { group, kind } = type;
  const { name } = object.metadata;
  const identity = { group, kind, namespace, name };
  const isOwner = sameIdentity(identity, context.owner.identity);
  const stored = context.view.held(identity);
  const existing =
    stored && !isOwner && !unknownKind ? { group, kind, namespace, name, type, live: stored } : undefined;
  return tryWalk(place, object, (): Member => {
    // A fragment that was copied from the live owner must not apply the inventory.
    const declared = declaredPart(isOwner ? withoutRecords(object) : object, type, namespace);
    const { manifest, malformed, atRest, liveStamps } = cleanUnlessAtRest(declared, type, existing, context);
    return {
      group,
      kind,
      namespace,
      name,
      index,
      type,
      manifest,
      stored,
      isOwner,
      atRest,
      liveStamps,
      given,
      place,
      malformed,
      unknownKind,
      held: holds?.get(identity),
    };
  });
}

/** A manifest at rest was clean when it was applied. A custom kind's schema can change, so it is cleaned anyway. */
function cleanUnlessAtRest(
  declared: ApiObject,
  type: Kind,
  existing: Existing | undefined,
  context: Context,
): Pick<Member, "manifest" | "malformed" | "atRest" | "liveStamps"> {
  const asDeclared = existing && !type.custom ? stampsAtRest(declared, existing, context) : undefined;
  if (asDeclared !== undefined)
    return { manifest: declared, malformed: undefined, atRest: true, liveStamps: asDeclared };
  const { value, malformed, mayHaveMarks } = cleaned(declared, type);
  const plain = mayHaveMarks ? withoutInherited(value, type, existing?.live) : value;
  // Without its marks, a map may be empty, and a clean manifest has no empty maps.
  const manifest = plain === value ? value : cleaned(plain, type).value;
  const isWorthTrying = existing !== undefined && malformed === undefined && (type.custom || manifest !== declared);
  const liveStamps = isWorthTrying ? stampsAtRest(manifest, existing, context) : undefined;
  return { manifest, malformed, atRest: liveStamps !== undefined, liveStamps };
}

const NO_NAMESPACE: FieldError = {
  field: "metadata.namespace",
  cause: "it is missing, and the owner has none to lend",
  remedy: "Set it, or set `namespace` beside `objects`.",
};

export function invalid({ object, place }: Placed, error: FieldError): InputError {
  return { code: "invalid", at: [formatPlace(place)], object: labelOf(object), ...error };
}

function typeOf(object: ApiObject, { view, owner, namespace }: Context): { type: Kind; unknownKind?: Problem } {
  const { apiVersion, kind, metadata } = object;
  const defined = view.catalog.defined(apiVersion, kind);
  if (defined !== undefined) return { type: defined };
  if (kind === owner.kind.kind && apiVersion === owner.kind.apiVersion) return { type: owner.kind };
  const found = view.kind(identityOf(object), apiVersion);
  if (found.state === "present") return { type: found.kind };

  // Another version of the kind still tells its scope, and so which live object this manifest protects from pruning.
  const others = view.catalog.versions(identityOf(object));
  const home = metadata.namespace || namespace;
  const namespaced = (others[0] ?? view.catalog.observed(identityOf(object)))?.namespaced ?? Boolean(home);
  const type = { ...observedKind(object), namespaced };
  const target = makeRef(apiVersion, kind, namespaced ? home : "", metadata.name);
  if (found.state === "unknown") return { type, unknownKind: unknownProblem(target, found) };
  const cause = `nothing defines ${kind} in ${apiVersion}`;
  const remedy =
    others.length > 0
      ? `Use ${others.map((other) => other.apiVersion).join(" or ")}.`
      : "Check the spelling. For a custom kind, add its CRD to the objects, or install it and let the snapshot see it.";
  return { type, unknownKind: { code: "unknown-kind", target, cause, remedy } };
}

function merged(first: Member, rest: readonly Member[]): { member: Member; conflicts: readonly InputError[] } {
  const parts = [first, ...rest];
  const fragments = parts.map(({ manifest, place }) => ({ value: manifest, place }));
  const { value, errors } = mergeFragments(fragments, first.type.schema, describe(first));
  const malformed = parts.find((part) => part.malformed !== undefined)?.malformed;
  return {
    member: {
      ...first,
      manifest: value as ApiObject,
      given: undefined,
      fragments: parts.map(({ manifest }) => manifest),
      atRest: false,
      malformed,
    },
    conflicts: errors,
  };
}
