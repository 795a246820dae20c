import type { Desired } from "../model/desired.js";
import type { CallArgument } from "../model/live.js";
import type { KubeObject, Labels } from "../model/object.js";
import type { Outcome } from "../model/outcome.js";
import type { Ref } from "../model/ref.js";
import type { Send } from "../model/send.js";
import type { AnyStatus, Typed } from "../model/typed.js";
import type { ReconcileOptions } from "../run/options.js";

/** One kind of owner, and what to do for it. */
export interface OwnerKind<Owner = KubeObject> {
  readonly kind: Pick<Ref, "apiVersion" | "kind">;
  /** What an owner wants. It is called again when the owner changes or a pass fails, and for a terminating owner too. */
  readonly render: (owner: Typed<Owner>) => Desired<unknown, AnyStatus> | Promise<Desired<unknown, AnyStatus>>;
  /** The functions for the calls that the spec names. Each gets the owner first. Default: none. */
  readonly calls?: Readonly<Record<string, { of(owner: Typed<Owner>, call: CallArgument): unknown }["of"]>>;
  /** The labels that an owner must have. Others are left as they are. Default: every owner is served. */
  readonly selector?: Labels;
}

/** The options that all kinds of a controller share. Only `send` is required. */
export interface SharedOptions<Owner = KubeObject> {
  /** It must be able to watch, as those of `fromKubeConfig`, `fromFetch` and `createCluster` are. */
  readonly send: Send;
  /** Work only while holding this Lease. `identity` defaults to a random text. Default: no leader election. */
  readonly lease?: { readonly namespace: string; readonly name: string; readonly identity?: string };
  /** Serve one share of the owners, under the Lease `NAME-INDEX`. Default: all owners. */
  readonly shard?: { readonly index: number; readonly count: number };
  /** Serve only the owners there, and make no watch across namespaces. Default: the whole cluster. */
  readonly namespaces?: readonly string[];
  /** Passes that run at once. Default: 8. */
  readonly workers?: number;
  /** For each pass. Default: none. */
  readonly options?: Omit<ReconcileOptions, "snapshot" | "previous" | "signal" | "calls">;
  /** Whether to record Kubernetes Events for problems and changes. Default: true. */
  readonly events?: boolean;
  /** Called after each pass. Default: none. */
  readonly onOutcome?: (outcome: Outcome, owner: Typed<Owner>) => unknown;
  /** Told of leadership, and of watches that fail. Default: `console.error`. */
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
  /** Whether it has listed its owners, or else can see the Lease that another replica holds. */
  readonly ready: boolean;
  readonly leading: boolean;
  /** One sentence for each watch that is failing or polled, and for a Lease that cannot be reached. */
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
