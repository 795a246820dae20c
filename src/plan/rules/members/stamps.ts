// The values of a workload's stamps, as of the same plan that writes their sources.
import * as E from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { pipe } from "fp-ts/lib/function.js";
import { previewApply } from "../../../apiserver/index.js";
import { ignoredPaths, withLiveIgnored } from "../../../diff/ignore.js";
import { applyEntry, entriesOf } from "../../../diff/managers.js";
import { cachedByObject } from "../../../model/cache.js";
import { CREATE_ONLY, OWNER, setOf, shortHash } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import { canonical, NONE, valueAt, type JsonObject } from "../../../model/json/json.js";
import { isSecret, isTerminating, type ApiObject } from "../../../model/object.js";
import { areSame } from "../../../model/order.js";
import type { Problem } from "../../../model/problem.js";
import { keyOf, sameIdentity, type Ref } from "../../../model/ref.js";
import type { Binding } from "../../../model/step.js";
import type { View } from "../../../snapshot/view.js";
import { lastingValues } from "../../derive/generated.js";
import { choice } from "../../input/choices.js";
import { namesOwner } from "../../input/marks.js";
import { targetOf, type Member } from "../../input/member.js";
import { saltsAmong, type PlacedStamp, type Source } from "../../input/stamps.js";
import { unknownProblem } from "../../tasks/problems.js";
import { stepId } from "../../tasks/step-id.js";
import { creates } from "../../tasks/task.js";
import { isDeleted, type Facts } from "../facts.js";
import { carriedOnRecord } from "./carried.js";
import { withKeptValues } from "./kept-values.js";
import { partOwned } from "./owned.js";

export type StampValues = E.Either<Problem, readonly Binding[]>;

export const NO_STAMPS: StampValues = E.right(NONE);

const ABSENT = "absent";

export function stampValues(member: Member, input: Facts, form?: "unsalted"): StampValues {
  const placed = input.stampsOf(member);
  if (placed === undefined) return NO_STAMPS;
  const valuesOf = (stamp: PlacedStamp): StampValues => {
    const outside = stamp.sources.filter((source) => !input.wanted.has(source));
    const unknown = outside
      .map((source) => input.view.find(source, source.apiVersion))
      .find((seen) => seen.state === "unknown");
    if (unknown !== undefined) return E.left(unknownProblem(targetOf(member), unknown));
    const value =
      stamp.value === "content"
        ? salted(contentStamp(stamp, member, input), form ? NONE : stamp.sources, stamp, member, input)
        : { parts: stamp.sources.flatMap((source) => [".", versionAfterPlan(source, input)]).slice(1) };
    return E.right(stamp.paths.map((path) => ({ path, ...value })));
  };
  return pipe(placed, E.traverseArray(valuesOf), E.map(RA.flatten));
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
): Omit<Binding, "path"> {
  const saltedWith = (salting: readonly Source[]): Omit<Binding, "path"> => {
    const parts = [hash, ...salting.flatMap((source) => uidAfterPlan(source, input) ?? NONE)];
    if (parts.length === 1) return { parts };
    return parts.every((part) => typeof part === "string")
      ? { parts: [shortHash(parts.join(""))] }
      : { parts, hashed: true };
  };
  const present = workload.stored
    ? paths.map((path) => valueAt(workload.stored, path))
    : carriedOnRecord(workload, input)?.stamps;
  const isPresent = ({ parts, hashed }: Omit<Binding, "path">): boolean =>
    !hashed && present?.includes(parts[0] as string) === true;
  const wanted = saltedWith(saltsAmong(sources, input));
  return isPresent(wanted)
    ? wanted
    : ([NONE, sources.filter(isSecret), sources].map(saltedWith).find(isPresent) ?? wanted);
}

function uidAfterPlan(source: Source, input: Facts): Binding["parts"][number] | undefined {
  if (creates(input.writes.get(source))) return { step: stepId("create", { key: keyOf(source) }), field: "uid" };
  return liveSource(source, input)?.metadata.uid;
}

/** The last hash of each list of sources, for the length of one plan, since many workloads may share a large source. */
const wholeHashes = cachedByObject(
  (_: View) => new Map<string, { readonly objects: readonly unknown[]; readonly hash: string }>(),
);

function liveSource(source: Source, input: Facts): ApiObject | undefined {
  return isDeleted(source, input) ? undefined : input.view.held(source);
}

function versionAfterPlan(source: Source, input: Facts): Binding["parts"][number] {
  const last = input.writes.get(source)?.steps.at(-1);
  if (last !== undefined) return { step: last.id, field: "resourceVersion" };
  return liveSource(source, input)?.metadata.resourceVersion ?? ABSENT;
}

/**
 * Of a create-only source, only the fields that some manager set count, because what the server fills in cannot be known
 * before the create. A stamp over all of its content is stored format too, and stays for as long as it is true.
 */
function contentStamp({ sources, paths }: PlacedStamp, workload: Member, input: Facts): string {
  const objects = sources.map((source) => afterPlan(source, input));
  // Salted with the set and the sources' names, so that equal Secrets elsewhere do not show as equal.
  const hashOf = (part: (object: ApiObject, source: Source) => ApiObject): string => {
    const contents = sources.map((source, index) => {
      const object = objects[index];
      return [keyOf(source), object ? contentOf(part(object, source)) : ABSENT];
    });
    return shortHash(canonical([input.owner.setId, contents]));
  };
  const serverFilled = (source: Source): Member | undefined => {
    const member = input.wanted.get(source);
    return member && !member.isOwner && choice(member.manifest, CREATE_ONLY) && !holdsPlainData(member.type)
      ? member
      : undefined;
  };
  const [hashes, name] = [wholeHashes(input.view), sources.map(keyOf).join(" ")];
  const known = hashes.get(name);
  const whole = known !== undefined && areSame(known.objects, objects) ? known.hash : hashOf((object) => object);
  hashes.set(name, { objects, hash: whole });
  if (!sources.some(serverFilled) || paths.some((path) => valueAt(workload.stored, path) === whole)) return whole;
  return hashOf((object, source) => {
    const entries = entriesOf(object).filter(({ subresource }) => subresource !== "status");
    const member = serverFilled(source);
    if (member === undefined || entries.length === 0) return object;
    // Its own stamps are not in its manifest, so before the create they are not there to hash.
    const stamped = (input.stampsOf(member) ?? []).flatMap((stamp) => stamp.paths.map((path) => [path, ""] as const));
    return withValues(partOwned(object, entries, member.type), stamped);
  });
}

/** What the source will hold, as far as we decide that. */
function afterPlan(source: Source, input: Facts): ApiObject | undefined {
  if (sameIdentity(source, input.owner.identity)) return input.owner.object;
  const [member, live] = [input.wanted.get(source), liveSource(source, input)];
  if (member === undefined) return live && asReleased(live, input);
  const { manifest, type } = withKeptValues(member, input);
  const [createOnly, ignored] = [choice(manifest, CREATE_ONLY), ignoredPaths(manifest)];
  if ((!createOnly && ignored.length === 0) || (live === undefined && member.malformed)) return manifest;
  const stored =
    live === undefined || isTerminating(live) ? previewApply(undefined, manifest, type, input.manager) : live;
  return createOnly ? stored : withLiveIgnored(manifest, ignored, stored, {}, type.schema);
}

/** Keys that others add to a member are not stamped. That must not change when a Secret stays only for its generated values. */
function asReleased(live: ApiObject, facts: Facts): ApiObject {
  const { owner, manager, view } = facts;
  const wasOurs =
    setOf(live) === owner.setId || live.metadata.annotations?.[OWNER] === owner.key || namesOwner(live, facts);
  const ours = wasOurs && lastingValues(live).length > 0 ? applyEntry(entriesOf(live), manager) : undefined;
  return ours === undefined ? live : partOwned(live, [ours], view.catalog.of(live));
}

function holdsPlainData({ apiVersion, kind }: Pick<Ref, "apiVersion" | "kind">): boolean {
  return apiVersion === "v1" && (kind === "Secret" || kind === "ConfigMap");
}

/** A Secret's `type` is defaulted and `immutable` is a setting, so neither is content. */
function contentOf(object: ApiObject): JsonObject {
  if (holdsPlainData(object)) return { data: object.data ?? {}, binaryData: object.binaryData ?? {} };
  return { ...object, apiVersion: undefined, kind: undefined, metadata: undefined, status: undefined };
}
