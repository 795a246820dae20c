// One watch for each kind that a history can touch, shared by all histories.
import { Readable } from "node:stream";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import type { ApiObject } from "kubeplan";
import { isDefinition, isEstablished } from "../../../src/model/kinds/custom.js";
import type { ControlPlane } from "../support/control-plane.js";
import { revisionOf, type WatchEvent } from "./mirror.js";
import { tenantIdOf } from "./tenant.js";

const BUILT_IN = {
  "api/v1":
    "namespaces configmaps secrets serviceaccounts services endpoints pods persistentvolumeclaims persistentvolumes",
  "apis/apps/v1": "deployments replicasets statefulsets controllerrevisions",
  "apis/autoscaling/v2": "horizontalpodautoscalers",
  "apis/batch/v1": "jobs cronjobs",
  "apis/discovery.k8s.io/v1": "endpointslices",
  "apis/rbac.authorization.k8s.io/v1": "roles rolebindings clusterroles",
  "apis/apiextensions.k8s.io/v1": "customresourcedefinitions",
};
const RETRY_MS = 100;

export class Watches {
  /** By tenant. */
  readonly listeners = new Map<string, (event: WatchEvent) => void>();
  /** Set once an event may have been lost. From then on, no verdict can be trusted. */
  failure: Error | undefined;
  /** The collection of each established CRD, by the CRD's uid. */
  readonly #defined = new Map<string | undefined, string>();
  readonly #open = new Set<string>();
  readonly #plane: ControlPlane;
  #isStopped = false;

  constructor(plane: ControlPlane) {
    this.#plane = plane;
    for (const [prefix, plurals] of Object.entries(BUILT_IN))
      for (const plural of plurals.split(" ")) this.#start(`/${prefix}/${plural}`, () => true);
  }

  /** A watch that opens late starts with the present state, and misses the changes before it. */
  async opened(definitions: number): Promise<void> {
    const count = Object.values(BUILT_IN).join(" ").split(" ").length + definitions;
    while (this.#open.size < count && !this.failure) await sleep(RETRY_MS);
  }

  /** The streams end with the control plane. */
  stop(): void {
    this.#isStopped = true;
  }

  #start(path: string, isServed: () => boolean): void {
    this.#follow(path, isServed).catch((error: Error) => {
      if (!this.#isStopped) this.failure ??= error;
    });
  }

  /** A server ends a watch when its reader is slow or its CRD changes, so this resumes from the last event. */
  async #follow(path: string, isServed: () => boolean): Promise<void> {
    for (let last = 0; isServed() && !this.#isStopped; await sleep(RETRY_MS)) {
      const query = `?watch=true&timeoutSeconds=86400&resourceVersion=${last}`;
      const { status, body } = await this.#plane.stream({ method: "GET", path: path + query, headers: {} });
      if (status === 200) this.#open.add(path);
      for await (const line of createInterface({ input: Readable.from(body) })) {
        if (status !== 200) continue;
        const { type, object } = JSON.parse(line);
        if (type === "ERROR" && isServed()) throw new Error(`${path}: ${object.message}`);
        if (type === "ERROR") continue;
        last = Math.max(last, revisionOf(object));
        if (isDefinition(object)) this.#noteDefinition(type, object);
        this.listeners.get(tenantIdOf(object) ?? "")?.({ type, object, atMs: Date.now() });
      }
    }
  }

  #noteDefinition(type: WatchEvent["type"], crd: ApiObject): void {
    const { uid } = crd.metadata;
    if (type === "DELETED") this.#defined.delete(uid);
    else if (isEstablished(crd) && !this.#defined.has(uid)) {
      const { group, names } = crd.spec as any;
      this.#defined.set(uid, `/apis/${group}/v1/${names.plural}`);
      this.#start(this.#defined.get(uid)!, () => this.#defined.has(uid));
    }
  }
}
