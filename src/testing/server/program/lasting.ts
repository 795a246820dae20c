// What has to stay as it is when the program restarts, or when the spec changes elsewhere.
import { equal, formatPath, objectAt } from "../../../model/json/json.js";
import { isSecret, type ApiObject } from "../../../model/object.js";
import { describe, refOf } from "../../../model/ref.js";
import { keepsPods, templateOf } from "../../laws/harm/objects.js";
import { keyOfObject, type World } from "../../laws/world.js";
import { isBookkeeping } from "./excuses.js";
import { isTime, textOf, type Likeness } from "./likeness.js";

/** One word: not a file, a URL or a certificate, which may rightly follow the spec. */
const PASSWORD = /^(?!\d+$)(?!.*:\/\/)\S{6,}$/;

export function childrenIn<Spec>({ cluster, origins }: World<Spec>, likeness: Likeness): ApiObject[] {
  return cluster
    .list()
    .filter((object) => origins.get(keyOfObject(object))?.by === "reconciler")
    .filter((object) => !likeness.startUp.has(likeness.roleOf(object)));
}

/** The keys of a Secret whose values differ between installs and are no times, each with its text. */
function generatedIn(object: ApiObject, likeness: Likeness): { readonly key: string; readonly text: string }[] {
  return Object.entries((isSecret(object) && objectAt(object, "data")) || {})
    .map(([key, value]) => ({ key, text: textOf(value, object) }))
    .filter(({ key, text }) => likeness.variesAt(likeness.placeOf(object, ["data", key])) && !isTime(text));
}

/** Whether a Secret holds a generated value that `expected` has no key for, and that is not made from another. */
export function keepsCredential<Spec>(
  secret: ApiObject,
  actual: World<Spec>,
  expected: World<Spec>,
  likeness: Likeness,
): boolean {
  const isWanted = (object: ApiObject, key: string): boolean =>
    objectAt(expected.cluster.get(object), "data")?.[key] !== undefined;
  const isCopy = (text: string): boolean =>
    actual.cluster
      .list({ apiVersion: "v1", kind: "Secret" })
      .some((other) =>
        generatedIn(other, likeness).some((each) =>
          each.text === text ? isWanted(other, each.key) : text.includes(each.text),
        ),
      );
  return generatedIn(secret, likeness).some(({ key, text }) => !isWanted(secret, key) && !isCopy(text));
}

/** Names a generated password that one of `earlier` had, and that is now another. */
export function lostPassword<Spec>(
  earlier: readonly ApiObject[],
  world: World<Spec>,
  likeness: Likeness,
): string | undefined {
  for (const secret of earlier.filter(isSecret)) {
    const now = world.cluster.get(secret);
    if (now === undefined || world.deletedByOthers.has(keyOfObject(secret)) || now.metadata.uid !== secret.metadata.uid)
      continue;
    const [before, after] = [objectAt(secret, "data") ?? {}, objectAt(now, "data") ?? {}];
    for (const { key, text } of generatedIn(secret, likeness))
      if (PASSWORD.test(text) && (after[key] ?? before[key]) !== before[key])
        return `${formatPath(["data", key])} of ${describe(refOf(secret))}`;
  }
  return undefined;
}

/** Names a workload whose pods are replaced between two worlds. */
export function restartedWorkload<Spec>(
  before: World<Spec>,
  after: World<Spec>,
  likeness: Likeness,
): string | undefined {
  const workload = childrenIn(before, likeness)
    .filter(keepsPods)
    .find((object) => !equal(templateOf(object), templateOf(after.cluster.get(object) ?? object)));
  return workload && describe(refOf(workload));
}

/** Names a field of a child that differs between two worlds, and that is no status or annotation. */
export function changedContent<Spec>(before: World<Spec>, after: World<Spec>, likeness: Likeness): string | undefined {
  for (const child of childrenIn(before, likeness)) {
    const differing = likeness.differences(child, after.cluster.get(child) ?? child, new Map());
    const path = differing.find(({ left }) => !isBookkeeping(left.path))?.left.path;
    if (path !== undefined) return `${formatPath(path)} of ${describe(refOf(child))}`;
  }
  return undefined;
}
