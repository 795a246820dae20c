// Writing a stamp's source while its workload is held would leave the two out of step.
import { NONE } from "../../model/json/json.js";
import { groupBy } from "../../model/order.js";
import { identityOfRef } from "../../model/ref.js";
import { edge, result, type Edge, type Result } from "../tasks/result.js";
import { sortById, type Task } from "../tasks/task.js";
import type { Facts } from "./facts.js";
import { rotates } from "./new-values.js";

interface StampedWrite {
  readonly id: string;
  readonly task: Task;
  readonly sources: readonly Task[];
}

/** Each write to a stamped workload that goes with writes to its sources. */
export function stampedWrites({ stampsOf, written, writes, policy, desired }: Facts): readonly StampedWrite[] {
  const all = (desired.stamps === undefined ? NONE : written).flatMap((task) => {
    const workload = task.member;
    const placed = workload.stored !== undefined || policy.whenMissing === "hold" ? stampsOf(workload) : undefined;
    if (placed === undefined) return NONE;
    const sources = placed.flatMap((stamp) => stamp.sources).flatMap((source) => writes.get(source) ?? NONE);
    return sources.length === 0 ? NONE : { id: task.id, task, sources: sortById(sources) };
  });
  return sortById(all);
}

/**
 * A source is held when its workload is, and waits for all that the workload waits for, unless that needs the source.
 * A workload that is only queued, or that depends on a queued task, does not hold a source that other writes need.
 */
export function sourcesWithWorkload(facts: Facts): Result {
  const { edges, queued } = facts.earlier;
  const stamped = stampedWrites(facts);
  if (stamped.length === 0) return result();
  const needs = new Map<Task, Edge[]>();
  const add = (each: Edge): void => {
    if (!needs.has(each.task)) needs.set(each.task, []);
    needs.get(each.task)?.push(each);
  };
  edges.filter(({ type }) => type !== "hold-only").forEach(add);
  const reaches = (from: Task, to: Task): boolean => {
    const reached = new Set([from]);
    for (const task of reached) for (const each of needs.get(task) ?? NONE) reached.add(each.needs);
    return reached.has(to);
  };
  const waiting = new Set(queued);
  const dependents = groupBy(
    waiting.size === 0 ? NONE : edges.filter(({ type }) => type !== "order-only"),
    (each) => each.needs,
  );
  for (const task of waiting) for (const each of dependents.get(task) ?? NONE) waiting.add(each.task);
  const isQueued = (task: Task): boolean => waiting.has(task);
  const neededByOthers = new Set(
    edges.flatMap(({ task, needs: source }) => (task.purpose === "write" && !isQueued(task) ? source : NONE)),
  );
  const neededByCalls = new Set(edges.flatMap(({ task, needs: source }) => (task.purpose === "call" ? source : NONE)));
  const added = stamped.flatMap(({ task, sources: all }) => {
    // A held workload could not load a rotated value, which the others would begin to use.
    const staysBack = (source: Task): boolean =>
      task.problem !== undefined && facts.derived.holds.has(identityOfRef(task.target)) && rotates(source, facts);
    // It may be held until a call has succeeded, so what a call needs goes ahead.
    const waitsToo = (source: Task): boolean =>
      !neededByCalls.has(source) && (!neededByOthers.has(source) || staysBack(source));
    const sources = isQueued(task) ? all.filter(waitsToo) : all;
    const others = sortById(
      (needs.get(task) ?? NONE).flatMap((each) => (all.includes(each.needs) ? NONE : each.needs)),
    );
    return sources.flatMap((source) => {
      const waits = others.flatMap((other) => (reaches(other, source) ? NONE : edge(source, other, "order-only")));
      waits.forEach(add);
      return [...edge(source, task, "hold-only"), ...waits];
    });
  });
  return result({ edges: added });
}
