// What other actors do in the tests of safety: restores, finalizers, and pods that run.
import { expect } from "vitest";
import { annotated, deployment, job } from "./manifests.js";
import type { World } from "./world.js";

export const BRIEFLY = { waitMs: 200 };
export const HOLD = { metadata: { finalizers: ["example.com/hold"] } };
export const UNHOLD = { metadata: { finalizers: null } };

export function dependingOn(other: any, ns: string, object: any): any {
  const group = other.apiVersion.includes("/") ? other.apiVersion.split("/")[0] : "";
  const key = `${group}/namespaces/${ns}/${other.kind}/${other.metadata.name}`;
  return annotated(object, { "config.kubernetes.io/depends-on": key });
}

export const reading = (name: string, config: string): any =>
  deployment(name, { container: { envFrom: [{ configMapRef: { name: config } }] } });

/** A live object as a backup holds it. */
export function exported({ status: _, metadata: { name, namespace, labels, annotations }, ...content }: any): any {
  return { ...content, metadata: { name, namespace, labels, annotations } };
}

/** Deletes each object and creates it again, without its managedFields and ownerReferences. */
export async function restore(world: World, ...objects: any[]): Promise<void> {
  for (const object of objects) {
    const backup = exported(await world.get(object));
    await world.delete(object);
    await world.expectGone(object);
    await world.create(backup, "restorer");
  }
}

/** Plays the kubelet for the pods that carry a label, once there is one. */
export async function setPodPhase(world: World, app: string, phase: string): Promise<void> {
  const status = { phase, conditions: [{ type: "Ready", status: phase === "Running" ? "True" : "False" }] };
  await world.eventually(async () => {
    const pods = (await world.list({ apiVersion: "v1", kind: "Pod" })).filter((pod) => pod.metadata.labels.app === app);
    expect(pods).not.toEqual([]);
    for (const pod of pods)
      await world.patch({ apiVersion: "v1", kind: "Pod", ...pod }, { status }, "kubelet", "status");
  });
}

/** Brings a Deployment of one replica to the end of its rollout: by its pods, or in memory by its status. */
export async function setRollout(world: World, workload: any): Promise<void> {
  await world.eventually(async () => {
    const { metadata } = await world.get(workload);
    const done = { observedGeneration: metadata.generation, replicas: 1, updatedReplicas: 1, readyReplicas: 1 };
    if (world.backend.isReal) await setPodPhase(world, metadata.name, "Running");
    else await world.patch(workload, { status: done }, "controller", "status");
    expect((await world.get(workload)).status).toMatchObject(done);
  });
}

export async function endJob(world: World, name: string, phase: "Succeeded" | "Failed"): Promise<void> {
  const type = phase === "Succeeded" ? "Complete" : "Failed";
  if (world.backend.isReal) await setPodPhase(world, name, phase);
  else await world.patch(job(name), { status: { conditions: [{ type, status: "True" }] } }, "controller", "status");
  await world.eventually(async () =>
    expect((await world.get(job(name))).status.conditions).toContainEqual(expect.objectContaining({ type })),
  );
}

export const runOnce = (object: any): any => annotated(object, { "kubeplan/run-once": "true" });
export const recreating = (object: any): any => annotated(object, { "kubeplan/recreate": "true" });

/** The values of a live Secret, as text. */
export const valuesOf = (live: any): Record<string, string> =>
  Object.fromEntries(Object.entries<string>(live?.data ?? {}).map(([key, value]) => [key, atob(value)]));

/** Deletes the owner, and waits until the garbage collector has done its part of an orphan deletion. */
export async function deleteOwner(world: World, policy = "Background"): Promise<void> {
  await world.delete(world.owner, policy);
  await world.eventually(async () =>
    expect((await world.get(world.owner))?.metadata.finalizers ?? []).not.toContain("orphan"),
  );
}

/** Reconciles a deleted owner until it is gone. */
export async function drain(world: World, spec: any, options: object = {}): Promise<void> {
  await world.eventually(async () => {
    if (await world.get(world.owner)) await world.reconcile(spec, { ...BRIEFLY, ...options });
    expect(await world.get(world.owner)).toBeUndefined();
  }, 5000);
}

/** Whether the object exists, and is not being deleted. */
export async function isAlive(world: World, object: any): Promise<boolean> {
  const live = await world.get(object);
  return live !== undefined && live.metadata.deletionTimestamp === undefined;
}
