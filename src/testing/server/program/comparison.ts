// Compares the cluster that a program left with a baseline, in the light of what has been learnt about that program.
import { formatPath, numberAt, type Json } from "../../../model/json/json.js";
import { isSecret, type ApiObject, type KubeObject } from "../../../model/object.js";
import { describe, identityOf, refOf } from "../../../model/ref.js";
import { holdsData } from "../../../plan/input/choices.js";
import { isChatter } from "../../laws/by-design.js";
import { differences } from "../../laws/differences.js";
import { discrepancy } from "../../laws/end-state.js";
import type { LawOptions } from "../../laws/types.js";
import { keyOfObject, World } from "../../laws/world.js";
import { isBookkeeping, isExcused, isRecordOfARun, mentions } from "./excuses.js";
import { keepsCredential } from "./lasting.js";
import { isGenerated, uidsOf, type Cast, type Likeness, type Placed } from "./likeness.js";

export interface Knowledge<Spec> {
  readonly likeness: Likeness;
  /** The owner's manifest for the present spec. */
  readonly manifest: KubeObject;
  /** Fresh installs of the specs that were tried. */
  readonly installs: readonly World<Spec>[];
  readonly exempt: LawOptions<Spec>["exempt"];
  /** Whether the program keeps this claim, Namespace or password on purpose, although nothing wants it. */
  readonly keepsData: (object: ApiObject) => boolean;
  readonly isRestart?: boolean;
}

/** A sentence about the first difference that counts. `baseline` is what the sentence calls `expected`. */
export function differenceBetween<Spec>(
  actual: World<Spec>,
  expected: World<Spec>,
  baseline: string,
  knowledge: Knowledge<Spec>,
): string | undefined {
  const { likeness, manifest, installs, exempt, keepsData, isRestart = false } = knowledge;
  const owner = actual.cluster.get(manifest);
  if (hasOwnDefaults(owner, expected.cluster.get(manifest), manifest)) return undefined;
  const casts = likeness.casts(actual, expected);
  const uids = uidsOf(casts);
  const ownerName = (manifest as ApiObject).metadata.name;
  const installed = (object: ApiObject): ApiObject[] => installs.flatMap(({ cluster }) => cluster.get(object) ?? []);
  /** A generated password may be the only key to some data, so it may stay in its Secret, with what is noted about it. */
  const isOfKeptPassword = ({ left, right }: Placed, object: ApiObject): boolean =>
    (isBookkeeping(left.path) || (left.path[0] === "data" && right.value === undefined)) &&
    keepsCredential(object, actual, expected, likeness);
  const counts = (difference: Placed, object: ApiObject): boolean => {
    if (isOfKeptPassword(difference, object)) return false;
    const isStartUp = likeness.startUp.has(likeness.roleOf(object));
    const circumstances = { object, owner, ownerName, isStartUp, isRestart, installed: installed(object) };
    return !likeness.varies(difference, object) && !isExcused(difference, circumstances);
  };

  /** What every install has, and that names no owner, is shared among owners. */
  const isShared = (object: ApiObject): boolean =>
    !mentions({ ...object, metadata: { ...object.metadata, managedFields: undefined } }, ownerName) &&
    installed(object).length === installs.length &&
    installed(object).every((each) => likeness.differences(each, object, uids).length === 0);
  const hasClaims = actual.cluster.list({ apiVersion: "v1", kind: "PersistentVolumeClaim" }).length > 0;
  const isData = (object: ApiObject): boolean =>
    holdsData(identityOf(object)) ||
    ((owner !== undefined || hasClaims) && keepsCredential(object, actual, expected, likeness));
  const mayStay = (object: ApiObject): boolean =>
    (actual.origins.get(keyOfObject(object))?.by === "reconciler" && isData(object) && keepsData(object)) ||
    (owner === undefined ? isShared(object) : isRecordOfARun(object));
  const isLeftOut = (object: ApiObject): boolean =>
    isChatter(object) ||
    isGenerated(likeness.roleOf(object)) ||
    (expected.cluster.get(object) === undefined && mayStay(object)) ||
    (object.kind !== "PersistentVolumeClaim" &&
      [actual, expected].some(({ origins }) => origins.get(keyOfObject(object))?.by === "controller"));

  const excused = casts.flatMap(({ role, left: [object], right: [other] }) =>
    object === undefined || other === undefined || isGenerated(role)
      ? []
      : likeness
          .allDifferences(object, other, uids)
          .flatMap((each) => (counts(each, object) ? [] : `${role} ${formatPath(each.left.path)}`)),
  );
  const check = {
    ...actual.check,
    varying: new Set(excused),
    exempt: (object: ApiObject, field?: string): boolean =>
      (field === undefined && isLeftOut(object)) || exempt?.(object, field) === true,
  };
  const named = discrepancy(new World(check, actual), expected, baseline);
  if (named !== undefined) return named;

  const mismatch = (object: ApiObject, other: ApiObject): Placed | undefined =>
    likeness
      .allDifferences(object, other, new Map([...uids, [object.metadata.uid ?? "", other.metadata.uid ?? ""]]))
      .filter(({ left }) => left.path[0] !== "status" && exempt?.(object, formatPath(left.path)) !== true)
      .find((each) => counts(each, object));
  for (const cast of casts) {
    const example = cast.left[0] ?? cast.right[0];
    if (!example || !isGenerated(cast.role) || likeness.startUp.has(cast.role) || exempt?.(example)) continue;
    const generations = isRestart ? 1 : (numberAt(owner, "metadata", "generation") ?? 1);
    const most = isRecordOfARun(example) && owner ? generations * Math.max(1, cast.right.length) : cast.right.length;
    const found = generatedDifference(cast, holdsData(identityOf(example)) ? Infinity : most, baseline, mismatch);
    if (found !== undefined) return found;
  }
  return undefined;
}

function generatedDifference(
  { role, left, right }: Cast,
  most: number,
  baseline: string,
  mismatch: (object: ApiObject, other: ApiObject) => Placed | undefined,
): string | undefined {
  const example = (left[0] ?? right[0]) as ApiObject;
  const name = describe({ ...refOf(example), name: role.slice(role.lastIndexOf("/") + 1) });
  if (left.length < right.length || left.length > most)
    return `There are ${left.length} of ${name}, where ${baseline} has ${right.length}.`;
  const unmatched = right.find((other) => left.every((object) => mismatch(object, other)));
  const difference = unmatched && mismatch(left.at(-1) as ApiObject, unmatched);
  if (difference === undefined) return undefined;
  const shown = (value: Json | undefined): string =>
    value === undefined ? "nothing" : isSecret(example) ? "(secret)" : JSON.stringify(value);
  const { left: is, right: should } = difference;
  return `${name} has ${shown(is.value)} at ${formatPath(is.path)}, where ${baseline} has ${shown(should.value)}.`;
}

/** An operator that writes defaults into the spec keeps those of an earlier spec. No fresh install then has the same spec. */
export function hasOwnDefaults(
  owner: ApiObject | undefined,
  fresh: ApiObject | undefined,
  manifest: KubeObject,
): boolean {
  if (owner === undefined || fresh === undefined) return false;
  const between = (left: Json | undefined, right: Json | undefined): ReturnType<typeof differences> =>
    differences({ path: ["spec"], value: left }, { path: ["spec"], value: right }, new Map());
  const hasAllOfTheUsers = [...between(owner.spec, (manifest as ApiObject).spec)].every(
    ({ right }) => right.value === undefined,
  );
  return hasAllOfTheUsers && !between(owner.spec, fresh.spec).next().done;
}
