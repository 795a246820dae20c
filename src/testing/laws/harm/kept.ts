// The part of `keeps-data` about objects that are to stay, or to stay as they are.
import { withValues } from "../../../model/json/edit.js";
import { equal, formatPath, type Json } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { managersOf } from "../ownership.js";
import { annotation, asksToBeKept, isClaim, isJob, keyOfObject, nameOf, removed, uidOf } from "./objects.js";
import { firstLacking } from "./declared.js";
import { liveOf, type Happening, type Memory, type Scene } from "./scene.js";
import { wants } from "./wish.js";

const RETENTION = ["spec", "persistentVolumeClaimRetentionPolicy"];

export function noteMark({ key, by, before, after }: Happening, { marked, replaced, wishes }: Memory): void {
  if (after === undefined) return;
  // A second owner's manifest has no say once that owner has let the object go.
  const isOfSpec = (): boolean =>
    managersOf(after, ["metadata", "annotations", "kubeplan/keep"]).includes(wishes.at(-1)?.desired?.manager ?? "");
  if (by === "others" && asksToBeKept(after) && !asksToBeKept(before) && !isOfSpec()) marked.add(uidOf(after));
  const predecessor = by === "us" && before === undefined ? replaced.get(key) : undefined;
  if (predecessor && marked.has(uidOf(predecessor))) marked.add(uidOf(after));
  if (annotation(after, "kubeplan/keep") === "false") marked.delete(uidOf(after));
}

const isToBeKept = (object: ApiObject, { memory }: Scene): boolean =>
  memory.marked.has(uidOf(object)) || memory.wishes.every(({ kept }) => kept.has(keyOfObject(object)));

/** By now the reconciler has had the time to take these out of the reach of garbage collection. */
export function keptMembers(scene: Scene): Memory["kept"] {
  const members = [...scene.wish.objects.keys(), ...scene.wish.kept].flatMap((key) => liveOf(key, scene) ?? []);
  const isOurs = ({ metadata }: ApiObject): boolean =>
    metadata.labels?.["applyset.kubernetes.io/part-of"] !== undefined ||
    metadata.ownerReferences?.some(({ uid, controller }) => controller && uid === uidOf(scene.owner)) === true;
  return new Map(
    members.filter((each) => isOurs(each) && isToBeKept(each, scene)).map((each) => [uidOf(each), keyOfObject(each)]),
  );
}

export function keptObjectLost(happening: Happening, scene: Scene): string | undefined {
  const { key, by, write } = happening;
  const { memory, wish, owner } = scene;
  const object = removed(happening);
  if (object === undefined || !wish.desired) return undefined;
  const lost = `An object that was to stay is lost: ${nameOf(object)}`;
  if (by === "us") {
    const isReplaced = memory.wishes.some((each) => wants(each, key)) && (!memory.deletion || scene.isMisled);
    if (isReplaced || (wish.finalize.has(key) && isJob(object))) return undefined;
    const wasToBeKept = memory.kept.has(uidOf(object)) && isToBeKept(object, scene);
    if (asksToBeKept(object) || memory.marked.has(uidOf(object)) || wasToBeKept)
      return `${lost} was to be kept, and went with ${write}.`;
    const other = memory.members.has(key) ? otherOwner(object, scene) : undefined;
    return other && `${lost} also belongs to ${nameOf(other)}, and went with ${write}.`;
  }
  const owners = object.metadata.ownerReferences ?? [];
  if (memory.deletion === undefined) {
    const wentWithSet =
      isClaim(object) && write?.startsWith("DELETE") && owners.some(({ kind }) => kind === "StatefulSet");
    return wentWithSet && asksToBeKept(object) && !scene.isBlind
      ? `${lost} was to be kept, and went with ${write}.`
      : undefined;
  }
  const isCollected = memory.deletion.policy !== "Namespace" && owners.some(({ uid }) => uid === uidOf(owner));
  return isCollected && memory.kept.has(uidOf(object)) && isToBeKept(object, scene)
    ? `${lost} was to be kept, and was left to garbage collection.`
    : undefined;
}

export function changedUnasked(happening: Happening, { memory, isBlind }: Scene): string | undefined {
  const { key, by, write, before, after } = happening;
  if (by !== "us" || before === undefined || isBlind || memory.deletion) return undefined;
  const isNotOurs = memory.wishes.every(({ supplied, objects }) => supplied.has(key) && !objects.has(key));
  if (isNotOurs) return `A Secret that the user has supplied was changed: ${write} wrote to ${nameOf(before)}.`;
  // A change that retains claims goes ahead, since the owner may be deleted before the hold ends.
  const retains = write?.startsWith("PATCH");
  const content = (object: ApiObject | undefined): Json =>
    object
      ? [(retains ? withValues(object, [[RETENTION, undefined]]) : object).spec ?? null, object.data ?? null]
      : null;
  const hasChanged = removed(happening) || !equal(content(before), content(after));
  return hasChanged && memory.wishes.every(({ held }) => held.has(key))
    ? `An object that is held or refused was changed: ${write} wrote to ${nameOf(before)}.`
    : undefined;
}

/** The user's value opens their data, and a generated one would not. */
export function suppliedReplaced({ key, by, write, before, object }: Happening, { memory }: Scene): string | undefined {
  return by === "us" && before === undefined && memory.supplied.has(key) && !memory.deletion
    ? `A Secret that the user had supplied was replaced: ${write} created ${nameOf(object)} with a generated value.`
    : undefined;
}

/** A reconciler whose cache lags can ask the server before it overwrites what is right. */
export function olderValueIsBack({ key, by, write, before, after }: Happening, scene: Scene): string | undefined {
  const { memory, wish, options, isBlind, isMisled } = scene;
  const manifest = wish.objects.get(key);
  if (by !== "us" || !isBlind || isMisled || memory.wishes.length > 1 || !manifest?.stringData || !before || !after)
    return undefined;
  const [lacked, lacks] = [before, after].map((each) => firstLacking(each, manifest, options.admission ?? []));
  return !lacked && lacks
    ? `An older value is back: ${write} changed ${formatPath(lacks)} of ${nameOf(after)}, which was right.`
    : undefined;
}

function otherOwner({ metadata }: ApiObject, { cluster, memory, owner }: Scene): ApiObject | undefined {
  return (metadata.ownerReferences ?? [])
    .flatMap((reference) => {
      const live = cluster.get({ ...reference, namespace: metadata.namespace });
      return live && uidOf(live) === reference.uid ? [live] : [];
    })
    .find((each) => !isTerminating(each) && uidOf(each) !== uidOf(owner) && !memory.members.has(keyOfObject(each)));
}
