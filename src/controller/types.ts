import type { Either } from "fp-ts/lib/Either.js";
import type { InputErrors } from "../model/decode/input-error.js";
import type { Desired } from "../model/desired.js";
import type { CallArgument } from "../model/live.js";
import type { ApiObject, KubeObject, Labels } from "../model/object.js";
import type { Outcome } from "../model/outcome.js";
import type { Ref } from "../model/ref.js";
import type { Send } from "../model/send.js";
import type { AnyStatus, Typed } from "../model/typed.js";
import type { ReconcileOptions } from "../run/options.js";

/** One kind of owner, and what to do for it. */
export interface OwnerKind<Owner = KubeObject> {
  readonly kind: Pick<Ref, "apiVersion" | "kind"> & {
    /** As `defineKind` gives it. An owner that fails it is not rendered, and any other is rendered as it returns it. */
    readonly check?: (owner: ApiObject) => Either<InputErrors, Owner>;
  };
  /** What an owner wants. It is called again when the owner changes or a pass fails, and for a terminating owner too. */
  readonly render: (owner: Typed<Owner>) => Desired<unknown, AnyStatus> | Promise<Desired<unknown, AnyStatus>>;
  /** The functions for the calls that the spec names. Each gets the owner first, and a way to read the cluster last. Default: none. */
  readonly calls?: Readonly<Record<string, { of(owner: Typed<Owner>, call: CallArgument, send: Send): unknown }["of"]>>;
  /** The labels that an owner must have. Others are left as they are. Default: every owner is served. */
  readonly selector?: Labels;
}

/** The options that all kinds of a controller share. Only `send` is required. */
export interface SharedOptions<Owner = KubeObject> {
  /** It must be able to watch, as those of `fromKubeConfig`, `fromFetch` and `createCluster` are. */
  readonly send: Send;
  /** Work only while holding this Lease. Default: no leader election. */
  readonly lease?: LeaseOptions;
  /** Serve one share of the owners, under the Lease `NAME-INDEX`. Default: all owners. */
  readonly shard?: { readonly index: number; readonly count: number };
  /** Serve only the owners there, and make no watch across namespaces. Default: the whole cluster. */
  readonly namespaces?: readonly string[];
  /** Passes that run at once. Default: 8. */
  readonly workers?: number;
  /** How many owners new code may restart at a time, of all kinds together and in each shard. Default: no limit. */
  readonly maxRestarting?: number;
  /** For each pass. Default: none. */
  readonly options?: Omit<ReconcileOptions, "snapshot" | "previous" | "signal" | "calls" | "maxRestarting" | "turn">;
  /** Whether to record Kubernetes Events for problems and changes. Default: true. */
  readonly events?: boolean;
  /** Called after each pass. Default: none. */
  readonly onOutcome?: (outcome: Outcome, owner: Typed<Owner>) => unknown;
  /** Told of leadership, of turns to restart, and of watches that fail. Default: `console.error`. */
  readonly log?: (line: string) => void;
  /** Default: the system's. */
  readonly clock?: Clock;
}

/** What `startController` needs to serve one kind. */
export interface ControllerOptions<Owner = KubeObject> extends OwnerKind<Owner>, SharedOptions<Owner> {}

/** What `startController` needs to serve several kinds, whose owners have the types `Owners`. */
export interface ManyKindsOptions<Owners extends readonly unknown[] = readonly KubeObject[]> extends SharedOptions {
  /** A kind may occur again with another selector. The first entry that matches an owner serves it. */
  readonly kinds: { readonly [Index in keyof Owners]: OwnerKind<Owners[Index]> };
}

/** The times are client-go's. */
export interface LeaseOptions {
  readonly namespace: string;
  readonly name: string;
  /** No two replicas may share one. Default: a random text. */
  readonly identity?: string;
  /** Others take over this long after the last renewal that they saw. Default: 15 s. */
  readonly durationMs?: number;
  /** The leader stops this long after it sent its last renewal. Default: 10 s. */
  readonly renewDeadlineMs?: number;
  /** The pause between two renewals, and between two looks of a standby. Default: 2 s. */
  readonly retryMs?: number;
}

export interface Clock {
  /** Epoch milliseconds that never go back. */
  readonly now: () => number;
  /** Calls `wake` after `ms`, unless the function that it returns is called first. */
  readonly after: (ms: number, wake: () => void) => () => void;
}

/** What `startController` resolves to. */
export interface RunningController {
  /** Lets the running passes end, and then gives up the Lease. */
  readonly stop: () => Promise<void>;
  readonly health: () => Health;
  /** Under controller-runtime's names, in the form of prom-client's `getMetricsAsJSON`. */
  readonly metrics: () => Metric[];
}

export interface Health {
  /** Whether it has listed all the owners that it may list, or else can see the Lease that another replica holds. */
  readonly ready: boolean;
  readonly leading: boolean;
  /** One sentence for each watch that is failing or polled, each kind of owner that is not served, and for a Lease that cannot be reached. */
  readonly problems: readonly string[];
}

export interface Metric {
  readonly name: string;
  readonly help: string;
  readonly type: "counter" | "gauge" | "histogram";
  readonly aggregator: "sum";
  readonly values: {
    readonly labels: Record<string, string | number>;
    readonly value: number;
    readonly metricName?: string;
  }[];
}

/** Inside, an owner is any object. */
export type Options = ManyKindsOptions;
