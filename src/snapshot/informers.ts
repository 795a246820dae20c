// Keeps a snapshot up to date from informers: a list now and then, and events in between.
import { isNonEmpty } from "fp-ts/lib/Array.js";
import { left, right, type Either } from "fp-ts/lib/Either.js";
import { questionOf, selects, type Listed } from "./coverage.js";
import { IdentityMap } from "../model/identity-map.js";
import { labelOf, type InputError, type InputErrors } from "../model/decode/input-error.js";
import { isEmpty } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { formatPlace, readObjects, type Place } from "../model/decode/read-objects.js";
import { identityOf } from "../model/ref.js";
import { compareVersions, inOwnScope, knowledgeOf, snapshotErrors, wrap } from "./snapshot.js";
import type { Knowledge, Snapshot } from "./snapshot.js";
import type { Edit } from "./store.js";
import { readEvent, readWatch, type Watch, type WatchEvent } from "./watch.js";

/**
 * The snapshot after an informer has listed, or listed again. What the informer covers is known from then on, and
 * whatever the list lacks is gone. The cost depends only on the objects of that kind and namespace.
 */
export function withList(state: Snapshot, watch: Watch, objects: unknown): Either<InputErrors, Snapshot> {
  const errors = snapshotErrors(state, "snapshot");
  const scope = informerScope(state, watch, errors);
  if (scope === undefined) return left(errors as InputErrors);
  const listed = new IdentityMap<ApiObject>();
  const take = (read: ApiObject, place: Place): void => {
    const object = inOwnScope(read);
    if (isWithin(scope, object)) listed.set(identityOf(object), object);
    else errors.push(strayError(object, formatPlace(place)));
  };
  readObjects(objects, "objects", "live", errors, take, { apiVersion: scope.apiVersion, kind: scope.kind });
  if (isNonEmpty(errors)) return left(errors);

  const knowledge = knowledgeOf(state);
  const mayEdit = (object: ApiObject): boolean => !knowsBetter(knowledge, scope, object);
  const vanished = heldIn(scope, knowledge).filter((object) => !listed.has(identityOf(object)));
  const edits = [
    ...vanished.filter(mayEdit).map((object): Edit => [identityOf(object), undefined]),
    ...listed
      .values()
      .filter(mayEdit)
      .map((object): Edit => [identityOf(object), object]),
  ];
  const coverage = knowledge.coverage.includes(scope) ? knowledge.coverage : knowledge.coverage.with([scope]);
  return right(edited({ ...knowledge, coverage }, edits));
}

/**
 * The snapshot after one watch event, at a cost that does not depend on its size. An outdated event changes nothing.
 * Pass `watch` if the informer has a label selector: it reports an object that only lost the label as deleted.
 */
export function withEvent(state: Snapshot, event: WatchEvent, watch?: Watch): Either<InputErrors, Snapshot> {
  const errors = snapshotErrors(state, "snapshot");
  const scope = watch === undefined ? undefined : informerScope(state, watch, errors);
  const object = readEvent(event, scope, errors);
  if (object && scope && !isWithin(scope, object)) errors.push(strayError(object, "event.object"));
  if (isNonEmpty(errors)) return left(errors);
  if (object === undefined) return right(state);

  const knowledge = knowledgeOf(state);
  const identity = identityOf(object);
  const current = knowledge.store.get(identity);
  const isOutdated = current !== undefined && compareVersions(current, object) > 0;
  if (isOutdated || (scope !== undefined && knowsBetter(knowledge, scope, object))) return right(state);
  return right(edited(knowledge, [[identity, event.type === "DELETED" ? undefined : object]]));
}

function edited(knowledge: Knowledge, edits: readonly Edit[]): Snapshot {
  let { interests } = knowledge;
  for (const [identity, object] of edits) if (object === undefined) interests = interests?.with(identity, []);
  return wrap({ ...knowledge, store: knowledge.store.with(edits), interests });
}

function informerScope(state: Snapshot, watch: Watch, errors: InputError[]): Listed | undefined {
  if (errors.length === 0 && knowledgeOf(state).coverage.isComplete) {
    errors.push({
      code: "invalid",
      at: ["snapshot"],
      cause: "it stands for the whole cluster, so an informer that has not listed yet would look empty",
      remedy: "Start from `snapshot([], { listed: [] })`.",
    });
  }
  const scope = readWatch(watch, errors);
  return errors.length === 0 ? scope : undefined;
}

/** Labels aside, which an object may have lost by the time of its last event. */
function isWithin(scope: Listed, object: ApiObject): boolean {
  const [outer, inner] = [questionOf(scope), identityOf(object)];
  return (
    outer.group === inner.group &&
    outer.kind === inner.kind &&
    (outer.namespace === "" || outer.namespace === inner.namespace) &&
    (outer.name === "" || outer.name === inner.name)
  );
}

function strayError(object: ApiObject, at: string): InputError {
  const cause = "it is not of the kind, namespace or name that `watch` gives";
  return { code: "invalid", at: [at], object: labelOf(object), cause, remedy: "Pass its own informer's `watch`." };
}

function heldIn(scope: Listed, { store }: Knowledge): ApiObject[] {
  return store
    .ofKind(questionOf(scope), scope.namespace || undefined)
    .filter((object) => isWithin(scope, object) && selects(scope, object.metadata.labels));
}

/** A filtered informer yields to one that sees the object whatever its labels, or has seen it leave the filter. */
function knowsBetter({ coverage, store }: Knowledge, scope: Listed, object: ApiObject): boolean {
  if (isEmpty(scope.matchLabels ?? {}) && !scope.labelKeys?.length) return false;
  const identity = identityOf(object);
  if (coverage.covers(identity)) return true;
  const current = store.get(identity);
  return current !== undefined && !selects(scope, current.metadata.labels) && compareVersions(current, object) >= 0;
}
