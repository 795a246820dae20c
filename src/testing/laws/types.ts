import type { Arbitrary } from "fast-check";
import type { Desired } from "../../model/desired.js";
import type { ApiObject, KubeObject } from "../../model/object.js";
import type { Outcome } from "../../model/outcome.js";
import type { ProblemCode } from "../../model/problem.js";
import type { Send } from "../../model/send.js";
import type { Typed } from "../../model/typed.js";
import type { RunOptions } from "../../run/options.js";
import type { Cluster, ClusterOptions, StoredChange } from "../cluster/types.js";
import type { FaultName, Schedule } from "../faults/fault.js";
import type { Happening } from "./harm/scene.js";

/** The laws that `checkLaws` checks by default. */
export const LAWS = [
  "converges",
  "idempotent",
  "quiet",
  "crash-safe",
  "stale-safe",
  "ordered",
  "harmless",
  "one-manager",
  "pure",
  "keeps-data",
  "keeps-running",
  "truthful",
  "discreet",
] as const;

/** A value for the option `laws`. */
export type Law = (typeof LAWS)[number];

/** These are checked only when `laws` or a preset names them. `wakes` needs a whole controller. */
export const FURTHER_LAWS = ["effective", "wakes"] as const;

export type AnyLaw = Law | (typeof FURTHER_LAWS)[number];

export type Calls = NonNullable<RunOptions["calls"]>;

/** What a pass needs besides `send`. It can be given to kubeplan's `reconcile` as its options. */
export interface Environment {
  /** The virtual time, in RFC 3339. */
  readonly now: () => string;
  /** Moves the virtual clock, and returns at once. */
  readonly sleep: (ms: number) => Promise<void>;
  /** For `generated`. It is the same in every pass, so that end states can be compared. */
  readonly entropy?: string;
  /** Present if the check has the option `calls`. */
  readonly calls?: Calls;
  /** Every object as informers would show it, which under a fault is as it was a while ago. */
  readonly cached: () => ApiObject[];
}

/** One pass. Returning nothing counts as `converged`, and throwing as `retry`. */
export type Reconciler<Owner = KubeObject> = (
  owner: Typed<Owner>,
  send: Send,
  environment: Environment,
) => Promise<Outcome | void>;

// A method's parameter is compared both ways, so options for one type of owner still fit where any owner is allowed.
type Render<Owner> = { of(owner: Owner): Desired<unknown> }["of"];

/** It is broken when it returns `false` or throws, so `expect` and `assert` work inside it. */
export type Invariant<Spec> = (cluster: Cluster, spec: Spec, progress: Progress) => boolean | void;

/** How far the reconciler had got when an invariant was checked. */
export interface Progress {
  /** False in the middle of a pass, and when the reconciler has come to rest waiting, blocked or failing. */
  readonly converged: boolean;
  /** After a write, what that write stored. */
  readonly changes?: readonly StoredChange[];
}

/** What `checkLaws` tries. Only the first three are required; lists and maps are empty by default. */
export interface LawOptions<Spec, Owner = KubeObject> {
  readonly specs: Arbitrary<Spec>;
  /** The owner's manifest for a spec. Its kind and name must be the same for all of them. */
  readonly owner: (spec: Spec) => Owner | KubeObject;
  readonly reconcile: Reconciler<Owner>;

  /** What an owner wants, for a kubeplan controller. The laws about pods and data check more with it. Default: none. */
  readonly render?: Render<Typed<Owner>>;
  /** The functions of outside calls, for the environment. They keep what they make as objects, written through `send`. Default: none. */
  readonly calls?: (send: Send, owner: ApiObject) => Calls;
  /** A spec in words, for a failure's story. `before` is the spec that it replaces. Default: it is printed as data. */
  readonly describe?: (spec: Spec, before?: Spec) => string;

  /** CRDs, and whatever else is there before the owner. */
  readonly objects?: readonly KubeObject[];
  /** Runs once the owner is created, before the first pass: for what a former controller left. */
  readonly setup?: (cluster: Cluster, spec: Spec) => void;
  /** Controllers, their delays and admission. */
  readonly cluster?: Pick<ClusterOptions, "controllers" | "without" | "delaysMs" | "admission" | "pods">;

  /** Hold whenever the reconciler has come to rest. */
  readonly invariants?: Readonly<Record<string, Invariant<Spec>>>;
  /** Hold after every write that the reconciler makes. `spec` is the one that its pass began with. */
  readonly always?: Readonly<Record<string, Invariant<Spec>>>;

  /** The same, for the writes that it makes once the owner is being deleted. */
  readonly whileDeleting?: Readonly<Record<string, Invariant<Spec>>>;
  /** What somebody else may do at any moment, such as deleting a Secret. If it returns a function, that undoes it once the faults are over. */
  readonly events?: Readonly<Record<string, (cluster: Cluster, spec: Spec) => unknown>>;
  /** The manifest of another owner that the same reconciler serves. The fault `second-owner` needs it. */
  readonly secondOwner?: (spec: Spec) => KubeObject;
  /** Sets `laws` and `faults`. `essential` checks only what loses data or never converges. Default: none. */
  readonly preset?: "essential" | "thorough" | "hostile";
  /** Default: the preset's, or `FAULTS`. `FaultName` has more. */
  readonly faults?: readonly FaultName[];
  /** Default: the preset's, or `LAWS`. Invariants are checked whatever this says. */
  readonly laws?: readonly AnyLaw[];
  /** Fields of the spec, such as `backup.retain`, that the law `effective` leaves out, with all that is in them. */
  readonly inert?: readonly string[];

  /** Former managers, which `one-manager` expects to be gone from `managedFields`. */
  readonly retired?: readonly string[];
  /** Whether an object, or with `field` a part of it, may differ from a fresh install. Default: none may. */
  readonly exempt?: (object: ApiObject, field?: string) => boolean;
  /** Problems that a history may end with although a fresh install does not. Default: immutable, in-use, empty-set, still-needed. */
  readonly tolerate?: readonly ProblemCode[];

  /** Random histories to try. Default: 100, or 10 if `exhaustive`. */
  readonly runs?: number;
  /** Default: a new one each time. A failure prints it. */
  readonly seed?: number;
  /** Tried before the random ones. A `LawError` has the schedule that broke, to be kept here. */
  readonly examples?: readonly Schedule<Spec>[];
  /** Instead of random faults, try every crash point of each history, and every order of its writes. Default: false. */
  readonly exhaustive?: boolean;
}

/** What a check that passed has covered. */
export interface Tally {
  readonly seed: number;
  readonly schedules: number;
  readonly passes: number;
  readonly requests: number;
  /** End states that were compared with a fresh install's. A blocked one is not. */
  readonly compared: number;
  /** Requests that the in-memory cluster does not model, and answered with 501. Absent if there were none. */
  readonly unmodelled?: readonly string[];
}

/** For kubeplan's own long runs, which search on past a fault that is known. It is not a public option. */
export interface Survey {
  /** Whether to carry on as if the law held. */
  readonly isKnown?: (law: string, detail: string, transcript: readonly string[]) => boolean;
  /** Called with each history that has been played to its end. */
  readonly onHistory?: (transcript: readonly string[], happenings: readonly Happening[]) => void;
}

/** What the parts of one check share. */
export interface Check<Spec> extends Omit<LawOptions<Spec>, "reconcile" | "tolerate">, Survey {
  readonly laws: readonly AnyLaw[];
  readonly faults: readonly FaultName[];
  readonly tolerate?: readonly string[];
  /** The function that the check calls for each pass. A whole controller runs its own passes, and has none. */
  readonly reconcile: Reconciler | undefined;
  readonly counts: Record<Exclude<keyof Tally, "seed" | "unmodelled">, number>;
  readonly unmodelled: Set<string>;
  /** Fields that differ between any two installs, each as its object's key and its path. */
  readonly varying: Set<string>;
}
