// Members that are disrupted a few at a time. Nothing is stored: a member has had its turn if it needs no write.
import { applyEntry, entriesOf } from "../../diff/managers.js";
import type { InputError } from "../../model/decode/input-error.js";
import type { Rollout } from "../../model/desired.js";
import { PART_OF, setOf } from "../../model/format.js";
import { NONE } from "../../model/json/json.js";
import { isTerminating } from "../../model/object.js";
import { groupBy, sortedBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import { describe, keyOf, makeRef, type Ref } from "../../model/ref.js";
import { isPaused } from "../input/context.js";
import { latest, ownerChangedAt, withDeadline } from "../input/deadline.js";
import { resolveRef } from "../input/refs.js";
import { observe, type Observation } from "../tasks/observation.js";
import { notReadyProblem } from "../tasks/problems.js";
import { combine, edge, result, type Edge, type Result } from "../tasks/result.js";
import { sortByNeeds } from "../tasks/sort.js";
import type { Task } from "../tasks/task.js";
import type { Facts, SetRule } from "./facts.js";
import { placesOf, type Place } from "./rollout-places.js";
import { scopeKey } from "./removals/inventory.js";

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
  const places = placesOf(members, maxUnavailable, facts);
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
