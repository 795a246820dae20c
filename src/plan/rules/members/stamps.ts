// The values of a workload's stamps, as of the same plan that writes their sources.
import * as E from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { pipe } from "fp-ts/lib/function.js";
import { applyEntry, entriesOf } from "../../../diff/managers.js";
import { ASSUMED_PREFIX, DIGEST, shortHash, STAMPED_KEYS_PREFIX } from "../../../model/format.js";
import { NONE, sorted, stringAt, valueAt, type Path } from "../../../model/json/json.js";
import { isSecret, isTerminating, type ApiObject } from "../../../model/object.js";
import { sortedBy } from "../../../model/order.js";
import type { Problem } from "../../../model/problem.js";
import { keyOf, sameIdentity } from "../../../model/ref.js";
import type { Binding } from "../../../model/step.js";
import { targetOf, type Member } from "../../input/member.js";
import { saltsAmong, type PlacedStamp, type Source } from "../../input/stamps.js";
import { unknownProblem } from "../../tasks/problems.js";
import { stepId } from "../../tasks/step-id.js";
import { creates } from "../../tasks/task.js";
import type { Facts } from "../facts.js";
import { saltOfOwner } from "../owner-salt.js";
import { podsOf } from "../workloads.js";
import { carriedOnRecord } from "./carried.js";
import { partOwned } from "./owned.js";
import { ABSENT, changesContent, contentStamp, liveSource } from "./stamp-content.js";
import { isStatefulSet } from "./stateful-sets.js";

export type StampValues = E.Either<Problem, readonly Binding[]>;

export const NO_STAMPS: StampValues = E.right(NONE);

export function stampValues(member: Member, input: Facts, form?: "unsalted"): StampValues {
  const placed = input.stampsOf(member);
  if (placed === undefined) return NO_STAMPS;
  const valuesOf = (stamp: PlacedStamp): StampValues => {
    const outside = stamp.sources.filter((source) => !input.wanted.has(source));
    const unknown = outside
      .map((source) => input.view.find(source, source.apiVersion))
      .find((seen) => seen.state === "unknown");
    if (unknown !== undefined) return E.left(unknownProblem(targetOf(member), unknown));
    const value = valueOf(stamp, member, input, form);
    const running = form === undefined && (stamp.assumeCurrent || stamp.keys) ? asRunning(member, input) : undefined;
    const assumed = running !== undefined && isAssumed(stamp, value, running, member, input);
    const placed = assumed ? asAssumed(stamp, value, running) : stamp.paths.map((path) => ({ path, ...value }));
    const keys = stamp.keys && { path: pathOfNote(STAMPED_KEYS_PREFIX, stamp), parts: [sorted(stamp.keys).join()] };
    return E.right(keys ? [...placed, keys] : placed);
  };
  return pipe(placed, E.traverseArray(valuesOf), E.map(RA.flatten));
}

type StampValue = Omit<Binding, "path">;

function valueOf(stamp: PlacedStamp, workload: Member, input: Facts, form?: "unsalted"): StampValue {
  return stamp.value === "content"
    ? salted(contentStamp(stamp, workload, input), form ? NONE : stamp.sources, stamp, workload, input)
    : { parts: stamp.sources.flatMap((source) => [".", versionAfterPlan(source, input)]).slice(1) };
}

/** An annotation of the workload itself, which restarts nothing. */
function pathOfNote(prefix: string, { key }: PlacedStamp): Path {
  return ["metadata", "annotations", prefix + shortHash(key).slice(0, 12)];
}

/** The live workload, or for a StatefulSet that has gone and left its pods, as much of it as they show. */
function asRunning(workload: Member, { view }: Facts): ApiObject | undefined {
  const { stored, manifest, namespace } = workload;
  if (stored !== undefined || !isStatefulSet(workload)) return stored;
  const [pod] = sortedBy(
    podsOf(manifest, namespace, view).pods.filter((each) => !isTerminating(each)),
    ({ metadata }) => metadata.name,
  );
  return pod && { ...manifest, spec: { template: { metadata: pod.metadata } } };
}

/** Whether the pods are up to date without the stamp: when stamping begins with `assumeCurrent`, or is narrowed to `keys`. */
function isAssumed(stamp: PlacedStamp, value: StampValue, stored: ApiObject, workload: Member, input: Facts): boolean {
  const isAt = ({ parts }: StampValue, path: Path): boolean =>
    parts.every((part) => typeof part === "string") && parts.join("") === valueAt(stored, path);
  const wasAssumed = valueAt(stored, pathOfNote(ASSUMED_PREFIX, stamp)) !== undefined;
  const isRunning = (each: StampValue): boolean =>
    (wasAssumed ? [pathOfNote(ASSUMED_PREFIX, stamp)] : stamp.paths).every((path) => isAt(each, path));
  if (isRunning(value)) return wasAssumed;
  const before = stringAt(stored, ...pathOfNote(STAMPED_KEYS_PREFIX, stamp))?.split(",");
  const mayAssume = (): boolean => stamp.assumeCurrent === true && !changesContent(stamp, input);
  // A key that begins to count may have changed since the pods started.
  if (isRunning(valueOf({ ...stamp, keys: before }, workload, input)))
    return stamp.keys?.every((key) => before?.includes(key) ?? true) === true || mayAssume();
  if (wasAssumed) return false;
  const ours = partOwned(stored, [applyEntry(entriesOf(stored), input.manager) ?? NONE].flat(), workload.type);
  // Without our digest, those fields have only just been handed over from a retired manager.
  const hasBegun =
    stored.metadata.annotations?.[DIGEST] !== undefined && valueAt(ours, stamp.paths[0] ?? NONE) !== undefined;
  // Pods that a StatefulSet has left do not show who stamped them.
  const mayBeOurs =
    workload.stored === undefined && stamp.paths.some((path) => /^[\da-f]{32}$/.test(stringAt(stored, ...path) ?? ""));
  return !hasBegun && !mayBeOurs && mayAssume();
}

/** The stamp goes into the workload's own annotations, and its places keep what they hold. */
function asAssumed(stamp: PlacedStamp, value: StampValue, stored: ApiObject): Binding[] {
  const present = stamp.paths.flatMap((path) => {
    const text = stringAt(stored, ...path);
    return text === undefined ? NONE : { path, parts: [text] };
  });
  return [{ path: pathOfNote(ASSUMED_PREFIX, stamp), ...value }, ...present];
}

/**
 * Whoever can read the workload could test guesses against a plain hash of a Secret, or of a source with text from one. So
 * that source's uid goes in too, which only its readers know. A workload keeps any form that it has until a source changes.
 */
function salted(
  hash: string,
  sources: readonly Source[],
  { paths }: PlacedStamp,
  workload: Member,
  input: Facts,
): StampValue {
  const saltedWith = (salting: readonly Source[]): StampValue => {
    const parts = [hash, ...salting.flatMap((source) => uidAfterPlan(source, input) ?? NONE)];
    if (parts.length === 1) return { parts };
    return parts.every((part) => typeof part === "string")
      ? { parts: [shortHash(parts.join(""))] }
      : { parts, hashed: true };
  };
  const present = workload.stored
    ? paths.map((path) => valueAt(workload.stored, path))
    : carriedOnRecord(workload, input)?.stamps;
  const isPresent = ({ parts, hashed }: StampValue): boolean =>
    !hashed && present?.includes(parts[0] as string) === true;
  const wanted = saltedWith(saltsAmong(sources, input));
  return isPresent(wanted)
    ? wanted
    : ([NONE, sources.filter(isSecret), sources].map(saltedWith).find(isPresent) ?? wanted);
}

function uidAfterPlan(source: Source, input: Facts): Binding["parts"][number] | undefined {
  if (sameIdentity(source, input.owner.identity) && isSecret(source)) return saltOfOwner(input) ?? input.owner.uid;
  if (creates(input.writes.get(source))) return { step: stepId("create", { key: keyOf(source) }), field: "uid" };
  return liveSource(source, input)?.metadata.uid;
}

function versionAfterPlan(source: Source, input: Facts): Binding["parts"][number] {
  const last = input.writes.get(source)?.steps.at(-1);
  if (last !== undefined) return { step: last.id, field: "resourceVersion" };
  return liveSource(source, input)?.metadata.resourceVersion ?? ABSENT;
}
