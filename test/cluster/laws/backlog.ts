// What kube-controller-manager has yet to do. Silence alone proves nothing on a busy machine.
import type { Cluster } from "kubeplan/testing";
import { claimsOf } from "../../../src/testing/cluster/storage.js";
import { availableFromMs, hasFinished, isActive, isReady, isTrue } from "../../../src/testing/cluster/pod-state.js";

type Check = (object: any, all: readonly any[]) => boolean;

const isOwnedBy = (owner: any) => (each: any) =>
  each.metadata.ownerReferences?.some(({ uid }: any) => uid === owner.metadata.uid);
const ownedBy = (owner: any, kind: string, all: readonly any[]): any[] =>
  all.filter((each) => each.kind === kind).filter(isOwnedBy(owner));
const isUnobserved = ({ metadata, status }: any): boolean => status.observedGeneration !== metadata.generation;

function miscounts(workload: any, pods: readonly any[]): boolean {
  const { replicas = 0, readyReplicas = 0, availableReplicas = 0 } = workload.status;
  const available = pods.filter((pod) => availableFromMs(pod, workload) <= Date.now());
  return (
    replicas !== pods.length || readyReplicas !== pods.filter(isReady).length || availableReplicas !== available.length
  );
}

/** By kind, whether its controller is behind on an object that is not being deleted. */
const IS_BEHIND: Record<string, Check> = {
  StatefulSet: (set, all) => isUnobserved(set) || miscounts(set, ownedBy(set, "Pod", all)),
  ReplicaSet: (set, all) => {
    const pods = ownedBy(set, "Pod", all).filter(isActive);
    return (
      isUnobserved(set) || miscounts(set, pods) || (pods.length !== set.spec.replicas && !isTrue(set, "ReplicaFailure"))
    );
  },
  Deployment: (deployment, all) => {
    const pods = ownedBy(deployment, "ReplicaSet", all).flatMap((set) => ownedBy(set, "Pod", all));
    return isUnobserved(deployment) || miscounts(deployment, pods.filter(isActive));
  },
  Job: (job, all) =>
    isTrue(job, "Complete") || isTrue(job, "Failed")
      ? job.spec.ttlSecondsAfterFinished === 0
      : ownedBy(job, "Pod", all).every(hasFinished),
  Pod: (pod) => hasFinished(pod) && pod.metadata.finalizers !== undefined,
  PersistentVolumeClaim: (claim) => claim.status.phase === "Pending",
  Secret: (secret, all) =>
    secret.type === "kubernetes.io/service-account-token" &&
    (secret.data?.token === undefined ||
      !all.some(({ metadata }) => metadata.uid === secret.metadata.annotations["kubernetes.io/service-account.uid"])),
  Namespace: ({ metadata }, all) =>
    !all.some((each) => each.kind === "ServiceAccount" && each.metadata.namespace === metadata.name),
  CustomResourceDefinition: (crd) => !isTrue(crd, "Established"),
};

/** A StatefulSet that is being deleted makes its ControllerRevision again, and that one stays until the Pods have gone. */
const isGarbage: Check = ({ kind, metadata }, all) =>
  kind !== "ControllerRevision" &&
  metadata.ownerReferences?.every(({ uid }: any) => {
    const owner = all.find((each) => each.metadata.uid === uid);
    return owner === undefined || owner.metadata.finalizers?.includes("foregroundDeletion");
  }) === true;

/** Whether a controller can take a deletion further. */
const canGoOn: Check = (object, all) => {
  const { name, finalizers = [] } = object.metadata;
  const blocks = ({ metadata }: any): boolean =>
    metadata.ownerReferences?.some((each: any) => each.uid === object.metadata.uid && each.blockOwnerDeletion);
  const mounts = (each: any): boolean => each.kind === "Pod" && each.spec.nodeName && claimsOf(each).includes(name);
  return (
    /^(?:Namespace|CustomResourceDefinition)$/.test(object.kind) ||
    finalizers.includes("orphan") ||
    (finalizers.includes("foregroundDeletion") && !all.some(blocks)) ||
    (finalizers.includes("kubernetes.io/pvc-protection") && !all.some(mounts)) ||
    (finalizers.includes("batch.kubernetes.io/job-tracking") && hasFinished(object))
  );
};

/** The objects on which a controller is about to act. */
export function backlogOf(cluster: Cluster): any[] {
  const all: readonly any[] = cluster.list();
  return all.filter((each) =>
    each.metadata.deletionTimestamp ? canGoOn(each, all) : isGarbage(each, all) || IS_BEHIND[each.kind]?.(each, all),
  );
}
