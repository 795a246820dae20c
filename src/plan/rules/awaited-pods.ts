// The deletes that first look for pods which name their object.
import { cachedByObject } from "../../model/cache.js";
import { OWNER, setOf } from "../../model/format.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { formatGroupKind, identityOf } from "../../model/ref.js";
import type { DeleteStep } from "../../model/step.js";
import type { PlanInput } from "../input/context.js";
import { isKept } from "../input/keep.js";
import { namesOwner } from "../input/marks.js";
import type { Member } from "../input/member.js";
import { hasOlderPods, isUncounted } from "./revisions.js";
import { NONE } from "../../model/json/json.js";
import { remember } from "../tasks/recording.js";
import { result } from "../tasks/result.js";
import type { SetRule } from "./facts.js";
import { mayBeNamedByPods, WITH_LISTED_PODS } from "./workloads.js";

const [JOB, CRON_JOB] = ["Job.batch", "CronJob.batch"];

/** While a delete that waits for pods is held, the kinds of their workloads stay on record, so that the next plan waits too. */
export const awaitedPods: SetRule = ({ earlier, removals, owner }) => {
  const kinds = owner.records.kinds.filter((kind) => WITH_LISTED_PODS.has(kind) || kind === JOB || kind === CRON_JOB);
  if (kinds.length === 0 || removals.length + owner.records.byProducts.length === 0) return result();
  const waiting = earlier.tasks.filter(({ steps }) => steps[0]?.action === "delete" && steps[0].afterPods);
  return result({
    records:
      waiting.length === 0 ? NONE : [({ goesAhead }) => remember({ kinds: waiting.every(goesAhead) ? NONE : kinds })],
  });
};

/**
 * No workload counts a pod that is stopping, and one that somebody has deleted counts none. And a member that an earlier
 * owner has orphaned may serve a workload that this owner knows nothing of. Only a list of pods shows these.
 */
export function podsToAwait(live: ApiObject, input: PlanInput): DeleteStep["afterPods"] {
  const { owner } = input;
  if (!mayBeNamedByPods(live)) return undefined;
  const { ownerReferences, annotations } = live.metadata;
  if (setOf(live) === owner.setId && !ownerReferences?.length && annotations?.[OWNER] === undefined) return "any";
  // A CronJob does not count a Job that somebody has started from it by hand.
  if (owner.records.kinds.includes(CRON_JOB) && !isTerminating(owner.object)) return "any";
  const hasHadPods = owner.records.kinds.some((kind) => WITH_LISTED_PODS.has(kind));
  // A workload that joins the set now brings its pods along.
  if (rollingWorkloads(input).some(({ stored }) => hasHadPods || stored !== undefined)) return "any";
  if (!hasHadPods) return owner.records.kinds.includes(JOB) ? "stopping" : undefined;
  return leavingMidRollout(input).length > 0 ? "any" : "ownerless";
}

/** The workloads that are about to be deleted, and have pods whose template they no longer show. */
const leavingMidRollout = cachedByObject((input: PlanInput): readonly ApiObject[] => {
  const { manager, owner, view, wanted } = input;
  const isCollected = (live: ApiObject): boolean => isTerminating(owner.object) && namesOwner(live, input);
  const isDeleted = (live: ApiObject): boolean =>
    !wanted.has(identityOf(live)) && !isKept(identityOf(live), undefined, live, input) && !isCollected(live);
  return ["Deployment", "StatefulSet"].flatMap((kind) =>
    view.labelled(owner.setId, kind).filter((live) => hasOlderPods(live, manager) && isDeleted(live)),
  );
});

/** Their older pods may have been left by a workload that somebody deleted, and then no record says what those name. */
const rollingWorkloads = cachedByObject(({ wanted, manager }: PlanInput): readonly Member[] =>
  wanted
    .values()
    .filter(
      (member) =>
        member.group === "apps" &&
        WITH_LISTED_PODS.has(formatGroupKind(member)) &&
        (isUncounted(member.stored) || (member.stored !== undefined && hasOlderPods(member.stored, manager))),
    ),
);
