import { write, type Refusal, type Write, type WriteContext, type WriteResult } from "../../apiserver/index.js";
import { builtinName } from "../../apiserver/prepare.js";
import { isRefusal, notFound, refuse } from "../../apiserver/refusal.js";
import { pruned, withDefaults } from "../../apiserver/stored-form.js";
import { shortHash } from "../../model/format.js";
import { withKeys, withMetadata } from "../../model/json/copy.js";
import { objectAt, stringAt, type JsonObject } from "../../model/json/json.js";
import type { Kind } from "../../model/kinds/kind.js";
import { isSecret, isTerminating, type ApiObject } from "../../model/object.js";
import { identityOf, type Ref } from "../../model/ref.js";
import { lookup } from "../../model/sorted-map.js";
import { messageOf } from "../../model/thrown.js";
import { timestamp } from "../../model/time.js";
import { addressed, unversioned, type Target } from "./addressing.js";
import { admit, deny } from "./admission.js";
import { NO_AGENDA, withReaction, type Agenda } from "./agenda.js";
import { collisions, isAllocated } from "./allocations.js";
import { convertAutoscaler } from "./autoscaler.js";
import { definedVersion } from "./catalog.js";
import { brokenConstraints } from "./constraints.js";
import { withGrace } from "./grace.js";
import { withChange, type History } from "./history.js";
import { find, storageKey, store, type Storage } from "./storage.js";
import type { Mutator, QueuedController, StoredChange, TimedController } from "./types.js";

export interface State extends Agenda {
  readonly storage: Storage;
  readonly revision: number;
  readonly clockMs: number;
  /** Counts what was handed out: uids, names, addresses, ports. */
  readonly serials: Readonly<Record<"uid" | "name" | "address" | "port", number>>;
  /** How often each Secret has been deleted. */
  readonly deletions: Readonly<Record<string, number>>;
  readonly history: History;
}

export const EMPTY: State = {
  storage: { objects: undefined, index: undefined },
  revision: 100,
  clockMs: Date.UTC(2026, 0, 1),
  serials: { uid: 0, name: 0, address: 0, port: 0 },
  deletions: {},

  ...NO_AGENDA,
  history: { since: 100, latest: undefined },
};

const NODE_PORTS = 2768;

export const PERMANENT_NAMESPACES = new Set(["default", "kube-system", "kube-public"]);

export const notModelled = (what: string): Refusal =>
  refuse(501, "NotImplemented", `the in-memory cluster does not model ${what}. This is a limit of the test harness.`);

/** A stored object as a version serves it. A custom resource is read through its CRD's present schema. */
export function served(object: ApiObject, kind: Kind): ApiObject | Refusal {
  if (kind.custom) {
    const converted = withKeys(object, { apiVersion: kind.apiVersion });
    return withDefaults(pruned(converted, kind.schema, true) as ApiObject, kind);
  }
  if (object.apiVersion === kind.apiVersion) return object;
  if (kind.kind === "HorizontalPodAutoscaler") return withDefaults(convertAutoscaler(object), kind);
  return notModelled(`the conversion of a ${kind.kind} from ${object.apiVersion} to ${kind.apiVersion}`);
}

/** The API server below HTTP. All that it knows is in `state`, which it replaces and never changes. */
export class Server {
  constructor(
    public state: State,
    readonly controllers: readonly (TimedController | QueuedController)[],
    private readonly mutators: readonly Mutator[],
    /** Whether Pods get a node. Without a kubelet to end it, a grace period would last for ever. */
    readonly hasNode = false,
    /** Whether a Deployment's status has `terminatingReplicas`. */
    readonly countsTerminating = false,
  ) {}

  /** Those who wait for the next change of `state`. */
  readonly listeners = new Set<() => void>();

  announce(): void {
    for (const listener of this.listeners) listener();
  }

  get storage(): Storage {
    return this.state.storage;
  }

  now(): string {
    return timestamp(this.state.clockMs);
  }

  read({ kind, namespace, name }: Target): ApiObject | Refusal | undefined {
    const object = find(this.storage, kind, name, namespace);
    return object && served(object, kind);
  }

  write(sentTo: Target, sent: Write, dryRun = false): WriteResult {
    const start = this.state;
    const result = this.#attempt(sentTo, sent, dryRun);
    if (dryRun || result.outcome === "refused") this.state = start;
    return result;
  }

  /** Stores or removes an object without any check, and tells the controllers. */
  commit(object: ApiObject, outcome: "stored" | "removed"): void {
    const { storage, clockMs } = this.state;
    const key = storageKey(identityOf(object));
    const [before, after] = [lookup(storage.objects, key), outcome === "stored" ? object : undefined];
    const change: StoredChange = { before, after, object: after ?? before ?? object };
    const revision = Math.max(this.state.revision + 1, Number(after?.metadata.resourceVersion) || 0);
    const changed = store(storage, key, after);
    const { deletions } = this.state;
    let agenda: Agenda = this.state;
    for (const each of this.controllers) {
      const note = (delayMs = 0, subject?: Ref): void => {
        const dueMs = clockMs + Math.ceil(delayMs);
        agenda = withReaction(agenda, { controller: each.name, change, dueMs, subject }, revision);
      };
      if ("subjectsOf" in each) for (const subject of each.subjectsOf(change, changed)) note(each.delayMs, subject);
      else if (each.watches(change)) note(each.delayOf?.(change) ?? each.delayMs);
    }
    this.state = {
      ...this.state,
      ...agenda,
      storage: changed,
      deletions:
        after === undefined && isSecret(object) ? { ...deletions, [key]: (deletions[key] ?? 0) + 1 } : deletions,
      revision,
      history: withChange(this.state.history, revision, change),
    };
    this.announce();
  }

  nextVersion(): string {
    return String(this.state.revision + 1);
  }

  #attempt(sentTo: Target, sent: Write, dryRun: boolean): WriteResult {
    const target = sent.verb === "create" ? { ...sentTo, name: this.#nameFor(sent.body) } : sentTo;
    const { kind, name } = target;
    const request = addressed(sent, target);
    if (isRefusal(request)) return request;
    if (request.verb === "delete" && builtinName(kind) === "Namespace" && PERMANENT_NAMESPACES.has(name)) {
      return deny(kind, name, "this namespace may not be deleted");
    }
    const live = this.read(target);
    if (live !== undefined && isRefusal(live)) return live;
    // A dry run never reaches the storage layer, which is what refuses a create that has a version.
    let result = write(live, dryRun ? unversioned(request) : request, kind, this.#context(target, request, dryRun));
    if (result.outcome === "refused") return result.status === 404 && !result.about ? notFound(kind, name) : result;
    if (this.hasNode && live !== undefined && builtinName(kind) === "Pod")
      result = withGrace(result, live, request, this.state.clockMs, this.nextVersion());
    if (dryRun) {
      const resourceVersion = stringAt(live ?? ("body" in request ? request.body : {}), "metadata", "resourceVersion");
      return { ...result, object: withMetadata(result.object, { resourceVersion }) };
    }

    // A watch sees a Pod terminating, even if it goes at once.
    if (result.outcome === "removed" && isTerminating(result.object) && live && !isTerminating(live))
      this.commit(withMetadata(result.object, { resourceVersion: this.nextVersion() }), "stored");
    if (result.outcome === "removed" || result.object !== live) this.commit(result.object, result.outcome);
    return result;
  }

  #next(counter: keyof State["serials"]): number {
    const serials = { ...this.state.serials, [counter]: this.state.serials[counter] + 1 };
    this.state = { ...this.state, serials };
    return serials[counter];
  }

  /** If all are taken, the write is refused for the last one. */
  #free<Value extends string | number>(counter: "address" | "port", valueOf: (serial: number) => Value): Value {
    for (let tries = 1; ; tries++) {
      const value = valueOf(this.#next(counter));
      if (tries === NODE_PORTS || !isAllocated(this.storage, value)) return value;
    }
  }

  #nameFor(body: JsonObject): string {
    const [name, stem] = [stringAt(body, "metadata", "name"), stringAt(body, "metadata", "generateName")];
    return name ?? (stem === undefined ? "" : stem.slice(0, 58) + this.#next("name").toString(36).padStart(5, "0"));
  }

  /** A Secret's uid salts its stamps. It does not depend on what else has happened, so that two histories can be compared. */
  #uidFor({ kind, namespace, name }: Target): string {
    const key = storageKey({ group: kind.group, kind: kind.kind, namespace, name });
    return builtinName(kind) === "Secret"
      ? `00000000-0000-4000-9000-${shortHash(`${key} ${this.state.deletions[key] ?? 0}`).slice(0, 12)}`
      : `00000000-0000-4000-8000-${this.#next("uid").toString(16).padStart(12, "0")}`;
  }

  #context(target: Target, request: Write, dryRun: boolean): WriteContext {
    const { kind } = target;
    const schema = objectAt(definedVersion(this.storage, kind), "schema", "openAPIV3Schema");
    return {
      now: this.now(),
      strict: true,
      uid: () => this.#uidFor(target),
      resourceVersion: () => this.nextVersion(),
      admit: (object, live) =>
        live && "subresource" in request && request.subresource ? object : this.#admit(kind, object, live),
      validate: (object, live) => [
        ...brokenConstraints(object, live, schema),
        ...collisions(this.storage, object, live, dryRun),
      ],
      allocate: {
        clusterIP: () =>
          this.#free(
            "address",
            (serial) => `10.${96 + ((serial + 10) >> 16)}.${((serial + 10) >> 8) & 255}.${(serial + 10) & 255}`,
          ),
        nodePort: () => this.#free("port", (serial) => 30_000 + (serial % NODE_PORTS)),
      },
    };
  }

  #admit(kind: Kind, sent: ApiObject, live: ApiObject | undefined): ApiObject | Refusal {
    let object = admit(this.storage, kind, sent, live);
    if (isRefusal(object) || this.mutators.length === 0) return object;
    // A mutator gets a copy, so that changing it in place cannot reach stored objects.
    object = JSON.parse(JSON.stringify(object)) as ApiObject;
    try {
      for (const mutate of this.mutators) object = (mutate(object, live) as ApiObject | undefined) ?? object;
      return object;
    } catch (error) {
      return deny(kind, sent.metadata.name, `admission denied the request: ${messageOf(error)}`);
    }
  }
}
