// The part of `keeps-running` about the order of removal: what has to stand, or to be gone, before an object goes.
import { equal, numberAt, objectAt, stringAt, valueAt, type Json } from "../../../model/json/json.js";
import { isSecret, isTerminating, type ApiObject } from "../../../model/object.js";
import { OTHER_MANAGER } from "../../faults/drift.js";
import { managersOf } from "../ownership.js";
import { awaitsUndo, callsSecretOf } from "./calls.js";
import {
  amountOf,
  annotation,
  dependenciesOf,
  keyOfObject,
  nameOf,
  removed,
  requestOf,
  sharesNodePort,
  uidOf,
} from "./objects.js";
import { claimOrigin } from "./pods.js";
import { isRefused, isWantedThroughout, podsOf, type Happening, type Scene } from "./scene.js";
import { wants } from "./wish.js";

export function removedTooSoon(happening: Happening, scene: Scene): string | undefined {
  const { key, by, write } = happening;
  const { memory, wish } = scene;
  const object = removed(happening);
  if (object === undefined || !wish.desired || scene.isBlind) return undefined;
  const isWanted = memory.deletion === undefined && memory.wishes.some((each) => wants(each, key));
  if (isWanted && write !== undefined) memory.remade.add(key);
  const isCollected =
    memory.deletion?.policy === "Background" &&
    memory.deletion.wasCarriedOut &&
    !memory.deletion.wasForbidden &&
    object.metadata.ownerReferences?.some(({ uid }) => uid === uidOf(scene.owner));
  const dependent =
    !isWanted &&
    (by === "us" || (by === "controller" && isCollected)) &&
    (leavingDependent(key, scene) ?? callToUndo(key, scene));
  if (dependent)
    return `A member went before its dependent: ${nameOf(object)} ${by === "us" ? `went with ${write}` : "was left to garbage collection"} while ${dependent}.`;
  if (by !== "us" || memory.deletion || memory.wishes.length > 1) return undefined;
  const why = isWantedThroughout(scene, key) ? badReplacement(object, scene) : stillNeeded(object, scene);
  return why && `An object went too soon: ${write} deleted ${nameOf(object)}, although ${why}.`;
}

function leavingDependent(key: string, { cluster, memory }: Scene): string | undefined {
  const dependent = cluster
    .list()
    .find((each) => isTerminating(each) && memory.members.has(keyOfObject(each)) && dependenciesOf(each).includes(key));
  return dependent && `${nameOf(dependent)} was still there`;
}

function callToUndo(key: string, { cluster, memory, owner }: Scene): string | undefined {
  const isLetGo = memory.deletion?.policy === "Orphan" || annotation(owner, "kubeplan/skip-finalize") === "true";
  const call = [...memory.undoable.values()].find(
    ({ stem, after }) =>
      after.includes(key) && !memory.lasting.has(stem) && awaitsUndo(stem, callsSecretOf(owner, cluster), owner),
  );
  return call && !isLetGo ? `the call ${call.name} had yet to be undone` : undefined;
}

function badReplacement(old: ApiObject, scene: Scene): string | undefined {
  const manifest = scene.wish.objects.get(keyOfObject(old));
  if (manifest === undefined) return undefined;
  if (manifest.kind !== "CustomResourceDefinition" && isRefused(manifest, scene))
    return "the server refuses its replacement";
  const [theirs] = Object.keys(isSecret(old) ? (objectAt(old, "data") ?? {}) : {}).filter(
    (key) =>
      managersOf(old, ["data", key]).includes(OTHER_MANAGER) &&
      valueAt(manifest, ["stringData", key]) === undefined &&
      valueAt(manifest, ["data", key]) === undefined,
  );
  if (theirs !== undefined) return `only it has the key ${theirs}, which somebody else has added`;
  return largerClaim(old, manifest, scene) ?? olderRevision(old, manifest, scene);
}

function largerClaim(old: ApiObject, manifest: ApiObject, { cluster }: Scene): string | undefined {
  const sizeIn = (set: ApiObject, claim: ApiObject): number => amountOf(requestOf(claimOrigin(set, claim)?.template));
  const larger = cluster.list({ apiVersion: "v1", kind: "PersistentVolumeClaim" }).find((claim) => {
    const capacity = isTerminating(claim) ? 0 : amountOf(valueAt(claim, ["status", "capacity", "storage"]));
    return sizeIn(manifest, claim) < Math.min(sizeIn(old, claim), capacity);
  });
  return larger && `its replacement asks for less than ${nameOf(larger)} has, and a claim cannot shrink`;
}

function olderRevision(old: ApiObject, manifest: ApiObject, scene: Scene): string | undefined {
  // A new StatefulSet knows only one revision, and would make those pods from that when they next go.
  const partition = numberAt(manifest, "spec", "updateStrategy", "rollingUpdate", "partition") ?? 0;
  const imageOf = (spec: Json | undefined): unknown => valueAt(spec, ["containers", 0, "image"]);
  const older = podsOf(scene, keyOfObject(old)).find(
    (pod) =>
      Number(/\d+$/.exec(pod.metadata.name)?.[0]) < partition &&
      imageOf(pod.spec) !== imageOf(valueAt(manifest, ["spec", "template", "spec"])),
  );
  const adopts = equal(valueAt(old, ["spec", "selector"]), valueAt(manifest, ["spec", "selector"]));
  const knowsIt = stringAt(old, "status", "currentRevision") === older?.metadata.labels?.["controller-revision-hash"];
  return older && adopts && knowsIt
    ? `only it knows the revision of ${nameOf(older)}, which is below its partition`
    : undefined;
}

function stillNeeded(object: ApiObject, scene: Scene): string | undefined {
  const { cluster, memory, wish } = scene;
  const wanted = [...wish.objects.values()];
  if (!memory.members.has(keyOfObject(object))) {
    const user = isSecret(object) ? wanted.find((each) => namesSecret(each, object)) : undefined;
    return user && `${nameOf(user)} names it`;
  }
  // A finalizer keeps the port taken in a trial, so the successor would seem to be refused.
  const lingers = Boolean(object.metadata.finalizers?.length);
  if (wanted.some((each) => sharesNodePort(each, object) && (lingers || !isRefused(each, scene)))) return undefined;
  const successor = wanted.find(
    (each) =>
      each.kind === object.kind &&
      each.apiVersion === object.apiVersion &&
      cluster.get(each) === undefined &&
      !memory.remade.has(keyOfObject(each)) &&
      annotation(each, "kubeplan/run-once") === undefined,
  );
  return successor && `${nameOf(successor)}, which may be its successor, was yet to be made`;
}

/** As an Issuer of cert-manager names the Secret of its authority. */
function namesSecret(manifest: ApiObject, { metadata }: ApiObject): boolean {
  const namespace = stringAt(manifest, "spec", "ca", "namespace") ?? manifest.metadata.namespace;
  return stringAt(manifest, "spec", "ca", "secretName") === metadata.name && namespace === metadata.namespace;
}
