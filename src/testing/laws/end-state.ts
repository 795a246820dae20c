// Compares the cluster that a history left with one on which nothing went wrong.
import { formatPath, type Json, type Path } from "../../model/json/json.js";
import { isSecret, type ApiObject } from "../../model/object.js";
import { describe, refOf } from "../../model/ref.js";
import { STRANGER } from "../faults/drift.js";
import { byProductsInUse, isCreateOnly, isKept, mayDiffer, recordsByProducts } from "./by-design.js";
import { differences, type Difference } from "./differences.js";
import { isAppliedBy, managersOf } from "./ownership.js";
import { keyOfObject, type World } from "./world.js";

export type Objects = ReadonlyMap<string, ApiObject>;

/** Those with generated names are left out, since no other cluster has the same. */
export function objectsIn<Spec>({ cluster }: World<Spec>): Objects {
  return new Map(
    cluster
      .list()
      .filter(({ metadata }) => !metadata.generateName)
      .map((object) => [keyOfObject(object), object]),
  );
}

/** The first way in which `actual` is not as `expected`, which `yardstick` names, as a sentence. */
export function discrepancy<Spec>(actual: World<Spec>, expected: World<Spec>, yardstick: string): string | undefined {
  const [found, wanted] = [objectsIn(actual), objectsIn(expected)];
  const { exempt = (): boolean => false } = actual.check;
  const name = (object: ApiObject): string => describe(refOf(object));
  const mayVary = (object: ApiObject | undefined): boolean =>
    object !== undefined &&
    (exempt(object) || isCreateOnly(object) || (isKept(object) && !isWritten(keyOfObject(object))));
  const isWritten = (key: string): boolean => wanted.has(key) && expected.written.has(key);
  /** What a controller makes for an object may vary whenever that object may. */
  const makerMayVary = ({ origins, departed }: World<Spec>, key: string): boolean => {
    const origin = origins.get(key);
    if (origin?.by !== "controller") return false;
    return mayVary(found.get(origin.maker) ?? departed.get(origin.maker)) || mayVary(wanted.get(origin.maker));
  };
  const written = [...expected.written].flatMap((key) => wanted.get(key) ?? []);
  const lingering = [...found.values()]
    .flatMap((each) => byProductsInUse(each, written))
    .filter((key) => !isWanted(expected, key) || !wanted.has(key));

  for (const [key, object] of wanted) {
    if (!found.has(key) && isWanted(expected, key) && !exempt(object) && !makerMayVary(expected, key))
      return `${name(object)} is missing, and ${yardstick} has it.`;
  }
  const twins = twinsOf(found, wanted);
  for (const [key, object] of found) {
    const twin = wanted.get(key);
    if (twin === object || mayVary(object) || mayVary(twin) || makerMayVary(actual, key)) continue;
    if (twin === undefined) {
      if (!isOurDoing(actual, key) || lingering.includes(key)) continue;
      return `${name(object)} is left over: ${yardstick} does not have it.`;
    }
    for (const difference of differences({ path: [], value: object }, { path: [], value: twin }, twins)) {
      const { path } = difference.left;
      const isByDesign =
        mayDiffer(twin, path) || (recordsByProducts(path) && (lingering.length > 0 || written.some(isCreateOnly)));
      if (isByDesign || isOthers(difference, object, twin, actual) || exempt(object, formatPath(path))) continue;
      const [is, should] = [difference.left, difference.right].map(({ value }) => shown(value, object, path));
      return `${name(object)} has ${is} at ${formatPath(path)}, where ${yardstick} has ${should}.`;
    }
  }
  return undefined;
}

export function isWanted<Spec>(world: World<Spec>, key: string): boolean {
  return world.written.has(key) || isOurDoing(world, key);
}

function isOurDoing<Spec>({ origins, written }: World<Spec>, key: string): boolean {
  const origin = origins.get(key);
  return origin !== undefined && origin.by !== "stranger" && (origin.by === "reconciler" || written.has(origin.maker));
}

function twinsOf(found: Objects, wanted: Objects): ReadonlyMap<string, string> {
  const twins = new Map<string, string>();
  for (const [key, { metadata }] of found) {
    const twin = wanted.get(key)?.metadata;
    for (const field of ["uid", "resourceVersion"] as const)
      if (metadata[field] && twin?.[field]) twins.set(metadata[field], twin[field]);
  }
  return twins;
}

/** Whether somebody else has written the field, and the reconciler has on neither side. */
function isOthers<Spec>({ left, right }: Difference, found: ApiObject, wanted: ApiObject, world: World<Spec>): boolean {
  const managers = [
    ...(left.value === undefined ? [] : managersOf(found, left.path)),
    ...(right.value === undefined ? [] : managersOf(wanted, right.path)),
  ];
  if (managers.some((manager) => world.managers.has(manager))) return false;
  // On an object that was there first and that it only patches, what is gone of other people's is its doing.
  const key = keyOfObject(found);
  const isGuest = world.written.has(key) && !world.origins.has(key) && !isAppliedBy(found, world.managers);
  if (isGuest && left.value === undefined) return false;
  // A status follows the spec, and so differs wherever the spec may.
  const isEdited = found.metadata.managedFields?.some(({ manager }) => manager === STRANGER) === true;
  return managers.length > 0 || left.path[0] === "status" || (isEdited && left.path[0] !== "metadata");
}

function shown(value: Json | undefined, object: ApiObject, path: Path): string {
  if (value === undefined) return "nothing";
  return isSecret(object) && path[0] === "data" ? "(secret)" : JSON.stringify(value);
}
