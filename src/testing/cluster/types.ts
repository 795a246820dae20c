import type { JsonObject } from "../../model/json/json.js";
import type { ApiObject, KubeObject } from "../../model/object.js";
import type { Ref, Scope } from "../../model/ref.js";
import type { Reply, Request, Send } from "../../model/send.js";
import type { State } from "./server.js";
import type { Storage } from "./storage.js";

/** The options of a `Client`'s writes. */
export interface WriteOptions {
  /** Default: "test", or the name of the controller that writes. */
  readonly manager?: string;
  /** Default: the object itself. */
  readonly subresource?: "status";
}

/** Synchronous access for tests and controllers. A write that the server refuses throws a `RefusedError`. */
export interface Client {
  /** The virtual time, in RFC 3339. */
  readonly now: () => string;
  readonly get: (target: Ref | KubeObject) => ApiObject | undefined;
  /** The objects in a scope, or all of them, by kind, namespace and name. */
  readonly list: (scope?: Scope) => ApiObject[];
  readonly create: (object: KubeObject, options?: WriteOptions) => ApiObject;
  readonly update: (object: KubeObject, options?: WriteOptions) => ApiObject;
  /** Forced, unless `force` is false. */
  readonly apply: (object: KubeObject, options?: WriteOptions & { readonly force?: boolean }) => ApiObject;
  /** A JSON merge patch. */
  readonly patch: (target: Ref | KubeObject, patch: JsonObject, options?: WriteOptions) => ApiObject;
  /** Takes `DeleteOptions`. An absent object is no error. */
  readonly delete: (target: Ref | KubeObject, options?: JsonObject) => void;
}

/** One stored change: `before` is absent for a creation, and `after` for a removal. */
export interface StoredChange {
  readonly before: ApiObject | undefined;
  readonly after: ApiObject | undefined;
  /** `after`, or else `before`. */
  readonly object: ApiObject;
}

/** A simulated controller. Forks of a cluster share it, so it should keep its state in the cluster's objects. */
export interface Controller {
  readonly name: string;
  readonly watches: (change: StoredChange) => boolean;
  /** It may run long after the change, so it should read what is there now. */
  readonly react: (change: StoredChange, client: Client) => void;
  /** How long after a change it reacts, on the virtual clock. Default: 0. */
  readonly delayMs?: number;
}

/** A controller whose delay may depend on the change. */
export interface TimedController extends Controller {
  readonly delayOf?: (change: StoredChange) => number;
}

/** A controller with a work queue, like those of Kubernetes. It syncs an object once, however often that has changed. */
export interface QueuedController {
  readonly name: string;
  readonly delayMs?: number;
  /** The objects that a change concerns. `storage` has the change already. */
  readonly subjectsOf: (change: StoredChange, storage: Storage) => readonly Ref[];
  /** Returns when to sync the subject again if nothing changes before, or Infinity. */
  readonly sync: (subject: Ref) => number;
  /** Whether the subject asks for another sync for ever, so that waiting for it does not count as pending work. */
  readonly recurs?: (subject: Ref) => boolean;
}

/** Admission for writes other than to `/status`. It returns a changed object or nothing, or throws to deny. */
export type Mutator = (object: ApiObject, live: ApiObject | undefined) => KubeObject | undefined;

/** The controllers that a cluster has unless `without` names them. */
export type BuiltinController =
  | "garbage-collector"
  | "namespace"
  | "default-account"
  | "token"
  | "definitions"
  | "endpoints"
  | "role-aggregation"
  | "claim-protection"
  | "claim-binder"
  | "load-balancer"
  | "workloads"
  | "kubelet"
  | "cert-manager";

type Fate = "succeeds" | "fails" | "stalls";

/** The option `pods` of `createCluster`. */
export interface PodOptions {
  /**
   * With "simple", the default, a rollout or a Job is one timed step, and only a StatefulSet gets Pods. With "full", every
   * workload has Pods and treats them as Kubernetes does, Pods take time to stop, and claims have volumes.
   */
  readonly model?: "simple" | "full";
  /** How long a rollout or a Job takes on the virtual clock; in the full model, each Pod and each expansion. Default: 10 s. */
  readonly startMs?: number;
  /** What becomes of a workload's or a Job's pods, or of a Pod. The full model asks about Pods only. Default: they succeed. */
  readonly fate?: (workload: ApiObject) => Fate;
  /** Full model: how long a running Pod takes to stop, if that is less than its grace period. Default: all of that period. */
  readonly stopMs?: number;
  /** Full model: whether a Deployment's status has `terminatingReplicas`, as from Kubernetes 1.35 on. Default: false. */
  readonly countsTerminating?: boolean;
  /** Full model: what becomes of a claim's request for more storage. Default: it succeeds. */
  readonly expansion?: (claim: ApiObject) => Fate;
}

/** The options of `createCluster`. Lists and maps are empty by default. */
export interface ClusterOptions {
  /** What is there at the start. Manifests are applied; an object with a `uid` is stored as it is. */
  readonly objects?: readonly KubeObject[];
  /** When controllers act: after each request (the default), or only in `step` and `settle`. */
  readonly settle?: "auto" | "manual";
  /** Delays on the virtual clock, by controller name: `{ workloads: 30_000 }`. */
  readonly delaysMs?: Readonly<Record<string, number>>;
  readonly controllers?: readonly Controller[];
  /** Built-in controllers to leave out. */
  readonly without?: readonly BuiltinController[] | "all";
  readonly admission?: readonly Mutator[];
  /** With this, rollouts and Jobs take time, Jobs expire, and there are Pods. Default: all are done at once. */
  readonly pods?: PodOptions;
  /** Whether to keep `log`. Default: true. */
  readonly log?: boolean;
}

/** The whole state at one moment: objects, clock and pending reactions. Its content is private. */
export type Checkpoint = State;

/** One entry of a cluster's `log`. */
export interface Exchange {
  readonly request: Request;
  readonly reply: Reply;
}

/** An in-memory API server with its controllers. */
export interface Cluster extends Client {
  readonly send: Send;
  /** `send`, without the promise. */
  readonly handle: (request: Request) => Reply;
  /** What went through `send` and `handle`, oldest first. Empty it to start afresh. */
  readonly log: Exchange[];
  /** In the full model of `pods`, a token for the data in a bound claim. Another token means that the data is lost. */
  readonly dataOf: (claim: Ref | KubeObject) => string | undefined;
  /** Moves the clock. Unless settling is manual, controllers act as their delays run out. */
  readonly advance: (ms: number) => void;
  /** The controllers that have something to react to now. */
  readonly pending: () => string[];
  /** Runs the oldest reaction that is due, of any controller or of one. Says whether there was one. */
  readonly step: (controller?: string) => boolean;
  /** Runs reactions until none is due. */
  readonly settle: () => void;
  readonly checkpoint: () => Checkpoint;
  readonly rewind: (checkpoint: Checkpoint) => void;
  /** An independent cluster with the same options, starting from now or from a checkpoint. */
  readonly fork: (checkpoint?: Checkpoint) => Cluster;
  /** A lagging cache: it answers reads as of the checkpoint, and passes writes to the cluster. */
  readonly sendAt: (checkpoint: Checkpoint) => Send;
  /** Expires every `continue` token, as five minutes on the clock also do. */
  readonly compact: () => void;
}
