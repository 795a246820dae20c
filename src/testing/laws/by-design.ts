// What kubeplan's own annotations allow to differ from a fresh install.
import { isLeft } from "fp-ts/lib/Either.js";
import { parsePatterns } from "../../diff/ignore.js";
import type { Desired } from "../../model/desired.js";
import {
  ASSUMED_PREFIX,
  SOURCE_VERSIONS_PREFIX,
  BY_PRODUCTS,
  COMPLETED,
  CREATE_ONLY,
  DIGEST,
  DISPOSABLE,
  FINALIZED,
  FINALIZER,
  FRAGMENT_DIGEST,
  GENERATED,
  IGNORE,
  OWNER,
  PREVIOUS_PREFIX,
  RUN_ONCE,
  setOf,
  SURVIVORS,
} from "../../model/format.js";
import { objectAt, parseJson, valueAt, type Path } from "../../model/json/json.js";
import type { ApiObject, KubeObject } from "../../model/object.js";
import { RECORDS } from "../../model/record-table.js";
import { readRecords } from "../../model/records.js";
import { identityOf, identityOfRef, keyOf, type Ref } from "../../model/ref.js";
import { holdsData, keepChoice } from "../../plan/input/choices.js";
import { capacityOf, sizeOf } from "../../plan/rules/members/claims.js";
import { hasFinished, isReady } from "../cluster/pod-state.js";
import { OTHER_MANAGER } from "../faults/drift.js";
import { isShared } from "../faults/meddling.js";
import type { Difference } from "./differences.js";
import type { Objects } from "./end-state.js";
import { callsSecretOf, holdsCalls } from "./harm/calls.js";
import { isJob, sharesNodePort, templateOf } from "./harm/objects.js";
import { controllerOf, lacksVolume, workloadKeyOf } from "./harm/pods.js";
import { isRefused } from "./harm/scene.js";
import { unlessThrown } from "./harm/wisher.js";
import { managersOf } from "./ownership.js";
import { keyOfObject, type World } from "./world.js";

/** Whether it may stay after it has left the spec: it asks to, it holds data or a generated value, or it has another owner. */
export function isKept(object: ApiObject): boolean {
  const { annotations = {}, ownerReferences = [] } = object.metadata;
  const keptUnasked = holdsData(identityOf(object)) && keepChoice(object) === undefined;
  const hasLastingValue = Object.keys(objectAt(parseJson(annotations[GENERATED] ?? "")) ?? {}).some(
    (key) => !annotations[DISPOSABLE]?.split(",").includes(key),
  );
  const isReleased = setOf(object) === undefined && (hasLastingValue || ownerReferences.length > 0);
  const hasOthersKey =
    setOf(object) === undefined &&
    annotations[GENERATED] !== undefined &&
    Object.keys(objectAt(object, "data") ?? {}).some((key) =>
      managersOf(object, ["data", key]).includes(OTHER_MANAGER),
    );
  return (
    (annotations[OWNER] !== undefined && (keptUnasked || isReleased)) ||
    hasOthersKey ||
    keepChoice(object) === true ||
    isShared(object)
  );
}

/** Whether somebody else has marked one of the two to be kept, which changes how it is tied to its owner. */
export function isKeptByOthers(object: ApiObject, counterpart: ApiObject | undefined): boolean {
  return counterpart !== undefined && (keepChoice(object) === true) !== (keepChoice(counterpart) === true);
}

/** A workload's Pods, revisions and Jobs come and go, and its claims outlast it. A run-once Job may expire. */
export function comesAndGoes<Spec>(object: ApiObject, { check, origins }: World<Spec>): boolean {
  const isSimulated = check.cluster?.pods !== undefined && origins.get(keyOfObject(object))?.by === "controller";
  return (
    (isSimulated && /^(Pod|PersistentVolumeClaim|ReplicaSet|ControllerRevision|Job)$/.test(object.kind)) ||
    object.metadata.annotations?.[RUN_ONCE] === "true"
  );
}

/** In the full model, which revisions, claims and Jobs exist depends on which Pods have run. `truthful` judges those. */
export function followsPods<Spec>(object: ApiObject, world: World<Spec>): boolean {
  return world.check.cluster?.pods?.model === "full" && comesAndGoes(object, world);
}

/** Which Pods are stuck, or orphaned and in the way, depends on the history, and a status that tells of them does too. `truthful` judges that status. */
export function hasUnreadyPod<Spec>(world: World<Spec>): boolean {
  return withUnreadyPods(world).length > 0;
}

/** The keys of workloads. */
function withUnreadyPods<Spec>({ cluster, check }: World<Spec>): string[] {
  const pods = check.cluster?.pods?.model === "full" ? cluster.list({ apiVersion: "v1", kind: "Pod" }) : [];
  const isSound = (pod: ApiObject): boolean =>
    isReady(pod) && Boolean(pod.metadata.ownerReferences?.length) && !lacksVolume(pod, controllerOf(cluster, pod));
  return pods.filter((pod) => !hasFinished(pod) && !isSound(pod)).map((pod) => workloadKeyOf(cluster, pod));
}

/** A running controller writes these all the time, whatever its owners want. */
export function isChatter({ apiVersion, kind }: Pick<ApiObject, "apiVersion" | "kind">): boolean {
  return /^(?:(?:events\.k8s\.io\/)?v1 Event|coordination\.k8s\.io\/v1 Lease)$/.test(`${apiVersion} ${kind}`);
}

export function isCreateOnly({ metadata }: ApiObject): boolean {
  return metadata.annotations?.[CREATE_ONLY] === "true";
}

/** The keys of the by-products on an owner's record that one of `wanted` still names. They are not deleted yet. */
export function byProductsInUse(owner: ApiObject, wanted: readonly ApiObject[]): string[] {
  const records = owner.metadata.annotations?.[BY_PRODUCTS] === undefined ? undefined : readRecords(owner);
  if (records === undefined || isLeft(records)) return [];
  return records.right.byProducts.flatMap(({ target }) =>
    isNamedBy(wanted, target) ? keyOf(identityOfRef(target)) : [],
  );
}

export function isNamedBy(objects: readonly ApiObject[], { name }: Pick<Ref, "name">): boolean {
  return objects.some(({ metadata: _, ...content }) => JSON.stringify(content).includes(JSON.stringify(name)));
}

export function recordsByProducts(path: Path): boolean {
  return path[0] === "metadata" && (path[1] === "finalizers" || path[2] === BY_PRODUCTS);
}

/** A generated value is the one that was stored, and a rotation leaves the one before it. */
export function followsRotations({ metadata }: ApiObject, [field, key = "", annotation]: Path): boolean {
  const keys = Object.keys(objectAt(parseJson(metadata.annotations?.[GENERATED] ?? "")) ?? {});
  if (field === "data") return String(key).startsWith(PREVIOUS_PREFIX) || keys.includes(String(key));
  return (
    (annotation === GENERATED || annotation === DISPOSABLE) && keys.some((each) => each.startsWith(PREVIOUS_PREFIX))
  );
}

/** A digest covers the owner's uid, and an ignored path keeps the value that it was created with. */
export function mayDiffer({ metadata }: ApiObject, path: Path): boolean {
  if (path.at(-1) === DIGEST || path.at(-1) === FRAGMENT_DIGEST) return true;
  // A fresh install has no pods or claims from before a replacement, or from before its stamps.
  if (path.at(-1) === SURVIVORS || path.at(-1) === RECORDS.assumed.annotation) return true;
  // It covers resourceVersions, and stays for as long as its stamp does.
  if (String(path.at(-1)).startsWith(SOURCE_VERSIONS_PREFIX)) return true;
  const patterns = parsePatterns(metadata.annotations?.[IGNORE] ?? "") ?? [];
  return patterns.some((pattern) =>
    pattern.every((segment, index) =>
      typeof segment === "string" ? segment === path[index] : typeof path[index] === "number",
    ),
  );
}

/** A workload whose pods were taken to be up to date has an annotation of its own in place of a stamp. */
export function isAssumedStamp({ metadata }: ApiObject, path: Path): boolean {
  const isAssumed = Object.keys(metadata.annotations ?? {}).some((key) => key.startsWith(ASSUMED_PREFIX));
  return isAssumed && /^(?:annotations|labels)$/.test(String(path.at(-2)));
}

/** The owner numbers its calls as they come, so that it can undo the newest first. */
export function differsInOrderOfCalls({ left, right }: Difference): boolean {
  const [one, other] = [left, right].map(({ value }) => JSON.stringify(value ?? "").replaceAll(/order\\":\d+/g, ""));
  return left.path.at(-1) === "kubeplan/calls" && one === other;
}

const HASH = /\b[\da-f]{32}\b/g;

/** Whether two texts differ as stamps do: after a Secret was created again with another uid, or while a source is kept. */
export function differsAsStamp({ left, right }: Difference): boolean {
  const [one, other] = [left.value, right.value];
  if (other === "absent") return true;
  return (
    typeof one === "string" && typeof other === "string" && one.replaceAll(HASH, "") === other.replaceAll(HASH, "")
  );
}

/** Whether a claim has yet to grow, or cannot. Its owner's status and records then say so. */
export function hasSmallClaim<Spec>({ cluster }: World<Spec>): boolean {
  return cluster
    .list({ apiVersion: "v1", kind: "PersistentVolumeClaim" })
    .some((claim) => capacityOf(claim) < sizeOf(claim));
}

/** What the owner wants, if the check has a `render` that returns. */
export function desiredIn<Spec>(world: World<Spec>, spec: Spec): Desired<unknown> | undefined {
  return renderedBy(world, world.cluster.get(world.check.owner(spec)));
}

/** Whether the history has left the owner with something else to want than a fresh install has. */
export function wantsOtherwise<Spec>(world: World<Spec>, fresh: World<Spec>, manifest: KubeObject): boolean {
  const owner = world.cluster.get(manifest);
  const desired = renderedBy(world, owner);
  if (owner === undefined || desired === undefined) return false;
  // Somebody has deleted the user's Secret before a spec asked for a value in it. `keeps-data` judges that.
  const isGenerated = (secret: ApiObject | undefined): boolean =>
    secret?.metadata.annotations?.[GENERATED] !== undefined;
  const supplied = fresh.cluster
    .list({ apiVersion: "v1", kind: "Secret" })
    .filter((each) => !fresh.origins.has(keyOfObject(each)) && !isGenerated(each));
  if (
    supplied.some(
      (each) => isGenerated(world.cluster.get(each)) && world.cluster.get(each)?.metadata.uid !== each.metadata.uid,
    )
  )
    return true;
  // A StatefulSet does not replace a pod that never became ready, and `derive` may wait for that pod.
  // The calls that it wanted while an earlier pod was ready stay on record.
  const hadCalls =
    callsSecretOf(owner, world.cluster) !== undefined ||
    owner.metadata.annotations?.[FINALIZED]?.includes('"undo"') === true;
  if (desired.derive !== undefined)
    return withUnreadyPods(world).some((key) => hadCalls || !withUnreadyPods(fresh).includes(key));
  // An empty render may be a bug, so the owner keeps its record of completed Jobs.
  const isEmpty = desired.objects.length === 0 && desired.policy?.allowEmpty !== true;
  return isEmpty && owner.metadata.annotations?.[COMPLETED] !== undefined;
}

/** The server gives a Job that has no labels those of its template, as when kubeplan releases it. */
export function isDefaultedLabel(object: ApiObject, { left: { path, value } }: Difference): boolean {
  return isJob(object) && path[1] === "labels" && value !== undefined && valueAt(templateOf(object), path) === value;
}

/** Whether a Service that has left the spec and is kept or orphaned holds a node port that a wanted one asks for. */
export function keepsWantedPort<Spec>(
  world: World<Spec>,
  installed: Objects = new Map(),
  second?: KubeObject,
): boolean {
  const { cluster } = world;
  const wanted = [
    ...installed.values(),
    ...((renderedBy(world, second && cluster.get(second))?.objects ?? []) as ApiObject[]),
  ];
  const kept = cluster
    .list({ apiVersion: "v1", kind: "Service" })
    .filter((each) => (isKept(each) || setOf(each) === undefined) && !installed.has(keyOfObject(each)));
  return kept.some((old) => wanted.some((each) => sharesNodePort(old, each)));
}

/** A fresh install may be held before it comes to that object. */
export function wantsRefusedObject<Spec>(world: World<Spec>, spec: Spec): boolean {
  const { objects = [], namespace, policy } = desiredIn(world, spec) ?? {};
  // Under `hold`, what an earlier owner has left may let a create go ahead that a fresh install would not try.
  const mayBeHeld = (each: ApiObject): boolean =>
    policy?.whenMissing === "hold" ||
    world.cluster.get({ ...each, metadata: { namespace, ...each.metadata } }) !== undefined;
  return (objects as ApiObject[]).some((each) => mayBeHeld(each) && isRefused(each, world));
}

function renderedBy<Spec>({ check }: World<Spec>, owner: ApiObject | undefined): Desired<unknown> | undefined {
  return owner && unlessThrown(() => check.render?.(owner));
}

/** No finalizer can be added to a deleted owner. Its last work is begun all the same, and may outlast it. */
export function hasUnguardedLastWork<Spec>(world: World<Spec>, owner: ApiObject | undefined): boolean {
  return !owner?.metadata.finalizers?.includes(FINALIZER) && renderedBy(world, owner)?.finalize?.objects !== undefined;
}

/** The anchor holds nothing, and comes and goes with the calls that `derive` returns. */
export function isAnchor({ kind, metadata }: ApiObject): boolean {
  return kind === "ConfigMap" && /^kubeplan-[\da-f]{12}$/.test(metadata.name);
}

/** Without its anchor, an owner with last work cannot tell how it is deleted, and keeps its members. */
export function lacksAnchor<Spec>({ cluster }: World<Spec>, owner: ApiObject | undefined): boolean {
  const isIts = (each: ApiObject): boolean =>
    isAnchor(each) && each.metadata.ownerReferences?.some(({ uid }) => uid === owner?.metadata.uid) === true;
  return (
    owner?.metadata.annotations?.[FINALIZED] !== undefined &&
    !cluster.list({ apiVersion: "v1", kind: "ConfigMap" }).some(isIts)
  );
}

/** The results of calls count only for the owner that made them, so its namesake has no use for their Secret. */
export function holdsOrphanedCalls(object: ApiObject): boolean {
  return (
    holdsCalls(object) && !object.metadata.ownerReferences?.length && object.metadata.annotations?.[OWNER] === undefined
  );
}

/** Whether a wanted workload names a kept object that has left the spec. In a fresh install, it may be held for want of that. */
export function namesKeptObject<Spec>(world: World<Spec>, spec: Spec, installed: Objects = new Map()): boolean {
  const desired = desiredIn(world, spec);
  const isNamed = (object: ApiObject): boolean =>
    isNamedBy(desired?.objects as ApiObject[], object.metadata) ||
    JSON.stringify(desired?.stamps ?? []).includes(JSON.stringify(object.metadata.name));
  return (
    desired?.policy?.whenMissing === "hold" &&
    world.cluster
      .list()
      .some(
        (each) =>
          (isKept(each) || each.metadata.annotations?.[GENERATED]) &&
          !installed.has(keyOfObject(each)) &&
          isNamed(each),
      )
  );
}
