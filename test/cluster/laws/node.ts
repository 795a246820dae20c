// The scheduler, the kubelet and the storage driver. Each function says what comes next for one object.
import { obstacleToScheduling, obstacleToStart } from "../../../src/testing/cluster/node/needs.js";
import { availableFromMs, hasFinished, isReady } from "../../../src/testing/cluster/pod-state.js";
import { PODS } from "../../../src/testing/arbitraries/stateful/surroundings.js";
import { amountOf } from "../../../src/testing/laws/harm/objects.js";
import { controllerOf } from "../../../src/testing/laws/harm/pods.js";
import type { Site } from "./site.js";

export interface Move {
  /** With the object's uid, it identifies the move. */
  readonly name: string;
  /** On the history's own clock, from when the move became possible. */
  readonly afterMs: number;
  /** Set if the object still seems to need the move after it has been made. */
  readonly once?: true;
  readonly make: () => unknown;
}

const AS_KUBELET = { manager: "kubelet", subresource: "status" } as const;
const [START_MS, STOP_MS] = [PODS.startMs!, PODS.stopMs!];
const HOUR_MS = 3_600_000;

const ago = (ms: number): string => new Date(Date.now() - ms).toISOString().replace(/\.\d+/, "");

function report({ client }: Site, pod: any, phase: string, state: object, readyForMs?: number): void {
  const ready = readyForMs !== undefined;
  const conditions = [{ type: "Ready", status: ready ? "True" : "False", lastTransitionTime: ago(readyForMs ?? 0) }];
  const container = { imageID: "", state, ready, started: ready, restartCount: 0 };
  const containerStatuses = pod.spec.containers.map(({ name, image }: any) => ({ name, image, ...container }));
  // The uid keeps a report from reaching a namesake.
  client.patch(
    pod,
    { metadata: { uid: pod.metadata.uid }, status: { phase, conditions, containerStatuses } },
    AS_KUBELET,
  );
}

/** The end is backdated, so that a Job does not wait before its next attempt. */
function finish(site: Site, pod: any, exitCode: number): void {
  report(site, pod, exitCode === 0 ? "Succeeded" : "Failed", { terminated: { exitCode, finishedAt: ago(HOUR_MS) } });
}

export function podMove(site: Site, pod: any): Move | undefined {
  const { name, uid, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
  const { storage } = site.cluster.checkpoint();
  const isServer = pod.spec.restartPolicy === "Always";
  if (deletionTimestamp) {
    if (hasFinished(pod) && deletionGracePeriodSeconds === 0) return undefined;
    const make = (): void => {
      if (!hasFinished(pod)) finish(site, pod, 137);
      site.client.delete(pod, { gracePeriodSeconds: 0, preconditions: { uid } });
    };
    return { name: "stop", afterMs: pod.status.phase === "Running" ? STOP_MS : 0, make };
  }
  if (!pod.spec.nodeName) {
    const binding = { apiVersion: "v1", kind: "Binding", metadata: { name, uid }, target: { name: "node-1" } };
    const make = (): unknown => site.keep("POST", pod, "/binding", "", binding);
    return obstacleToScheduling(storage, pod) ? undefined : { name: "bind", afterMs: 0, make };
  }
  if (pod.status.phase === "Pending") {
    const make = (): void => report(site, pod, "Running", { running: {} }, isServer ? undefined : 0);
    return obstacleToStart(storage, pod) ? undefined : { name: "start", afterMs: 0, make };
  }
  if (hasFinished(pod)) return undefined;
  const fate = PODS.fate!(pod);
  if (fate === "stalls") return undefined;
  if (!isServer) return { name: "end", afterMs: START_MS, make: () => finish(site, pod, Number(fate === "fails")) };
  const { started, state } = pod.status.containerStatuses[0];
  if (!started) {
    const crash = (): void => report(site, pod, "Running", { waiting: { reason: "CrashLoopBackOff" } });
    const make = fate === "fails" ? crash : (): void => report(site, pod, "Running", state, 0);
    return state.waiting ? undefined : { name: "probe", afterMs: START_MS, make };
  }
  // The real controllers count minReadySeconds on the real clock, so the kubelet backdates the Pod's readiness.
  const parent: any = controllerOf(site.cluster, pod);
  if (!parent || !isReady(pod) || availableFromMs(pod, parent) <= Date.now()) return undefined;
  const make = (): void => report(site, pod, "Running", state, HOUR_MS);
  return { name: "age", afterMs: parent.spec.minReadySeconds * 1000, make };
}

/** The real binder binds a claim once there is a volume for it. */
export function claimMove({ client, tenant }: Site, claim: any): Move | undefined {
  const { name, namespace, uid, deletionTimestamp } = claim.metadata;
  const { accessModes, storageClassName, resources } = claim.spec;
  const { storage } = resources.requests;
  if (deletionTimestamp) return undefined;
  if (claim.status.phase === "Pending") {
    const [claimRef, csi] = [
      { apiVersion: "v1", kind: claim.kind, name, namespace, uid },
      { driver: "disks.kubeplan.invalid", volumeHandle: uid },
    ];
    const spec = { accessModes, storageClassName, capacity: { storage }, claimRef, csi };
    const volume = { apiVersion: "v1", kind: "PersistentVolume", metadata: { name: `${tenant.id}-${uid}` }, spec };
    return { name: "provision", afterMs: 0, once: true, make: () => client.create(volume) };
  }
  if (!(amountOf(storage) > amountOf(claim.status.capacity?.storage))) return undefined;
  const set = (status: object) => () =>
    client.patch(claim, { status: { allocatedResources: { storage }, ...status } }, AS_KUBELET);
  const state = (text: string, ...types: string[]): object => ({
    allocatedResourceStatuses: { storage: text },
    conditions: types.map((type) => ({ type, status: "True", lastTransitionTime: ago(0) })),
  });
  if (claim.status.allocatedResources?.storage !== storage)
    return { name: `resize to ${storage}`, afterMs: 0, make: set(state("ControllerResizeInProgress", "Resizing")) };
  if (claim.status.allocatedResourceStatuses?.storage !== "ControllerResizeInProgress") return undefined;
  const end =
    PODS.expansion!(claim) === "fails"
      ? state("ControllerResizeInfeasible", "Resizing", "ControllerResizeError")
      : { allocatedResourceStatuses: null, conditions: null, capacity: { storage } };
  return { name: `grow to ${storage}`, afterMs: START_MS, make: set(end) };
}
