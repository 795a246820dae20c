// Checks each stamp, and finds the member and the paths that it goes to.
import { isRight, left, right, type Either } from "fp-ts/lib/Either.js";
import type { FieldError, InputError } from "../../model/decode/input-error.js";
import type { Stamp } from "../../model/desired.js";
import { canonical, equal, sorted, type Path } from "../../model/json/json.js";
import { isSecret, isTerminating } from "../../model/object.js";
import { sortedBy } from "../../model/order.js";
import { describe, identityOfRef, keyOf, sameIdentity, type Identity, type Ref } from "../../model/ref.js";
import type { PlanInput } from "./context.js";
import { unguessableValues } from "./guessable.js";
import { resolveRef } from "./refs.js";
import { podTemplatePath } from "./well-known.js";

export interface Source extends Identity {
  readonly apiVersion: string;
}

export interface PlacedStamp extends Pick<Stamp, "key" | "keys" | "assumeCurrent"> {
  /** In the order of their keys. */
  readonly sources: readonly Source[];
  readonly value: NonNullable<Stamp["value"]>;
  readonly paths: readonly Path[];
  /** The sources to hash as before they joined the set or left it. */
  readonly moved?: readonly Source[];
  /** The set that the workload comes from, whose id is in its hash. */
  readonly formerSet?: string;
}

/** By the `index` of the member that they go to. */
export type Stamps = ReadonlyMap<number, readonly PlacedStamp[]>;

export function placeStamps(input: PlanInput): { readonly stamps: Stamps; readonly errors: readonly InputError[] } {
  const stamps = new Map<number, readonly PlacedStamp[]>();
  const errors: InputError[] = [];
  // A terminating owner wants no objects, so its stamps have nowhere to go.
  const given = isTerminating(input.owner.object) ? [] : (input.desired.stamps ?? []);
  for (const [index, stamp] of given.entries()) {
    if (isWithheld(resolveRef(stamp.to, input), input)) continue;
    const placed = place(stamp, stamps, input);
    if (isRight(placed)) stamps.set(...placed.right);
    else errors.push({ code: "invalid", at: [`stamps[${index}]`], object: describe(stamp.to), ...placed.left });
  }
  return { stamps, errors };
}

/** `derive` may return a workload only later, and an optional one may be left out. */
function isWithheld(workload: Identity, { desired, wanted }: PlanInput): boolean {
  const member = wanted.get(workload);
  if (wanted.leftOut.some((each) => sameIdentity(identityOfRef(each), workload))) return true;
  return (
    desired.derive !== undefined && (member === undefined || (member.stored === undefined && member.held !== undefined))
  );
}

/** The index of the member that the stamp goes to, with all its stamps so far. */
function place(stamp: Stamp, earlier: Stamps, input: PlanInput): Either<FieldError, [number, PlacedStamp[]]> {
  const { from, to, key, keys, assumeCurrent, value = "content", at = ["podAnnotation"] } = stamp;
  const fail = (field: string, cause: string, remedy: string): Either<FieldError, never> =>
    left({ field, cause, remedy });
  const member = input.wanted.get(resolveRef(to, input));
  if (member === undefined)
    return fail("to", "it is not among the objects", "Add it to `objects`, or remove the stamp.");
  const pod = podTemplatePath(member.manifest, member);
  if (pod === undefined && at.some((each) => each !== "annotation"))
    return fail("at", "it has no pod template", 'Use `at: ["annotation"]`.');

  const paths = sorted(at).map((each) => [
    ...(each === "annotation" ? [] : (pod ?? [])),
    "metadata",
    each === "podLabel" ? "labels" : "annotations",
    key,
  ]);
  const others = earlier.get(member.index) ?? [];
  if (others.some((other) => other.paths.some((taken) => paths.some((path) => equal(path, taken))))) {
    const remedy = "Use another key, or list all the sources in one stamp.";
    return fail("key", "an earlier stamp sets the same key there", remedy);
  }
  const named = from.map((ref): Source => ({ ...resolveRef(ref, input), apiVersion: ref.apiVersion }));
  const byKey = new Map(sortedBy(named, ({ apiVersion }) => apiVersion).map((source) => [keyOf(source), source]));
  if (value === "resourceVersion" && byKey.has(input.owner.key))
    return fail("from", "the owner's resourceVersion moves with kubeplan's own writes", 'Use `value: "content"`.');
  if (keys !== undefined && value !== "content")
    return fail("keys", "a resourceVersion changes with any key", 'Use `value: "content"`.');
  if (keys !== undefined && !named.some(holdsPlainData))
    return fail("keys", "no source is a ConfigMap or a Secret", "Remove it.");
  const placed = { sources: sortedBy([...byKey.values()], keyOf), value, paths, key, keys, assumeCurrent };
  return right([member.index, sortedBy([...others, placed], (each) => canonical(each.paths))]);
}

/** The sources whose uids salt a content stamp: the Secrets, and any other with text from a Secret that could be guessed. */
export function saltsAmong(sources: readonly Source[], { derived }: PlanInput): readonly Source[] {
  const { texts } = derived.provenance;
  const mayBeGuessed = (text: string): boolean => !unguessableValues(derived).some((value) => text.includes(value));
  return sources.filter(
    (source) => isSecret(source) || (texts.size > 0 && texts.get(keyOf(source))?.some(mayBeGuessed)),
  );
}

export function holdsPlainData({ apiVersion, kind }: Pick<Ref, "apiVersion" | "kind">): boolean {
  return apiVersion === "v1" && (kind === "Secret" || kind === "ConfigMap");
}
