import { isNonEmpty } from "fp-ts/lib/ReadonlyArray.js";
import * as t from "io-ts";
import { explainErrors } from "../explain/index.js";
import {
  ApiVersion,
  Callback,
  guard,
  KindName,
  list,
  Name,
  Namespace,
  open,
  Selector,
  struct,
  text,
} from "../model/decode/codecs.js";
import { decode, errorsOf, type InputError } from "../model/decode/input-error.js";
import { Count } from "../model/desired.js";
import { unknownOptionErrors } from "../model/option-names.js";
import { isObject, own, type JsonObject } from "../model/json/json.js";
import { hasLabels } from "../model/object.js";
import { groupOf } from "../model/ref.js";
import { OptionsCodec } from "../run/options.js";
import { JITTER, timesOf } from "./election.js";
import type { ControllerOptions, Options, OwnerKind } from "./types.js";

const Place = t.intersection([Namespace, text("a namespace", /./)]);
const Index = guard(
  "a whole number from 0 up",
  (value): value is number => Number.isInteger(value) && Number(value) >= 0,
);

const Time = guard("milliseconds above 0", (value): value is number => Number.isFinite(value) && Number(value) > 0);

export const WORKERS = 8;

const KIND = { kind: open({ apiVersion: ApiVersion, kind: KindName }, { check: Callback }), render: Callback };
const OF_KIND = { calls: t.record(t.string, Callback, "functions by name"), selector: Selector };
const SHARED = {
  lease: struct(
    { namespace: Place, name: Name },
    { identity: text("a name", /./), durationMs: Time, renewDeadlineMs: Time, retryMs: Time },
  ),
  shard: struct({ index: Index, count: Count }, {}),
  namespaces: list(Place),
  workers: Count,
  maxRestarting: Count,
  options: OptionsCodec,
  events: t.boolean,
  onOutcome: Callback,
  log: Callback,
  clock: open({ now: Callback, after: Callback }, {}),
};
const OneKind: t.Mixed = struct({ ...KIND, send: Callback }, { ...OF_KIND, ...SHARED });
const ManyKinds: t.Mixed = struct({ kinds: list(struct(KIND, OF_KIND)), send: Callback }, SHARED);

/** Returns the options in the form for several kinds. Throws a `TypeError` that names the `caller` if they are wrong. */
export function checkOptions(given: unknown, caller: "startController" | "previewController"): Options {
  const hasMany = isObject(given) && "kinds" in given;
  const refuse = (errors: readonly InputError[]): void => {
    if (isNonEmpty(errors)) throw new TypeError(`${caller}:\n${explainErrors(errors)}`);
  };
  refuse(errorsOf(decode(hasMany ? ManyKinds : OneKind, given, "options")));
  const options = hasMany ? (given as unknown as Options) : asManyKinds(given as ControllerOptions);
  refuse([
    ...(caller === "startController" ? runningErrors(options) : []),
    ...sharedErrors(options),
    ...kindErrors(options.kinds),
  ]);
  return options;
}

function asManyKinds({ kind, render, calls, selector, ...shared }: ControllerOptions): Options {
  return { ...shared, kinds: [{ kind, render, calls, selector }] };
}

function invalidIf(isWrong: boolean | undefined, field: string, cause: string, remedy: string): InputError[] {
  return isWrong ? [{ code: "invalid", at: ["options"], field, cause, remedy }] : [];
}

function runningErrors({ send, lease }: Options): InputError[] {
  const { durationMs, renewDeadlineMs, retryMs } = timesOf(lease);
  const streaming =
    "Use that of fromKubeConfig, fromFetch or createCluster. If you wrap one, copy its `stream` onto the wrapper.";
  return [
    ...invalidIf(typeof send.stream !== "function", "send", "it cannot stream a watch", streaming),
    ...invalidIf(
      durationMs <= renewDeadlineMs,
      "lease.renewDeadlineMs",
      "it is not below `durationMs`, so two replicas could lead at once",
      `Keep it below ${durationMs}.`,
    ),
    ...invalidIf(
      renewDeadlineMs <= JITTER * retryMs,
      "lease.retryMs",
      "it leaves no time to renew before `renewDeadlineMs`",
      `Keep it below ${Math.floor(renewDeadlineMs / JITTER)}.`,
    ),
  ];
}

function sharedErrors({ shard, namespaces, kinds, options }: Options): InputError[] {
  const misplaced = ["maxRestarting", "turn"].filter(
    (name) => own(options as JsonObject | undefined, name) !== undefined,
  );
  return [
    ...misplaced.flatMap((name) =>
      invalidIf(
        true,
        `options.${name}`,
        "the controller sets it for each pass",
        name === "turn" ? "Remove it." : "Move it out of `options`.",
      ),
    ),
    ...invalidIf(shard && shard.index >= shard.count, "shard.index", "it is not below `count`", "Count shards from 0."),
    ...invalidIf(namespaces?.length === 0, "namespaces", "it is empty", "Leave it out to serve the whole cluster."),
    ...invalidIf(kinds.length === 0, "kinds", "it is empty", "List at least one kind."),
    ...unknownOptionErrors(options, "options.options"),
  ];
}

function kindErrors(kinds: readonly OwnerKind[]): InputError[] {
  return kinds.flatMap(({ kind: { apiVersion, kind }, selector }, index) => {
    const earlier = kinds
      .slice(0, index)
      .filter((each) => each.kind.kind === kind && groupOf(each.kind.apiVersion) === groupOf(apiVersion));
    return [
      ...invalidIf(
        earlier.some((each) => each.kind.apiVersion !== apiVersion),
        `kinds[${index}].kind.apiVersion`,
        `an earlier entry serves ${kind} in another version`,
        "Use one version for each kind.",
      ),
      ...invalidIf(
        earlier.some((each) => hasLabels(selector, each.selector ?? {})),
        `kinds[${index}]`,
        `an earlier entry serves every ${kind} that this one would`,
        "Remove one of them, or put the one with the narrower `selector` first.",
      ),
    ];
  });
}
