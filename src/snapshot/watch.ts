// What an informer lists and watches, and what it hands over.
import { isLeft, right } from "fp-ts/lib/Either.js";
import * as t from "io-ts";
import * as codecs from "../model/decode/codecs.js";
import type { Listed } from "./coverage.js";
import { decode, type Checked } from "../model/decode/input-error.js";
import type { ApiObject } from "../model/object.js";
import { readObject } from "../model/decode/read-objects.js";
import { inOwnScope } from "./snapshot.js";

/** The objects that one informer holds. */
export interface Watch {
  readonly apiVersion: string;
  readonly kind: string;
  /** The plural for the informer's path. `watchesFor` gives it for each kind that is built in or defined. */
  readonly resource?: string | undefined;
  /** Default: all namespaces. */
  readonly namespace?: string | undefined;
  /** For an informer of one object. */
  readonly name?: string | undefined;
  /** As the server takes it, with terms of the forms `key=value` and `key`. */
  readonly labelSelector?: string | undefined;
}

export interface WatchEvent {
  /** `ADDED`, `MODIFIED`, `DELETED` or `BOOKMARK`. Clients declare it as any string. */
  readonly type: string;
  readonly object: unknown;
}

function parseSelector(selector: string): Pick<Listed, "matchLabels" | "labelKeys"> | undefined {
  const terms = selector.trim() === "" ? [] : selector.split(",").map((term) => term.trim().split(/ ?==? ?/));
  const labelKeys = terms.flatMap((term) => (term.length === 1 ? term : []));
  const pairs = terms.filter((term) => term.length === 2);
  const matchLabels: unknown = Object.fromEntries(pairs);
  const isValid =
    labelKeys.length + pairs.length === terms.length &&
    terms.every(([key]) => codecs.LabelKey.is(key)) &&
    codecs.Selector.is(matchLabels) &&
    Object.keys(matchLabels).length === pairs.length;
  return isValid ? { matchLabels, labelKeys } : undefined;
}

const WatchCodec = codecs.struct(
  { apiVersion: codecs.ApiVersion, kind: codecs.KindName },
  {
    resource: t.string,
    namespace: codecs.Namespace,
    name: codecs.Name,
    labelSelector: codecs.guard(
      'terms of the forms "key=value" and "key", separated by commas',
      (value): value is string => typeof value === "string" && parseSelector(value) !== undefined,
    ),
  },
);

export function readWatch(watch: unknown): Checked<Listed> {
  const checked = decode(WatchCodec, watch, "watch");
  if (isLeft(checked)) return checked;
  const { apiVersion, kind, namespace, name, labelSelector = "" } = checked.right;
  return right({ apiVersion, kind, namespace, name, ...parseSelector(labelSelector) });
}

const EventCodec = t.type({ type: codecs.oneOf("ADDED", "MODIFIED", "DELETED", "BOOKMARK") }, "a watch event");

/** The object that an event is about. A bookmark has none. One without a `kind` has that of the informer's scope. */
export function readEvent(event: WatchEvent, scope: Listed | undefined): Checked<ApiObject | undefined> {
  const checked = decode(EventCodec, event, "event");
  if (isLeft(checked)) return checked;
  if (checked.right.type === "BOOKMARK") return right(undefined);
  const type = scope && { apiVersion: scope.apiVersion, kind: scope.kind };
  const object = readObject(event.object, "event.object", "live", type);
  return isLeft(object) ? object : right(inOwnScope(object.right));
}
