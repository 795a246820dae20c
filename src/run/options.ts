import * as t from "io-ts";
import { Callback, guard, list, RefCodec } from "../model/decode/codecs.js";
import { Duration } from "../model/desired.js";
import { isObject } from "../model/json/json.js";
import type { CallArgument } from "../model/live.js";
import type { Outcome } from "../model/outcome.js";
import { Instant, type PlanOptions } from "../model/plan-options.js";
import { ProblemCodec, type Problem } from "../model/problem.js";
import type { Ref } from "../model/ref.js";
import type { Step } from "../model/step.js";
import type { Snapshot } from "../snapshot/snapshot.js";

/** How one step ended. It holds no request body, so it is safe to log. */
export interface StepEvent {
  readonly id: string;
  readonly action: Step["action"];
  readonly target: Ref;
  readonly reason: string;
  /** `stale`: the cluster was not as the plan saw it. `skipped`: a step that it depends on was not done. */
  readonly result: "done" | "stale" | "failed" | "skipped";
  readonly problem?: Problem;
  /** How many of this plan's steps have ended, this one included. */
  readonly ended: number;
  readonly total: number;
}

// A method's parameter is compared both ways, so a function may declare the types of its own input and value.
type CallFunction = { of(call: CallArgument): unknown }["of"];

/** The options of `run`. */
export interface RunOptions extends Pick<PlanOptions, "readiness"> {
  /** Ends the pass with `retry`. Default: none. */
  readonly signal?: AbortSignal;
  /** Requests in flight at once. Default: 8. */
  readonly concurrency?: number;
  /** How long one step may wait before the outcome is `waiting`. Default: 10 s for a CRD, otherwise 2 s. */
  readonly waitMs?: number;
  /** How long to wait for `send`, or for the function of a call, before it is aborted. Default: 60 s. */
  readonly requestTimeoutMs?: number;
  /** The functions for the calls that the spec names. Each must bear being called twice. Default: none. */
  readonly calls?: Readonly<Record<string, CallFunction>>;
  /** Called once for each step, when it ends. Default: none. */
  readonly onStep?: (event: StepEvent) => void;
  /** For a virtual clock. Default: a timer. */
  readonly sleep?: (ms: number) => void | Promise<void>;
}

/** The options of `reconcile`. */
export interface ReconcileOptions extends RunOptions, Omit<PlanOptions, "now"> {
  /** Default: the platform's secure random bytes. */
  readonly entropy?: Uint8Array | string;
  /** Default: the system's clock. */
  readonly now?: Date | number | string | (() => Date | number | string);
  /** What is known already, as from informers. Only what it does not cover is read. Default: nothing. */
  readonly snapshot?: Snapshot;
  /** The owner's last outcome. If `snapshot` lags behind its writes, those objects are read again, and a call that failed keeps its backoff. Default: none. */
  readonly previous?: Outcome | undefined;
  /** Plans that one call may run before it gives `retry`. Default: 8. */
  readonly maxPlans?: number;
}

const Count = guard("a number from 1 up", (value): value is number => typeof value === "number" && value >= 1);
const Writes = list(t.type({ target: RefCodec }, "a write"));

export const OptionsCodec: t.Mixed = t.partial(
  {
    signal: guard("an AbortSignal", (value): value is unknown => isObject(value) && "addEventListener" in value),
    concurrency: Count,
    maxPlans: Count,
    waitMs: Duration,
    requestTimeoutMs: Duration,
    onStep: Callback,
    calls: t.record(t.string, Callback, "functions by name"),
    sleep: Callback,
    now: guard(
      "a time, or a function that returns one",
      (value): value is unknown => Instant.is(value) || Callback.is(value),
    ),
    previous: t.intersection(
      [
        t.type({ writes: Writes }),
        t.partial({
          unseen: Writes,
          backoff: list(t.type({ step: t.string, failures: t.number, until: t.number, problem: ProblemCodec })),
        }),
      ],
      "an outcome",
    ),
  },
  "an object",
);
