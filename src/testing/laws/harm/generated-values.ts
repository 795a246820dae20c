// The part of `keeps-data` about generated values: when they may change, and how long they must last.
import { parseJson, stringAt, type Json } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { annotation, asksToBeKept, isClaim, keyOfObject, nameOf, removed, uidOf } from "./objects.js";
import { claimOrigin, namedByPod } from "./pods.js";
import { callsBegunBy, type Happening, type Scene } from "./scene.js";
import { NOT_YET, wants } from "./wish.js";

/** A member's pod that runs with a Secret and a claim is taken to lock the data in that claim with the Secret's values. */
export function noteRunningPod(pod: ApiObject, { cluster, memory, wish }: Scene): void {
  const workload = memory.workloads.get(uidOf(pod)) ?? "";
  if (!memory.members.has(workload)) return;
  const named = namedByPod(pod);
  if (!named.some((key) => key.startsWith("PersistentVolumeClaim/"))) return;
  const claims = cluster
    .list({ apiVersion: "v1", kind: "PersistentVolumeClaim" })
    .filter((each) => isClaim(each) && named.includes(keyOfObject(each)));
  // Nothing tells the reconciler that a workload which has left the spec begins to use a value.
  const isKnown = (secret: string): boolean => wants(wish, workload) || memory.opens.has(secret);
  for (const secret of named.filter((key) => key.startsWith("Secret/") && isKnown(key)))
    memory.opens.set(secret, [...(memory.opens.get(secret) ?? []), ...claims]);
}

/** Somebody may strand a StatefulSet's claims just as the reconciler lets the owner or that StatefulSet go, which it cannot foresee. */
export function noteStrandedClaims(happening: Happening, { memory, wish }: Scene): void {
  const { by, key, object } = happening;
  if (by !== "others" || object.kind !== "StatefulSet") return;
  if (removed(happening) ? memory.deletion : asksToBeKept(object) && !wants(wish, key)) memory.opens.clear();
}

/** Follows a change to a Secret, and returns the harm that it has done. */
export function valueChanged(
  { key, by, write, before, after, object }: Happening,
  { memory }: Scene,
): string | undefined {
  const asked = memory.wishes.flatMap(({ generated }) => generated).filter(({ secret }) => secret === key);
  const known = [...memory.values.values()].filter(({ secret }) => secret === key);
  let harm: string | undefined;
  for (const field of new Set([...known, ...asked].map((each) => each.field))) {
    const [id, was, is] = [`${key} ${field}`, stringAt(before, "data", field), stringAt(after, "data", field)];
    const stored = memory.values.get(id);
    if (was === is && stored) continue;
    const texts = asked.filter((each) => each.field === field).map(({ rotate }) => rotate);
    // Somebody else's edit does not carry out a rotation that is still due.
    const madeFor = by === "others" && stored ? [...stored.madeFor, ...lateRotation(after, field)] : texts;
    if (is === undefined) memory.values.delete(id);
    else memory.values.set(id, { secret: key, field, madeFor });
    if (stored === undefined || was === undefined) continue;
    const isRotated = texts.some((text) => text !== undefined && stored.madeFor.some((old) => old !== text));
    if (by === "others" || memory.deletedByOthers.has(uidOf(object))) memory.opens.delete(key);
    else if ((by === "us" || isTerminating(object)) && isRotated && !memory.deletion) continue;
    else if (is === undefined) {
      const how = by === "us" ? `went with ${write}` : "was left to garbage collection";
      memory.lostValues.set(key, `${field} in ${nameOf(object)} ${how}`);
    } else if (!isRotated)
      harm = `A generated value changed without a new rotate: ${write} replaced ${field} in ${nameOf(object)}.`;
  }
  return harm;
}

/** A write of ours that arrives late counts as somebody else's, and may be for a wish that is forgotten by then. */
function lateRotation(secret: ApiObject | undefined, field: string): string[] {
  const text = stringAt(parseJson(annotation(secret, "kubeplan/generated") ?? "{}"), field);
  return text ? [text] : [];
}

/** If the process then crashed, the next one would make another value. */
export function usedBeforeStored(happening: Happening, scene: Scene): string | undefined {
  const { key, by, write, after } = happening;
  const { memory } = scene;
  if (by !== "us" || after === undefined || scene.isBlind || memory.deletion) return undefined;
  const isUnstored = (value: Json | undefined): boolean => JSON.stringify(value ?? "").includes(NOT_YET);
  const call = callsBegunBy(happening, scene).find(({ input }) => isUnstored(input));
  const isInObject = write?.startsWith("APPLY") && memory.wishes.every(({ objects }) => isUnstored(objects.get(key)));
  const user = call ? `the input of the call ${call.name}` : isInObject && nameOf(after);
  return user ? `A generated value is used before it is stored: ${write} put it in ${user}.` : undefined;
}

/** It is asked at rest, because the claims may be about to go too. */
export function dataLocked({ cluster, memory, wish }: Scene): string | undefined {
  // A StatefulSet that has only just been made again has yet to take its claims back, though the spec asks them to go with it.
  const wasToGo = (claim: ApiObject): boolean =>
    memory.deletion?.hadRested === false &&
    [...wish.objects.values()].some(
      (set) =>
        claimOrigin(set, claim) &&
        stringAt(set, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted") === "Delete" &&
        cluster.get(set) === undefined,
    );
  for (const [secret, how] of memory.lostValues) {
    const claim = memory.opens.get(secret)?.find((each) => {
      const live = cluster.get(each);
      return live !== undefined && uidOf(live) === uidOf(each) && !isTerminating(live) && !wasToGo(live);
    });
    memory.lostValues.delete(secret);
    memory.opens.delete(secret);
    if (claim) return `A generated value is lost before its data: ${how}, and ${nameOf(claim)} is still there.`;
  }
  return undefined;
}
