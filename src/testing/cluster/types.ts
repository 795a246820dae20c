import type { JsonObject } from "../../model/json/json.js";
import type { ApiObject, KubeObject } from "../../model/object.js";
import type { Ref, Scope } from "../../model/ref.js";
import type { Reply, Request, Send } from "../../model/send.js";
import type { State } from "./server.js";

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
  | "cert-manager";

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
  /** With this, rollouts and Jobs take time, Jobs expire, and a StatefulSet gets Pods and claims. Default: all are done at once. */
  readonly pods?: {
    /** How long a rollout or a Job takes on the virtual clock. Default: 10 s. */
    readonly startMs?: number;
    /** What becomes of a workload's or a Job's pods, or of a Pod. Default: they succeed. */
    readonly fate?: (workload: ApiObject) => "succeeds" | "fails" | "stalls";
  };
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
