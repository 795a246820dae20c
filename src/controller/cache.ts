// What informers and passes do to the cache. Owners and members come whole from informers. Any other object is there
// only because a pass has read it, and stays only while a metadata watch shows that it has not changed.
import { isLeft, left, right, type Either } from "fp-ts/lib/Either.js";
import { concernedBy } from "../analysis/watch/owners.js";
import { labelOf } from "../model/decode/input-error.js";
import { stringAt, type Json } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import type { ApiObject } from "../model/object.js";
import { identityOf, type Identity } from "../model/ref.js";
import { questionOf } from "../snapshot/coverage.js";
import { heldBy, withEvent, withList, withoutInformer } from "../snapshot/informers.js";
import { stubOf } from "../snapshot/metadata-index.js";
import { compareVersions, knowledgeOf, wrap, type Snapshot } from "../snapshot/snapshot.js";
import type { Edit } from "../snapshot/store.js";
import type { Watch, WatchEvent } from "../snapshot/watch.js";
import type { Source } from "./protocol.js";
import type { Cache } from "./state.js";

export interface Update {
  readonly cache: Cache;
  /** Objects that may be owners and have to look again. */
  readonly concerned: readonly Identity[];
}

const asCache = (snapshot: Snapshot): Cache => knowledgeOf(snapshot) as Cache;

/** On the left is why the list is of no use. */
export function afterList(
  before: Cache,
  { follows, watch }: Source,
  objects: readonly ApiObject[],
): Either<string, Update> {
  if (follows === "metadata") return right(afterMetadataList(before, watch, objects));
  const listed = withList(wrap(before), watch, objects);
  if (isLeft(listed)) return left(listed.left[0].cause);
  const cache = asCache(listed.right);
  // One version of the store at a time, since going back and forth between two costs all that differs.
  const candidates = [...objects, ...heldBy(wrap(before), watch)];
  const old = candidates.map((each) => before.store.get(identityOf(each)));
  const changed = candidates.filter((each, index) => cache.store.get(identityOf(each)) !== old[index]);
  return right({ cache, concerned: changed.flatMap((each) => concernedBy(each, before.interests)) });
}

function afterMetadataList(before: Cache, watch: Watch, stubs: readonly ApiObject[]): Update {
  const place = questionOf(watch);
  const index = before.index.withList(place, stubs);
  const differsFrom = (other: Cache["index"], object: ApiObject): boolean =>
    !isSameState(other.get(place, identityOf(object)), object);
  const changed = [
    ...stubs.filter((each) => differsFrom(before.index, each)),
    ...before.index.all(place).filter((each) => differsFrom(index, each)),
  ];
  const outdated = heldBy(wrap(before), watch).filter((each) => differsFrom(index, each));
  return {
    cache: evicted({ ...before, index }, outdated),
    concerned: changed.flatMap((each) => [...before.interests.ownersOf(each)]),
  };
}

/** `unreadable` is set if the event is about an object that kubeplan cannot hold. That object then counts as gone. */
export function afterEvent(
  before: Cache,
  source: Source,
  event: WatchEvent,
): Update & { readonly unreadable?: string } {
  const { follows, watch } = source;
  if (event.type === "BOOKMARK") return { cache: before, concerned: [] };
  if (follows === "metadata") return afterMetadataEvent(before, watch, event);
  const stub = stubOf(event.object as Json, watch);
  const identity = identityOf(stub);
  const [held, edited] = [before.store.get(identity), withEvent(wrap(before), event, watch)];
  const cache = isLeft(edited) ? withEdits(before, [[identity, undefined]]) : asCache(edited.right);
  const concerned = [held, cache.store.get(identity)].flatMap((each) =>
    each ? concernedBy(each, before.interests) : [],
  );
  return { cache, concerned, ...(isLeft(edited) && { unreadable: unreadableObject(stub, edited.left[0]) }) };
}

export function unreadableObject(object: unknown, { field, cause }: { field?: string; cause: string }): string {
  return [`${labelOf(object)} is ignored`, field, cause].filter(Boolean).join(": ");
}

function afterMetadataEvent(before: Cache, watch: Watch, { type, object }: WatchEvent): Update {
  if (stringAt(object as Json, "metadata", "name") === undefined) return { cache: before, concerned: [] };
  const [place, stub] = [questionOf(watch), stubOf(object as Json, watch)];
  const [old, held] = [before.index.get(place, identityOf(stub)), before.store.get(identityOf(stub))];
  const index = before.index.withEvent(place, stub, type === "DELETED");
  const isCurrent = held && (compareVersions(held, stub) > 0 || (type !== "DELETED" && isSameState(stub, held)));
  return {
    cache: evicted({ ...before, index }, held && !isCurrent ? [held] : []),
    concerned: [stub, old].flatMap((each) => (each ? [...before.interests.ownersOf(each)] : [])),
  };
}

/** The cache once an informer has stopped. What none of the `remaining` ones covers is unknown again. */
export function withoutSource(cache: Cache, { follows, watch }: Source, remaining: readonly Source[]): Cache {
  if (follows === "discovery") return cache;
  if (follows === "metadata")
    return evicted({ ...cache, index: cache.index.without(questionOf(watch)) }, heldBy(wrap(cache), watch));
  const whole = remaining.flatMap((each) => (each.follows === "objects" ? each.watch : []));
  return asCache(withoutInformer(wrap(cache), watch, whole));
}

/** Keeps those of the objects that a pass has read whose next change a metadata watch will show. */
export function withRead(cache: Cache, objects: readonly ApiObject[]): Cache {
  const kept = objects.filter((object) => {
    const identity = identityOf(object);
    const [[stub] = [], held] = [cache.index.answer(identity), cache.store.get(identity)];
    if (stub === undefined || isInformed(cache, object) || (held && compareVersions(held, object) >= 0)) return false;
    return isSameState(stub, object) || compareVersions(object, stub) > 0;
  });
  return withEdits(
    cache,
    kept.map((object) => [identityOf(object), object]),
  );
}

/** Drops those of these objects that no owner asks about any more. */
export function withoutUnwanted(cache: Cache, identities: readonly Identity[]): Cache {
  const held = identities.flatMap((each) => cache.store.get(each) ?? []);
  return evicted(
    cache,
    held.filter((each) => cache.interests.ownersOf(each).next().done),
  );
}

/** The list stays the same one if nothing is new, so that idle plans stay valid. */
export function withKinds(cache: Cache, found: readonly Kind[]): Cache {
  if (found.every((kind) => cache.kinds.includes(kind))) return cache;
  const kinds = new Map([...cache.kinds, ...found].map((kind) => [`${kind.apiVersion} ${kind.kind}`, kind]));
  return { ...cache, kinds: [...kinds.values()] };
}

function isSameState(stub: ApiObject | undefined, { metadata }: ApiObject): boolean {
  return stub?.metadata.resourceVersion === metadata.resourceVersion && stub?.metadata.uid === metadata.uid;
}

/** Whether an informer of whole objects keeps this one current. */
function isInformed({ coverage }: Cache, object: ApiObject): boolean {
  return coverage.covers({ ...identityOf(object), matchLabels: object.metadata.labels });
}

function evicted(cache: Cache, objects: readonly ApiObject[]): Cache {
  return withEdits(
    cache,
    objects.flatMap((each): Edit[] => (isInformed(cache, each) ? [] : [[identityOf(each), undefined]])),
  );
}

function withEdits(cache: Cache, edits: readonly Edit[]): Cache {
  return edits.length === 0 ? cache : { ...cache, store: cache.store.with(edits) };
}
