// A DaemonSet, in a cluster of one node.
import { stringAt, valueAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { availableFromMs, hasFinished, isActive, isReady, nextAvailableMs, POD } from "../pod-state.js";
import { countOf, setStatus, type Sync, type SyncContext } from "../sync.js";
import { claimDependents, dependentsOf, oldestFirst, podFrom, templateOf, tryCreate } from "./dependents.js";
import { beyondHistoryLimit, REVISION_LABEL, revisionsOf } from "./revisions.js";

const hashIn = ({ metadata }: ApiObject): string => metadata.labels?.[REVISION_LABEL] ?? "";

export const syncDaemonSet: Sync = (set, context) => {
  if (isTerminating(set)) return Infinity;
  const { client, server, nowMs } = context;
  const { latest, earlier } = revisionsOf(context, set, REVISION_LABEL);
  const found = claimDependents(context, set, POD).toSorted(oldestFirst);
  advance(context, set, found, hashIn(latest));

  const pods = dependentsOf(context, set, POD).toSorted(oldestFirst);
  // Only the oldest Pod on a node counts, even while it terminates.
  const counted = pods.filter((pod) => !hasFinished(pod)).slice(0, 1);
  const available = counted.filter((pod) => availableFromMs(pod, set) <= nowMs);
  setStatus(server, set, {
    observedGeneration: set.metadata.generation,
    desiredNumberScheduled: 1,
    currentNumberScheduled: counted.length,
    numberMisscheduled: 0,
    numberReady: counted.filter(isReady).length,
    updatedNumberScheduled: countOf(counted.filter((pod) => hashIn(pod) === hashIn(latest))),
    numberAvailable: countOf(available),
    numberUnavailable: 1 - available.length || undefined,
  });
  const unused = earlier.filter((revision) => !pods.map(hashIn).includes(hashIn(revision)));
  // Unlike a StatefulSet's, the limit also counts the revisions that are in use.
  for (const revision of unused.slice(0, beyondHistoryLimit(set, earlier).length)) client.delete(revision);
  return nextAvailableMs(pods, set, nowMs);
};

/** The old Pod stops before the new one is created, unless `maxSurge` lets the two run side by side. */
function advance({ client, nowMs }: SyncContext, set: ApiObject, pods: readonly ApiObject[], hash: string): void {
  const rolls = stringAt(set, "spec", "updateStrategy", "type") !== "OnDelete";
  const surge = valueAt(set, ["spec", "updateStrategy", "rollingUpdate", "maxSurge"]) ?? 0;
  const surges = rolls && surge !== 0 && surge !== "0%";
  const kept = pods.find((pod) => isActive(pod) && (!rolls || hashIn(pod) === hash));
  const awaitsSuccessor = surges && (kept === undefined || availableFromMs(kept, set) > nowMs);
  for (const pod of pods) {
    const stays = pod === kept || (awaitsSuccessor && isReady(pod));
    if (!stays && !isTerminating(pod)) client.delete(pod);
  }
  const hasRoom = surges ? kept === undefined : pods.length === 0;
  if (hasRoom) tryCreate(client, podFrom(set, templateOf(set), { [REVISION_LABEL]: hash }));
}
