// A StatefulSet first fills its ordinals, then removes the surplus, and only then updates.
import { withKeys, withMetadata } from "../../../model/json/copy.js";
import { listAt, numberAt, objectAt, stringAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { RefusedError } from "../client.js";
import { availableFromMs, hasFinished, isReady, nextAvailableMs, phaseOf, POD } from "../pod-state.js";
import { countOf, setStatus, type Sync, type SyncContext } from "../sync.js";
import { claimDependents, podFrom, tryCreate } from "./dependents.js";
import { replicasOf } from "./replica-set.js";
import { beyondHistoryLimit, REVISION_LABEL, revisionsOf, templateIn } from "./revisions.js";
import { applyRetention, claimVolumes, ensureClaims, hasDoomedClaim, mountsClaims } from "./stateful-claims.js";

/** One sync of one set. */
interface Round extends SyncContext {
  readonly set: ApiObject;
  /** The revision that all Pods had when the last rollout ended, and the one that they should have. */
  readonly current: ApiObject;
  readonly latest: ApiObject;
  /** Whether each Pod waits for the one before it. */
  readonly isOrdered: boolean;
}

const ORDINAL = /-(\d+)$/;

/** The name of the StatefulSet that a Pod of this name would belong to. */
export const setNameOf = (pod: ApiObject): string => pod.metadata.name.replace(ORDINAL, "");
const ordinalOf = (pod: ApiObject): number => Number(ORDINAL.exec(pod.metadata.name)?.[1]);
const revisionOf = (pod: ApiObject): string | undefined => pod.metadata.labels?.[REVISION_LABEL];
const firstOrdinal = (set: ApiObject): number => numberAt(set, "spec", "ordinals", "start") ?? 0;
const rolls = (set: ApiObject): boolean => stringAt(set, "spec", "updateStrategy", "type") !== "OnDelete";
const partitionOf = (set: ApiObject): number | undefined =>
  numberAt(set, "spec", "updateStrategy", "rollingUpdate", "partition");
const isAvailable = ({ set, nowMs }: Round, pod: ApiObject): boolean => availableFromMs(pod, set) <= nowMs;
const isHealthy = (round: Round, pod: ApiObject | undefined): boolean =>
  pod !== undefined && !isTerminating(pod) && isAvailable(round, pod);

export const syncStatefulSet: Sync = (set, context) => {
  const { latest, earlier } = revisionsOf(context, set, "controller.kubernetes.io/hash");
  const current =
    earlier.find(({ metadata }) => metadata.name === stringAt(set, "status", "currentRevision")) ?? latest;
  const isOrdered = stringAt(set, "spec", "podManagementPolicy") !== "Parallel";
  const round: Round = { ...context, set, current, latest, isOrdered };
  const isMember = (pod: ApiObject): boolean => ordinalOf(pod) >= 0 && setNameOf(pod) === set.metadata.name;
  const pods = claimDependents(context, set, POD, isMember);
  const outdated = isTerminating(set) ? undefined : nextToUpdate(round, scale(round, pods));
  if (outdated !== undefined) context.client.delete(outdated);

  // The status is of the Pods as they were found. What this sync did to them shows in the next.
  report(round, pods, outdated);
  const inUse = new Set([current.metadata.name, ...pods.map(revisionOf)]);
  const unused = earlier.filter(({ metadata }) => !inUse.has(metadata.name));
  for (const revision of beyondHistoryLimit(set, unused)) context.client.delete(revision);
  return nextAvailableMs(pods, set, context.nowMs);
};

/** Returns the replicas by index, with a gap for each that was missing. Returns none if the update has to wait. */
function scale(round: Round, pods: readonly ApiObject[]): (ApiObject | undefined)[] {
  const { client, set, isOrdered } = round;
  const byOrdinal = new Map(pods.map((pod) => [ordinalOf(pod), pod]));
  const replicas = Array.from({ length: replicasOf(set) }, (_, index) => byOrdinal.get(firstOrdinal(set) + index));
  // This wait is why an ordered set stays stuck on a bad Pod: it never reaches the update that would replace that Pod.
  for (const [index, pod] of replicas.entries()) {
    if (!keepReplica(round, index, pod) && isOrdered) return [];
    if (pod === undefined || mountsClaims(set, pod)) continue;
    // The real controller tries to add the volume to the Pod, and the server's refusal ends its sync.
    ensureClaims(client, set, pod.metadata.name);
    return [];
  }

  const wanted = new Set(replicas);
  const surplus = pods.filter((pod) => !wanted.has(pod)).toSorted((a, b) => ordinalOf(b) - ordinalOf(a));
  for (const pod of surplus) applyRetention(client, set, pod, true);
  const lowestUnhealthy = surplus.findLast((pod) => !isHealthy(round, pod));
  for (const pod of surplus) {
    const mayGo = !isOrdered || isAvailable(round, pod) || pod === lowestUnhealthy;
    if (mayGo && !isTerminating(pod)) client.delete(pod);
    if (isOrdered) return [];
  }
  return replicas;
}

/** The highest Pod of another revision, once all those above it are available. */
function nextToUpdate(round: Round, replicas: readonly (ApiObject | undefined)[]): ApiObject | undefined {
  if (!rolls(round.set)) return undefined;
  for (const pod of replicas.slice(partitionOf(round.set) ?? 0).toReversed()) {
    if (pod && revisionOf(pod) !== round.latest.metadata.name && !isTerminating(pod)) return pod;
    if (!isHealthy(round, pod)) break;
  }
  return undefined;
}

/** Says whether the replica is available, so that an ordered set may go on to the next. */
function keepReplica(round: Round, index: number, pod: ApiObject | undefined): boolean {
  const { client, set, isOrdered } = round;
  if (pod === undefined) createReplica(round, index);
  else if (hasFinished(pod) && !isTerminating(pod)) client.delete(pod);
  if (pod === undefined || hasFinished(pod)) return false;
  const isUp = isHealthy(round, pod);
  const isPending = phaseOf(pod) === "Pending";
  if (isPending && !ensureClaims(client, set, pod.metadata.name)) return false;
  // An ordered set does not get as far as the claims of a Pod that runs and is not available.
  if (isUp || isPending || !isOrdered) applyRetention(client, set, pod, false);
  return isUp;
}

function createReplica({ client, set, current, latest }: Round, index: number): void {
  const ordinal = firstOrdinal(set) + index;
  const name = `${set.metadata.name}-${ordinal}`;
  if (hasDoomedClaim(client, set, name) || !ensureClaims(client, set, name)) return;
  // Without a partition, the Pods that the rollout has yet to reach come back as they were.
  const outdated = rolls(set) ? (partitionOf(set) ?? numberAt(set, "status", "currentReplicas") ?? 0) : 0;
  const revision = index < outdated ? current : latest;
  const blank = podFrom(set, templateIn(revision), {
    [REVISION_LABEL]: revision.metadata.name,
    "statefulset.kubernetes.io/pod-name": name,
    "apps.kubernetes.io/pod-index": String(ordinal),
  });
  const claims = claimVolumes(set, name);
  const others = listAt(blank, "spec", "volumes").filter((volume) =>
    claims.every((claim) => claim.name !== stringAt(volume, "name")),
  );
  const identity = { hostname: name, subdomain: stringAt(set, "spec", "serviceName") };
  const spec = { ...objectAt(blank, "spec"), ...identity, volumes: [...claims, ...others] };
  const pod = tryCreate(client, withKeys(withMetadata(blank, { name }), { spec }));
  if (!(pod instanceof RefusedError)) applyRetention(client, set, pod, false);
}

/** A terminating Pod still counts as a replica, and as ready, but no longer for its revision. */
function report(round: Round, pods: readonly ApiObject[], justDeleted: ApiObject | undefined): void {
  const { server, set, latest } = round;
  const at = ({ metadata }: ApiObject): ApiObject[] =>
    pods.filter((pod) => pod !== justDeleted && !isTerminating(pod) && revisionOf(pod) === metadata.name);
  const ready = pods.filter(isReady);
  const isRolledOut = rolls(set) && [at(latest), ready, pods].every(({ length }) => length === replicasOf(set));
  const current = isRolledOut ? latest : round.current;
  setStatus(server, set, {
    observedGeneration: set.metadata.generation,
    replicas: pods.length,
    readyReplicas: countOf(ready),
    availableReplicas: ready.filter((pod) => isAvailable(round, pod)).length,
    currentReplicas: countOf(at(current)),
    updatedReplicas: countOf(at(latest)),
    currentRevision: current.metadata.name,
    updateRevision: latest.metadata.name,
    collisionCount: 0,
  });
}
