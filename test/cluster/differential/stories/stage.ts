// One history's namespace, on the real control plane or in memory, and the kubelet that the test plays there.
import type { Send } from "kubeplan/run";
import type { Dice } from "../dice.js";
import { APPLY, MERGE, request } from "../writes.js";

export const NODE = "node-1";
/** Longer than any test, so a Pod becomes available only when the kubelet backdates its readiness. */
export const MIN_READY_SECONDS = 3600;
/** So long that no part of a grace period runs out during a test. */
const GRACE_SECONDS = 4000;

const GROUPS: Record<string, string> = {
  "apis/apps": "deployments replicasets statefulsets daemonsets controllerrevisions",
  "apis/batch": "jobs cronjobs",
  "apis/discovery.k8s.io": "endpointslices",
  "apis/storage.k8s.io": "storageclasses",
};
const CLUSTER_SCOPED = ["namespaces", "nodes", "persistentvolumes", "storageclasses"];

export class Stage {
  constructor(
    private readonly send: Send,
    readonly namespace: string,
    private readonly nowMs: () => number = Date.now,
  ) {}

  ago(seconds: number): string {
    return new Date(this.nowMs() - seconds * 1000).toISOString().replace(/\.\d+/, "");
  }

  /** Returns the reply's body, with its status code as `code`. */
  async call(method: string, plural: string, rest: string, body?: any, type?: string): Promise<any> {
    const group = Object.keys(GROUPS).find((key) => GROUPS[key]!.split(" ").includes(plural)) ?? "api";
    const scope = CLUSTER_SCOPED.includes(plural) ? "" : `namespaces/${this.namespace}/`;
    const reply = await this.send(request(method, `/${group}/v1/${scope}${plural}${rest}`, body, type));
    return { ...JSON.parse(reply.body), code: reply.status };
  }

  async list(plural: string, query = ""): Promise<any[]> {
    return (await this.call("GET", plural, query)).items;
  }

  async apply(plural: string, object: any): Promise<number> {
    const path = `/${object.metadata.name}?fieldManager=user&force=true`;
    return (await this.call("PATCH", plural, path, object, APPLY)).code;
  }

  async patch(plural: string, path: string, patch: object): Promise<number> {
    return (await this.call("PATCH", plural, `/${path}`, patch, MERGE)).code;
  }

  async delete(plural: string, name: string, options: object = {}): Promise<number> {
    return (await this.call("DELETE", plural, `/${name}`, options)).code;
  }
}

export interface Story {
  readonly name: string;
  readonly steps: number;
  /** How far the in-memory clock moves after each step, for waits that the real controllers sit out. Default: 0. */
  readonly stepMs?: number;
  /** Returns what it did and what the server answered. `setting` makes the same choices in every step. */
  readonly step: (stage: Stage, dice: Dice, index: number, setting: Dice) => Promise<string>;
  readonly show: (stage: Stage) => Promise<unknown>;
}

export const imageOf = (template: any): string => template.spec.containers[0].image;
export const inOrder = <T>(items: T[]): T[] =>
  items.toSorted((left, right) => JSON.stringify(left).localeCompare(JSON.stringify(right)));
export const conditionsOf = ({ status }: any): string[] =>
  inOrder((status.conditions ?? []).map(({ type, status, reason }: any) => `${type}=${status} ${reason}`));
export const countsOf = ({ status }: any, fields: string): string =>
  fields.replaceAll(/\w+/g, (field) => `${field}=${status[field] ?? 0}`);

export function lifeOf({ metadata }: any): string {
  const owners = (metadata.ownerReferences ?? []).map(({ kind, controller }: any) => `${kind}${controller ? "!" : ""}`);
  const grace = metadata.deletionTimestamp ? [`terminating(${metadata.deletionGracePeriodSeconds})`] : [];
  return [...owners, ...grace, ...inOrder(metadata.finalizers ?? [])].join(" ");
}

export function template(image: string, more: object = {}): any {
  return {
    metadata: { labels: { app: "app" } },
    spec: { containers: [{ name: "main", image }], terminationGracePeriodSeconds: GRACE_SECONDS, ...more },
  };
}

function stateOf(stage: Stage, { spec, status }: any): string {
  const ready = status.conditions?.find(({ type }: any) => type === "Ready");
  if (status.phase !== "Running") return spec.nodeName ? status.phase : "Unscheduled";
  if (ready?.status !== "True") return "Unready";
  return ready.lastTransitionTime < stage.ago(MIN_READY_SECONDS) ? "LongReady" : "JustReady";
}

/** The Pods in an order that does not depend on generated names, each with all that tells it from the others. */
export async function podsOf(stage: Stage): Promise<{ shown: string; state: string; pod: any }[]> {
  const pods = (await stage.list("pods")).map((pod) => {
    const { labels = {} } = pod.metadata;
    const index = labels["apps.kubernetes.io/pod-index"] ?? labels["batch.kubernetes.io/job-completion-index"] ?? "";
    const state = stateOf(stage, pod);
    return { shown: [index, labels["job-name"], imageOf(pod), state, lifeOf(pod)].join(" ").trim(), state, pod };
  });
  return inOrder(pods);
}

export const showPods = async (stage: Stage): Promise<string[]> => (await podsOf(stage)).map(({ shown }) => shown);

/** It backdates the end of a container, so that a Job does not wait before its next attempt. */
async function setState(stage: Stage, pod: any, phase: string, readyForSeconds?: number): Promise<void> {
  const { name } = pod.metadata;
  const binding = { apiVersion: "v1", kind: "Binding", metadata: { name }, target: { kind: "Node", name: NODE } };
  if (!pod.spec.nodeName) await stage.call("POST", "pods", `/${name}/binding`, binding);
  const lastTransitionTime = stage.ago(readyForSeconds ?? 0);
  const conditions = [{ type: "Ready", status: readyForSeconds === undefined ? "False" : "True", lastTransitionTime }];
  const terminated = { exitCode: Number(phase === "Failed"), finishedAt: stage.ago(7200) };
  const state = phase === "Running" ? { running: {} } : { terminated };
  const containerStatuses = [{ name: "main", image: imageOf(pod), imageID: "", ready: false, restartCount: 0, state }];
  await stage.patch("pods", `${name}/status`, { status: { phase, conditions, containerStatuses } });
}

/** Takes one Pod one stage further, so that the controllers never race. An image with "bad" in its name never works. */
export async function playKubelet(stage: Stage, dice: Dice): Promise<string | undefined> {
  const canMove = ({ state, pod }: any): boolean =>
    pod.metadata.deletionTimestamp
      ? pod.metadata.deletionGracePeriodSeconds > 0
      : /Unscheduled|JustReady/.test(state) || (state === "Unready" && !imageOf(pod).includes("bad"));
  const chosen = dice.pick(...(await podsOf(stage)).filter(canMove));
  if (chosen === undefined) return undefined;
  const { shown, state, pod } = chosen;
  const isBad = imageOf(pod).includes("bad");
  if (pod.metadata.deletionTimestamp) {
    // A Pod that outlasts this delete shows that it has stopped.
    if (pod.metadata.finalizers?.includes("foregroundDeletion")) await setState(stage, pod, "Failed");
    await stage.delete("pods", pod.metadata.name, { gracePeriodSeconds: 0 });
  } else if (pod.spec.restartPolicy === "Never")
    await (state === "Unscheduled"
      ? setState(stage, pod, "Running", 0)
      : setState(stage, pod, isBad ? "Failed" : "Succeeded"));
  else if (isBad) await setState(stage, pod, "Running");
  else await setState(stage, pod, "Running", state !== "JustReady" && dice.chance(0.2) ? 0 : 2 * MIN_READY_SECONDS);
  return `the kubelet moves on ${shown}`;
}

/** Somebody deletes a Pod, or it stops being ready. */
export async function harmPod(stage: Stage, dice: Dice): Promise<string> {
  // A Job's Pod that is deleted before it has a node is left to a collector that runs every 20 s.
  const mayHarm = ({ state, pod }: any): boolean => state !== "Unscheduled" || pod.spec.restartPolicy === "Always";
  const chosen = dice.pick(...(await podsOf(stage)).filter(mayHarm));
  if (chosen === undefined) return "there is no Pod to harm";
  if (chosen.state.endsWith("Ready") && chosen.pod.spec.restartPolicy === "Always" && dice.chance(0.5)) {
    await setState(stage, chosen.pod, "Running");
    return `${chosen.shown} becomes unready`;
  }
  const options = { gracePeriodSeconds: dice.pick(undefined, undefined, GRACE_SECONDS / 2, GRACE_SECONDS * 2) };
  return `delete ${chosen.shown} ${JSON.stringify(options)}: ${await stage.delete("pods", chosen.pod.metadata.name, options)}`;
}

export async function deleteSomehow(stage: Stage, dice: Dice, plural: string): Promise<string> {
  const propagationPolicy = dice.pick("Background", "Foreground", "Orphan");
  return `delete, ${propagationPolicy}: ${await stage.delete(plural, "app", { propagationPolicy })}`;
}
