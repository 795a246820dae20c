// Serves a watch: what has changed since a resourceVersion, and then each change as it comes.
import type { Refusal } from "../../apiserver/index.js";
import { isRefusal, refuse } from "../../apiserver/refusal.js";
import { withMetadata } from "../../model/json/copy.js";
import type { JsonObject } from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { identityOf } from "../../model/ref.js";
import type { Request, StreamedReply } from "../../model/send.js";
import type { Target } from "./addressing.js";
import { changesAfter, type Entry } from "./history.js";
import { asWatched, failure, queryOf } from "./replies.js";
import { collectionAt } from "./router.js";
import { filterOf, type ListFilter } from "./selectors.js";
import { served, type Server } from "./server.js";
import { prefixOf, select } from "./storage.js";

const BOOKMARK_EVERY_MS = 60_000;
const BOOKMARK_EVERY_CHANGES = 500;

export function openWatch(server: Server, request: Request): StreamedReply {
  const target = collectionAt(server, request);
  const filter = isRefusal(target) ? target : filterOf(queryOf(request), target.kind);
  if (!isRefusal(target) && !isRefusal(filter))
    return { status: 200, body: lines(events(server, request, target, filter)) };
  const refusal = filter as Refusal;
  return { status: refusal.status, body: lines([JSON.parse(failure(refusal).body) as JsonObject]) };
}

async function* lines(values: Iterable<JsonObject> | AsyncIterable<JsonObject>): AsyncIterable<string> {
  for await (const value of values) yield `${JSON.stringify(value)}\n`;
}

async function* events(
  server: Server,
  request: Request,
  target: Target,
  filter: ListFilter,
): AsyncIterable<JsonObject> {
  const [query, { kind, namespace }, { signal }] = [queryOf(request), target, request];
  const endsMs = server.state.clockMs + 1000 * (Number(query.get("timeoutSeconds")) || Infinity);
  let seen = Number(query.get("resourceVersion"));
  const initial = query.get("sendInitialEvents");
  if (!seen && initial === "false") seen = server.state.revision;
  if (!seen || initial === "true") {
    seen = server.state.revision;
    const existing = [...select(server.storage, prefixOf(kind, namespace || undefined))];
    for (const object of existing)
      yield* eventOf({ revision: seen, change: { before: undefined, after: object, object } }, target, filter, request);
    if (initial === "true") yield bookmark(target, request, seen, { "k8s.io/initial-events-end": "true" });
  }
  let marked = { revision: seen, clockMs: server.state.clockMs };
  while (!signal?.aborted && server.state.clockMs < endsMs) {
    const { state } = server;
    if (seen < state.history.since || seen > state.revision) {
      yield {
        type: "ERROR",
        object: JSON.parse(failure(refuse(410, "Expired", `too old resource version: ${seen}`)).body) as JsonObject,
      };
      return;
    }
    for (const entry of changesAfter(state.history, seen)) yield* eventOf(entry, target, filter, request);
    seen = state.revision;
    const isDue =
      seen - marked.revision >= BOOKMARK_EVERY_CHANGES || state.clockMs - marked.clockMs >= BOOKMARK_EVERY_MS;
    if (isDue) marked = { revision: seen, clockMs: state.clockMs };
    if (isDue && query.get("allowWatchBookmarks") === "true") yield bookmark(target, request, seen);
    if (server.state === state) await nextChange(server, signal);
  }
  // The server sends one just before the timeout, so that the next watch starts from a recent resourceVersion.
  if (!signal?.aborted && query.get("allowWatchBookmarks") === "true") yield bookmark(target, request, seen);
}

function bookmark(
  { kind: { apiVersion, kind } }: Target,
  request: Request,
  revision: number,
  annotations?: JsonObject,
): JsonObject {
  const object: JsonObject = { apiVersion, kind, metadata: { resourceVersion: String(revision), annotations } };
  return { type: "BOOKMARK", object: asWatched(object as ApiObject, request) };
}

/** An object that stops matching is reported as deleted, in its last state that matched. */
function eventOf(
  { revision, change: { before, after, object } }: Entry,
  { kind, namespace }: Target,
  filter: ListFilter,
  request: Request,
): JsonObject[] {
  const identity = identityOf(object);
  if (
    identity.kind !== kind.kind ||
    identity.group !== kind.group ||
    (namespace !== "" && identity.namespace !== namespace)
  )
    return [];
  const [was, is] = [before, after].map((each) => (each && filter.matches(each) ? each : undefined));
  const last: ApiObject | undefined = is ?? (was && withMetadata(was, { resourceVersion: String(revision) }));
  const shown = last && served(last, kind);
  return shown === undefined || isRefusal(shown)
    ? []
    : [{ type: is ? (was ? "MODIFIED" : "ADDED") : "DELETED", object: asWatched(shown, request) }];
}

function nextChange({ listeners }: Server, signal: AbortSignal | undefined): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      listeners.delete(wake);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    listeners.add(wake);
    signal?.addEventListener("abort", wake);
    if (signal?.aborted) wake();
  });
}
