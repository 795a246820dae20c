// What `derive` returns may be less than is wanted: while it lacks an answer, or awaits a member or the result of a call.
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { DISPOSABLE, GENERATED } from "../../model/format.js";
import { IdentityMap } from "../../model/identity-map.js";
import { NONE, stringAt } from "../../model/json/json.js";
import { isSecret } from "../../model/object.js";
import { groupBy, sortedBy } from "../../model/order.js";
import type { Problem } from "../../model/problem.js";
import { identityOfRef, keyOf, sameIdentity, type Ref } from "../../model/ref.js";
import { identityIn } from "../derive/derive.js";
import { resolveRef } from "../input/refs.js";
import { holdsPlainData } from "../input/stamps.js";
import { awaitedByDerive, type AwaitedByDerive } from "../rules/awaited.js";
import { isWriteTask, type Facts, type Guard } from "../rules/facts.js";
import { isUnlinking } from "../rules/unlinks.js";
import { edge, type Edge } from "../tasks/result.js";
import { creates, deletes, type Task } from "../tasks/task.js";

export const partialDerive: Guard = (facts) => {
  const { unknown, manifests, holds, foundUnready } = facts.derived;
  const awaited = awaitedByDerive(facts);
  const [held] = sortedBy(holds.values(), ({ target }) => keyOf(identityOfRef(target)));
  if (unknown === undefined && awaited === undefined && held === undefined && !foundUnready) return () => undefined;
  const derived = IdentityMap.of(unknown === undefined ? NONE : manifests, (each) => identityIn(each, facts));
  // Holding what the awaited tasks need would hold them for ever.
  const needed = neededBy(awaited?.tasks ?? NONE, facts);
  const deferred = awaited && deferredProblem(awaited, facts);
  const isDeferred = (task: Task): boolean =>
    !creates(task) && !needed.has(task) && mayReturn(task.target, awaited?.atMost);
  // Its stamp takes that source to be gone, and would change back when the source stays after all.
  const losesSource = (task: Task): boolean =>
    isWriteTask(task) &&
    task.live !== undefined &&
    (facts.stampsOf(task.member) ?? NONE)
      .flatMap(({ sources }) => sources.flatMap((each) => facts.deletes.get(each) ?? NONE))
      .some(isDeferred);
  // A restart would only find the Secret missing whose supplied value `derive` lacks.
  const isStampedWith = ({ target }: Problem, task: Task): boolean =>
    isWriteTask(task) &&
    (facts.stampsOf(task.member) ?? NONE).some(({ sources }) =>
      sources.some((each) => sameIdentity(each, identityOfRef(target))),
    );
  return (task) => {
    if (task.purpose === "record" || task.purpose === "call" || isUnlinking(task)) return undefined;
    if (unknown !== undefined)
      return takesAway(task) || derived.has(identityOfRef(task.target)) || isStampedWith(unknown, task)
        ? unknown
        : undefined;
    if (!takesAway(task)) return needed.has(task) || !losesSource(task) ? undefined : deferred;
    // A function that returns early, with a hold or for an unready object, may not have come to its `generated`.
    const keepsValues =
      task.live?.metadata.annotations?.[GENERATED] !== undefined ||
      (task.purpose === "delete" && isSecret(task.target));
    const early = held ?? (foundUnready && dropsValue(task) ? deferredProblem(UNREADY, facts) : undefined);
    return (isDeferred(task) ? deferred : undefined) ?? (keepsValues ? early : undefined);
  };
};

function mayReturn(target: Ref, atMost: AwaitedByDerive["atMost"]): boolean {
  const isEasilyMadeAgain = holdsPlainData(target);
  return atMost === undefined || atMost.objects.has(identityOfRef(target)) || (atMost.isGuess && !isEasilyMadeAgain);
}

function neededBy(tasks: readonly Task[], facts: Facts): ReadonlySet<Task> {
  const edges = tasks.length === 0 ? NONE : [...facts.earlier.edges, ...turnsAwaited(facts)];
  const holding = edges.filter(({ type }) => type !== "order-only");
  const [edgesOf, reached] = [groupBy(holding, ({ task }) => task), new Set(tasks)];
  for (const task of reached) for (const { needs } of edgesOf.get(task) ?? NONE) reached.add(needs);
  return reached;
}

/** A member that is queued in a rollout needs the members whose turn it is. */
function turnsAwaited(facts: Facts): readonly Edge[] {
  const queued = new Set(facts.earlier.queued);
  return (facts.desired.rollouts ?? NONE).flatMap(({ members }) => {
    const tasks = members
      .map((ref) => resolveRef(ref, facts))
      .flatMap((each) => facts.writes.get(each) ?? facts.deletes.get(each) ?? NONE);
    const { left: ahead, right: behind } = RA.partition((task: Task) => queued.has(task))(tasks);
    return behind.flatMap((task) => ahead.flatMap((each) => edge(task, each, "hold-only")));
  });
}

function takesAway(task: Task): boolean {
  const dropsField = task.steps.some(
    (step) =>
      step.action === "update" &&
      step.changes.some(({ op, path }) => op === "remove" && !path.startsWith("metadata.ownerReferences")),
  );
  return dropsField || deletes(task) || task.purpose === "keep";
}

function dropsValue({ live, expected }: Task): boolean {
  const keys = live?.metadata.annotations?.[DISPOSABLE]?.split(",") ?? NONE;
  return keys.some((key) => stringAt(expected?.(), "data", key) === undefined);
}

const UNREADY = { cause: "`derive` asks about an object that is yet to be ready" };

function deferredProblem(awaited: Pick<AwaitedByDerive, "cause">, { owner }: Facts): Problem {
  const cause = `${awaited.cause}, so nothing is taken away before that`;
  return { code: "deferred", target: owner.target, cause, remedy: "None, unless that is held back itself." };
}
