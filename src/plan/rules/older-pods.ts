// Once a workload is updated, it no longer shows what its older pods need in order to restart. So the owner records that.
import { applyEntry, entriesOf } from "../../diff/managers.js";
import { REVISION } from "../../model/format.js";
import { listAt, NONE, numberAt, objectAt, stringAt } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import type { Use } from "../../model/records.js";
import { formatGroupKind, identityOfRef, keyOf, parseKey, sameIdentity } from "../../model/ref.js";
import { podTemplatePath } from "../input/well-known.js";
import { podReferences } from "../references/pods.js";
import { hasSteps } from "../tasks/task.js";
import type { Decision, MemberInput } from "./facts.js";

/** In place of both keys when there are too many uses to record: any workload may need any object. */
export const ANYTHING = "*";
const MAX_RECORD_BYTES = 32 * 1024;

const ROLLING = new Set(["Deployment.apps", "StatefulSet.apps", "DaemonSet.apps", "CronJob.batch"]);

/** What workloads have stopped naming, or stop in this plan, while they have pods of an older revision. */
export function findStillUsed(decisions: readonly Decision[], facts: MemberInput): readonly Use[] {
  const { owner, wanted, manager } = facts;
  const isRolling = (key: string): boolean => {
    if (key === ANYTHING) return decisions.some(({ live }) => live !== undefined && hasOlderPods(live, manager));
    const identity = parseKey(key);
    const live = identity && wanted.byIdentity.get(identity)?.stored;
    return live !== undefined && hasOlderPods(live, manager);
  };
  const fresh = decisions
    .filter(({ task }) => task?.live !== undefined)
    .flatMap((decision) => droppedBy(decision, facts));
  const all = [
    ...new Map(
      [...owner.records.stillUsed.filter(([key]) => isRolling(key)), ...fresh].map((use) => [use.join(" "), use]),
    ),
  ];
  const size = all.reduce((sum, [text]) => sum + text.length, 0);
  return size > MAX_RECORD_BYTES ? [[ANYTHING, ANYTHING]] : all.map(([, use]) => use);
}

function droppedBy(
  { member, live, task, references }: Decision,
  { wanted, deletes, owner }: MemberInput,
): readonly Use[] {
  if (live === undefined || !hasSteps(task) || !hasPods(live) || !ROLLING.has(formatGroupKind(member))) return NONE;
  const pod = objectAt(live, ...(podTemplatePath(live, member) ?? []), "spec") ?? {};
  return podReferences(pod, member.namespace, false)
    .filter((used) => used.group === "" && !references.some((each) => sameIdentity(each, used)))
    .filter(
      (used) =>
        wanted.byIdentity.has(used) ||
        deletes.has(used) ||
        owner.records.byProducts.some(({ target }) => sameIdentity(identityOfRef(target), used)),
    )
    .map((used) => [keyOf(member), keyOf(used)]);
}

const count = (workload: ApiObject, field: string): number => numberAt(workload, "status", field) ?? 0;

/** The counts in a status lag behind the pods, so a controller that has seen the workload is taken to have made some. */
function hasPods(workload: ApiObject): boolean {
  const isSeen = count(workload, "observedGeneration") > 0 || workload.metadata.annotations?.[REVISION] !== undefined;
  const running =
    count(workload, "replicas") +
    count(workload, "currentNumberScheduled") +
    listAt(workload, "status", "active").length;
  return running > 0 || (isSeen && (numberAt(workload, "spec", "replicas") ?? 0) > 0);
}

function hasOlderPods(workload: ApiObject, manager: string): boolean {
  if (!hasPods(workload)) return false;
  if (workload.kind === "CronJob")
    return (stringAt(workload, "status", "lastScheduleTime") ?? "") <= (updatedAt(workload, manager) ?? "");
  if (count(workload, "observedGeneration") < (workload.metadata.generation ?? 0)) return true;
  const updated = count(workload, "updatedReplicas") + count(workload, "updatedNumberScheduled");
  return count(workload, "replicas") + count(workload, "currentNumberScheduled") > updated;
}

export function updatedAt(workload: ApiObject, manager: string): string | undefined {
  return applyEntry(entriesOf(workload), manager)?.time;
}
