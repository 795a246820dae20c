// The one place that decides which tasks go ahead, and in what order.
import { min } from "fp-ts/lib/Ord.js";
import { cachedByObject } from "../../model/cache.js";
import { NONE } from "../../model/json/json.js";
import { byText, groupBy, sortedBy } from "../../model/order.js";
import type { Problem, ProblemCode } from "../../model/problem.js";
import { describe, identityOfRef, sameIdentity } from "../../model/ref.js";
import type { Guard } from "../rules/facts.js";
import type { Fates } from "../tasks/recording.js";
import type { Edge, Result, SharedProblem } from "../tasks/result.js";
import { failureOf, type Failures } from "../tasks/step-id.js";
import { sortById, type Task } from "../tasks/task.js";
import { NO_ORDER, orderTasks, type Order } from "./order.js";

export interface Resolution extends Fates {
  /** What the guards say to a task that no rule has returned. */
  readonly objectionTo: (task: Task) => Problem | undefined;
  /** The tasks that go ahead and have steps. */
  readonly order: Order;
}

type Check = ReturnType<Guard>;

export function resolve({ tasks, edges, problems }: Result, guards: readonly Check[], failures: Failures): Resolution {
  const own = new Map<Task, Problem>();
  const heldByOthers: { readonly task: Task; readonly problem: Problem }[] = [];
  for (const task of tasks) {
    let objection: Problem | undefined;
    for (const guard of guards) {
      const problem = guard(task);
      if (problem === undefined) continue;
      if (!sameIdentity(identityOfRef(problem.target), identityOfRef(task.target)))
        heldByOthers.push({ task, problem });
      else objection = objection === undefined ? problem : min(byUrgency)(objection, problem);
    }
    // A step that the server has just refused is not tried again in the same pass.
    const problem = task.problem ?? failureOf(task.steps, failures) ?? objection;
    if (problem !== undefined) own.set(task, problem);
  }
  const { held, blocked } = spread(own, withShared(problems, own, heldByOthers), edges);
  const goesAhead = (task: Task): boolean => held.size === 0 || !held.has(task);
  const objectionTo = (task: Task): Problem | undefined => guards.map((guard) => guard(task)).find(Boolean);
  return {
    problemOf: (task) => held.get(task),
    goesAhead,
    objectionTo,
    blocked,
    order: orderTasks(tasks, edges, goesAhead),
  };
}

/** For a problem that lets nothing be written. */
export function holdingAll(resolution: Resolution, problem: Problem): Resolution {
  const problemOf = (task: Task): Problem => resolution.problemOf(task) ?? problem;
  const isReported = resolution.blocked.some(({ code, target }) => code === problem.code && target === problem.target);
  const tasks = resolution.order.nodes.map(({ task }) => task);
  const blocked = isReported ? resolution.blocked : [withHolds(problem, tasks), ...resolution.blocked];
  return { ...resolution, problemOf, goesAhead: () => false, blocked, order: NO_ORDER };
}

/** Of several objections to one task, only one is reported. A danger to other objects comes first. */
const URGENCY: Partial<Record<ProblemCode, number>> = { "in-use": 0, terminating: 1 };
const byUrgency = byText<Problem>(({ code, cause }) => `${URGENCY[code] ?? 2} ${code} ${cause}`);

/** Every problem, with the tasks that it holds without an edge. */
function withShared(
  shared: readonly SharedProblem[],
  own: ReadonlyMap<Task, Problem>,
  heldByOthers: readonly { readonly task: Task; readonly problem: Problem }[],
): readonly Origin[] {
  // Equal problems are one problem, whichever rule or guard has made them.
  const textOf = cachedByObject((problem: Problem) => ({
    text: `${problem.code} ${describe(problem.target)} ${problem.cause}`,
  }));
  const byProblem = groupBy(heldByOthers, ({ problem }) => textOf(problem).text);
  const holdsOf = (problem: Problem): Task[] =>
    (byProblem.size > 0 && byProblem.get(textOf(problem).text)?.map(({ task }) => task)) || [];
  const reported = byProblem.size === 0 ? NONE : [...own.values(), ...shared.map(({ problem }) => problem)];
  const owned = new Set(reported.map((problem) => textOf(problem).text));
  const fromGuards = sortedBy(
    [...byProblem].flatMap(([text, [{ problem }]]) => (owned.has(text) ? NONE : problem)),
    ({ cause }) => cause,
  );
  return sortById([
    ...[...own].map(([task, problem]) => ({ id: task.id, problem, task, holds: holdsOf(problem) })),
    ...fromGuards.map((problem) => ({ id: `guard:${problem.code}`, problem, holds: holdsOf(problem) })),
    ...shared.map((each) => ({ ...each, holds: [...(each.holds ?? []), ...holdsOf(each.problem)] })),
  ]);
}

interface Origin extends SharedProblem {
  /** The task whose own problem it is. */
  readonly task?: Task;
}

/** Passes each problem along the edges. A task that several problems reach is held by the first. */
function spread(
  own: ReadonlyMap<Task, Problem>,
  origins: readonly Origin[],
  edges: readonly Edge[],
): { held: ReadonlyMap<Task, Problem>; blocked: readonly Problem[] } {
  const held = new Map(own);
  const holding = origins.length === 0 ? [] : edges.filter(({ type }) => type !== "order-only");
  const edgesTo = groupBy(holding, ({ needs }) => needs);
  const dependentsOf = (task: Task | undefined): Task[] => (task && edgesTo.get(task)?.map((each) => each.task)) ?? [];
  // A guard may give one problem to several tasks.
  const blocked = [...groupBy(origins, ({ problem }) => problem)].map(([problem, alike]) => {
    const reached: Task[] = [];
    const queue = alike.flatMap(({ task, holds = NONE }) => [...holds, ...dependentsOf(task)]);
    for (const each of queue) {
      if (held.has(each)) continue;
      held.set(each, problem);
      reached.push(each);
      for (const dependent of dependentsOf(each)) queue.push(dependent);
    }
    return withHolds(problem, reached);
  });
  return { held, blocked };
}

function withHolds(problem: Problem, tasks: readonly Task[]): Problem {
  const written = sortById(tasks.filter(({ steps }) => steps.some((step) => "body" in step)));
  return written.length === 0 ? problem : { ...problem, holds: written.map(({ target }) => target) };
}
