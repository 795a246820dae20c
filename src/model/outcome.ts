import type { InputErrors } from "./decode/input-error.js";
import type { ApiObject } from "./object.js";
import type { Problem } from "./problem.js";
import type { Unready } from "./readiness.js";
import type { Ref } from "./ref.js";
import type { Plan, Step, WriteStep } from "./step.js";

/** How a pass ended. Plain JSON, and free of Secret values. */
export type Outcome = OutcomeBase &
  (
    | {
        /** Nothing is left to write. Whether workloads are ready is in `unready`. */
        readonly state: "converged";
        /** Set only if `derive` asked about a time that is still to come. */
        readonly requeueAfterMs?: number | undefined;
      }
    | {
        /** `waiting` clears with time, `blocked` when someone acts on `problems`. */
        readonly state: "waiting" | "blocked";
        readonly requeueAfterMs: number;
      }
    | {
        /** The cluster moved or did not answer. Read the owner, render and call again. */
        readonly state: "retry";
        readonly requeueAfterMs: number;
        readonly cause: string;
      }
    | {
        /** The input is wrong, and calling again with it will not help. */
        readonly state: "invalid";
        readonly requeueAfterMs?: undefined;
        readonly errors: InputErrors;
      }
  );

interface OutcomeBase {
  /** The writes that the server accepted, in the order of its replies. */
  readonly writes: readonly Written[];
  /** Earlier passes' writes that the caller's snapshot has yet to show. */
  readonly unseen?: readonly Written[];
  /** The calls that have failed. A pass that gets this outcome as `previous` makes none of them before its time. */
  readonly backoff?: readonly Backoff[];
  /** What held steps back. */
  readonly problems: readonly Problem[];
  readonly notes: readonly Problem[];
  /** The wanted objects that are not ready. Only `reconcile` knows them; `run` leaves this out. */
  readonly unready?: readonly Unready[];
}

/** What a controller would do for one owner. */
export interface OwnerPreview<Owner = ApiObject> {
  readonly owner: Owner;
  readonly outcome: Outcome;
  /** None if the render failed, or a read did. It holds request bodies, so pass it through `maskPlan` to show it. */
  readonly plan: Plan | undefined;
  /** The restarts, deletes and undos that are not in `plan` because they have to wait. They have no request bodies. */
  readonly later?: readonly Pick<Step, "action" | "target" | "reason" | "restarts">[];
  /** Each reason why more may follow than `plan` and `later` show. */
  readonly unknown?: readonly { readonly target: Ref; readonly cause: string }[];
}

export interface Written {
  readonly step: string;
  readonly action: WriteStep["action"];
  readonly target: Ref;
  /** The resourceVersion that the write replaced. A create replaces none, nor does a write that changed nothing. */
  readonly replaced?: string;
}

export interface Backoff {
  readonly step: string;
  /** In a row. */
  readonly failures: number;
  /** Epoch milliseconds. */
  readonly until: number;
  readonly problem: Problem;
}
