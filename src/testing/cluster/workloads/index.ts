// The workload controllers as one work queue: which objects a change concerns, and who syncs each kind.
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { formatGroupKind, groupOf, identityOf, refOf, type GroupKind, type Ref } from "../../../model/ref.js";
import { is } from "../controllers/builtin.js";
import { POD } from "../pod-state.js";
import { find, indexKey, prefixOf, select, type Storage } from "../storage.js";
import type { QueuedBuiltin, Sync } from "../sync.js";
import type { StoredChange } from "../types.js";
import { syncCronJob } from "./cron-job.js";
import { syncDaemonSet } from "./daemon-set.js";
import { controllerOf, isSelected } from "./dependents.js";
import { syncDeployment } from "./deployment.js";
import { isTracked, releasePod } from "./job-pods.js";
import { syncJob } from "./job.js";
import { syncReplicaSet } from "./replica-set.js";
import { setNameOf, syncStatefulSet } from "./stateful-set.js";

const apps = (kind: string): GroupKind => ({ group: "apps", kind });
const [DEPLOYMENT, REPLICA_SET] = [apps("Deployment"), apps("ReplicaSet")];
const [STATEFUL_SET, DAEMON_SET] = [apps("StatefulSet"), apps("DaemonSet")];
const JOB = { group: "batch", kind: "Job" };

/** A Pod whose Job has gone or let go of it has nobody left to count it. */
const releaseIfAbandoned: Sync = (pod, { client, server }) => {
  const owner = controllerOf(pod);
  const job = owner && find(server.storage, JOB, owner.name, pod.metadata.namespace);
  if (job === undefined || job.metadata.uid !== owner?.uid) releasePod(client, pod);
  return Infinity;
};

const SYNCS = new Map<string, Sync>([
  ["Deployment.apps", syncDeployment],
  ["ReplicaSet.apps", syncReplicaSet],
  ["StatefulSet.apps", syncStatefulSet],
  ["DaemonSet.apps", syncDaemonSet],
  ["Job.batch", syncJob],
  ["CronJob.batch", syncCronJob],
  ["Pod", releaseIfAbandoned],
]);

/** For each kind of dependent, the kinds that may adopt it. */
const ADOPTERS = new Map<string, readonly GroupKind[]>([
  ["Pod", [REPLICA_SET, STATEFUL_SET, DAEMON_SET]],
  ["ReplicaSet.apps", [DEPLOYMENT]],
  ["ControllerRevision.apps", [STATEFUL_SET, DAEMON_SET]],
  ["Job.batch", []],
]);

const kindOf = (object: ApiObject): string => formatGroupKind(identityOf(object));

function concerned({ before, after, object }: StoredChange, storage: Storage): (ApiObject | undefined)[] {
  const { namespace } = object.metadata;
  const all = (kinds: readonly GroupKind[]): ApiObject[] =>
    kinds.flatMap((kind) => [...select(storage, prefixOf(kind, namespace))]);
  const ownerOf = (dependent: ApiObject | undefined): ApiObject | undefined => {
    const owner = controllerOf(dependent);
    return owner && find(storage, { group: groupOf(owner.apiVersion), kind: owner.kind }, owner.name, namespace);
  };
  // Admission refuses a Pod without these. A real controller finds out that they have come by trying again and again.
  if (is(object, "ServiceAccount") || is(object, "PriorityClass", "scheduling.k8s.io"))
    return before === undefined ? all([REPLICA_SET, STATEFUL_SET, DAEMON_SET, JOB]) : [];
  if (is(object, "PersistentVolumeClaim"))
    return after ? [] : all([STATEFUL_SET]).filter((set) => object.metadata.name.includes(`-${set.metadata.name}-`));

  const [isPod, adopters] = [is(object, "Pod"), ADOPTERS.get(kindOf(object))];
  const found = [isPod && !isTracked(object) ? undefined : after];
  if (adopters === undefined) return found;
  found.push(ownerOf(before), ownerOf(after));
  if (after !== undefined && !isTerminating(after) && controllerOf(after) === undefined)
    found.push(...all(adopters).filter((workload) => isSelected(workload, after)));
  // A Deployment that recreates waits for its old Pods to go, and a StatefulSet for the name of a Pod to be free.
  if (isPod && isTerminating(object))
    found.push(ownerOf(ownerOf(object)), find(storage, STATEFUL_SET, setNameOf(object), namespace));
  if (is(object, "Job", "batch") && after === undefined)
    found.push(...select(storage, prefixOf(POD, namespace), indexKey.ownedBy(object.metadata.uid)));
  return found;
}

export const workloadControllers: QueuedBuiltin = {
  name: "workloads",
  manager: "kube-controller-manager",
  subjectsOf: (change, storage): Ref[] =>
    concerned(change, storage).flatMap((each) => (each !== undefined && SYNCS.has(kindOf(each)) ? refOf(each) : [])),
  sync: (object, context) => SYNCS.get(kindOf(object))?.(object, context) ?? Infinity,
  recurs: ({ kind }) => kind === "CronJob",
};
