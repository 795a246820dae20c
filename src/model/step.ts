import * as t from "io-ts";
import { AnyJson, AnyObject, guard, list, oneOf, open, RefCodec, ScopeCodec, Selector, text } from "./decode/codecs.js";
import type { Json, JsonObject, Path } from "./json/json.js";
import type { Labels } from "./object.js";
import { ProblemCodec, ReadCodec, type Problem, type Read } from "./problem.js";
import type { StatusExpectation } from "./readiness.js";
import type { Ref, Scope } from "./ref.js";

/** Plain JSON. It holds the request bodies, and so the values of Secrets. */
export interface Plan {
  readonly version: 1;
  readonly manager: string;
  readonly owner: Ref;
  /** In a valid order. Any other order that respects `after` is valid too. */
  readonly steps: readonly Step[];
  /** The problems that hold steps back. Steps that do not depend on one are still in the plan. */
  readonly blocked: readonly Problem[];
  readonly notes: readonly Problem[];
  /** What the snapshot could not answer. Read these and plan again to get a fuller plan. */
  readonly reads: readonly Read[];
  /** When the earliest time that `derive` asked about will come. */
  readonly requeueAfterMs?: number;
}

/** One request, or one series of reads. `action` tells which. */
export type Step = ConfirmStep | ApplyStep | PatchStep | DeleteStep | WaitStep | VerifyStep | CallStep;
export type WriteStep = ApplyStep | PatchStep | DeleteStep;

interface StepBase {
  readonly id: string;
  readonly target: Ref;
  /** The plural under which the server serves the target's kind. When absent, `run` asks discovery. */
  readonly resource?: string;
  readonly after: readonly string[];
  readonly reason: string;
  /** Set on a write that will restart or remove running pods. */
  readonly restarts?: Restarts;
}

interface WriteBase extends StepBase {
  /** The request body, preconditions included. */
  readonly body: JsonObject;
  readonly bindings?: readonly Binding[];
  /** A digest of the target without its status. After a conflict, the write is sent again if this still matches. */
  readonly seen?: string;
  /** The places in the body that hold text which `derive` took from a Secret. */
  readonly secretPaths?: readonly Path[];
}

/** What a step does to the running pods of a workload. */
export interface Restarts {
  readonly workload: Ref;
  /** `remove`: some or all of its pods stop, and none takes their place. */
  readonly effect: "restart" | "remove";
  /** The fields whose change causes it. A workload that is deleted for good has none. */
  readonly fields: readonly string[];
}

/** A place in a body for a value that only the server knows. Several parts are joined as text. */
export interface Binding {
  readonly path: Path;
  readonly parts: readonly (string | ReplyField)[];
  /** The value is the hash of the joined parts. Their text may then let a guess of a Secret be tested. */
  readonly hashed?: boolean;
}

/** A field of `metadata` in the reply to an earlier step, or the `result` of a call, encoded for a Secret. */
export interface ReplyField {
  readonly step: string;
  readonly field: "uid" | "resourceVersion" | "generation" | "result";
}

/** One field that a write changes, for display. A Secret's values are left out, and the change marked `secret`. */
export interface Change {
  readonly op: "add" | "remove" | "replace" | "reorder";
  readonly path: string;
  readonly before?: Json;
  readonly after?: Json;
  readonly secret?: true;
}

/** Reads the owner, and stops the plan unless it is as the plan saw it. */
export interface ConfirmStep extends StepBase {
  readonly action: "confirm";
  readonly fence: Fence;
  /** The owner as the caller gave it, when the snapshot did not hold it. */
  readonly assumed?: JsonObject;
}

/** What the owner must still look like. If it does not, the plan is out of date. */
export interface Fence {
  readonly uid: string;
  readonly deleting: boolean;
  readonly generation?: number;
  /** For an owner without a generation. */
  readonly resourceVersion?: string;
  /** A digest of the inventory and the finalizer. */
  readonly records: string;
}

/** A forced server-side apply: of a new object, of an existing one, or of the owner's status. */
export interface ApplyStep extends WriteBase {
  readonly action: "create" | "update" | "status";
  readonly changes: readonly Change[];
}

/** A JSON merge patch. */
export interface PatchStep extends WriteBase {
  readonly action: "patch";
  readonly purpose: "widen" | "narrow" | "fold" | "clear" | "release" | "contribute" | "record";
  /** Set when the patch goes to the status subresource. */
  readonly subresource?: "status";
  readonly changes: readonly Change[];
}

export interface DeleteStep extends WriteBase {
  readonly action: "delete";
  /** The body of the object that will replace this one. The delete is sent only if a dry run accepts it. */
  readonly replacement?: JsonObject;
  /** The delete waits while such pods name the target, if pods may be listed. `ownerless` includes those that are `stopping`. */
  readonly afterPods?: "stopping" | "ownerless" | "any" | undefined;
}

/**
 * Reads the target until it is ready (for a CRD, established), or until the object with `uid` is gone. With `stopped` it
 * lists `pods` until none runs. If it may not list them, it does not wait.
 */
export interface WaitStep extends StepBase {
  readonly action: "wait";
  readonly until: "established" | "ready" | "gone" | "stopped";
  readonly uid?: string;
  readonly expectsStatus?: StatusExpectation;
  /** The labels of the pods, which are in the target's namespace. */
  readonly pods?: Labels;
  /** The places in the target that hold text from a Secret. */
  readonly secretPaths?: readonly Path[];
}

/** Reads `scope` from the server, and stops its dependents if it holds an object that the plan did not account for. */
export interface VerifyStep extends StepBase {
  readonly action: "verify";
  readonly scope: Scope;
  readonly accounted: readonly {
    readonly name: string;
    readonly namespace?: string;
    readonly resourceVersion?: string;
  }[];
  /** Each of `accounted` must be there too, in its namespace. */
  readonly exact?: boolean;
}

/** Calls the function `name` of the option `calls`. The target is the owner. */
export interface CallStep extends StepBase {
  readonly action: "call";
  readonly name: string;
  /** What the function is given. A call of `finalize` has none. */
  readonly argument?: { readonly id: string; readonly input?: Json | undefined; readonly value?: Json | undefined };
  /** The function that will undo the call. If the option `calls` lacks that function, the call is not made. */
  readonly undo?: string;
  /** Values of Secrets that the function may have read, to be masked if it fails. */
  readonly secretTexts?: readonly string[];
  /** It was tried with this input before, so the backoff after a failure applies. */
  readonly repeats?: boolean;
}

export function isWrite(step: Step): step is WriteStep {
  return "body" in step;
}

/** Whether the step, or the task that has it, undoes a call. */
export function isUndo({ id }: { readonly id: string }): boolean {
  return id.startsWith("call:undo/");
}

const base = { id: t.string, target: RefCodec, after: list(t.string), reason: t.string };
const resource = text("a plural such as configmaps", /^[a-z][a-z0-9-]*$/);

const MAX_INDEX = 65_535;
const Segment = guard("a field name or a list index", (value): value is string | number =>
  typeof value === "number" ? Number.isInteger(value) && value >= 0 && value <= MAX_INDEX : typeof value === "string",
);

const BindingCodec = open(
  {
    path: list(Segment),
    parts: list(
      t.union([t.string, t.type({ step: t.string, field: oneOf("uid", "resourceVersion", "generation", "result") })]),
    ),
  },
  { hashed: t.boolean },
);
const restarts = t.type({ workload: RefCodec, effect: oneOf("restart", "remove"), fields: list(t.string) });
const write = { resource, bindings: list(BindingCodec), seen: t.string, secretPaths: list(list(Segment)), restarts };

const changes = list(
  t.intersection([
    t.type({ op: oneOf("add", "remove", "replace", "reorder"), path: t.string }),
    t.partial({ before: AnyJson, after: AnyJson, secret: t.literal(true) }),
  ]),
);

const FenceCodec = t.intersection([
  t.type({ uid: t.string, deleting: t.boolean, records: t.string }),
  t.partial({ generation: t.number, resourceVersion: t.string }),
]);

const variant = <A extends Step["action"], R extends t.Props, O extends t.Props>(action: A, required: R, optional: O) =>
  t.intersection([t.type({ action: t.literal(action), ...base }), t.type(required), t.partial(optional)]);

const StepCodec: t.Type<Step> = t.union(
  [
    variant("confirm", { fence: FenceCodec }, { resource, assumed: AnyObject }),
    variant("create", { body: AnyObject, changes }, write),
    variant("update", { body: AnyObject, changes }, write),
    variant("status", { body: AnyObject, changes }, write),
    variant(
      "patch",
      {
        body: AnyObject,
        changes,
        purpose: oneOf("widen", "narrow", "fold", "clear", "release", "contribute", "record"),
      },
      { ...write, subresource: t.literal("status") },
    ),
    variant(
      "delete",
      { body: AnyObject },
      { ...write, replacement: AnyObject, afterPods: oneOf("stopping", "ownerless", "any") },
    ),
    variant(
      "wait",
      { until: oneOf("established", "ready", "gone", "stopped") },
      {
        resource,
        uid: t.string,
        expectsStatus: t.union([t.boolean, t.literal("any")]),
        pods: Selector,
        secretPaths: write.secretPaths,
      },
    ),
    variant(
      "verify",
      {
        scope: ScopeCodec,
        accounted: list(
          t.intersection([t.type({ name: t.string }), t.partial({ namespace: t.string, resourceVersion: t.string })]),
        ),
      },
      { resource, exact: t.boolean },
    ),
    variant(
      "call",
      { name: t.string },
      {
        resource,
        argument: open({ id: t.string }, { input: AnyJson, value: AnyJson }),
        undo: t.string,
        secretTexts: list(t.string),
        repeats: t.boolean,
      },
    ),
  ],
  "a step",
);

export const PlanCodec: t.Type<Plan> = t.type(
  {
    version: t.literal(1, "plan version 1"),
    manager: t.string,
    owner: RefCodec,
    steps: list(StepCodec),
    blocked: list(ProblemCodec),
    notes: list(ProblemCodec),
    reads: list(ReadCodec),
  },
  "a plan",
);
