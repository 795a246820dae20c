// From the caller's manifests to one normalised member for each identity.
import { mergeFragments } from "../../diff/merge-fragments.js";
import { cleaned, declaredPart } from "../../diff/normalise.js";
import { IdentityMap } from "../../model/identity-map.js";
import { labelOf, type InputError } from "../../model/decode/input-error.js";
import { isObject, type JsonObject } from "../../model/json/json.js";
import { observedKind } from "../../model/kinds/custom.js";
import type { Kind } from "../../model/kinds/kind.js";
import type { ApiObject } from "../../model/object.js";
import type { Problem } from "../../model/problem.js";
import { formatPlace, tryWalk, type Place } from "../../model/decode/read-objects.js";
import { describe, identityOf, refOf, sameIdentity } from "../../model/ref.js";
import { choiceFaults, type Fault } from "../choices.js";
import type { Context } from "../context.js";
import { withoutRecords } from "../owner/records.js";
import { unknownProblem } from "../problems.js";
import { isAtRest, marksOfSet, type Existing, type SetMarks } from "./at-rest.js";
import type { Member, Wanted } from "./member.js";

export interface Manifest {
  readonly object: ApiObject;
  readonly place: Place;
}

export function collectWanted(manifests: readonly Manifest[], context: Context): Wanted {
  const byIdentity = new IdentityMap<Member>();
  const firsts: Member[] = [];
  const repeated = new Map<Member, Member[]>();
  const statusFragments: { value: JsonObject; place: Place }[] = [];
  const marks = marksOfSet(context);
  for (const manifest of manifests) {
    const member = toMember(manifest, marks, context);
    if (member === undefined) continue;
    const { status } = manifest.object;
    if (isObject(status) && member.type.hasStatus && sameIdentity(member, context.owner.identity)) {
      statusFragments.push({ value: status, place: manifest.place });
    }
    const first = byIdentity.set(member, member);
    if (first === undefined) firsts.push(member);
    else {
      byIdentity.set(member, first);
      repeated.set(first, [...(repeated.get(first) ?? [first]), member]);
    }
  }
  for (const [first, parts] of repeated) byIdentity.set(first, merged(first, parts, context.errors));
  const all = repeated.size === 0 ? firsts : firsts.map((first) => byIdentity.get(first) ?? first);
  return { all, byIdentity, fragment: byIdentity.get(context.owner.identity), statusFragments };
}

function toMember(given: Manifest, marks: SetMarks, context: Context): Member | undefined {
  const { object, place } = given;
  const { errors, owner, view } = context;
  const { type, unplaceable } = typeOf(object, context);
  const namespace = type.namespaced ? object.metadata.namespace || context.namespace : "";
  if (type.namespaced && namespace === "") {
    errors.push(invalid(given, NO_NAMESPACE));
    return undefined;
  }
  const { group, kind } = type;
  const { name } = object.metadata;
  const identity = { group, kind, namespace, name };
  const isOwner = sameIdentity(identity, owner.identity);
  const stored = view.knowledge.store.get(identity);
  const existing =
    stored && !isOwner && !unplaceable ? { group, kind, namespace, name, type, live: stored } : undefined;
  const walked = tryWalk(place, object, () => {
    const declared = declaredPart(isOwner ? asFragment(object) : object, type, namespace);
    const { manifest, flaw, atRest } = judged(declared, type, existing, marks, context);
    if (manifest.metadata.annotations !== undefined)
      for (const fault of choiceFaults(manifest)) errors.push(invalid(given, fault));
    return { group, kind, namespace, name, type, manifest, stored, atRest, place, flaw, unplaceable };
  });
  if (walked._tag === "Right") return walked.right;
  errors.push(...walked.left);
  return undefined;
}

/** A manifest at rest was clean when it was applied. For a custom kind, whose schema can change, that proves too little. */
function judged(
  declared: ApiObject,
  type: Kind,
  existing: Existing | undefined,
  marks: SetMarks,
  context: Context,
): Pick<Member, "manifest" | "flaw" | "atRest"> {
  if (existing !== undefined && !type.custom && isAtRest(declared, existing, marks, context))
    return { manifest: declared, flaw: undefined, atRest: true };
  const { value: manifest, malformed: flaw } = cleaned(declared, type);
  const isUntried = existing !== undefined && (type.custom || manifest !== declared);
  return { manifest, flaw, atRest: isUntried && flaw === undefined && isAtRest(manifest, existing, marks, context) };
}

const NO_NAMESPACE: Fault = {
  field: "metadata.namespace",
  cause: "it is missing, and the owner has none to lend",
  remedy: "Set it, or set `namespace` beside `objects`.",
};

function invalid({ object, place }: Manifest, fault: Fault): InputError {
  return { code: "invalid", at: [formatPlace(place)], object: labelOf(object), ...fault };
}

/** A fragment copied from the live owner must not apply the inventory. */
function asFragment(object: ApiObject): ApiObject {
  const { metadata } = withoutRecords(object) as ApiObject;
  return { ...object, metadata: { ...object.metadata, ...metadata } };
}

function typeOf(object: ApiObject, { view, owner, namespace }: Context): { type: Kind; unplaceable?: Problem } {
  const { apiVersion, kind } = object;
  const defined = view.catalog.defined(apiVersion, kind);
  if (defined !== undefined) return { type: defined };
  if (kind === owner.kind.kind && apiVersion === owner.kind.apiVersion) return { type: owner.kind };
  const found = view.kind(identityOf(object), apiVersion);
  if (found.state === "present") return { type: found.kind };

  // Another version of the kind still tells its scope, and so which live object this manifest protects from pruning.
  const others = view.catalog.versions(identityOf(object));
  const namespaced =
    (others[0] ?? view.catalog.observed(identityOf(object)))?.namespaced ??
    Boolean(object.metadata.namespace || namespace);
  const type = { ...observedKind(object), namespaced };
  const target = refOf({
    ...object,
    metadata: { name: object.metadata.name, namespace: namespaced ? object.metadata.namespace || namespace : "" },
  });
  if (found.state === "unknown") return { type, unplaceable: unknownProblem(target, found) };
  const remedy =
    others.length > 0
      ? `Use ${others.map((other) => other.apiVersion).join(" or ")}.`
      : "Check the spelling. For a custom kind, add its CRD to the objects, or install it and let the snapshot see it.";
  return {
    type,
    unplaceable: { code: "unknown-kind", target, cause: `nothing defines ${kind} in ${apiVersion}`, remedy },
  };
}

function merged(first: Member, parts: readonly Member[], errors: InputError[]): Member {
  const fragments = parts.map(({ manifest, place }) => ({ value: manifest, place }));
  const result = mergeFragments(fragments, first.type.schema, describe(first));
  errors.push(...result.errors);
  return {
    ...first,
    manifest: result.value as ApiObject,
    atRest: false,
    flaw: parts.find(({ flaw }) => flaw !== undefined)?.flaw,
  };
}
