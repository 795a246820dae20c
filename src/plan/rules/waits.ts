// One wait for each object that others need to be ready, or to be established.
import { isLeft, left, right } from "fp-ts/lib/Either.js";
import { applyEntry, entriesOf } from "../../diff/managers.js";
import { NONE } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { groupBy } from "../../model/order.js";
import { stateOf } from "../../model/problem.js";
import { keyOf, sameIdentity } from "../../model/ref.js";
import { judgeReadiness } from "../input/callbacks.js";
import { latest, ownerChangedAt, withDeadline } from "../input/deadline.js";
import { expectedStatus } from "../readiness/index.js";
import type { Reference } from "../references/reference.js";
import { notReadyProblem } from "../tasks/problems.js";
import { combine, edge, result, type Result } from "../tasks/result.js";
import { addressOf, waitStep } from "../tasks/steps.js";
import { hasSteps, newTask, type Task } from "../tasks/task.js";
import { isCallTask } from "./calls/make.js";
import { hasFinished, isDeleted, type Facts, type SetRule } from "./facts.js";

interface Waiter {
  readonly task: Task;
  readonly awaited: Reference;
}

export const waits: SetRule = (facts) => {
  const waiters: Waiter[] = [];
  for (const task of facts.written)
    for (const awaited of facts.referencesOf(task.member))
      if (isAwaited(awaited, facts)) waiters.push({ task, awaited });
  for (const task of facts.derived.calls.length === 0 ? NONE : facts.earlier.tasks.filter(isCallTask))
    for (const awaited of task.awaits)
      if (!sameIdentity(awaited, facts.owner.identity)) waiters.push({ task, awaited });
  const byObject = groupBy(waiters, ({ awaited }) => keyOf(awaited));
  return combine([...byObject.values()].map((all) => waitFor(all, facts)));
};

/** A CRD that we do not write is established already, or its kind would be unknown. */
function isAwaited(awaited: Reference, facts: Facts): boolean {
  const { until } = awaited.relation;
  if (until === undefined || sameIdentity(awaited, facts.owner.identity)) return false;
  return until === "established" ? facts.wanted.has(awaited) : !isDeleted(awaited, facts);
}

function waitFor(waiters: readonly [Waiter, ...Waiter[]], facts: Facts): Result {
  const [{ awaited }] = waiters;
  // A CRD is ready once it is established, so that wait serves every dependent.
  const until = waiters.some((each) => each.awaited.relation.until === "established") ? "established" : "ready";
  const writing = facts.writes.get(awaited);
  const object = asCreated(writing, awaited, facts) ?? writing?.expected?.() ?? facts.view.held(awaited);
  if (object === undefined || hasFinished(awaited, facts)) return result();
  const kind = facts.view.catalog.of(object);
  const expectsStatus = until === "ready" && expectedStatus(kind);
  const readiness = judgeReadiness(object, facts, expectsStatus);
  if (isLeft(readiness)) return result({ errors: readiness.left });
  // A changed CRD is served a moment after its write returns, although it never stops being established. And what a
  // controller makes of a custom resource cannot be foreseen.
  const isForeseen = !hasSteps(writing) || (until === "ready" && !kind.custom);
  if (readiness.right.state === "current" && isForeseen) return result();

  const address = addressOf(awaited, kind);
  const since = hasSteps(writing)
    ? undefined
    : latest([applyEntry(entriesOf(object), facts.manager)?.time, ownerChangedAt(facts)]);
  const problem = withDeadline(facts, notReadyProblem(address.target, readiness.right), since);
  const reason = until === "ready" ? "others depend on it" : "its resources can be written only once it is served";
  const work =
    stateOf(problem) === "blocked" && !hasSteps(writing)
      ? left(problem)
      : right([{ ...waitStep(address, until, reason), ...(expectsStatus && { expectsStatus }) }]);
  const wait = newTask("wait", address, work);
  const edges = [...edge(wait, writing, "hard"), ...waiters.flatMap(({ task }) => edge(task, wait, "hard"))];
  return result({ tasks: [wait], edges });
}

/** Working out what the server will store is costly, and adds nothing to readiness where there is no status. */
function asCreated(writing: Task | undefined, awaited: Reference, { wanted, options }: Facts): ApiObject | undefined {
  const [step, type] = [writing?.steps.at(-1), writing && wanted.get(awaited)?.type];
  const isPlain = type?.custom === false && !type.hasStatus && options.readiness === undefined;
  return isPlain && step?.action === "create" ? (step.body as ApiObject) : undefined;
}
