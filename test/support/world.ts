// One test's corner of a cluster, real or in memory: a fresh namespace, an owner, and other actors.
import type { Desired, Outcome, Send } from "kubeplan";
import { reconcile, type ReconcileOptions } from "kubeplan/run";
import { expect } from "vitest";
import { APP_CRD, namespace } from "./manifests.js";

export interface Backend {
  readonly isReal: boolean;
  readonly send: Send;
  /** Lets the cluster's controllers act. */
  readonly sleep: (ms: number) => Promise<void>;
}

type Request = Parameters<Send>[0];

export const isWrite = ({ method, path }: Request): boolean => method !== "GET" && !path.includes("dryRun=All");

export const MANAGER = "tester";
let worlds = 0;

/** Talks to the server without kubeplan, so that a test's checks share none of its code. */
export class Api {
  readonly #resources = new Map<string, { name: string; namespaced: boolean }>();

  constructor(
    readonly backend: Backend,
    readonly ns: string,
  ) {}

  async call(
    method: string,
    path: string,
    body?: any,
    type = "application/json",
  ): Promise<{ status: number; json: any }> {
    const reply = await this.backend.send({
      method,
      path,
      headers: { "content-type": type },
      ...(body && { body: JSON.stringify(body) }),
    });
    return { status: reply.status, json: reply.body.startsWith("{") ? JSON.parse(reply.body) : reply.body };
  }

  async #ok(method: string, path: string, body?: any, type?: string): Promise<any> {
    const { status, json } = await this.call(method, path, body, type);
    if (status >= 300) throw new Error(`${method} ${path} gave ${status}: ${json.message ?? json}`);
    return json;
  }

  async collection({ apiVersion, kind, metadata, namespace: place }: any): Promise<string> {
    const root = `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}`;
    const key = `${apiVersion} ${kind}`;
    await this.eventually(async () => {
      if (this.#resources.has(key)) return;
      const resource = (await this.#ok("GET", root)).resources.find(
        (each: any) => each.kind === kind && !each.name.includes("/"),
      );
      expect(resource, key).toBeDefined();
      this.#resources.set(key, resource);
    });
    const { name, namespaced } = this.#resources.get(key)!;
    return `${root}${namespaced ? `/namespaces/${metadata?.namespace ?? place ?? this.ns}` : ""}/${name}`;
  }

  async path(object: any, subresource?: string): Promise<string> {
    return `${await this.collection(object)}/${encodeURIComponent(object.metadata?.name ?? object.name)}${subresource ? `/${subresource}` : ""}`;
  }

  async get(object: any): Promise<any> {
    const { status, json } = await this.call("GET", await this.path(object));
    if (status !== 200 && status !== 404) throw new Error(`GET gave ${status}`);
    return status === 200 ? json : undefined;
  }

  async list(type: any): Promise<any[]> {
    return (await this.#ok("GET", await this.collection(type))).items;
  }

  async create(object: any, manager = "other"): Promise<any> {
    return this.#ok("POST", `${await this.collection(object)}?fieldManager=${manager}`, object);
  }

  async replace(object: any, manager = "other", subresource?: string): Promise<any> {
    return this.#ok("PUT", `${await this.path(object, subresource)}?fieldManager=${manager}`, object);
  }

  async apply(object: any, manager = "other", subresource?: string): Promise<any> {
    return this.#ok(
      "PATCH",
      `${await this.path(object, subresource)}?fieldManager=${manager}&force=true`,
      object,
      "application/apply-patch+yaml",
    );
  }

  async patch(object: any, patch: any, manager = "other", subresource?: string): Promise<any> {
    const type = Array.isArray(patch) ? "application/json-patch+json" : "application/merge-patch+json";
    return this.#ok("PATCH", `${await this.path(object, subresource)}?fieldManager=${manager}`, patch, type);
  }

  async delete(object: any, propagationPolicy = "Background"): Promise<void> {
    await this.#ok("DELETE", await this.path(object), { propagationPolicy });
  }

  /** Installs a CRD, and waits until its resources are served. */
  async define(definition: any): Promise<void> {
    await this.apply(definition, "installer");
    const { group, names, versions } = definition.spec;
    await this.eventually(async () =>
      this.list({ apiVersion: `${group}/${versions.find((each: any) => each.served).name}`, kind: names.kind }),
    );
  }

  /** Retries `check` while controllers act. */
  async eventually(check: () => Promise<unknown>, limitMs = 60_000): Promise<void> {
    for (let waited = 0; ; waited += 50) {
      try {
        await check();
        return;
      } catch (error) {
        if (waited >= limitMs) throw error;
        await this.backend.sleep(50);
      }
    }
  }

  async expectGone(...objects: any[]): Promise<void> {
    for (const object of objects) await this.eventually(async () => expect(await this.get(object)).toBeUndefined());
  }
}

type Spec = readonly any[] | Partial<Desired>;

export class World extends Api {
  /** What the last `reconcile` sent, and what it got. */
  sent: (Request & { status: number })[] = [];
  owner: any;

  static async start(backend: Backend): Promise<World> {
    const world = new World(backend, `w${++worlds}`);
    await world.define(APP_CRD);
    await world.create(namespace(world.ns));
    world.owner = await world.addOwner("app");
    return world;
  }

  addOwner(name: string): Promise<any> {
    return this.create({ apiVersion: "kubeplan.test/v1", kind: "App", metadata: { name }, spec: { size: 1 } }, "user");
  }

  async addNamespace(suffix: string): Promise<string> {
    return (await this.create(namespace(`${this.ns}-${suffix}`))).metadata.name;
  }

  get writes(): (Request & { status: number })[] {
    return this.sent.filter(isWrite);
  }

  /** With the owner as it is now. */
  async desired(spec: Spec): Promise<Desired> {
    const parts: Partial<Desired> = Array.isArray(spec) ? { objects: spec } : (spec as Partial<Desired>);
    const owner = parts.owner ?? this.owner;
    return { manager: MANAGER, objects: [], ...parts, owner: (await this.get(owner)) ?? owner };
  }

  async reconcile(spec: Spec, options: ReconcileOptions = {}, send: Send = this.backend.send): Promise<Outcome> {
    const desired = await this.desired(spec);
    this.sent = [];
    const recording: Send = async (request) => {
      const reply = await send(request);
      this.sent.push({ ...request, status: reply.status });
      return reply;
    };
    return reconcile(desired, recording, { sleep: this.backend.sleep, waitMs: 20_000, ...options });
  }

  /** One `reconcile` has to converge, and another has to write nothing. `sent` is the first one's. */
  async converge(spec: Spec, options?: ReconcileOptions): Promise<Outcome> {
    const outcome = await this.reconcile(spec, options);
    expect(summary(outcome)).toEqual({ state: "converged", problems: [] });
    const { sent } = this;
    expect(summary(await this.reconcile(spec, options))).toEqual({ state: "converged", problems: [] });
    expect(this.writes.map(({ method, path }) => `${method} ${path}`)).toEqual([]);
    this.sent = sent;
    return outcome;
  }

  /** Stops a pass after `writes` writes, as a crash would. Says whether the pass had more to write. */
  async crash(spec: Spec, writes: number, options: ReconcileOptions = {}): Promise<boolean> {
    let left = writes;
    const dying: Send = (request) =>
      left < 0 || (isWrite(request) && --left < 0) ? Promise.reject(new Error("crashed")) : this.backend.send(request);
    await this.reconcile(spec, { ...options, concurrency: 1 }, dying);
    return left < 0;
  }
}

export function summary(outcome: Outcome): object {
  const detail =
    outcome.state === "retry"
      ? { cause: outcome.cause }
      : outcome.state === "invalid"
        ? { errors: outcome.errors }
        : {};
  return { state: outcome.state, problems: outcome.problems, ...detail };
}

/** The state, and each problem as `code name`. */
export function verdict({ state, problems }: Outcome): string[] {
  return [state, ...problems.map(({ code, target }) => `${code} ${target.name}`)];
}

export const notesOf = ({ notes }: Outcome): string[] => notes.map(({ code, target }) => `${code} ${target.name}`);

export const managersOf = (object: any): string[] =>
  object.metadata.managedFields
    .map(({ manager, operation, subresource }: any) => [manager, operation, subresource].filter(Boolean).join(" "))
    .toSorted();

export const PART_OF = "applyset.kubernetes.io/part-of";
export const kindsOf = (owner: any): string | undefined =>
  owner.metadata.annotations?.["applyset.kubernetes.io/contains-group-kinds"];
