// The law `keeps-data`, but for generated values. Each function returns the harm that a change has done, in words.
import { PART_OF } from "../../../model/format.js";
import { formatPath, isObject, stringAt, valueAt, type Json, type Path } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { awaitsUndo, holdsCalls, recordOf } from "./calls.js";
import { usedBeforeStored } from "./generated-values.js";
import { changedUnasked, keptObjectLost, olderValueIsBack, suppliedReplaced } from "./kept.js";
import { amountOf, annotation, isClaim, keyOfObject, nameOf, removed, requestOf, uidOf } from "./objects.js";
import { claimOrigin } from "./pods.js";
import { isReportedOn, isWantedThroughout, type Happening, type Scene } from "./scene.js";
import { wants, type Wish } from "./wish.js";

export function keepsData(happening: Happening, scene: Scene): (string | undefined)[] {
  const unmade = holdsCalls(happening.object) ? undoneUnmade(happening, scene) : undefined;
  if (happening.by === "others") return [];
  if (uidOf(happening.object) === uidOf(scene.owner))
    return [specLost(happening, scene), leftTooSoon(happening, scene)];
  const member = scene.memory.members.has(happening.key) ? removed(happening) : undefined;
  return [
    keptObjectLost(happening, scene),
    changedUnasked(happening, scene),
    unmade,
    suppliedReplaced(happening, scene),
    olderValueIsBack(happening, scene),
    undoneBeforeFinalize(happening, scene),
    undoneThoughLasting(happening, scene),
    usedBeforeStored(happening, scene),
    ...(isClaim(happening.object) ? [claimLost(happening, scene), claimShrunk(happening, scene)] : []),
    ...(member ? [notKept(member, happening, scene), goneBeforeFinalize(member, happening, scene)] : []),
  ];
}

function isInTerminatingNamespace({ metadata }: ApiObject, { cluster }: Scene): boolean {
  if (metadata.namespace === undefined) return false;
  const namespace = cluster.get({ apiVersion: "v1", kind: "Namespace", name: metadata.namespace });
  return namespace === undefined || isTerminating(namespace);
}

function claimLost(happening: Happening, scene: Scene): string | undefined {
  const { key, by, write } = happening;
  const { memory, cluster } = scene;
  const claim = removed(happening);
  if (claim === undefined || stringAt(claim, "status", "phase") !== "Bound") return undefined;
  const lost = `A claim is lost: ${nameOf(claim)}.`;
  const sets = [...cluster.list({ apiVersion: "apps/v1", kind: "StatefulSet" }), ...memory.replaced.values()];
  const set = sets.find((each) => claimOrigin(each, claim));
  if (set && by === "controller") {
    const { costly, deleted, write: culprit } = memory.disruptions.get(keyOfObject(set)) ?? {};
    const isTheCause = deleted === undefined || claim.metadata.ownerReferences?.some(({ uid }) => uid === deleted);
    return costly && isTheCause ? `${lost} With ${culprit}, ${costly}.` : undefined;
  }
  if (by === "controller" && memory.deletion)
    return wasToBeRetained(claim, scene)
      ? `${lost} It went with its StatefulSet, whose policy was to retain it.`
      : undefined;
  if (write === undefined || (by === "controller" && goesWithNamespace(claim, scene))) return undefined;
  // Without `render`, a reconciler that deletes a claim which has left its spec is taken to mean it.
  const isAskedFor =
    annotation(claim, "kubeplan/recreate") === "true" ||
    memory.wishes.some(({ objects }) => annotation(objects.get(key), "kubeplan/recreate") === "true") ||
    (!isWantedThroughout(scene, key) && (!scene.wish.desired || annotation(claim, "kubeplan/keep") === "false"));
  return isAskedFor ? undefined : `${lost} No spec asked for that, yet it went with ${write}.`;
}

/** A claim that is no member, or that an earlier spec has released, goes with a namespace that a spec gives up. */
function goesWithNamespace(claim: ApiObject, { memory: { members, released }, owner }: Scene): boolean {
  const { namespace = "", labels } = claim.metadata;
  const container = keyOfObject({ apiVersion: "v1", kind: "Namespace", metadata: { name: namespace } });
  const lastWanted = members.get(keyOfObject(claim));
  const wasEarlier =
    lastWanted !== members.get(container) ||
    (released.get(keyOfObject(claim)) ?? Infinity) < (owner.metadata.generation ?? 0);
  const isReleased = wasEarlier && labels?.[PART_OF] === undefined;
  return members.has(container) && (lastWanted === undefined || isReleased);
}

function wasToBeRetained(claim: ApiObject, { memory, wish }: Scene): boolean {
  const set = [...wish.objects.values()].find((each) => claimOrigin(each, claim));
  return (
    memory.deletion?.hadRested === true &&
    memory.deletion.policy !== "Namespace" &&
    wish.desired !== undefined &&
    set !== undefined &&
    stringAt(set, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") !== "Delete" &&
    claim.metadata.ownerReferences?.some(({ kind }) => kind === "StatefulSet") === true
  );
}

function claimShrunk({ key, by, write, before, after }: Happening, { memory }: Scene): string | undefined {
  if (by !== "us" || !after || !(amountOf(requestOf(after)) < amountOf(requestOf(before)))) return undefined;
  const declared = memory.wishes.flatMap(({ objects }) => [
    objects.get(key),
    ...[...objects.values()].map((each) => claimOrigin(each, after)?.template),
  ]);
  if (declared.some((each) => amountOf(requestOf(each)) === amountOf(requestOf(after)))) return undefined;
  return `A claim has shrunk: ${write} lowered the request of ${nameOf(after)} to a size that no spec has.`;
}

function notKept(member: ApiObject, { key, by, write }: Happening, scene: Scene): string | undefined {
  const { memory } = scene;
  if (by !== "us") return undefined;
  if (memory.wishes.every(({ desired }) => desired?.paused))
    return `A pause did not keep a member: ${write} deleted ${nameOf(member)}.`;
  const isOrphaned = memory.deletion?.policy === "Orphan" && memory.wishes.every((wish) => wants(wish, key));
  // A pass that began before the deletion may still be replacing the member.
  return isOrphaned && !scene.isMisled
    ? `An orphan deletion did not keep a member: ${write} deleted ${nameOf(member)}.`
    : undefined;
}

/** Whether the owner is being deleted, and an object or a call of its `finalize` has yet to do its work. */
function awaitsFinalize(scene: Scene): boolean {
  const { memory, owner } = scene;
  const { deletion, wishes } = memory;
  return (
    deletion !== undefined &&
    deletion.policy !== "Orphan" &&
    !deletion.hasFinalized &&
    annotation(owner, "kubeplan/skip-finalize") !== "true" &&
    wishes.every((wish) => hasVisibleFinalize(wish, scene))
  );
}

function hasVisibleFinalize({ finalize, desired }: Wish, scene: Scene): boolean {
  const hasCalls = scene.seesCalls && (desired?.finalize?.calls ?? []).length > 0;
  return hasCalls || [...finalize.values()].some((each) => each.kind === "Job" || isReportedOn(each, scene));
}

function goneBeforeFinalize(member: ApiObject, { key, by, write }: Happening, scene: Scene): string | undefined {
  const { memory, owner } = scene;
  if (!awaitsFinalize(scene) || scene.isMisled || !memory.wishes.every((wish) => wants(wish, key))) return undefined;
  const cannotRun = isInTerminatingNamespace(owner, scene);
  const early = `A member went before finalize had run: ${nameOf(member)}`;
  if (by === "us") return cannotRun && !holdsData(member, owner) ? undefined : `${early} was deleted by ${write}.`;
  const isCollected = member.metadata.ownerReferences?.some(({ uid }) => uid === uidOf(owner));
  return isCollected && memory.deletion?.wasCarriedOut && !cannotRun
    ? `${early} was left to garbage collection.`
    : undefined;
}

function undoneBeforeFinalize({ write, before, object }: Happening, scene: Scene): string | undefined {
  const { memory, owner } = scene;
  if (!holdsCalls(object) || !awaitsFinalize(scene) || scene.isMisled || isInTerminatingNamespace(owner, scene))
    return undefined;
  const undone = scene.wish.calls.find(
    ({ stem }) => awaitsUndo(stem, before, owner) && recordOf(stem, "ended", object)?.undone,
  );
  return undone && memory.deletion?.wasCarriedOut
    ? `A call was undone before finalize had run: ${write} recorded that of ${undone.name}.`
    : undefined;
}

function undoneThoughLasting({ write, before, object }: Happening, scene: Scene): string | undefined {
  if (!holdsCalls(object) || !scene.isSound || scene.isBlind) return undefined;
  const lasts = (stem: string): boolean =>
    scene.memory.wishes.every(({ calls }) => calls.some((each) => each.stem === stem && !each.undoing));
  const undone = scene.wish.calls.find(
    ({ stem }) => lasts(stem) && awaitsUndo(stem, before, scene.owner) && recordOf(stem, "ended", object)?.undone,
  );
  return undone && `A call was undone although its undo had left the spec: ${write} recorded that of ${undone.name}.`;
}

/** Such an undo may destroy what somebody else has made. Once others have touched the records, any call may have begun. */
function undoneUnmade({ by, write, before, object }: Happening, { memory }: Scene): string | undefined {
  for (const { stem, name } of memory.undoable.values()) {
    const isUndone = (secret: ApiObject | undefined): boolean => recordOf(stem, "ended", secret)?.undone === true;
    if (by !== "us" || recordOf(stem, "started", before)) memory.begun.add(stem);
    if (isUndone(object) && !isUndone(before) && before && !memory.begun.has(stem))
      return `A call that never began was undone: ${write} recorded that of ${name}.`;
  }
  return undefined;
}

/** A ConfigMap or a Secret counts only if the deletion of the owner's namespace would leave it. */
function holdsData({ kind, metadata }: ApiObject, owner: ApiObject): boolean {
  if (/^(?:ConfigMap|Secret)$/.test(kind)) return metadata.namespace !== owner.metadata.namespace;
  return /^(?:PersistentVolume(?:Claim)?|StatefulSet|Namespace|CustomResourceDefinition)$/.test(kind);
}

function leftTooSoon({ by, write, after }: Happening, scene: Scene): string | undefined {
  const wasOwed = scene.memory.deletion?.wasCarriedOut && !isInTerminatingNamespace(scene.owner, scene);
  return by === "us" && after === undefined && wasOwed && awaitsFinalize(scene)
    ? `The owner went before finalize had run: ${write} let it go.`
    : undefined;
}

/** A list counts as one field, since its items have no fixed paths. */
function fieldsOf(value: Json | undefined, path: Path): Path[] {
  return isObject(value) ? Object.keys(value).flatMap((key) => fieldsOf(value[key], [...path, key])) : [path];
}

function specLost({ by, write, before, after }: Happening, { memory }: Scene): string | undefined {
  if (by !== "us" || !before?.spec || !after) return undefined;
  const lacking = (one: ApiObject, other: ApiObject): string[] =>
    fieldsOf(one.spec, ["spec"])
      .filter((path) => valueAt(other, path) === undefined)
      .map(formatPath);
  for (const path of lacking(after, before)) memory.ourSpecFields.add(path);
  const lost = lacking(before, after).find((path) => !memory.ourSpecFields.has(path));
  return lost && `Something left the owner's spec: ${write} removed ${lost}, which we had not put there.`;
}

export function ranAgain({ key, write, object }: Happening, { memory }: Scene): string | undefined {
  const isRunOnce = memory.wishes.every(({ objects }) => annotation(objects.get(key), "kubeplan/run-once") === "true");
  return isRunOnce && memory.completed.has(key)
    ? `A run-once Job runs again: ${write} created ${nameOf(object)}, which had completed with the same declared template.`
    : undefined;
}
