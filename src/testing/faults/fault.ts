import type { Arbitrary } from "fast-check";
import { CONNECTION_FAULTS, type ConnectionFault } from "./connection.js";

/** The faults that `checkLaws` uses by default. */
export const FAULTS = [
  "crash",
  "lost-reply",
  "duplicate",
  "forbidden",
  "throttled",
  "server-error",
  "lagging-reads",
  "lagging-cache",
  "stale-owner",
  "reorder",
  "slow-controllers",
  "drift",
  "look-alike",
  "spec-change",
  "second-owner",
  "owner-deleted",
] as const;

/** These are used only when the option `faults` names them. */
export const FURTHER_FAULTS = [
  "lying-proxy",
  "late-delivery",
  "foreign-finalizer",
  "restore",
  "owner-recreated",
  "time-passes",
  "pod-failure",
  "job-failure",
  "watch-drop",
  "watch-skip",
  "watch-rewind",
  ...CONNECTION_FAULTS,
  "owner-orphaned",
  "namespace-deleted",
  "meddling",
  "delay",
  "frequent-passes",
] as const;

/** These need a whole controller, and those after them need a pass that the check calls itself. */
export const WATCH_FAULTS: readonly FaultName[] = ["watch-drop", "watch-skip", "watch-rewind", ...CONNECTION_FAULTS];
export const PASS_FAULTS: readonly FaultName[] = [
  "lagging-reads",
  "lagging-cache",
  "stale-owner",
  "reorder",
  "frequent-passes",
];

/** A value for the option `faults`. */
export type FaultName = (typeof FAULTS)[number] | (typeof FURTHER_FAULTS)[number];

/** The pass's read or write with this number, counted from 0. */
export interface Moment {
  readonly on: "read" | "write";
  readonly at: number;
}

/** A fault that affects one request. */
export interface RequestFault extends Moment {
  readonly kind:
    "crash" | "lost-reply" | "duplicate" | "forbidden" | "throttled" | "server-error" | "lying-proxy" | "late-delivery";
}

export interface Drift {
  readonly kind: "drift";
  readonly edit: "change" | "remove" | "reverse" | "annotate" | "delete";
  /** Which of the reconciler's objects, and which of its fields there. Both wrap around. */
  readonly object: number;
  readonly field: number;
}

export interface Meddling {
  readonly kind: "meddling";
  readonly act:
    "scale" | "restart" | "expand" | "label" | "evict" | "delete" | "orphan" | "keep" | "share" | "inject" | "wipe";
  /** Which of the objects that the act fits. It wraps around. */
  readonly object: number;
}

/** Somebody else acts just before a request, or after the pass if that request is never sent. */
export type Interference<Spec> = Moment &
  (
    | Drift
    | Meddling
    | { readonly kind: "delay"; readonly seconds: number }
    | { readonly kind: "look-alike"; readonly object: number }
    | { readonly kind: "foreign-finalizer"; readonly object: number }
    | { readonly kind: "spec-change" }
    | { readonly kind: "time-passes"; readonly hours: number }
    | { readonly kind: "pod-failure"; readonly object: number }
    | { readonly kind: "job-failure"; readonly object: number }
    | { readonly kind: "second-owner"; readonly spec: Spec; readonly leaves: boolean }
    | { readonly kind: "event"; readonly name: string }
  );

/** A fault that lasts for the whole pass. */
export type PassFault =
  | { readonly kind: "lagging-reads"; readonly behind: number; readonly catchesUp: boolean }
  | { readonly kind: "lagging-cache"; readonly behind: number }
  | { readonly kind: "stale-owner" }
  | { readonly kind: "slow-controllers" }
  /** Until the reconciler is next at rest, a pass follows each step of the cluster's controllers. */
  | { readonly kind: "frequent-passes" }
  /** Once the reconciler is at rest, its objects lose their managedFields, or are copied to another namespace. */
  | { readonly kind: "restore"; readonly elsewhere: boolean }
  /** Once the controller is at rest, its watches go back by this many changes of a spec or deletions, and catch up slowly. */
  | { readonly kind: "watch-rewind"; readonly behind: number }
  /** Each choice picks one of the writes that are in flight together. After the last, they go in the order sent. */
  | { readonly kind: "reorder"; readonly choices: readonly number[] };

/** After this many of the controller's writes, its watches break, fall silent and later end with 410, or meet other trouble. */
export interface WatchFault {
  readonly kind: "watch-drop" | "watch-skip" | ConnectionFault;
  readonly after: number;
}

/** What can go wrong during one pass of a reconciler. It is plain data, so that it shrinks and prints. */
export type Fault<Spec> = RequestFault | Interference<Spec> | PassFault | WatchFault;

const INTERFERENCES = new Set([
  "drift",
  "look-alike",
  "foreign-finalizer",
  "spec-change",
  "second-owner",
  "event",
  "time-passes",
  "pod-failure",
  "job-failure",
  "meddling",
  "delay",
]);

export function isInterference<Spec>(fault: Fault<Spec>): fault is Interference<Spec> {
  return INTERFERENCES.has(fault.kind);
}

export function passFault<Kind extends PassFault["kind"]>(
  faults: readonly Fault<unknown>[],
  kind: Kind,
): Extract<PassFault, { kind: Kind }> | undefined {
  return faults.find((fault): fault is Extract<PassFault, { kind: Kind }> => fault.kind === kind);
}

/** A propagation policy, or the deletion of the owner's namespace. */
export type Deletion = "Background" | "Foreground" | "Orphan" | "Namespace";

export type OwnerChange<Spec> = { readonly spec: Spec } | { readonly deletion: Deletion };

/** Specs that come with small changes to a spec. Most later specs of a history are then edits of the one before. */
export interface Editable<Spec> extends Arbitrary<Spec> {
  readonly edits: Arbitrary<(last: Spec) => Spec>;
  /** Each takes one thing out of a spec. Applied to all specs of a history at once, they shrink it quickly. */
  readonly reductions: readonly ((spec: Spec) => Spec)[];
}

export function isEditable<Spec>(specs: Arbitrary<Spec>): specs is Editable<Spec> {
  return "edits" in specs;
}

/** One change to the owner, and what follows it. */
export interface Round<Spec> {
  readonly change: OwnerChange<Spec>;
  /** The faults of each faulty pass. */
  readonly passes: readonly (readonly Fault<Spec>[])[];
  /** Whether the reconciler gets to finish before the next change. After the last one, it always does. */
  readonly recovers: boolean;
}

/** The life of one owner. The first round creates it. */
export type Schedule<Spec> = readonly Round<Spec>[];
