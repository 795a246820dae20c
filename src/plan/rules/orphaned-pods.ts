// A new StatefulSet adopts the pods that a deleted one has left behind, and then treats them as an update would.
import { selects } from "../../apiserver/label-selector.js";
import { changesBetween } from "../../diff/changes.js";
import { withKeys } from "../../model/json/copy.js";
import { NONE, numberAt, objectAt, sorted, stringAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Restarts } from "../../model/step.js";
import type { Facts, WriteTask } from "./facts.js";
import { isStatefulSet } from "./members/stateful-sets.js";
import { isLeftBy, partitionOf, podsReadOnce } from "./workloads.js";

export const CONTROLLER_REVISION = { group: "apps", kind: "ControllerRevision" };

/** For a task that creates its member. */
export function restartsOfOrphans(task: WriteTask, facts: Facts): Restarts | undefined {
  const { member, target } = task;
  if (!isStatefulSet(member)) return undefined;
  const pods = podsReadOnce(member, facts.view);
  const set = pods.length === 0 ? undefined : task.expected?.();
  if (set === undefined) return undefined;
  const [start, replicas] = [numberAt(set, "spec", "ordinals", "start") ?? 0, numberAt(set, "spec", "replicas") ?? 1];
  const adopted = pods
    .filter((pod) => isAdopted(pod, set))
    .map((pod) => ({ pod, index: Number(pod.metadata.name.slice(member.name.length + 1)) - start }));
  const firstToRoll = stringAt(set, "spec", "updateStrategy", "type") === "OnDelete" ? Infinity : partitionOf(set);
  const revisions = adopted
    .filter(({ index }) => index >= firstToRoll && index < replicas)
    .map(({ pod }) => pod.metadata.labels?.["controller-revision-hash"]);
  const restarting = sorted([...new Set(revisions)].flatMap((name) => changesSince(name, set, task, facts)));
  const removing = [
    ...(adopted.some(({ index }) => index >= replicas) ? ["spec.replicas"] : NONE),
    ...(adopted.some(({ index }) => index < 0) ? ["spec.ordinals.start"] : NONE),
  ];
  const fields = [...restarting, ...removing];
  const effect = restarting.length > 0 ? "restart" : "remove";
  return fields.length === 0 ? undefined : { workload: target, effect, fields };
}

function isAdopted(pod: ApiObject, set: ApiObject): boolean {
  return (
    !isTerminating(pod) &&
    isLeftBy(set.metadata.name, pod) &&
    selects(objectAt(set, "spec", "selector") ?? {}, pod.metadata.labels)
  );
}

/** Admission changes a pod, so only its revision tells which template it was made from. Without that, any field may differ. */
function changesSince(
  name: string | undefined,
  set: ApiObject,
  { member }: WriteTask,
  { view }: Facts,
): readonly string[] {
  const seen = name
    ? view.once((once) => once.find({ ...CONTROLLER_REVISION, namespace: member.namespace, name }, "apps/v1"))
    : undefined;
  const recorded = seen?.state === "present" ? objectAt(seen.object, "data", "spec", "template") : undefined;
  if (recorded === undefined) return ["spec.template"];
  // Older servers write a null creationTimestamp into each template.
  const metadata = withKeys(objectAt(recorded, "metadata") ?? {}, { creationTimestamp: undefined });
  const template = withKeys(recorded, { $patch: undefined, metadata });
  const before = { ...set, spec: { ...objectAt(set, "spec"), template } };
  return changesBetween(before, set, member.type.schema).map(({ path }) => path);
}
