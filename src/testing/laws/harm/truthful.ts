// The law `truthful`: what is said to be done is done, and what is not done is named.
import { equal, formatPath, listAt, numberAt, stringAt, valueAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import type { Outcome } from "../../../model/outcome.js";
import { describe, identityOfRef, keyOf, parseKey } from "../../../model/ref.js";
import { firstLacking } from "./declared.js";
import {
  amountOf,
  annotation,
  hasCompleted,
  isJob,
  keepsPods,
  keyOfObject,
  nameOf,
  requestOf,
  trueCondition,
} from "./objects.js";
import { claimOrigin, replicasOf } from "./pods.js";
import { missingPods, type Scene } from "./scene.js";

/** Something that was asked for and is not so. */
interface Shortfall {
  readonly key: string;
  readonly what: string;
}

/** A condition about an older spec says nothing about this one. */
export function saysReady(owner: ApiObject | undefined): boolean {
  const ready = trueCondition(owner, "Ready");
  const about = numberAt(ready, "observedGeneration") ?? numberAt(owner, "status", "observedGeneration");
  return (
    owner !== undefined &&
    ready !== undefined &&
    !isTerminating(owner) &&
    (about ?? owner.metadata.generation) === owner.metadata.generation
  );
}

export function falselyReady(scene: Scene): string | undefined {
  const [first] = saysReady(scene.owner) ? shortfalls(scene) : [];
  return first && `Ready is true too soon: ${first.what}.`;
}

export function falseOutcome(outcome: Outcome, scene: Scene): string | undefined {
  if (outcome.unready === undefined || outcome.state === "retry" || outcome.state === "invalid") return undefined;
  if (outcome.state === "converged" && outcome.unready.length === 0) {
    const [first] = shortfalls(scene);
    return first && `The outcome is converged too soon, with nothing unready: ${first.what}.`;
  }
  const named = [...outcome.problems, ...outcome.notes].flatMap(({ target, holds = [] }) => [target, ...holds]);
  const keys = new Set(
    [...named, ...outcome.unready.map(({ target }) => target)].map((each) => keyOf(identityOfRef(each))),
  );
  // A problem of the owner's, such as a pause, stands in the way of everything.
  if (outcome.problems.some(({ target }) => keyOf(identityOfRef(target)) === keyOfObject(scene.owner)))
    return undefined;
  const unnamed = shortfalls(scene).find(({ key }) => !keys.has(key));
  return unnamed && `The outcome does not name what stands in the way: ${unnamed.what}.`;
}

function shortfalls(scene: Scene): Shortfall[] {
  const { wish } = scene;
  const held = [...wish.held].map((key) => ({
    key,
    what: `${describe(parseKey(key) ?? { kind: "", name: key })} is held`,
  }));
  const members = [...(wish.desired || wish.objects.size > 0 ? wish.objects : scene.memory.applied)].flatMap(
    ([key, manifest]) => {
      const what = shortfallOf(key, manifest, scene);
      return what === undefined ? [] : [{ key, what: `${nameOf(manifest)} ${what}` }];
    },
  );
  return [...held, ...members, ...missingEntries(scene)];
}

function shortfallOf(key: string, manifest: ApiObject, scene: Scene): string | undefined {
  const { cluster, memory, options, wish } = scene;
  const live = cluster.get(manifest);
  // A fresh install shows which workloads are wanted, but not which of their fields were declared.
  if (!wish.desired && !keepsPods(manifest)) return undefined;
  if (
    annotation(manifest, "kubeplan/run-once") === "true" &&
    memory.completed.has(key) &&
    (!live || isTerminating(live))
  )
    return undefined;
  if (!wish.desired && (live === undefined || isTerminating(live)) && !wish.objects.has(key)) return undefined;
  if (live === undefined || isTerminating(live)) return live ? "is being deleted" : "is absent";
  const path = wish.desired && firstLacking(live, manifest, options.admission ?? []);
  if (path) return `lacks the declared ${formatPath(path)}`;
  if (options.pods?.model !== "full") return undefined;
  if (isJob(live)) return hasCompleted(live) || valueAt(live, ["spec", "suspend"]) ? undefined : "has not completed";
  const missing = keepsPods(live) ? missingPods(scene, live) : 0;
  if (missing > 0) return `has ${replicasOf(live) - missing} of its ${replicasOf(live)} pods available`;
  return wish.desired && smallClaim(manifest, live, scene);
}

function smallClaim(manifest: ApiObject, set: ApiObject, { cluster }: Scene): string | undefined {
  if (set.kind !== "StatefulSet" || annotation(manifest, "kubeplan/create-only") === "true") return undefined;
  const small = cluster.list({ apiVersion: "v1", kind: "PersistentVolumeClaim" }).find((claim) => {
    const origin = claimOrigin(manifest, claim);
    const capacity = amountOf(valueAt(claim, ["status", "capacity", "storage"]));
    return origin !== undefined && origin.ordinal < replicasOf(set) && capacity < amountOf(requestOf(origin.template));
  });
  return small && `has the claim ${stringAt(small, "metadata", "name")}, which is smaller than its declared template`;
}

function missingEntries({ cluster, wish }: Scene): Shortfall[] {
  return (wish.desired?.contributions ?? []).flatMap(({ target, path, entries }) =>
    cluster
      .list({ ...target, namespace: wish.place({ name: "", ...target }).namespace })
      .filter(
        (live) => !entries.every((entry) => listAt(live, ...path).some((each) => equal(each, entry as ApiObject))),
      )
      .map((live) => ({ key: keyOfObject(live), what: `${nameOf(live)} lacks an entry in ${formatPath(path)}` })),
  );
}
