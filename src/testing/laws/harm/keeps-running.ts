// The law `keeps-running`. Each function returns the harm that a change has done, in words.
import { setOf } from "../../../model/format.js";
import { numberAt, objectAt, stringAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import {
  annotation,
  asksToBeKept,
  isClaim,
  isPod,
  keepsPods,
  keyOfObject,
  nameOf,
  nameOfKey,
  removed,
  templateOf,
  uidOf,
} from "./objects.js";
import { allPods, controllerOf, hasEnded, isAvailable, isRunning, namedBy, namedByPod, replicasOf } from "./pods.js";
import { removedTooSoon } from "./removals.js";
import { isWantedThroughout, liveOf, missingPods, podsOf, type Happening, type Scene } from "./scene.js";
import { sourceRanAhead } from "./sources.js";
import { wants } from "./wish.js";

export function keepsRunning(happening: Happening, scene: Scene): (string | undefined)[] {
  if (!isPod(happening.object))
    return [takenFromPods, removedTooSoon, sourceRanAhead, cameBackSmaller].map((clause) => clause(happening, scene));
  return [needlessStop(happening, scene), overBudget(happening, scene), overlappingRuns(happening, scene)];
}

function needlessStop(happening: Happening, scene: Scene): string | undefined {
  const { memory, cluster } = scene;
  const pod = removed(happening);
  const workload = pod && memory.workloads.get(uidOf(pod));
  if (!pod || !workload || !isRunning(pod) || happening.by === "others") return undefined;
  if (happening.by === "us") {
    const isSound = isAvailable(pod, undefined, cluster.now()) && workload !== happening.key;
    return isSound && isWantedThroughout(scene, workload) && !memory.reasons.has(workload)
      ? `A pod stopped without need: ${happening.write} deleted ${nameOf(pod)}, which was ready and up to date.`
      : undefined;
  }
  const { needless, write } = memory.disruptions.get(workload) ?? {};
  return needless && `A pod stopped without need: ${nameOf(pod)}. With ${write}, ${needless}.`;
}

/** Where a replacement takes the pods with it, none is left to show that too few come back. */
function cameBackSmaller(happening: Happening, scene: Scene): string | undefined {
  const { key, by, write, before, after } = happening;
  const { memory } = scene;
  const leaving = removed(happening);
  if (leaving && by === "us" && memory.scaledByOthers.has(key) && isWantedThroughout(scene, key))
    memory.chosenReplicas.set(key, replicasOf(leaving));
  const chosen = memory.chosenReplicas.get(key);
  if (before || !after || chosen === undefined) return undefined;
  memory.chosenReplicas.delete(key);
  const isLeftToOthers = memory.wishes.every(
    ({ objects }) => numberAt(objects.get(key), "spec", "replicas") === undefined,
  );
  return by === "us" && isLeftToOthers && !scene.isBlind && replicasOf(after) < chosen
    ? `A replacement has lost replicas: ${write} created ${nameOf(after)} with ${replicasOf(after)}, and somebody had chosen ${chosen}.`
    : undefined;
}

function overBudget(happening: Happening, scene: Scene): string | undefined {
  const { memory } = scene;
  const key = memory.workloads.get(uidOf(happening.object));
  if (key === undefined) return undefined;
  const isDown = (member: string): boolean => {
    const live = liveOf(member, scene);
    // An object that has been released may stay down for good, and no rollout can wait for it.
    if (live && setOf(live) === undefined && !wants(scene.wish, member)) return false;
    if (live && !isTerminating(live)) return missingPods(scene, live) > 0;
    // A member that is being replaced is down until it is back, and one that is pruned until its pods have stopped.
    return wants(scene.wish, member) || podsOf(scene, member).some(isRunning);
  };
  for (const member of memory.down) if (!isDown(member)) memory.down.delete(member);
  const disruption = memory.disruptions.get(key);
  const stops = happening.by === "controller" && isRunning(removed(happening));
  if (!stops || !disruption || disruption.rollouts.length === 0 || !isDown(key)) return undefined;
  memory.down.add(key);
  for (const { members, budget } of disruption.rollouts) {
    const down = members.filter((member) => memory.down.has(member));
    if (down.length > budget && scene.wish.rollouts.some((each) => each.budget === budget))
      return `A rollout went over its budget of ${budget}: after ${disruption.write}, ${down.map(nameOfKey).join(" and ")} are down at once.`;
  }
  return undefined;
}

function overlappingRuns({ before, after }: Happening, scene: Scene): string | undefined {
  const { memory } = scene;
  if (!after || !isRunning(after) || isRunning(before)) return undefined;
  const [job, run] = [memory.workloads.get(uidOf(after)), memory.runs.get(uidOf(after))];
  if (job === undefined || run === undefined || !memory.members.has(job)) return undefined;
  const isRunOnce = memory.wishes.every(({ objects }) => annotation(objects.get(job), "kubeplan/run-once") === "true");
  const earlier = podsOf(scene, job).find((pod) => {
    const other = memory.runs.get(uidOf(pod)) ?? run;
    return (
      isRunning(pod) &&
      other !== run &&
      (!memory.deletedByOthers.has(other) || (isRunOnce && !memory.startedBlind.has(job)))
    );
  });
  return (
    earlier &&
    `Two runs of a Job overlap: ${nameOfKey(job)} started while ${nameOf(earlier)} of its last run was still running.`
  );
}

function takenFromPods(happening: Happening, scene: Scene): string | undefined {
  const { key, by, write } = happening;
  const used = removed(happening);
  // A claim that a pod has mounted stays until that pod is gone, whoever deletes it.
  if (!used || by !== "us" || isClaim(used) || isAskedFor(key, scene)) return undefined;
  const { cluster, memory } = scene;
  const pod = allPods(cluster).find(
    (each) =>
      isRunning(each) &&
      !hasEnded(each) &&
      namedByPod(each).includes(key) &&
      isOursToStop(each, scene) &&
      isInSight(each, scene),
  );
  const lost = `What a pod names is gone: ${write} deleted ${nameOf(used)}`;
  if (pod) return `${lost} while ${nameOf(pod)} ${isTerminating(pod) ? "was still stopping" : "ran"}.`;
  if (memory.deletion || scene.isBlind) return undefined;
  const maker = ["Deployment", "StatefulSet", "DaemonSet", "CronJob"]
    .flatMap((kind) => cluster.list({ apiVersion: kind === "CronJob" ? "batch/v1" : "apps/v1", kind }))
    .find(
      (each) =>
        !isTerminating(each) &&
        isWantedThroughout(scene, keyOfObject(each)) &&
        [each, belowPartition(each, scene)].some((one) => one && names(one, key)),
    );
  return maker && `${lost} while ${nameOf(maker)} could still create a pod that needs it.`;
}

/** Whether the reconciler can know of the pod. Without the right to list pods, one that is stopping shows only in a Deployment's `terminatingReplicas`. */
function isInSight(pod: ApiObject, scene: Scene): boolean {
  const key = scene.memory.workloads.get(uidOf(pod)) ?? "";
  if (scene.isBlind && !(scene.onlyControllersLag && scene.memory.replaced.has(key))) return false;
  if (scene.mayListPods) return true;
  const workload = liveOf(key, scene);
  if (workload === undefined) return false;
  return !isTerminating(pod) || numberAt(workload, "status", "terminatingReplicas") !== undefined;
}

/** The StatefulSet with the older template from which it makes the pods below its partition. */
function belowPartition(set: ApiObject, { cluster }: Scene): ApiObject | undefined {
  const name =
    numberAt(set, "spec", "updateStrategy", "rollingUpdate", "partition") && stringAt(set, "status", "currentRevision");
  const revision = name
    ? cluster.get({ apiVersion: "apps/v1", kind: "ControllerRevision", namespace: set.metadata.namespace, name })
    : undefined;
  return revision && { ...set, spec: objectAt(revision, "data", "spec") };
}

function names(workload: ApiObject, key: string): boolean {
  return namedBy(templateOf(workload)?.spec, workload.metadata.namespace).includes(key);
}

/** A replacement cannot help a moment's absence, and a spec that names what it leaves out has asked for the absence. */
function isAskedFor(key: string, { memory }: Scene): boolean {
  return (
    memory.deletion === undefined &&
    memory.wishes.some((wish) => wants(wish, key) || [...wish.objects.values()].some((each) => names(each, key)))
  );
}

/** Garbage collection takes what a deleted owner controls in any order, and a workload that is released is not ours. */
function isOursToStop(pod: ApiObject, { cluster, memory, owner, wish }: Scene): boolean {
  const parent = controllerOf(cluster, pod);
  const top = parent && (keepsPods(parent) ? parent : (controllerOf(cluster, parent) ?? parent));
  const workload = memory.workloads.get(uidOf(pod)) ?? "";
  const isMember = memory.members.has(workload) || (top !== undefined && memory.members.has(keyOfObject(top)));
  const isCollected = memory.deletion !== undefined && !memory.replaced.has(workload);
  // An earlier owner's orphan deletion has released a workload that this owner may never have wanted.
  const isOrphan =
    top &&
    wish.desired &&
    (setOf(top) === undefined || memory.formerMembers.has(keyOfObject(top))) &&
    !wants(wish, keyOfObject(top));
  const isReleased = top !== undefined && (asksToBeKept(top) || isOrphan) && uidOf(top) !== uidOf(owner);
  return isMember && !isCollected && !isReleased && (top !== undefined || memory.replaced.has(workload));
}
