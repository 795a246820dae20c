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
  struct,
  text,
} from "../model/decode/codecs.js";
import { decode, errorsOf, type InputError } from "../model/decode/input-error.js";
import { Count } from "../model/desired.js";
import { unknownOptionErrors } from "../model/option-names.js";
import { OptionsCodec } from "../run/options.js";
import type { Options } from "./types.js";

const Place = t.intersection([Namespace, text("a namespace", /./)]);
const Index = guard(
  "a whole number from 0 up",
  (value): value is number => Number.isInteger(value) && Number(value) >= 0,
);

const Codec: t.Mixed = struct(
  { kind: open({ apiVersion: ApiVersion, kind: KindName }, {}), render: Callback, send: Callback },
  {
    lease: struct({ namespace: Place, name: Name }, { identity: text("a name", /./) }),
    shard: struct({ index: Index, count: Count }, {}),
    namespaces: list(Place),
    workers: Count,
    calls: t.record(t.string, Callback, "functions by name"),
    options: OptionsCodec,
    events: t.boolean,
    onOutcome: Callback,
    log: Callback,
    clock: open({ now: Callback, after: Callback }, {}),
  },
);

export function checkOptions(options: Options): void {
  const invalid = (field: string, cause: string, remedy: string): InputError[] => [
    { code: "invalid", at: ["options"], field, cause, remedy },
  ];
  const errors = [...errorsOf(decode(Codec, options, "options"))];
  if (errors.length === 0) {
    const { send, shard, namespaces } = options;
    const remedy =
      "Use that of fromKubeConfig, fromFetch or createCluster. If you wrap one, copy its `stream` onto the wrapper.";
    if (typeof send.stream !== "function") errors.push(...invalid("send", "it cannot stream a watch", remedy));
    if (shard && shard.index >= shard.count)
      errors.push(...invalid("shard.index", "it is not below `count`", "Count shards from 0."));
    if (namespaces?.length === 0)
      errors.push(...invalid("namespaces", "it is empty", "Leave it out to serve the whole cluster."));
    errors.push(...unknownOptionErrors(options.options, "options.options"));
  }
  if (isNonEmpty(errors)) throw new TypeError(`startController:\n${explainErrors(errors)}`);
}
