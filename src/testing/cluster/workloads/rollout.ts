// The arithmetic of a Deployment's rollout: what size each of its ReplicaSets should have next.
import { numberAt, stringAt, valueAt } from "../../../model/json/json.js";
import type { ApiObject, Labels } from "../../../model/object.js";
import { replicasOf } from "./replica-set.js";

export type Sizes = ReadonlyMap<ApiObject, number>;

const DESIRED_REPLICAS = "deployment.kubernetes.io/desired-replicas";
const MAX_REPLICAS = "deployment.kubernetes.io/max-replicas";

const sum = (counts: readonly number[]): number => counts.reduce((total, count) => total + count, 0);
const totalSize = (sets: readonly ApiObject[]): number => sum(sets.map(replicasOf));

export const recreates = (deployment: ApiObject): boolean =>
  stringAt(deployment, "spec", "strategy", "type") === "Recreate";

/** The total of one status field. */
export function counted(sets: readonly ApiObject[], field: string): number {
  return sum(sets.map((set) => numberAt(set, "status", field) ?? 0));
}

/** How many Pods a rolling update may add above `replicas`, and how many it may be short of. */
export function budgetOf(deployment: ApiObject): { readonly surge: number; readonly unavailable: number } {
  const replicas = replicasOf(deployment);
  if (recreates(deployment)) return { surge: 0, unavailable: 0 };
  const amount = (key: string, round: (share: number) => number): number => {
    const value = valueAt(deployment, ["spec", "strategy", "rollingUpdate", key]);
    return (typeof value === "string" ? round((Number.parseInt(value) * replicas) / 100) : Number(value)) || 0;
  };
  const [surge, unavailable] = [amount("maxSurge", Math.ceil), amount("maxUnavailable", Math.floor)];
  // If both rounded to zero, the rollout could never move.
  return { surge, unavailable: Math.min(replicas, surge === 0 ? Math.max(unavailable, 1) : unavailable) };
}

const mostPods = (deployment: ApiObject): number => replicasOf(deployment) + budgetOf(deployment).surge;

/** A ReplicaSet records the size that its Deployment had when it was last resized. */
export function sizeAnnotations(deployment: ApiObject): Labels {
  return { [DESIRED_REPLICAS]: String(replicasOf(deployment)), [MAX_REPLICAS]: String(mostPods(deployment)) };
}

export function wasScaled(deployment: ApiObject, set: ApiObject): boolean {
  const recorded = set.metadata.annotations?.[DESIRED_REPLICAS];
  return replicasOf(set) > 0 && recorded !== undefined && Number(recorded) !== replicasOf(deployment);
}

export function roomForNewest(deployment: ApiObject, older: readonly ApiObject[]): number {
  return Math.min(replicasOf(deployment), Math.max(0, mostPods(deployment) - totalSize(older)));
}

/** One step of a rolling update: grow the newest ReplicaSet if there is room, or else shrink the older ones. */
export function rolled(deployment: ApiObject, newest: ApiObject, older: readonly ApiObject[]): Sizes {
  const [wanted, all] = [replicasOf(deployment), [...older, newest]];
  const grown = Math.min(wanted, Math.max(replicasOf(newest), roomForNewest(deployment, older)));
  if (grown !== replicasOf(newest)) return new Map([[newest, grown]]);

  const available = (set: ApiObject): number => Math.min(replicasOf(set), counted([set], "availableReplicas"));
  const needed = wanted - budgetOf(deployment).unavailable;
  const sizes = new Map(older.map((set) => [set, replicasOf(set)]));
  const shrink = (budget: number, floorOf: (set: ApiObject) => number): void => {
    let left = Math.max(0, budget);
    for (const [set, size] of sizes) {
      const taken = Math.min(left, size - floorOf(set));
      sizes.set(set, size - taken);
      left -= taken;
    }
  };
  // Old Pods that are unavailable go first, since losing them costs nothing.
  shrink(totalSize(older) + available(newest) - needed, available);
  shrink(sum(all.map(available)) - needed, () => 0);
  return sizes;
}

/** The sizes after a change of `replicas`, or during a pause. In mid-rollout, each ReplicaSet keeps its share. */
export function rescaled(deployment: ApiObject, newest: ApiObject | undefined, all: readonly ApiObject[]): Sizes {
  const wanted = replicasOf(deployment);
  const active = all.filter((set) => replicasOf(set) > 0);
  if (active.length <= 1) {
    const only = active[0] ?? newest ?? all.at(-1);
    return new Map(only && [[only, wanted]]);
  }
  const isComplete = newest && replicasOf(newest) === wanted && counted([newest], "availableReplicas") === wanted;
  if (isComplete) return new Map(active.map((set) => [set, set === newest ? wanted : 0]));

  const allowed = wanted === 0 ? 0 : mostPods(deployment);
  let left = allowed - totalSize(active);
  const limit = left > 0 ? Math.min : Math.max;
  // The largest goes first. Among equals, growth favours the newer and shrinking the older.
  const ordered = (left > 0 ? active.toReversed() : active).toSorted((a, b) => replicasOf(b) - replicasOf(a));
  const sizes = ordered.map((set) => {
    const allowedBefore = Number(set.metadata.annotations?.[MAX_REPLICAS]) || totalSize(active);
    const share = Math.round((replicasOf(set) * allowed) / allowedBefore);
    const change = left === 0 ? 0 : limit(share - replicasOf(set), left);
    left -= change;
    return replicasOf(set) + change;
  });
  return new Map(ordered.map((set, index) => [set, Math.max(0, (sizes[index] ?? 0) + (index === 0 ? left : 0))]));
}
