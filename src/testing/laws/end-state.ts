import { CLAIMS_OF } from "../../model/format.js";
import { formatPath, valueAt, type Json, type Path } from "../../model/json/json.js";
import { isSecret, type ApiObject, type KubeObject } from "../../model/object.js";
import { describe, refOf } from "../../model/ref.js";
import { CARRIER } from "../../plan/rules/members/carried.js";
import { sizeOf } from "../../plan/rules/members/claims.js";
import { OTHER_MANAGER } from "../faults/drift.js";
import { hasForeignFinalizer } from "../faults/finalizer.js";
import { RESTARTED_AT } from "../faults/meddling.js";
import { RESTORER } from "../faults/restore.js";
import {
  byProductsInUse,
  comesAndGoes,
  differsAsStamp,
  differsInOrderOfCalls,
  followsPods,
  followsRotations,
  hasSmallClaim,
  hasUnreadyPod,
  isAssumedStamp,
  isChatter,
  isCreateOnly,
  isDefaultedLabel,
  isKept,
  isKeptByOthers,
  isNamedBy,
  mayDiffer,
  recordsByProducts,
} from "./by-design.js";
import { differences, type Difference } from "./differences.js";
import { holdsCalls } from "./harm/calls.js";
import { keepsPods } from "./harm/objects.js";
import { isAppliedBy, managersOf } from "./ownership.js";
import { keyOfObject, type World } from "./world.js";
// Compares the cluster that a history left with one on which nothing went wrong.

export type Objects = ReadonlyMap<string, ApiObject>;

/** Objects with generated names are left out, since no other cluster has the same. */
export function objectsIn<Spec>({ cluster }: World<Spec>): Objects {
  const named = cluster.list().filter(({ metadata }) => !metadata.generateName);
  return new Map(named.map((object) => [keyOfObject(object), object]));
}

/**
 * A sentence about the first difference between two worlds. `baseline` is what the sentence calls `expected`.
 * `lastWanted` is what the owner had before its deletion, and what is kept there may stay.
 */
export function discrepancy<Spec>(
  actual: World<Spec>,
  expected: World<Spec>,
  baseline: string,
  lastWanted: Objects = new Map(),
): string | undefined {
  const [found, wanted] = [objectsIn(actual), objectsIn(expected)];
  const { exempt = (): boolean => false } = actual.check;
  const name = (object: ApiObject): string => describe(refOf(object));
  const mayVary = (object: ApiObject | undefined): boolean =>
    object !== undefined &&
    (exempt(object) ||
      comesAndGoes(object, actual) ||
      isCreateOnly(object) ||
      isKeptByOthers(object, wanted.get(keyOfObject(object))) ||
      (isKept(object) && !isWritten(keyOfObject(object))));
  const isWritten = (key: string): boolean => wanted.has(key) && expected.written.has(key);
  /** What a controller makes for an object may vary whenever that object may. */
  const makerMayVary = ({ origins, deletedByOthers }: World<Spec>, key: string): boolean => {
    const origin = origins.get(key);
    if (origin?.by !== "controller") return false;
    return mayVary(found.get(origin.maker) ?? deletedByOthers.get(origin.maker)) || mayVary(wanted.get(origin.maker));
  };
  const written = [...expected.written].flatMap((key) => wanted.get(key) ?? []);
  const leftAlone = (): ApiObject[] =>
    [...found].flatMap(([key, each]) => (isCreateOnly(each) || (isKept(each) && !isWritten(key)) ? [each] : []));
  const stillInUse = [...found.values()]
    .flatMap((each) => byProductsInUse(each, written))
    .filter((key) => !isWanted(expected, key) || !wanted.has(key));

  for (const [key, object] of wanted) {
    if (
      !found.has(key) &&
      isWanted(expected, key) &&
      !followsPods(object, expected) &&
      !exempt(object) &&
      !makerMayVary(expected, key)
    )
      return `${name(object)} is missing, and ${baseline} has it.`;
  }
  const counterparts = counterpartsOf(found, wanted);
  const hasOtherSources = [...found].some(([key, object]) =>
    wanted.has(key)
      ? (isSecret(object) && wanted.get(key)?.metadata.uid !== object.metadata.uid) ||
        (object.data && isCreateOnly(object))
      : object.data && isKept(object),
  );
  for (const [key, object] of found) {
    const counterpart = wanted.get(key);
    if (counterpart && comesAndGoes(object, actual) && !exempt(object) && sizeOf(object) < sizeOf(counterpart))
      return `${name(object)} is smaller than in ${baseline}.`;
    if (counterpart === object || mayVary(object) || mayVary(counterpart) || makerMayVary(actual, key)) continue;
    if (counterpart === undefined) {
      if (!isCausedByReconciler(actual, key) || stillInUse.includes(key) || isKept(lastWanted.get(key) ?? object))
        continue;
      const origin = actual.origins.get(key);
      const maker = origin?.by === "controller" && found.has(origin.maker) ? lastWanted.get(origin.maker) : undefined;
      if (maker && isKept(maker)) continue;
      // A by-product may have passed to another maker, which is kept or create-only.
      if (origin?.by === "controller" && isNamedBy(leftAlone(), object.metadata)) continue;
      // The server's defaults hide that a restored workload is a member, until it has been applied again.
      if (keepsPods(object) && isRestored(object) && !isAppliedBy(object, actual.managers)) continue;
      // Garbage collection leaves what has a second owner.
      const owners = object.metadata.ownerReferences?.map(({ uid }) => uid);
      if (leftAlone().some(({ metadata }) => owners?.includes(metadata.uid ?? ""))) continue;
      return `${name(object)} is left over: ${baseline} does not have it.`;
    }
    for (const difference of differences({ path: [], value: object }, { path: [], value: counterpart }, counterparts)) {
      const { path } = difference.left;
      const isByDesign =
        mayDiffer(counterpart, path) ||
        [object, counterpart].some((each) => isAssumedStamp(each, path) || followsRotations(each, path)) ||
        differsInOrderOfCalls(difference) ||
        isDefaultedLabel(object, difference) ||
        ((path[0] === "status" || path[1] === "updateStrategy") &&
          [...found.values()].some((each) => hasOthersStrategy(each, actual))) ||
        (formatPath(path) === "spec.replicas" &&
          (actual.forbidden.has("horizontalpodautoscalers") || keepsDroppedReplicas(object))) ||
        (holdsCalls(object) && path[0] === "data") ||
        (hasOtherSources && differsAsStamp(difference)) ||
        (path.at(-1) === "storage" && sizeOf(object) > sizeOf(counterpart)) ||
        ((path[0] === "status" || path[2] === CLAIMS_OF) && hasSmallClaim(actual)) ||
        (path[0] === "status" && [actual, expected].some(hasUnreadyPod)) ||
        (path[1] === "finalizers" &&
          [...found].some(([at, each]) => hasForeignFinalizer(each) || isKeptByOthers(each, wanted.get(at)))) ||
        (recordsByProducts(path) && (stillInUse.length > 0 || written.some(isCreateOnly)));
      if (actual.check.varying.has(`${key} ${formatPath(path)}`)) continue;
      if (isByDesign || isOthers(difference, object, counterpart, actual) || exempt(object, formatPath(path))) continue;
      const [is, should] = [difference.left, difference.right].map(({ value }) => shown(value, object, path));
      return `${name(object)} has ${is} at ${formatPath(path)}, where ${baseline} has ${is === should ? "another " : ""}${should}.`;
    }
  }
  return undefined;
}

export function varyingFields<Spec>(one: World<Spec>, other: World<Spec>): string[] {
  const [found, wanted] = [objectsIn(one), objectsIn(other)];
  const counterparts = counterpartsOf(found, wanted);
  return [...found].flatMap(([key, value]) =>
    Array.from(
      differences({ path: [], value }, { path: [], value: wanted.get(key) ?? value }, counterparts),
      ({ left }) => `${key} ${formatPath(left.path)}`,
    ),
  );
}

/** Whether two installs are the same in all but the owner's manifest. */
export function looksAlike<Spec>(one: World<Spec>, other: World<Spec>, manifest: KubeObject): boolean {
  const [found, wanted] = [objectsIn(one), objectsIn(other)];
  const counterparts = counterpartsOf(found, wanted);
  const owner = one.cluster.get(manifest);
  const shape = (object: ApiObject | undefined, key: string): Json | undefined =>
    owner && key === keyOfObject(owner)
      ? { ...object, ...Object.fromEntries(Object.keys(manifest).map((each) => [each, undefined])) }
      : object;
  const generated = ({ cluster }: World<Spec>): Json =>
    cluster
      .list()
      .flatMap((each) => (each.metadata.generateName && each.kind !== "Event" ? { ...each, metadata: undefined } : []));
  const pairs = [...new Set([...found.keys(), ...wanted.keys()])]
    .filter((key) => ![found.get(key), wanted.get(key)].some((each) => each && isChatter(each)))
    .map((key) => [shape(found.get(key), key), shape(wanted.get(key), key)]);
  return [...pairs, [generated(one), generated(other)]].every(
    ([left, right]) => differences({ path: [], value: left }, { path: [], value: right }, counterparts).next().done,
  );
}

export function isWanted<Spec>(world: World<Spec>, key: string): boolean {
  return world.written.has(key) || isCausedByReconciler(world, key);
}

function isCausedByReconciler<Spec>({ origins, written }: World<Spec>, key: string): boolean {
  const origin = origins.get(key);
  return origin !== undefined && origin.by !== "others" && (origin.by === "reconciler" || written.has(origin.maker));
}

/** An earlier operator's `OnDelete` stays unless it is retired, and decides the defaults beside it. */
function hasOthersStrategy<Spec>(set: ApiObject, { managers }: World<Spec>): boolean {
  const path = ["spec", "updateStrategy", "type"];
  return valueAt(set, path) === "OnDelete" && !managersOf(set, path).some((each) => managers.has(each));
}

/** A spec that has dropped `replicas` has not asked for the loss of any claim, so the number stays, with no manager. */
const keepsDroppedReplicas = (set: ApiObject): boolean =>
  set.kind === "StatefulSet" && managersOf(set, ["spec", "replicas"]).length === 0;

const isRestored = ({ metadata }: ApiObject): boolean =>
  metadata.managedFields?.some(({ manager }) => manager === RESTORER) === true;

function counterpartsOf(found: Objects, wanted: Objects): ReadonlyMap<string, string> {
  const counterparts = new Map<string, string>();
  for (const [key, { metadata }] of found) {
    const counterpart = wanted.get(key)?.metadata;
    for (const field of ["uid", "resourceVersion"] as const)
      if (metadata[field] && counterpart?.[field]) counterparts.set(metadata[field], counterpart[field]);
  }
  return counterparts;
}

/** Whether somebody else has written the field, and the reconciler has on neither side. */
function isOthers<Spec>({ left, right }: Difference, found: ApiObject, wanted: ApiObject, world: World<Spec>): boolean {
  const managers = [
    ...(left.value === undefined ? [] : managersOf(found, left.path)),
    ...(right.value === undefined ? [] : managersOf(wanted, right.path)),
    // A restorer owns only what the reconciler had applied.
  ].filter((manager) => manager !== RESTORER);
  if (managers.some((manager) => world.managers.has(manager))) return false;
  // If the reconciler only patches an object that was there before, a field that is missing was removed by it.
  const key = keyOfObject(found);
  const onlyPatches = world.written.has(key) && !world.origins.has(key) && !isAppliedBy(found, world.managers);
  if (onlyPatches && left.value === undefined) return false;
  if (left.path.at(-1) === RESTARTED_AT) return true;
  // A status follows the spec, and so differs wherever the spec may.
  const isEdited =
    found.metadata.managedFields?.some(({ manager }) => manager === OTHER_MANAGER || manager === CARRIER) === true;
  return managers.length > 0 || left.path[0] === "status" || (isEdited && left.path[0] !== "metadata");
}

function shown(value: Json | undefined, object: ApiObject, path: Path): string {
  if (value === undefined) return "nothing";
  return isSecret(object) && path[0] === "data" ? "(secret)" : JSON.stringify(value);
}
