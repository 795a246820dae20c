// One history's part of the real control plane. Every request goes through here, so that the journal knows its author.
import { setTimeout as sleep } from "node:timers/promises";
import type { ApiObject } from "kubeplan";
import type { Reply, Request } from "kubeplan/run";
import type { Checkpoint, Client, Cluster } from "kubeplan/testing";
import { kindNamed } from "../../../src/testing/cluster/catalog.js";
import type { StoredChange } from "../../../src/testing/cluster/types.js";
import { nameOf } from "../../../src/testing/laws/harm/objects.js";
import { APPLY, MERGE, request } from "../differential/writes.js";
import { backlogOf } from "./backlog.js";
import type { Host } from "./host.js";
import { Journal, type Author } from "./journal.js";
import { Mirror } from "./mirror.js";
import type { Tenant } from "./tenant.js";

/** The controllers are at rest once they have no backlog and have been silent for `QUIET_MS`. */
const [QUIET_MS, LOOK_MS] = [120, 40];
/** After this long without a change, a backlog is taken to be stuck. */
const PATIENCE_MS = 12_000;
const WATCH_PATIENCE_MS = 30_000;

export class Site {
  readonly journal = new Journal();
  /** The state after each event, for caches that lag. */
  readonly past: Checkpoint[] = [];
  /** The changes that the controllers which the test plays have yet to see. */
  readonly unhandled: StoredChange[] = [];
  /** The versions of objects for which the test has waited in vain. */
  readonly stuck = new Set<string>();
  /** The in-memory cluster's helpers are synchronous, so this reads the mirror, and keeps its writes until `flush`. */
  readonly client: Client;
  readonly #mirror: Mirror;
  readonly #queue: Request[] = [];
  #changedMs = 0;

  constructor(
    readonly host: Host,
    readonly tenant: Tenant,
  ) {
    this.#mirror = new Mirror(host.shared);
    this.client = this.#deferringClient();
    host.watches.listeners.set(tenant.id, (event) => {
      this.journal.noteEvent(event);
      this.unhandled.push(this.#mirror.show(event));
      this.past.push(this.#mirror.cluster.checkpoint());
      this.#changedMs = event.atMs;
    });
  }

  /** For reading only. */
  get cluster(): Cluster {
    this.#mirror.moveClock(Date.now());
    return this.#mirror.cluster;
  }

  close(): void {
    this.host.watches.listeners.delete(this.tenant.id);
  }

  async send(sent: Request, author: Author): Promise<Reply> {
    const since = this.journal.revision;
    const reply = await this.host.plane.send(sent);
    this.journal.noteReply(sent, reply, author, since);
    return reply;
  }

  /** Sends what `client` has kept, and waits for the watches to show it. Returns the first refusal. */
  async flush(by: "others" | "controller"): Promise<string | undefined> {
    let refusal: string | undefined;
    for (const each of this.#queue.splice(0)) {
      const { status, body } = await this.send(each, { by });
      if (status >= 300 && !(status === 404 && each.method === "DELETE")) refusal ??= `${each.path}: ${body}`;
    }
    await this.catchUp();
    return refusal;
  }

  async catchUp(): Promise<void> {
    for (const startMs = Date.now(); this.journal.awaited.size > 0; await sleep(10)) {
      if (this.host.watches.failure) break;
      if (Date.now() - startMs > WATCH_PATIENCE_MS)
        throw new Error(`No watch showed these writes: ${[...this.journal.awaited].join(", ")}`);
    }
    if (this.host.watches.failure) throw this.host.watches.failure;
  }

  /** Waits for kube-controller-manager. It stops early, and returns true, if a change has given the test work to do. */
  async awaitControllers(hasWork: () => boolean): Promise<boolean> {
    for (let seen = -1, backlog: string[] = []; ; await sleep(LOOK_MS)) {
      if (seen !== this.journal.events.length) {
        seen = this.journal.events.length;
        if (hasWork()) return true;
        backlog = backlogOf(this.cluster).map(versionOf);
      }
      const silentMs = Date.now() - this.#changedMs;
      if (silentMs > PATIENCE_MS) for (const each of backlog) this.stuck.add(each);
      if (silentMs >= QUIET_MS && backlog.every((each) => this.stuck.has(each))) return false;
    }
  }

  /** The blueprints' helpers name objects as they are called in a cluster of their own. */
  #placed(target: any): ApiObject {
    const { name, namespace = this.tenant.home } = this.tenant.moved(target.metadata ?? target);
    const { apiVersion, kind } = target;
    const isNamespaced = kindNamed(this.cluster.checkpoint().storage, apiVersion, kind)?.namespaced;
    const metadata = {
      ...target.metadata,
      name: this.tenant.renamed(name),
      namespace: isNamespaced ? namespace : undefined,
    };
    return { ...(target.metadata && target), apiVersion, kind, metadata };
  }

  /** Keeps a request until `flush`. Without `rest`, it goes to the object's collection. */
  keep(method: string, target: any, rest: string | undefined, query: string, body: any, type?: string): ApiObject {
    const object = this.#placed(target);
    const { apiVersion, kind, metadata } = object;
    const plural = kindNamed(this.cluster.checkpoint().storage, apiVersion, kind)?.plural;
    const scope = metadata.namespace === undefined ? "" : `namespaces/${metadata.namespace}/`;
    const collection = `/${apiVersion === "v1" ? "api" : "apis"}/${apiVersion}/${scope}${plural}`;
    const path = rest === undefined ? collection : `${collection}/${metadata.name}${rest}`;
    this.#queue.push(request(method, path + query, body ?? object, type));
    return object;
  }

  #deferringClient(): Client {
    const as = (options: any): string => `?fieldManager=${options?.manager ?? "test"}`;
    const at = (options: any): string => (options?.subresource ? `/${options.subresource}` : "");
    return {
      now: () => this.cluster.now(),
      get: (target) => this.cluster.get(this.#placed(target)),
      list: (scope) => this.cluster.list(scope),
      create: (object, options) => this.keep("POST", object, undefined, as(options), undefined),
      update: (object, options) => this.keep("PUT", object, at(options), as(options), undefined),
      apply: (object, options) =>
        this.keep("PATCH", object, at(options), `${as(options)}&force=true`, undefined, APPLY),
      patch: (target, patch, options) => this.keep("PATCH", target, at(options), as(options), patch, MERGE),
      delete: (target, options = {}) => void this.keep("DELETE", target, "", "", options),
    };
  }
}

const versionOf = (object: ApiObject): string => `${nameOf(object)} at ${object.metadata.resourceVersion}`;
