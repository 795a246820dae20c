// Keeps a snapshot up to date from informers: a list now and then, and events in between.
import { sequenceT } from "fp-ts/lib/Apply.js";
import { flatMap, isRight, left, map, right, type Either } from "fp-ts/lib/Either.js";
import { toUndefined, tryCatch } from "fp-ts/lib/Option.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { pipe } from "fp-ts/lib/function.js";
import { Coverage, type Listed, questionOf, selects } from "./coverage.js";
import { IdentityMap } from "../model/identity-map.js";
import { errorsOf, labelOf, unlessErrors, Validation } from "../model/decode/input-error.js";
import type { Checked, InputErrors } from "../model/decode/input-error.js";
import { equal, isEmpty } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { forEachObject, formatPlace, type Place } from "../model/decode/read-objects.js";
import { identityOf } from "../model/ref.js";
import { checkSnapshot, compareVersions, inOwnScope, knowledgeOf, wrap } from "./snapshot.js";
import type { Knowledge, Snapshot } from "./snapshot.js";
import type { Edit } from "./store.js";
import { readEvent, readWatch, type Watch, type WatchEvent } from "./watch.js";

/**
 * The snapshot after an informer has listed, or listed again. What the informer covers is known from then on, and
 * whatever the list lacks is gone. The cost depends only on the objects of that kind and namespace.
 */
export function withList(state: Snapshot, watch: Watch, objects: unknown): Either<InputErrors, Snapshot> {
  return flatMap(checkInformer(state, watch), ([knowledge, scope]) =>
    pipe(
      readList(objects, scope),
      map((listed) => afterList(knowledge, scope, listed)),
    ),
  );
}

function readList(input: unknown, scope: Listed): Checked<IdentityMap<ApiObject>> {
  const type = { apiVersion: scope.apiVersion, kind: scope.kind };
  const listed = new IdentityMap<ApiObject>();
  const errors = forEachObject(input, "objects", "live", type, (read, place) => {
    const object = inOwnScope(read);
    listed.set(identityOf(object), object);
    return errorsOf(checkWithin(scope, object, place));
  });
  return unlessErrors(errors, listed);
}

function afterList(knowledge: Knowledge, scope: Listed, listed: IdentityMap<ApiObject>): Snapshot {
  const mayEdit = (object: ApiObject): boolean => !isKnownBetter(knowledge, scope, object);
  const vanished = heldIn(scope, knowledge).filter((object) => !listed.has(identityOf(object)));
  const edits = [
    ...vanished.filter(mayEdit).map((object): Edit => [identityOf(object), undefined]),
    ...listed
      .values()
      .filter((object) => mayEdit(object) && !isUnchanged(knowledge.store.get(identityOf(object)), object))
      .map((object): Edit => [identityOf(object), object]),
  ];
  const coverage = knowledge.coverage.includes(scope) ? knowledge.coverage : knowledge.coverage.with([scope]);
  return edited({ ...knowledge, coverage }, edits);
}

/**
 * Such an object keeps its identity, which is what lets `replan` skip it. The content is compared too, because a restored
 * etcd gives out the same resourceVersions again.
 */
function isUnchanged(held: ApiObject | undefined, listed: ApiObject): boolean {
  if (held?.metadata.resourceVersion !== listed.metadata.resourceVersion) return false;
  // The server stores objects that are nested more deeply than the stack allows.
  return toUndefined(tryCatch(() => equal(held, listed))) === true;
}

/**
 * The snapshot after one watch event, at a cost that does not depend on its size. An outdated event changes nothing.
 * Pass `watch` if the informer has a label selector: it reports an object that only lost the label as deleted.
 */
export function withEvent(state: Snapshot, event: WatchEvent, watch?: Watch): Either<InputErrors, Snapshot> {
  // This runs for every event, where `sequenceT` and `flatMap` would nearly double the time.
  const informer = watch === undefined ? undefined : checkInformer(state, watch);
  const scope = informer !== undefined && isRight(informer) ? informer.right[1] : undefined;
  const read = readEvent(event, scope);
  const object = isRight(read) ? read.right : undefined;
  const errors = [
    ...errorsOf(informer ?? checkSnapshot(state, "snapshot")),
    ...errorsOf(object && scope ? checkWithin(scope, object, "event.object") : read),
  ];
  if (errors.length > 0 || object === undefined || isOutdated(knowledgeOf(state), scope, object))
    return unlessErrors(errors, state);
  return right(edited(knowledgeOf(state), [[identityOf(object), event.type === "DELETED" ? undefined : object]]));
}

export function heldBy(state: Snapshot, watch: Watch): readonly ApiObject[] {
  const scope = readWatch(watch);
  return isRight(scope) ? heldIn(scope.right, knowledgeOf(state)) : [];
}

/** The snapshot once an informer has stopped. What none of the `remaining` ones covers is unknown again. */
export function withoutInformer(state: Snapshot, watch: Watch, remaining: readonly Watch[]): Snapshot {
  const [knowledge, scope] = [knowledgeOf(state), readWatch(watch)];
  const scopes = RA.rights(remaining.map(readWatch));
  const isCovered = (object: ApiObject): boolean =>
    scopes.some((each) => isWithin(each, object) && selects(each, object.metadata.labels));
  const dropped = isRight(scope) ? heldIn(scope.right, knowledge).filter((object) => !isCovered(object)) : [];
  const store = knowledge.store.with(dropped.map((object): Edit => [identityOf(object), undefined]));
  return wrap({ ...knowledge, store, coverage: new Coverage(scopes, []) });
}

function isOutdated(knowledge: Knowledge, scope: Listed | undefined, object: ApiObject): boolean {
  const current = knowledge.store.get(identityOf(object));
  if (current !== undefined && compareVersions(current, object) > 0) return true;
  return scope !== undefined && isKnownBetter(knowledge, scope, object);
}

function edited(knowledge: Knowledge, edits: readonly Edit[]): Snapshot {
  let { interests } = knowledge;
  for (const [identity, object] of edits) if (object === undefined) interests = interests?.with(identity, []);
  return wrap({ ...knowledge, store: knowledge.store.with(edits), interests });
}

function checkInformer(state: Snapshot, watch: Watch): Checked<[Knowledge, Listed]> {
  const known = checkSnapshot(state, "snapshot");
  const [partial, scope] = [isRight(known) ? checkPartial(known.right) : known, readWatch(watch)];
  return isRight(partial) && isRight(scope)
    ? right([partial.right, scope.right])
    : sequenceT(Validation)(partial, scope);
}

function checkPartial(knowledge: Knowledge): Checked<Knowledge> {
  if (!knowledge.coverage.isComplete) return right(knowledge);
  const cause = "it stands for the whole cluster, so an informer that has not listed yet would look empty";
  return left([{ code: "invalid", at: ["snapshot"], cause, remedy: "Start from `snapshot([], { listed: [] })`." }]);
}

/** Labels are not compared, since an object may have lost them by the time of its last event. */
function isWithin(scope: Listed, object: ApiObject): boolean {
  const [outer, inner] = [questionOf(scope), identityOf(object)];
  return (
    outer.group === inner.group &&
    outer.kind === inner.kind &&
    (outer.namespace === "" || outer.namespace === inner.namespace) &&
    (outer.name === "" || outer.name === inner.name)
  );
}

function checkWithin(scope: Listed, object: ApiObject, place: Place): Checked<ApiObject> {
  if (isWithin(scope, object)) return right(object);
  const cause = "it is not of the kind, namespace or name that `watch` gives";
  const remedy = "Pass its own informer's `watch`.";
  return left([{ code: "invalid", at: [formatPlace(place)], object: labelOf(object), cause, remedy }]);
}

function heldIn(scope: Listed, { store }: Knowledge): ApiObject[] {
  return store
    .ofKind(questionOf(scope), scope.namespace || undefined)
    .filter((object) => isWithin(scope, object) && selects(scope, object.metadata.labels));
}

/**
 * Whether to ignore what an informer with a label selector says about an object: because an informer without one covers
 * it, or because the snapshot already shows that it lost the label.
 */
function isKnownBetter({ coverage, store }: Knowledge, scope: Listed, object: ApiObject): boolean {
  if (isEmpty(scope.matchLabels ?? {}) && !scope.labelKeys?.length) return false;
  const identity = identityOf(object);
  if (coverage.covers(identity)) return true;
  const current = store.get(identity);
  return current !== undefined && !selects(scope, current.metadata.labels) && compareVersions(current, object) >= 0;
}
