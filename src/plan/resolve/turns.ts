// An owner asks for a turn only if nothing else holds its restart, or it would keep others from theirs for nothing.
import { right } from "fp-ts/lib/Either.js";
import { applyEntry, entriesOf, fieldsOfEntry } from "../../diff/managers.js";
import { NONE, numberAt, objectAt, valueAt } from "../../model/json/json.js";
import { isSecret } from "../../model/object.js";
import { identityOfRef, sameIdentity } from "../../model/ref.js";
import { awaitingTurn } from "../guards/awaiting-turn.js";
import { isWriteTask, type Facts, type Guard } from "../rules/facts.js";
import { needingTurn, repairsDrift } from "../rules/turns.js";
import type { Edge } from "../tasks/result.js";
import { addressOf, patchStep } from "../tasks/steps.js";
import { creates, deletes, newTask, type Task } from "../tasks/task.js";
import { resolve, type Resolution } from "./resolve.js";

export function resolveInTurn(facts: Facts, guards: readonly ReturnType<Guard>[]): Resolution {
  const { earlier, failures, owner } = facts;
  const unlimited = resolve(earlier, guards, failures);
  const restarts = needingTurn(facts).filter(unlimited.goesAhead);
  if (restarts.length === 0 || facts.turn === "granted" || owner.records.restartTurn.length > 0) return unlimited;
  const waiting = new Set(restarts);
  const edges = earlier.edges.filter((edge) => !(waiting.has(edge.needs) && isRepair(edge, facts)));
  const tasks = [...earlier.tasks, ...restarts.flatMap((task) => restoredReplicas(task, facts))];
  return resolve({ ...earlier, tasks, edges }, [...guards, awaitingTurn(restarts, facts)], failures);
}

/** Whether the task puts back what the waiting workload had, and so need not wait with it. */
function isRepair({ task, needs: workload }: Edge, facts: Facts): boolean {
  const stamps = ((isWriteTask(workload) && facts.stampsOf(workload.member)) || NONE).filter(({ sources }) =>
    sources.some((source) => sameIdentity(source, identityOfRef(task.target))),
  );
  // A Secret's digest leaves out its values.
  const isAsBefore = repairsDrift(task) && !isSecret(task.target);
  if (stamps.length === 0 || isAsBefore) return isAsBefore;
  const [live, next] = [facts.view.held(identityOfRef(workload.target)), workload.expected?.()];
  const isRestamped = stamps.some(({ paths }) => paths.some((path) => valueAt(live, path) !== valueAt(next, path)));
  // Without a source that is gone, no pod could start again.
  return !isRestamped || (creates(task) && !deletes(task));
}

/** An apply would bring the new template with it, so replicas that somebody has taken away come back by a patch. */
function restoredReplicas(task: Task, { manager }: Facts): readonly Task[] {
  const { live } = task;
  if (live === undefined || !isWriteTask(task)) return NONE;
  const [before = Infinity, after = 0] = [live, task.expected?.()].map((each) => numberAt(each, "spec", "replicas"));
  const ours = fieldsOfEntry(applyEntry(entriesOf(live), manager));
  if (after <= before || objectAt(ours, "f:spec", "f:replicas") !== undefined) return NONE;
  const address = addressOf(task.member, task.member.type);
  const step = patchStep("contribute", address, live, {
    body: { spec: { replicas: after } },
    changes: [{ op: "replace", path: "spec.replicas", before, after }],
    reason: "repair drift, while the rest of its update waits for a turn",
  });
  return [newTask("contribute", address, right([step]))];
}
