// An owner asks for a turn only if nothing else holds its restart, or it would keep others from theirs for nothing.
import { NONE, valueAt } from "../../model/json/json.js";
import { isSecret } from "../../model/object.js";
import { identityOfRef, sameIdentity } from "../../model/ref.js";
import { awaitingTurn } from "../guards/awaiting-turn.js";
import { isWriteTask, type Facts, type Guard } from "../rules/facts.js";
import { needingTurn, repairsDrift } from "../rules/turns.js";
import type { Edge } from "../tasks/result.js";
import { creates, deletes } from "../tasks/task.js";
import { resolve, type Resolution } from "./resolve.js";

export function resolveInTurn(facts: Facts, guards: readonly ReturnType<Guard>[]): Resolution {
  const { earlier, failures, owner } = facts;
  const unlimited = resolve(earlier, guards, failures);
  const restarts = needingTurn(facts).filter(unlimited.goesAhead);
  if (restarts.length === 0 || facts.turn === "granted" || owner.records.restartTurn.length > 0) return unlimited;
  const waiting = new Set(restarts);
  const edges = earlier.edges.filter((edge) => !(waiting.has(edge.needs) && isRepair(edge, facts)));
  return resolve({ ...earlier, edges }, [...guards, awaitingTurn(restarts, facts)], failures);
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
