// Where each member of a rollout stands: whether it is ready, and whether changing it would cost availability.
import { isLeft, isRight } from "fp-ts/lib/Either.js";
import type { InputError } from "../../model/decode/input-error.js";
import { withMetadata } from "../../model/json/copy.js";
import { NONE, numberAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Readiness } from "../../model/readiness.js";
import { keyOf, type Identity, type Ref } from "../../model/ref.js";
import type { View } from "../../snapshot/view.js";
import { judgeReadiness } from "../input/callbacks.js";
import { resolveRef } from "../input/refs.js";
import { COMPLETED_BEFORE, holds } from "../readiness/verdicts.js";
import { creates, type Task } from "../tasks/task.js";
import { hasFinished, type Facts } from "./facts.js";
import { isStatefulSet } from "./members/stateful-sets.js";
import { restartsOf } from "./restarts.js";
import { hasOlderPods, isUncounted } from "./revisions.js";
import { hasOneRevision, isLeftBy, podsOf, statusCount } from "./workloads.js";

export interface Place {
  readonly identity: Identity;
  readonly apiVersion: string;
  readonly live: ApiObject | undefined;
  readonly readiness: Readiness;
  /** Whether its pods were up when its controller last reported, so that changing it would cost availability. */
  readonly isUp: boolean;
  readonly errors: readonly InputError[];
  /** Its update, replacement or delete. */
  readonly task: Task | undefined;
}

export function placesOf(members: readonly Ref[], budget: number, facts: Facts): readonly Place[] {
  const refs = new Map(members.map((ref) => [keyOf(resolveRef(ref, facts)), ref]));
  const found = [...refs.values()].flatMap((ref) => placeOf(resolveRef(ref, facts), ref.apiVersion, facts));
  const withOrphans = (view: View): readonly Place[] =>
    found.map((place) =>
      runsOrphaned(place, view, facts) ? { ...place, readiness: ORPHANS_READY, isUp: true } : place,
    );
  // A first install is not worth a watch of pods.
  const seen = found.some(({ live }) => live !== undefined) ? withOrphans(facts.view) : facts.view.once(withOrphans);
  return behindChanging(seen, budget, facts);
}

/**
 * A member that only lacks a pod or has one too many, as after an eviction or while it is scaled, still has much to lose. So it
 * counts as up while other members that are in the middle of a change use up the budget.
 */
function behindChanging(places: readonly Place[], budget: number, { manager }: Facts): readonly Place[] {
  const isOfOneTemplate = (live: ApiObject | undefined): live is ApiObject =>
    live !== undefined &&
    !isTerminating(live) &&
    !isUncounted(live) &&
    (live.kind === "StatefulSet" ? hasOneRevision(live) : !hasOlderPods(live, manager));
  // A StatefulSet that has been replaced knows only its new revision.
  const mayBeStuck = (live: ApiObject): boolean =>
    hasOlderPods(live, manager) || statusCount(live, "readyReplicas") === 0;
  const isChanging = ({ isUp, live, task }: Place): boolean =>
    !isUp && (!isOfOneTemplate(live) || (task === undefined && mayBeStuck(live)));
  let changing = places.filter(isChanging).length;
  return places.map((place) => {
    const { isUp, live, task } = place;
    if (isUp || task === undefined || !isOfOneTemplate(live)) return place;
    return changing++ >= budget && statusCount(live, "readyReplicas") > 0 ? { ...place, isUp: true } : place;
  });
}

/** Nothing for an object that is neither wanted nor being pruned. */
function placeOf(identity: Identity, apiVersion: string, facts: Facts): readonly Place[] {
  const { wanted, writes, deletes, view } = facts;
  if (!wanted.has(identity) && !deletes.has(identity)) return NONE;
  const live = view.held(identity);
  const task = writes.get(identity) ?? deletes.get(identity);
  const judged = live && judgeReadiness(live, facts);
  const absent: Readiness = hasFinished(identity, facts)
    ? COMPLETED_BEFORE
    : { state: "not-found", message: "it does not exist" };
  const readiness = judged === undefined || isLeft(judged) ? absent : judged.right;
  const isUp = readiness.state === "current" || (live !== undefined && wasReady(live, facts));
  return [{ identity, apiVersion, live, readiness, isUp, errors: judged && isLeft(judged) ? judged.left : NONE, task }];
}

const ORPHANS_READY: Readiness = {
  state: "current",
  message: "it does not exist, and the pods that it left are ready",
};

/** A StatefulSet that has been deleted without its pods adopts them when it is created, and may restart them. */
function runsOrphaned({ identity, live, task }: Place, view: View, facts: Facts): boolean {
  const { wanted, owner } = facts;
  const set =
    live === undefined && creates(task) && isStatefulSet(identity) ? wanted.get(identity)?.manifest : undefined;
  if (set === undefined) return false;
  // A replacement of ours has had its turn, but the spec may have changed since.
  const isReplacement = owner.records.replacing.some(({ key }) => key === keyOf(identity));
  if (isReplacement && !task?.steps.some((step) => restartsOf(step, facts))) return false;
  const orphans = podsOf(set, identity.namespace, view).pods.filter((pod) => isLeftBy(identity.name, pod));
  return orphans.length > 0 && orphans.every((pod) => holds(pod, "Ready") && !isTerminating(pod));
}

/** Any write to a Deployment's annotations raises its generation, and makes it unready until its controller has looked. */
function wasReady(live: ApiObject, facts: Facts): boolean {
  const generation = numberAt(live, "status", "observedGeneration");
  const judged = generation === undefined ? undefined : judgeReadiness(withMetadata(live, { generation }), facts);
  return judged !== undefined && isRight(judged) && judged.right.state === "current";
}
