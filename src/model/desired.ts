import * as t from "io-ts";
import {
  AnyJson,
  ApiVersion,
  Callback,
  closed,
  guard,
  KindName,
  LabelKey,
  list,
  Name,
  Namespace,
  oneOf,
  open,
  RefCodec,
  Selector,
  struct,
  text,
} from "./decode/codecs.js";
import { isEmpty, isObject, type Json } from "./json/json.js";
import type { Call, Hold, Live, Refusal } from "./live.js";
import type { ApiObject, KubeObject, Labels } from "./object.js";
import type { Problem } from "./problem.js";
import type { Readiness, Unready } from "./readiness.js";
import type { Ref } from "./ref.js";
import type { AnyStatus, StatusValue, Typed } from "./typed.js";

/** Everything that one owner wants. Whatever it wanted before and does not name here is removed. */
export interface Desired<Owner = KubeObject, Status = AnyStatus> {
  /** The one field manager of every write. */
  readonly manager: string;
  /** The live object being reconciled, as the caller saw it. One without a `uid` is created if it is absent. */
  readonly owner: Owner;
  /** Manifests, in any order. Fragments of one object are merged, and may describe the owner itself. */
  readonly objects: readonly KubeObject[];
  /** More objects, holds, refusals and calls, as a pure function of the cluster. It is called for each plan. Default: none. */
  readonly derive?: DeriveFunction<Owner>;
  /** Members that are updated and pruned a few at a time. Default: none. */
  readonly rollouts?: readonly Rollout[];
  /** What has to happen when the owner is deleted, before any member goes. Default: nothing. */
  readonly finalize?: Finalize;
  /** Write nothing but the status. Default: false. */
  readonly paused?: boolean | undefined;
  /** For objects that name none. Default: the owner's. */
  readonly namespace?: string;
  /** The owner's whole status: an object, fragments to merge, or a pure function. Default: it is left alone. */
  readonly status?: StatusValue<Status> | StatusFunction<Owner, Status>;
  /** Adds `observedGeneration` and the Ready, Reconciling and Stalled conditions to the status. Default: false. */
  readonly standardConditions?: boolean;
  /** Former managers: all their fields become ours, and are removed unless wanted. Default: none. */
  readonly retire?: readonly string[];
  /** Managers that lose only the fields we write. Default: none. */
  readonly takeOver?: readonly string[];
  /** Our entries in other people's lists. Default: none. */
  readonly contributions?: readonly Contribution[];
  /** Workloads to roll when other objects change. Default: none. */
  readonly stamps?: readonly Stamp[];
  /** Labelled leftovers from before kubeplan, to be deleted unless they are wanted. Default: none. */
  readonly sweep?: readonly Selection[];
  /** Default: nothing is adopted or recreated. */
  readonly policy?: Policy;
}

// A method's parameter is compared both ways, so a `Desired<App>` can go wherever a plain `Desired` can.
type StatusFunction<Owner, Status> = { of(seen: Seen<Typed<Owner>>): StatusValue<Status> | undefined }["of"];

type DeriveFunction<Owner> = { of(live: Live<Typed<Owner>>): readonly (KubeObject | Hold | Refusal | Call)[] }["of"];

/** Updates, replacements and prunes of these members go in this order. */
export interface Rollout {
  readonly members: readonly Ref[];
  /** How many may be unready before a ready one has to wait. Default: 1. */
  readonly maxUnavailable?: number;
}

/** The last work of an owner. */
export interface Finalize {
  /** Created first, and awaited until they are ready. Default: none. */
  readonly objects?: readonly KubeObject[];
  /** The names of functions in the option `calls`, which are then called in this order, at least once. Default: none. */
  readonly calls?: readonly string[];
}

/** A `Desired` as functions take it. Its owner gives `status` its type, and a union of different owners still fits. */
export interface DesiredArgument<Owner, Status> extends Omit<Desired<NoInfer<Owner>, NoInfer<Status>>, "owner"> {
  readonly owner: Owner | KubeObject;
}

/** The objects of one kind that carry some labels. */
export interface Selection {
  readonly apiVersion: string;
  readonly kind: string;
  /** Default: the namespace of the desired objects. */
  readonly namespace?: string;
  readonly matchLabels: Labels;
}

/** Our entries in a list of somebody else's object. */
export interface Contribution {
  readonly target: Ref | Selection;
  readonly path: readonly string[];
  readonly entries: readonly (Json | object)[];
  /** Entries from an earlier version of the controller, which are removed unless wanted. Default: none. */
  readonly formerEntries?: readonly (Json | object)[];
}

/** Keeps a version of some objects on a workload, so that it rolls when they change. */
export interface Stamp {
  readonly from: readonly Ref[];
  readonly to: Ref;
  readonly key: string;
  /** Of a ConfigMap or a Secret, only these keys count. Default: all. */
  readonly keys?: readonly string[];
  /** Take the pods of a workload that has no stamp yet to be up to date, so that only a later change rolls it. Default: false. */
  readonly assumeCurrent?: boolean;
  /** Default: `content`. */
  readonly value?: "content" | "resourceVersion";
  /** Default: `podAnnotation`. */
  readonly at?: readonly ("annotation" | "podAnnotation" | "podLabel")[];
}

/** Choices for the whole set. An annotation on an object overrides them. */
export interface Policy {
  /** Take over wanted objects that exist and belong to no other set. Default: false. */
  readonly adopt?: boolean;
  /** Delete and create an object whose immutable fields change, unless it holds data. Default: false. */
  readonly recreate?: boolean;
  /** Let an empty `objects` prune everything. Default: false. */
  readonly allowEmpty?: boolean;
  /** What a workload does when something it refers to is absent. Default: `proceed`. */
  readonly whenMissing?: "proceed" | "hold";
  /** How long a wait lasts before it counts as blocked. Default: ten minutes. */
  readonly deadlineMs?: number;
}

/** What a status function may look at. */
export interface Seen<Owner = ApiObject> {
  readonly owner: Owner;
  /** The live object, if it is known to exist. `T` is not checked. */
  readonly get: {
    <T = ApiObject>(ref: Ref): NoInfer<T> | undefined;
    // With a second signature, a function that returns only `ApiObject` fits too, as in a test of a status function.
    <_T = ApiObject>(ref: Ref): ApiObject | undefined;
  };
  /** The live objects that are known to match, in the order of their names. `T` is not checked. */
  readonly list: Live["list"];
  /** What a call returned, if it has succeeded with this input. */
  readonly result: Live["result"];
  /** An object that this plan writes is judged as it will be after the write. */
  readonly readiness: (ref: Ref) => Readiness;
  /** The wanted objects that are not current. */
  readonly unready: readonly Unready[];
  readonly blocked: readonly Problem[];
  readonly notes: readonly Problem[];
}

export const Duration = guard("a number of milliseconds", (ms): ms is number => typeof ms === "number" && ms >= 0);
export const Count = guard(
  "a whole number from 1 up",
  (value): value is number => Number.isInteger(value) && Number(value) >= 1,
);

const Manager = text("a name of 1 to 128 printable characters", /^[^\p{C}]{1,128}$/u);

function nonEmpty<T extends object>(codec: t.Type<T>, expected: string): t.Type<T> {
  const filled = guard(expected, (value): value is T => typeof value === "object" && value !== null && !isEmpty(value));
  return t.intersection([codec, filled], expected);
}

const kind = { apiVersion: ApiVersion, kind: KindName };
// An empty selector would match everything.
const matchLabels = nonEmpty(Selector, "at least one label");
/** For a read, which may select all objects of a kind. */
export const ListCodec: t.Type<Selection> = open({ ...kind, matchLabels: Selector }, { namespace: Namespace });
const SelectionCodec = struct({ ...kind, matchLabels }, { namespace: Namespace });

const NamedCodec = struct({ ...kind, name: Name }, { namespace: Namespace, uid: t.string });
const codecOfTarget = (value: unknown): t.Mixed =>
  isObject(value) && value.matchLabels !== undefined && value.name === undefined ? SelectionCodec : NamedCodec;
// A union would report the errors of both forms, where only one was meant.
const TargetCodec = new t.Type<unknown>(
  "an object with a name or with matchLabels",
  (value): value is unknown => codecOfTarget(value).is(value),
  (value, context) => {
    const type = codecOfTarget(value);
    return type.validate(value, context.with(-1, { key: "", ...context.at(-1), type }));
  },
  t.identity,
);

/** The owner and the objects are checked one by one later, so that each error can name its object. */
export const DesiredCodec: t.Mixed = struct(
  {
    manager: Manager,
    owner: guard("the live object being reconciled", isObject),
    objects: guard("a list of manifests", Array.isArray),
  },
  {
    derive: Callback,
    rollouts: list(struct({ members: list(RefCodec) }, { maxUnavailable: Count })),
    finalize: closed({ objects: guard("a list of manifests", Array.isArray), calls: list(text("a name", /./)) }),
    paused: t.boolean,
    namespace: Namespace,
    status: guard("an object, a list of objects or a function", (value): value is unknown =>
      Array.isArray(value) ? value.every(isObject) : isObject(value) || Callback.is(value),
    ),
    standardConditions: t.boolean,
    retire: list(Manager),
    takeOver: list(Manager),
    contributions: list(
      struct(
        {
          target: TargetCodec,
          path: nonEmpty(list(t.string), "the field names that lead to a list"),
          entries: list(AnyJson),
        },
        { formerEntries: list(AnyJson) },
      ),
    ),
    stamps: list(
      struct(
        { from: nonEmpty(list(RefCodec), "at least one source"), to: RefCodec, key: LabelKey },
        {
          keys: nonEmpty(list(t.string), "at least one key"),
          assumeCurrent: t.boolean,
          value: oneOf("content", "resourceVersion"),
          at: nonEmpty(list(oneOf("annotation", "podAnnotation", "podLabel")), "at least one place"),
        },
      ),
    ),
    sweep: list(SelectionCodec),
    policy: closed({
      adopt: t.boolean,
      recreate: t.boolean,
      allowEmpty: t.boolean,
      whenMissing: oneOf("proceed", "hold"),
      deadlineMs: Duration,
    }),
  },
);
