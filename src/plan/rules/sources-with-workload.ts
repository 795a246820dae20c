// Writing a stamp's source while its workload is held would leave the two out of step.
import { NONE } from "../../model/json/json.js";
import { groupBy } from "../../model/order.js";
import type { Member } from "../input/member.js";
import { edge, result, type Edge, type Result } from "../tasks/result.js";
import { sortById, type Task } from "../tasks/task.js";
import type { Facts } from "./facts.js";

interface StampedWrite {
  readonly id: string;
  readonly workload: Member;
  readonly task: Task;
  readonly sources: readonly Task[];
}

/** Each write to a stamped workload that goes with writes to its sources. */
export function stampedWrites({ stamps, writes, policy }: Facts): readonly StampedWrite[] {
  const all = [...stamps].flatMap(([workload, placed]) => {
    const task = workload.stored !== undefined || policy.whenMissing === "hold" ? writes.get(workload) : undefined;
    const sources = placed.flatMap((stamp) => stamp.sources).flatMap((source) => writes.get(source) ?? NONE);
    return task === undefined || sources.length === 0
      ? NONE
      : { id: task.id, workload, task, sources: sortById(sources) };
  });
  return sortById(all);
}

/**
 * A source is held when its workload is, and waits for all that the workload waits for, unless that needs the source.
 * A workload that waits for its turn in a rollout, or for one that `derive` holds, does not hold a source that others go on with.
 */
export function sourcesWithWorkload(edges: readonly Edge[], rationed: readonly Task[], facts: Facts): Result {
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
  const inLine = new Set([...rationed, ...facts.writes.values().filter(({ problem }) => problem?.code === "held")]);
  const dependents = groupBy(
    inLine.size === 0 ? NONE : edges.filter(({ type }) => type !== "order-only"),
    (each) => each.needs,
  );
  for (const task of inLine) for (const each of dependents.get(task) ?? NONE) inLine.add(each.task);
  const standsBack = (task: Task): boolean => inLine.has(task);
  const inDemand = new Set(
    edges.flatMap(({ task, needs: source }) => (task.purpose === "write" && !standsBack(task) ? source : NONE)),
  );
  const added = stamped.flatMap(({ task, sources: all }) => {
    const sources = standsBack(task) ? all.filter((source) => !inDemand.has(source)) : all;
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
