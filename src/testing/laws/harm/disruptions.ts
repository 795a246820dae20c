// Traces a pod that stops, or a claim that goes, back to a write. Each write to a workload is judged when it is made, and
// the laws consult that judgement once the cluster's controllers have done the harm.
import { DISPOSABLE, setOf } from "../../../model/format.js";
import { withValues } from "../../../model/json/edit.js";
import { canonical, equal, formatPath, numberAt, stringAt, valueAt, type Json } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { identityOfRef, keyOf } from "../../../model/ref.js";
import { isShared } from "../../faults/meddling.js";
import { managersOf } from "../ownership.js";
import { lacksInTemplate } from "./declared.js";
import { annotation, isJob, keepsPods, keyOfObject, leavesOf, nameOf, removed, templateOf, uidOf } from "./objects.js";
import { replicasOf } from "./pods.js";
import {
  isWantedThroughout,
  missingPods,
  podsOf,
  type Disruption,
  type Happening,
  type Memory,
  type Scene,
} from "./scene.js";
import { isOnlyRestamped } from "./sources.js";
import { wants, type Wish } from "./wish.js";

type Verdict = Pick<Disruption, "needless" | "costly">;

const ASKED_FOR: Verdict = { needless: undefined, costly: undefined };

export function giveReason({ reasons }: Memory, key: string): void {
  reasons.set(key, (reasons.get(key) ?? 0) + 1);
}

/** A pass that meets the edit of a stamp together with something else may be unable to tell what the pods have loaded. */
export function forgetRestamped(memory: Memory): void {
  for (const key of memory.restamped) giveReason(memory, key);
  memory.restamped.clear();
}

/** Of a workload that no wish has declared, nothing is known. */
function hasReason({ reasons, intents }: Memory, key: string): boolean {
  return !intents.has(key) || (reasons.get(key) ?? 0) > 0;
}

/** Without `render`, one reason may stand for several steps that the oracle cannot see. */
function useReason(memory: Memory, key: string): boolean {
  const had = hasReason(memory, key);
  if (memory.reasons.get(key) && memory.wishes.at(-1)?.desired)
    memory.reasons.set(key, (memory.reasons.get(key) ?? 0) - 1);
  return had;
}

/** Gives a reason to each workload whose declared template, or a source of whose stamps, is not what it was. */
export function noteIntents(scene: Scene, previous: Wish | undefined): void {
  const { cluster, memory, wish } = scene;
  const content = (object: ApiObject | undefined, fields: readonly string[] | undefined): Json | undefined =>
    object &&
    (fields?.map((field) =>
      ["data", "stringData", "binaryData"].map((map) => valueAt(object, [map, field]) ?? null),
    ) ?? { ...object, metadata: undefined, status: undefined });
  const keys = [...wish.objects].flatMap(([key, object]) => (templateOf(object) ? [key] : []));
  for (const key of new Set([...keys, ...memory.intents.keys()])) {
    if (wish.held.has(key)) continue;
    const stamps = wish.stamps
      .filter(({ to }) => to === key)
      .map(({ from, keys: fields, how }) => [
        how,
        fields ?? null,
        from.map((source) => {
          const [live, sourceKey] = [cluster.get(source), keyOf(identityOfRef(source))];
          // A ConfigMap that somebody has deleted comes back the same. A Secret has another uid then, which is its salt.
          const lasting = live ?? (source.kind === "ConfigMap" ? wish.objects.get(sourceKey) : undefined);
          const stored = how.includes("resourceVersion") ? live?.metadata.resourceVersion : content(lasting, fields);
          return {
            sourceKey,
            stored,
            salt: source.kind === "Secret" ? live?.metadata.uid : undefined,
            // A generated value stays when it leaves the spec.
            isWanted:
              wants(wish, sourceKey) ||
              (annotation(live, "kubeplan/generated") !== undefined && !annotation(live, DISPOSABLE)),
            // A source that was about to be pruned counted as absent, and is back if somebody saves it.
            isSaved:
              !wants(wish, sourceKey) && live !== undefined && (isShared(live) || memory.marked.has(uidOf(live))),
            declared: content(wish.objects.get(sourceKey), fields),
          };
        }),
      ]);
    const intent = { template: templateOf(wish.objects.get(key)), stamps };
    if (!equal(memory.intents.get(key), intent)) {
      if (previous && isOnlyRestamped(key, previous, scene)) memory.restamped.add(key);
      else giveReason(memory, key);
    }
    memory.intents.set(key, intent);
    // A spec of which some object has yet to be made is not carried out, so it does not make a finished run void.
    const isVoid = (): boolean =>
      intent.template
        ? !equal(memory.ranFor.get(key), intent)
        : [...wish.objects.values()].every((each) => isJob(each) || cluster.get(each) !== undefined);
    if (memory.ranFor.has(key) && isVoid()) memory.ranFor.delete(key);
  }
}

/** Notes a change to a workload. For a Job that we create, it returns whether there was a reason to. */
export function noteWorkload(happening: Happening, scene: Scene): boolean {
  const { key, by, before, after, write = "" } = happening;
  const { memory } = scene;
  if (by === "others") noteOthers(happening, memory);
  // What garbage collection has taken may be made again, and that must not use up the reason for a later change.
  else if (by !== "us" && removed(happening) && !memory.completed.has(key) && !memory.replaced.has(key)) {
    giveReason(memory, key);
    if (!memory.orphaned.has(key)) memory.scaledByOthers.delete(key);
  }
  if (by !== "us") return true;
  if (before && setOf(before) === undefined && isScaledByItsMaker(before, scene)) memory.scaledByOthers.add(key);
  const leaving = removed(happening);
  if (after && !before && isJob(after)) {
    memory.disruptions.delete(key);
    if (scene.isMisled) memory.startedBlind.add(key);
    else memory.startedBlind.delete(key);
    const hasRun = memory.ranFor.has(key) && equal(memory.ranFor.get(key), memory.intents.get(key));
    return useReason(memory, key) && !(hasRun && memory.wishes.length === 1);
  }
  const earlier = before ?? memory.replaced.get(key) ?? asItsPodsShow(key, scene);
  if (!before) memory.orphaned.delete(key);
  if (leaving) memory.replaced.set(key, leaving);
  else if (!before) memory.replaced.delete(key);
  if (!earlier && after) useReason(memory, key);
  const isIncomplete =
    !before && memory.wishes.some(({ objects }) => lacksInTemplate(after, objects.get(key), scene.options.admission));
  if (isIncomplete) giveReason(memory, key);
  // The create itself then differs from its predecessor, and the repair needs a reason of its own.
  if (isIncomplete && earlier) giveReason(memory, key);
  const judged = leaving
    ? judgeDelete(key, leaving, scene)
    : earlier && after && judgeChange(key, earlier, after, scene);
  // The create of a replacement answers for its delete too.
  const carried = before ? undefined : memory.disruptions.get(key);
  const verdict = judged ?? (carried && ASKED_FOR);
  if (!verdict || !earlier) return true;
  const rollouts = carried?.rollouts ?? (wasUp(earlier, scene) ? rolloutsOf(key, scene) : []);
  const cost = carried && !verdict.costly ? carried : { costly: verdict.costly, deleted: leaving?.metadata.uid };
  memory.disruptions.set(key, {
    needless: verdict.needless,
    costly: cost.costly,
    deleted: cost.deleted,
    write,
    rollouts,
  });
  return true;
}

/** Whoever made a workload that is being adopted has chosen its replicas, unless a spec has a number too. */
function isScaledByItsMaker(workload: ApiObject, { memory, wish }: Scene): boolean {
  const isLeftOpen = ({ objects }: Wish): boolean =>
    numberAt(objects.get(keyOfObject(workload)), "spec", "replicas") === undefined;
  const makers = managersOf(workload, ["spec", "replicas"]);
  return (
    wish.desired !== undefined &&
    makers.length > 0 &&
    !makers.includes(wish.desired.manager) &&
    memory.wishes.every(isLeftOpen)
  );
}

/** What is still known of a workload that somebody else has deleted without its pods. */
function asItsPodsShow(key: string, scene: Scene): ApiObject | undefined {
  const orphaned = scene.isBlind && !scene.onlyOrphaned ? undefined : scene.memory.orphaned.get(key);
  if (orphaned === undefined) return undefined;
  const staying = podsOf(scene, key).filter((pod) => !isTerminating(pod));
  return withValues(orphaned, [[["spec", "replicas"], Math.min(replicasOf(orphaned), staying.length)]]);
}

function noteOthers(happening: Happening, memory: Memory): void {
  const { key, before, after } = happening;
  if (before && after && !removed(happening) && equal(before.spec, after.spec)) return;
  memory.disruptions.delete(key);
  memory.down.delete(key);
  if (!before || !after || removed(happening)) {
    memory.replaced.delete(key);
    memory.ranFor.delete(key);
    if (before && after?.metadata.finalizers?.includes("orphan")) memory.orphaned.set(key, before);
    else memory.scaledByOthers.delete(key);
    if (!memory.completed.has(key) || !memory.isCarriedOut) giveReason(memory, key);
    return;
  }
  if (replicasOf(before) !== replicasOf(after)) memory.scaledByOthers.add(key);
  // An annotation that somebody adds, as `kubectl rollout restart` does, leaves nothing to repair.
  const withoutAnnotations = (object: ApiObject): Json | undefined => templateOf(object)?.spec;
  const hasLost = [...leavesOf(templateOf(before))].some(
    ([path, value]) => valueAt(templateOf(after), path) !== value && !String(path.at(-1)).endsWith("/restartedAt"),
  );
  if (hasLost || !equal(withoutAnnotations(before), withoutAnnotations(after))) giveReason(memory, key);
}

function judgeDelete(key: string, workload: ApiObject, scene: Scene): Verdict {
  const name = nameOf(workload);
  const policy = stringAt(workload, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted");
  if (!isWantedThroughout(scene, key)) {
    const costly = policy === "Delete" ? undefined : `${name} was deleted, and its policy was to retain its claims`;
    return { needless: undefined, costly };
  }
  const why = `${name} was deleted, although it is still wanted`;
  const hasNewSelector = scene.memory.wishes.some(({ objects }) => {
    const selector = valueAt(objects.get(key), ["spec", "selector"]);
    return selector !== undefined && !equal(selector, valueAt(workload, ["spec", "selector"]));
  });
  const needless = hasNewSelector || hasReason(scene.memory, key) ? undefined : `${why} with the same pod template`;
  return { needless, costly: why };
}

function judgeChange(key: string, before: ApiObject, after: ApiObject, scene: Scene): Verdict | undefined {
  const { memory } = scene;
  const [from, to] = [replicasOf(before), replicasOf(after)];
  const hasNewTemplate = !equal(templateOf(before), templateOf(after));
  const isNeedless = hasNewTemplate && !useReason(memory, key);
  if (to < from && !memory.wishes.some((wish) => asksForAtMost(wish, key, to, memory))) {
    const why = `${nameOf(after)} went from ${from} replicas to ${to}, which no spec asked for`;
    return { needless: why, costly: why };
  }
  if (to !== from) memory.scaledByOthers.delete(key);
  if (!isNeedless) return hasNewTemplate || to < from ? ASKED_FOR : undefined;
  const [old, next] = [templateOf(before), templateOf(after)];
  const [path = []] =
    [...leavesOf(old), ...leavesOf(next)].find(([each]) => valueAt(old, each) !== valueAt(next, each)) ?? [];
  const unchanged = "neither the declared template nor a source of a stamp had changed";
  return {
    needless: `${nameOf(after)} got another ${formatPath(path)} in its pod template, although ${unchanged}`,
    costly: undefined,
  };
}

function asksForAtMost({ objects }: Wish, key: string, replicas: number, { scaledByOthers }: Memory): boolean {
  const manifest = objects.get(key);
  if (annotation(manifest, "kubeplan/ignore")?.includes("spec.replicas")) return false;
  const declared = numberAt(manifest, "spec", "replicas");
  const costsClaims = stringAt(manifest, "spec", "persistentVolumeClaimRetentionPolicy", "whenScaled") === "Delete";
  if (declared === undefined && costsClaims) return false;
  return declared === undefined ? !scaledByOthers.has(key) && (replicas > 0 || !manifest) : declared <= replicas;
}

/** An unready member need not wait for its turn, so both its pods and its status must say that it is up. */
function wasUp(workload: ApiObject, scene: Scene): boolean {
  const says = (field: string): number => numberAt(workload, "status", field) ?? 0;
  return (
    keepsPods(workload) &&
    ["replicas", "availableReplicas", "updatedReplicas"].every((field) => says(field) === replicasOf(workload)) &&
    missingPods(scene, workload) === 0
  );
}

function rolloutsOf(key: string, { memory, wish, isMisled, onlyControllersLag }: Scene): Wish["rollouts"] {
  const isInForce = memory.wishes.every(({ rollouts }) => canonical(rollouts) === canonical(wish.rollouts));
  const isKnown = !isMisled || onlyControllersLag;
  return isInForce && isKnown && !memory.deletion ? wish.rollouts.filter(({ members }) => members.includes(key)) : [];
}
