// Members that are disrupted a few at a time. Nothing is stored: a member has had its turn if it needs no write.
import { isLeft, isRight } from "fp-ts/lib/Either.js";
import { applyEntry, entriesOf } from "../../diff/managers.js";
import type { InputError } from "../../model/decode/input-error.js";
import type { Rollout } from "../../model/desired.js";
import { PART_OF, setOf } from "../../model/format.js";
import { withMetadata } from "../../model/json/copy.js";
import { NONE, numberAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { groupBy, sortedBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import type { Readiness } from "../../model/readiness.js";
import { describe, keyOf, makeRef, type Identity, type Ref } from "../../model/ref.js";
import type { View } from "../../snapshot/view.js";
import { judgeReadiness } from "../input/callbacks.js";
import { isPaused } from "../input/context.js";
import { latest, ownerChangedAt, withDeadline } from "../input/deadline.js";
import { resolveRef } from "../input/refs.js";
import { COMPLETED_BEFORE, holds } from "../readiness/verdicts.js";
import { observe, type Observation } from "../tasks/observation.js";
import { notReadyProblem } from "../tasks/problems.js";
import { combine, edge, result, type Edge, type Result } from "../tasks/result.js";
import { sortByNeeds } from "../tasks/sort.js";
import { creates, type Task } from "../tasks/task.js";
import { hasFinished, type Facts, type SetRule } from "./facts.js";
import { isStatefulSet } from "./members/stateful-sets.js";
import { scopeKey } from "./removals/inventory.js";
import { restartsOf } from "./restarts.js";
import { hasOlderPods, isUncounted } from "./revisions.js";
import { hasOneRevision, isLeftBy, podsOf, statusCount } from "./workloads.js";

interface Place {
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

export const rollOut: SetRule = (facts) => {
  const rollouts = (!isPaused(facts) && facts.desired.rollouts) || NONE;
  if (rollouts.length === 0) return result();
  const needs = groupBy(
    facts.earlier.edges.filter(({ type }) => type !== "order-only"),
    ({ task }) => task,
  );
  return combine([
    ...rollouts.map((rollout) => planRollout(rollout, needs, facts)),
    result({ errors: contradictions(rollouts, facts) }),
  ]);
};

type Needs = ReadonlyMap<Task, readonly Edge[]>;

/** Two rollouts that order the same members differently would each hold back the member whose turn it is in the other. */
function contradictions(rollouts: readonly Rollout[], facts: Facts): InputError[] {
  const orders = rollouts.map(({ members }) => new Set(members.map((ref) => keyOf(resolveRef(ref, facts)))));
  const shared = (order: ReadonlySet<string>, other: ReadonlySet<string>): string =>
    [...order].filter((key) => other.has(key)).join();
  const rolloutsOf = groupBy(
    orders.flatMap((order, index) => [...order].map((key) => ({ key, index }))),
    ({ key }) => key,
  );
  return orders.flatMap((order, index): InputError[] => {
    const overlapping = new Set([...order].flatMap((key) => rolloutsOf.get(key)?.map((each) => each.index) ?? []));
    const differs = (at: number): boolean =>
      at < index && shared(order, orders[at] ?? order) !== shared(orders[at] ?? order, order);
    const [earlier = -1] = [...overlapping].filter(differs).toSorted((one, other) => one - other);
    const cause = "they have the same members in different orders";
    return earlier < 0
      ? []
      : [{ code: "conflict", at: [`rollouts[${earlier}]`, `rollouts[${index}]`], cause, remedy: "Use one order." }];
  });
}

/** A member that waits for another cannot use its turn, so the other goes first. */
function afterDependencies(queue: readonly Place[], needs: Needs): readonly Place[] {
  const nodes = queue.map((place, index) => ({ place, index }));
  const byTask = new Map(nodes.map((node) => [node.place.task, node]));
  return sortByNeeds(nodes, nodes.length, ({ place: { task } }) => {
    const reached = new Set(task && [task]);
    for (const each of reached)
      for (const { needs: next } of each === task || !byTask.has(each) ? (needs.get(each) ?? NONE) : NONE)
        reached.add(next);
    return [...reached].flatMap((each) => (each === task ? NONE : (byTask.get(each) ?? NONE)));
  }).ordered.map(({ place }) => place);
}

function planRollout({ members, maxUnavailable = 1 }: Rollout, needs: Needs, facts: Facts): Result {
  const refs = new Map(members.map((ref) => [keyOf(resolveRef(ref, facts)), ref]));
  const found = [...refs.values()].flatMap((ref) => placeOf(resolveRef(ref, facts), ref.apiVersion, facts));
  const withOrphans = (view: View): readonly Place[] =>
    found.map((place) =>
      runsOrphaned(place, view, facts) ? { ...place, readiness: ORPHANS_READY, isUp: true } : place,
    );
  // A first install is not worth a watch of pods.
  const seen = found.some(({ live }) => live !== undefined) ? withOrphans(facts.view) : facts.view.once(withOrphans);
  const places = behindChanging(seen, maxUnavailable, facts);
  const unready = places.filter(({ readiness }) => readiness.state !== "current");
  const queue = afterDependencies(
    places.filter(({ isUp, task }) => isUp && task !== undefined),
    needs,
  );
  const admitted = queue.slice(0, Math.max(0, maxUnavailable - unready.length));
  const waiting = queue.slice(admitted.length).flatMap(({ task }) => task ?? NONE);
  // A change to a member that is down costs no availability, and may be what mends it.
  const edges = [
    ...unready.flatMap(({ isUp, task }) => (isUp ? NONE : edge(admitted[0]?.task, task, "order-only"))),
    ...admitted.flatMap(({ task }, index) => edge(task, admitted[index - 1]?.task, "soft")),
  ];
  const ahead = unready[0] ?? admitted[0];
  // A member that has a problem of its own is reported for that.
  const stuck =
    ahead?.task?.problem === undefined ? NONE : waiting.flatMap((task) => edge(task, ahead.task, "hold-only"));
  const problems =
    ahead === undefined || waiting.length === stuck.length
      ? NONE
      : [{ id: `rollout:${keyOf(ahead.identity)}`, problem: awaiting(ahead, facts), holds: waiting }];
  // A cache that lags could show an unready member as ready, or the reverse.
  const observed = places.some(({ live, task }) => live !== undefined && task !== undefined)
    ? observedAmong(places, facts)
    : NONE;
  return result({
    edges: [...edges, ...stuck],
    problems,
    notes: places.length === 0 ? withoutMembersNote(members, facts) : NONE,
    errors: places.flatMap(({ errors }) => errors),
    queued: waiting,
    observed,
  });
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
  const isChanging = ({ isUp, live, task }: Place): boolean =>
    !isUp &&
    (!isOfOneTemplate(live) ||
      (task === undefined && statusCount(live, "observedGeneration") !== live.metadata.generation));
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

/** One list for each kind and namespace, where that saves reads. Otherwise each turn would read every member. */
function observedAmong(places: readonly Place[], { view, owner }: Facts): readonly Observation[] {
  const matchLabels = { [PART_OF]: owner.setId };
  return [...groupBy(places, ({ identity }) => scopeKey(identity)).values()].flatMap((all) => {
    const [
      {
        identity: { group, kind, namespace },
      },
    ] = all;
    const isListed =
      all.length > MOST_READ_BY_NAME && all.every(({ live }) => live === undefined || setOf(live) === owner.setId);
    return isListed
      ? observe(
          { group, kind, namespace, matchLabels },
          sortedBy(view.select({ group, kind }, namespace, matchLabels), ({ metadata }) => metadata.name),
          view,
        )
      : all.flatMap(({ identity, live }) => observe(identity, live ? [live] : [], view));
  });
}

const MOST_READ_BY_NAME = 2;

function awaiting({ identity, apiVersion, live, readiness, isUp, task }: Place, facts: Facts): Problem {
  const target = makeRef(apiVersion, identity.kind, identity.namespace, identity.name);
  if (task !== undefined && (!isUp || readiness.state === "current")) {
    const cause = "it comes earlier in the rollout, and the next waits until it is changed and ready";
    return { code: "not-ready", target, cause, remedy: "Wait." };
  }
  const since = latest([live && applyEntry(entriesOf(live), facts.manager)?.time, ownerChangedAt(facts)]);
  return withDeadline(facts, notReadyProblem(target, readiness), since);
}

function withoutMembersNote([first]: readonly Ref[], { owner, derived }: Facts): readonly Problem[] {
  if (first === undefined || isTerminating(owner.object) || derived.unknown !== undefined) return NONE;
  const cause = `no member of the rollout of ${describe(first)} is among the objects, so it rations nothing`;
  return [
    {
      code: "reference-absent",
      target: owner.target,
      cause,
      remedy: "Check the apiVersion, kind and namespace of its members.",
    },
  ];
}
