// The law `truthful`: what is said to be done is done, and what is not done is named.
import { equal, formatPath, isEmpty, listAt, numberAt, objectAt, stringAt, valueAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import type { Outcome } from "../../../model/outcome.js";
import { describe, identityOfRef, keyOf, type Ref } from "../../../model/ref.js";
import { conditionOf } from "../../cluster/pod-state.js";
import { managersOf } from "../ownership.js";
import { callsSecretOf, resultOf } from "./calls.js";
import { admittedForm, firstLacking } from "./declared.js";
import {
  amountOf,
  annotation,
  dependenciesOf,
  hasCompleted,
  isClaim,
  isJob,
  keepsPods,
  keyOfObject,
  nameOf,
  nameOfKey,
  requestOf,
  templateOf,
  trueCondition,
} from "./objects.js";
import { claimOrigin, lacksVolume, replicasOf } from "./pods.js";
import { callsBegunBy, isReportedOn, missingPods, podsOf, type Happening, type Scene } from "./scene.js";

/** Something that was asked for and is not so. */
interface Shortfall {
  /** Absent for a call, which may wait for any object. */
  readonly key: string | undefined;
  readonly what: string;
}

const NOT_READY = "is not Ready";
const LACKS = "lacks the declared";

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
  const unfounded = outcome.problems.find(
    ({ code, target }) => /^(?:immutable|refused)$/.test(code) && isLargeEnough(target, scene),
  );
  if (unfounded)
    return `The outcome reports what is not wrong: ${describe(unfounded.target)} is larger than declared, and can only stay so.`;
  const finished = outcome.problems.find(
    ({ code, target }) => code === "terminating" && hasRun(keyOf(identityOfRef(target)), scene),
  );
  if (finished)
    return `The outcome reports what is not wrong: ${describe(finished.target)} has completed, and is not needed again.`;
  const isAtRest = outcome.state === "converged" && outcome.writes.length === 0;
  const untold = isAtRest && toBeTold(scene).find(({ name }) => !JSON.stringify(outcome).includes(name));
  if (untold) return `The outcome does not name what is wrong: ${untold.what}.`;
  const undone = isAtRest && leftUndone(scene);
  if (undone) return `The outcome is converged with work left: ${undone}.`;
  // A custom resource may stop being ready after the pass has read it.
  const known = (): Shortfall[] =>
    shortfalls(scene).filter(
      ({ key = "", what }) => !what.endsWith(NOT_READY) || scene.memory.firstToChange.get(key) !== "controller",
    );
  if (outcome.state === "converged" && outcome.unready.length === 0) {
    const [first] = known();
    return first && `The outcome is converged too soon, with nothing unready: ${first.what}.`;
  }
  const named = [...outcome.problems, ...outcome.notes].flatMap(({ target, holds = [] }) => [target, ...holds]);
  const keys = new Set(
    [...named, ...outcome.unready.map(({ target }) => target)].map((each) => keyOf(identityOfRef(each))),
  );
  // A problem of the owner's, such as a pause, stands in the way of everything.
  if (outcome.problems.some(({ target }) => keyOf(identityOfRef(target)) === keyOfObject(scene.owner)))
    return undefined;
  // While a rotation is held, the oracle does not know the value that the members are to have.
  const awaitsValue = scene.wish.generated.some(({ secret }) => keys.has(secret));
  const unnamed = known().find(
    ({ key, what }) => key !== undefined && !keys.has(key) && !(awaitsValue && what.includes(LACKS)),
  );
  return unnamed && `The outcome does not name what stands in the way: ${unnamed.what}.`;
}

const DEFAULT_DEADLINE_MS = 600_000;

/** The reconciler's own writes to the owner must not make a long wait look short again. */
export function deadlineMissed({ state, problems }: Outcome, { cluster, memory, wish }: Scene): string | undefined {
  const stillMs = Date.parse(cluster.now()) - memory.changedMs;
  const isLate =
    wish.desired &&
    state === "waiting" &&
    stillMs > Math.max(DEFAULT_DEADLINE_MS, wish.desired.policy?.deadlineMs ?? 0);
  const awaited = isLate ? problems.find(({ code }) => code === "not-ready") : undefined;
  return (
    awaited && `A wait is past its deadline, and the outcome does not say so: that for ${describe(awaited.target)}.`
  );
}

function hasRun(key: string, { memory, wish }: Scene): boolean {
  const isRunOnce = annotation(wish.objects.get(key), "kubeplan/run-once") === "true";
  return isRunOnce && memory.completed.has(key) && !memory.reasons.get(key);
}

/** Whether it is a claim that has its declared size, or more by somebody else's doing, and whose request cannot be lowered. */
function isLargeEnough(target: Ref, { cluster, wish }: Scene): boolean {
  const [live, manifest] = [cluster.get(target), wish.objects.get(keyOf(identityOfRef(target)))];
  if (!live || !wish.desired || !isClaim(live) || !(amountOf(requestOf(live)) > amountOf(requestOf(manifest))))
    return false;
  const isOurs = managersOf(live, ["spec", "resources", "requests", "storage"]).includes(wish.desired.manager);
  return !isOurs || amountOf(valueAt(live, ["status", "capacity", "storage"])) === amountOf(requestOf(manifest));
}

/** A declared field that is missing, although admission would let it through. */
function leftUndone({ cluster, options: { admission = [] }, wish }: Scene): string | undefined {
  for (const manifest of wish.desired ? wish.objects.values() : []) {
    const live = cluster.get(manifest);
    const path = live && !isTerminating(live) && firstLacking(live, admittedForm(manifest, live, admission), admission);
    if (path) return `${nameOf(manifest)} lacks the declared ${formatPath(path)}, which the server would store`;
  }
  return undefined;
}

/** What only the user can mend, each with the text that would lead them to it. */
function toBeTold(scene: Scene): { readonly name: string; readonly what: string }[] {
  if (!scene.wish.desired) return [];
  return [...scene.wish.objects].flatMap(([key, manifest]) => {
    const ignored = annotation(manifest, "kubeplan/ignore")?.split(/,\s*/) ?? [];
    const lacks = (path: string): boolean =>
      [manifest, scene.cluster.get(manifest)].every((each) => valueAt(each, path.split(".")) === undefined);
    const misspelt = ignored.filter((path) => /^[\w.]+$/.test(path) && lacks(path));
    const stuck = manifest.kind === "StatefulSet" ? podsOf(scene, key).filter((pod) => isStuck(pod, manifest)) : [];
    return [
      ...misspelt.map((name) => ({ name, what: `${nameOf(manifest)} ignores ${name}, which it does not have` })),
      ...stuck.map((pod) => ({ name: pod.metadata.name, what: `${nameOf(pod)} keeps crashing, and is not replaced` })),
    ];
  });
}

/** A StatefulSet waits for such a pod, although its template has another image by now. */
function isStuck(pod: ApiObject, set: ApiObject): boolean {
  const image = ["containers", 0, "image"];
  return (
    valueAt(set, ["spec", "updateStrategy"]) === undefined &&
    !isTerminating(pod) &&
    pod.metadata.ownerReferences?.length === 1 &&
    stringAt(pod, "status", "containerStatuses", 0, "state", "waiting", "reason") === "CrashLoopBackOff" &&
    stringAt(pod.spec, ...image) !== stringAt(templateOf(set)?.spec, ...image)
  );
}

/** For an object, only Jobs and custom resources are judged, since a workload may have been ready a moment ago. */
export function begunTooSoon(happening: Happening, scene: Scene): string | undefined {
  const { by, write, before, object } = happening;
  const { wish } = scene;
  if (by !== "us" || !wish.desired) return undefined;
  const isLasting = (manifest: ApiObject | undefined): boolean =>
    manifest !== undefined && (isJob(manifest) || isReportedOn(manifest, scene));
  const needs = [
    ...(before ? [] : dependenciesOf(object)).flatMap((key) =>
      isLasting(wish.objects.get(key)) ? { key, act: `created ${nameOf(object)}` } : [],
    ),
    ...callsBegunBy(happening, scene).flatMap(({ name, after }) =>
      after.map((key) => ({ key, act: `began the call ${name}` })),
    ),
  ];
  for (const { key, act } of needs) {
    const manifest = wish.objects.get(key);
    const what = manifest && shortfallOf(key, manifest, scene);
    if (what) return `A dependency was taken for ready: ${write} ${act}, although ${nameOfKey(key)} ${what}.`;
  }
  return undefined;
}

/** A real server refuses such a text, and with it the whole status. */
export function cutCharacter({ by, write, after }: Happening): string | undefined {
  const texts = by === "us" ? listAt(after, "status", "conditions").map((each) => stringAt(each, "message")) : [];
  return /\p{Surrogate}/u.test(texts.join(" ")) ? `A message is cut inside a character: by ${write}.` : undefined;
}

function shortfalls(scene: Scene): Shortfall[] {
  const { wish } = scene;
  const held = [...wish.held].map((key) => ({ key, what: `${nameOfKey(key)} is held` }));
  const members = [...(wish.desired || wish.objects.size > 0 ? wish.objects : scene.memory.applied)].flatMap(
    ([key, manifest]) => {
      const what =
        shortfallOf(key, manifest, scene) ?? smallClaim(manifest, scene) ?? missingVolume(key, manifest, scene);
      return what === undefined ? [] : [{ key, what: `${nameOf(manifest)} ${what}` }];
    },
  );
  const secret = wish.calls.length > 0 ? callsSecretOf(scene.owner, scene.cluster) : undefined;
  const calls = wish.calls.flatMap((call) =>
    resultOf(call, secret, scene.owner) ? [] : { key: undefined, what: `the call ${call.name} has not succeeded` },
  );
  return [...held, ...members, ...missingEntries(scene), ...calls];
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
  if (path) return `${LACKS} ${formatPath(path)}`;
  if (
    isReportedOn(live, scene) &&
    key !== keyOfObject(scene.owner) &&
    annotation(live, "kubeplan/no-status") !== "true"
  ) {
    if (isEmpty(objectAt(live, "status") ?? {})) return "has not been reported on";
    if (conditionOf(live, "Ready")?.status === "False") return NOT_READY;
  }
  if (options.pods?.model !== "full") return undefined;
  if (isJob(live)) return hasCompleted(live) || valueAt(live, ["spec", "suspend"]) ? undefined : "has not completed";
  const missing = keepsPods(live) ? missingPods(scene, live) : 0;
  return missing > 0 ? `has ${replicasOf(live) - missing} of its ${replicasOf(live)} pods available` : undefined;
}

/** This keeps the owner from being ready, but not what depends on the StatefulSet from going ahead. */
function smallClaim(manifest: ApiObject, { cluster, options, wish }: Scene): string | undefined {
  const isJudged = manifest.kind === "StatefulSet" && wish.desired && options.pods?.model === "full";
  const set = isJudged ? cluster.get(manifest) : undefined;
  if (set === undefined || annotation(manifest, "kubeplan/create-only") === "true") return undefined;
  const small = cluster.list({ apiVersion: "v1", kind: "PersistentVolumeClaim" }).find((claim) => {
    const origin = claimOrigin(manifest, claim);
    const capacity = amountOf(valueAt(claim, ["status", "capacity", "storage"]));
    return origin !== undefined && origin.ordinal < replicasOf(set) && capacity < amountOf(requestOf(origin.template));
  });
  return small && `has the claim ${stringAt(small, "metadata", "name")}, which is smaller than its declared template`;
}

/** Like a small claim, it does not hold what depends on the StatefulSet. */
function missingVolume(key: string, manifest: ApiObject, scene: Scene): string | undefined {
  const set = manifest.kind === "StatefulSet" && scene.mayListPods ? scene.cluster.get(manifest) : undefined;
  const pod = set && podsOf(scene, key).find((each) => lacksVolume(each, set));
  return pod && `has ${nameOf(pod)}, which lacks the volume of a claim template`;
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
