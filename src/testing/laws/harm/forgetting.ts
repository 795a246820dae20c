// What the oracles have to forget when the owner or its wish is another one.
import { numberAt } from "../../../model/json/json.js";
import type { Cluster } from "../../cluster/types.js";
import { giveReason } from "./disruptions.js";
import { hasCompleted, keyOfObject } from "./objects.js";
import type { Memory } from "./scene.js";
import { forgetUnstamped } from "./sources.js";
import { wants, type Wish } from "./wish.js";

/** A namesake has none of its predecessor's records, so it may run a Job again. It can still see an orphaned one. */
export function forgetOwner(memory: Memory, cluster: Cluster): void {
  for (const job of memory.completed) giveReason(memory, job);
  memory.completed = new Set(
    cluster.list({ apiVersion: "batch/v1", kind: "Job" }).filter(hasCompleted).map(keyOfObject),
  );
  memory.deletion = undefined;
  memory.formerMembers = new Set(memory.members.keys());
  for (const forgotten of [
    memory.disruptions,
    memory.down,
    memory.ourSpecFields,
    memory.ranFor,
    memory.kept,
    memory.supplied,
    memory.chosenReplicas,
    memory.undoable,
  ])
    forgotten.clear();
}

export function forgetUnwanted(memory: Memory, wish: Wish): void {
  const { chosenReplicas, kept, marked, orphaned, supplied } = memory;
  for (const [uid, key] of kept) if (!wish.kept.has(key) && !marked.has(uid)) kept.delete(uid);
  forgetUnstamped(memory, wish);
  for (const key of chosenReplicas.keys())
    if (!wish.objects.has(key) || numberAt(wish.objects.get(key), "spec", "replicas") !== undefined)
      chosenReplicas.delete(key);
  // A spec that drops a workload has given up its pods, and the workload starts afresh if it returns.
  for (const key of orphaned.keys()) if (!wants(wish, key)) orphaned.delete(key);
  for (const key of supplied)
    if (!wish.supplied.has(key) && !wish.generated.some(({ secret }) => secret === key)) supplied.delete(key);
}
