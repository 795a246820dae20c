// The hash of what the sources of a stamp will hold once the plan has run.
import { previewApply } from "../../../apiserver/write.js";
import { ignoredPaths, withLiveIgnored } from "../../../diff/ignore.js";
import { applyEntry, entriesOf, withEntries } from "../../../diff/managers.js";
import { cachedByObject } from "../../../model/cache.js";
import { CREATE_ONLY, OWNER, setIdOf, setOf, shortHash } from "../../../model/format.js";
import { mapValues } from "../../../model/json/copy.js";
import { withValues } from "../../../model/json/edit.js";
import { canonical, equal, NONE, objectAt, valueAt, type Json, type JsonObject } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { areSame } from "../../../model/order.js";
import { keyOf, parseKey, sameIdentity } from "../../../model/ref.js";
import type { View } from "../../../snapshot/view.js";
import { choice } from "../../input/choices.js";
import type { Member } from "../../input/member.js";
import { holdsPlainData, type PlacedStamp, type Source } from "../../input/stamps.js";
import { isDeleted, type Facts } from "../facts.js";
import { entriesBeforeApply } from "./handover.js";
import { withKeptValues } from "./kept-values.js";
import { partOwned } from "./owned.js";

export const ABSENT = "absent";

/** Before this plan has run, or after. */
export type Moment = "before" | "after";

/** The last hash of each list of sources, for the length of one plan, since many workloads may share a large source. */
const wholeHashes = cachedByObject(
  (_: View) => new Map<string, { readonly objects: readonly unknown[]; readonly hash: string }>(),
);

/** A source counts as absent from its delete on, or a finalizer on it would change the stamp back for a while. */
export function isPruned(source: Source, facts: Facts): boolean {
  const live = facts.deletes.get(source)?.live;
  return isDeleted(source, facts) || (live !== undefined && isTerminating(live));
}

export function liveSource(source: Source, input: Facts): ApiObject | undefined {
  return isPruned(source, input) ? undefined : input.view.held(source);
}

/**
 * Of a create-only source, only the fields that some manager set count, because what the server fills in cannot be known
 * before the create. A stamp over all of its content is stored format too, and stays for as long as it is true.
 */
export function contentStamp(
  { sources, paths, keys, moved, formerSet }: PlacedStamp,
  workload: Member,
  input: Facts,
  when: Moment,
): string {
  const objects = sources.map((source) =>
    (moved?.includes(source) ? beforeMove : when === "before" ? beforePlan : afterPlan)(source, input),
  );
  // Salted with the set and the sources' names, so that equal Secrets elsewhere do not show as equal.
  const hashOf = (part: (object: ApiObject, source: Source) => ApiObject): string => {
    const contents = sources.map((source, index) => {
      const object = objects[index];
      return [keyOf(source), object ? contentOf(part(object, source), keys) : ABSENT];
    });
    return shortHash(canonical([formerSet ?? input.owner.setId, contents]));
  };
  const serverFilled = (source: Source): Member | undefined => {
    const member = input.wanted.get(source);
    return member && !member.isOwner && choice(member.manifest, CREATE_ONLY) && !holdsPlainData(member.type)
      ? member
      : undefined;
  };
  const [hashes, name] = [wholeHashes(input.view), canonical([sources.map(keyOf), keys ?? null, formerSet ?? null])];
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

/** What we had put into a source that is a member. */
function beforePlan(source: Source, input: Facts): ApiObject | undefined {
  const live = holdsPlainData(source) ? input.wanted.get(source)?.stored : undefined;
  const ours = live && applyEntry(entriesOf(live), input.manager);
  return live && ours ? partOwned(live, [ours], input.view.catalog.of(live)) : afterPlan(source, input);
}

/** What the source will hold, as far as we decide that. */
function afterPlan(source: Source, input: Facts): ApiObject | undefined {
  if (sameIdentity(source, input.owner.identity)) return input.owner.object;
  const [member, live] = [input.wanted.get(source), liveSource(source, input)];
  if (member === undefined) return live;
  const { manifest, type } = withKeptValues(member, input);
  const [createOnly, ignored] = [choice(manifest, CREATE_ONLY), ignoredPaths(manifest)];
  if ((!createOnly && ignored.length === 0) || (live === undefined && member.malformed)) return manifest;
  const stored =
    live === undefined || isTerminating(live) ? previewApply(undefined, manifest, type, input.manager) : live;
  return createOnly ? stored : withLiveIgnored(manifest, ignored, stored, {}, type.schema);
}

/** Of a member only our keys count, and of any other source all. This is what would count on the other side. */
function beforeMove(source: Source, input: Facts): ApiObject | undefined {
  const live = liveSource(source, input);
  const ours = live && !input.wanted.has(source) ? applyEntry(entriesOf(live), input.manager) : undefined;
  return live && ours ? partOwned(live, [ours], input.view.catalog.of(live)) : live;
}

/** Whether its stamp would change if it joined the set or left it, although its content stayed. */
function hasKeysOfOthers(source: Source, input: Facts): boolean {
  const live = holdsPlainData(source) ? input.view.held(source) : undefined;
  if (live === undefined) return false;
  const [entries, isMember] = [entriesOf(live), input.wanted.has(source)];
  const isApplied = applyEntry(entries, input.manager) !== undefined;
  // Once it has been released, a key of somebody else's may be new.
  if ((isApplied && entries.length === 1) || !(isMember || (isApplied && setOf(live) === input.owner.setId)))
    return false;
  const [now, before] = [afterPlan(source, input), beforeMove(source, input)];
  return now !== undefined && before !== undefined && !equal(contentOf(now, undefined), contentOf(before, undefined));
}

function formerSetOf({ stored }: Member, { owner }: Facts): string | undefined {
  if (stored === undefined || setOf(stored) === owner.setId) return undefined;
  const former = parseKey(stored.metadata.annotations?.[OWNER] ?? "");
  const id = setOf(stored) ?? (former && setIdOf(former));
  return id === owner.setId ? undefined : id;
}

/** The stamp as it was if its workload or some sources have just joined the set or left it, with the same content. */
export function formsBeforeMove(stamp: PlacedStamp, workload: Member, input: Facts): readonly PlacedStamp[] {
  if (stamp.value !== "content") return NONE;
  const [shared, formerSet] = [
    stamp.sources.filter((each) => hasKeysOfOthers(each, input)),
    formerSetOf(workload, input),
  ];
  if ((shared.length === 0 && formerSet === undefined) || changesContent(stamp, input)) return NONE;
  const choices = [NONE, shared, ...shared.map((each) => [each])];
  return choices.map((moved) => ({ ...stamp, moved, ...(formerSet && { formerSet }) }));
}

/**
 * Whether the plan changes content that the running pods can have seen. A source that it creates does not count, or a pass
 * that stopped after the create would decide otherwise than one that went on.
 */
export function changesContent({ sources, keys }: PlacedStamp, input: Facts): boolean {
  return sources.some((source) => {
    const live = input.view.held(source);
    const next = live === undefined || isPruned(source, input) ? undefined : onceWritten(source, live, input);
    return live !== undefined && !equal(contentOf(live, keys), next && contentOf(next, keys));
  });
}

/** The source's task cannot tell this, because the workload may be planned first. */
function onceWritten(source: Source, live: ApiObject, input: Facts): ApiObject {
  const member = input.wanted.get(source);
  if (member === undefined || member.atRest || member.held || member.malformed || member.unknownKind) return live;
  const body = afterPlan(source, input);
  if (body === undefined || body === live) return live;
  // An adoption removes the keys that an installer has left.
  const entries = entriesBeforeApply(member, live, body, { adopting: setOf(live) !== input.owner.setId }, input);
  return previewApply(withEntries(live, entries), body, member.type, input.manager);
}

/** A Secret's `type` is defaulted and `immutable` is a setting, so neither is content. */
function contentOf(object: ApiObject, keys: PlacedStamp["keys"]): JsonObject {
  if (!holdsPlainData(object))
    return { ...object, apiVersion: undefined, kind: undefined, metadata: undefined, status: undefined };
  const counted = (field: string): Json =>
    keys === undefined
      ? (object[field] ?? {})
      : mapValues(objectAt(object, field) ?? {}, (value, key) => (keys.includes(key) ? value : undefined));
  return { data: counted("data"), binaryData: counted("binaryData") };
}
