// What can go wrong with a controller's lists and watches, apart from the objects that they show.
import { parseJson, stringAt, type JsonObject } from "../../model/json/json.js";
import type { Reply, Request, Send, StreamedReply } from "../../model/send.js";

export const CONNECTION_FAULTS = [
  "watch-error",
  "watch-cut",
  "watch-throttled",
  "continue-expired",
  "etcd-restored",
] as const;

export type ConnectionFault = (typeof CONNECTION_FAULTS)[number];

export const isConnectionFault = (name: string): name is ConnectionFault =>
  (CONNECTION_FAULTS as readonly string[]).includes(name);

const STORIES: Readonly<Record<ConnectionFault, string>> = {
  "watch-error": "its watches end with 500, and go on doing so until it lists",
  "watch-cut": "a proxy begins to cut its watches",
  "watch-throttled": "its watches break, and the next ones get 429",
  "continue-expired": "its watches end with 410, and so does each second page of a list",
  "etcd-restored": "etcd is restored, so its watches start from versions that are yet to come",
};

/** How many further watches of one collection a fault lasts for. */
const REPEATS = 3;
const CUT_AFTER_S = "5";
const RETRY_AFTER_S = 2;
/** The store had come this far when it was lost. The writes after the backup were all to other people's objects. */
const LOST_VERSION = "1000000000";
const EXPIRED_TOKEN = "expired";

const status = (code: number, reason: string, details?: JsonObject): JsonObject => ({
  kind: "Status",
  apiVersion: "v1",
  status: "Failure",
  code,
  reason,
  message: reason,
  details,
});
const line = (type: string, object: JsonObject): string => `${JSON.stringify({ type, object })}\n`;
const INTERNAL = line("ERROR", status(500, "InternalError"));

/** A collection, with its selector and the form in which it is asked for. */
function collectionOf({ path, headers }: Request): string {
  const [route, query] = [path.split("?")[0], queryOf(path)];
  const isPartial = Object.values(headers).some((value) => value.includes("PartialObjectMetadata"));
  return [route, query.get("labelSelector"), query.get("fieldSelector"), isPartial].join(" ");
}

const queryOf = (path: string): URLSearchParams => new URLSearchParams(path.split("?")[1]);

function withParameter(request: Request, name: string, value: string): Request {
  const query = queryOf(request.path);
  query.set(name, value);
  return { ...request, path: `${request.path.split("?")[0]}?${query.toString()}` };
}

async function* lines(...all: readonly string[]): AsyncIterable<string> {
  yield* all;
}

/** Stands between one life of a controller and its cluster. It changes nothing until `begin` is called. */
export class ConnectionTrouble {
  /** The open watches, each with the way to end it. */
  readonly #open = new Map<Request, (fault: ConnectionFault) => void>();
  /** By collection. */
  readonly #lasting = new Map<string, { readonly fault: ConnectionFault; left: number }>();

  /** Returns what has happened, for the log. */
  begin(fault: ConnectionFault): string {
    for (const [request, end] of this.#open) {
      this.#lasting.set(collectionOf(request), { fault, left: REPEATS });
      end(fault);
    }
    return STORIES[fault];
  }

  around(send: Send): Send {
    const { stream } = send as Required<Send>;
    return Object.assign((request: Request) => this.#send(request, send), {
      stream: (request: Request) => this.#watch(request, stream),
    });
  }

  async #send(request: Request, send: Send): Promise<Reply> {
    const [query, collection] = [queryOf(request.path), collectionOf(request)];
    if (query.get("continue") === EXPIRED_TOKEN) return { status: 410, body: JSON.stringify(status(410, "Expired")) };
    const fault = request.method === "GET" ? this.#lasting.get(collection)?.fault : undefined;
    const reply = await send(request);
    if (fault === undefined || reply.status !== 200) return reply;
    if (fault === "continue-expired" && query.has("limit")) {
      const list = parseJson(reply.body) as JsonObject;
      const metadata = { resourceVersion: stringAt(list, "metadata", "resourceVersion"), continue: EXPIRED_TOKEN };
      return { ...reply, body: JSON.stringify({ ...list, metadata, items: [] }) };
    }
    if (fault === "watch-error" || fault === "continue-expired") this.#lasting.delete(collection);
    return reply;
  }

  async #watch(given: Request, stream: Required<Send>["stream"]): Promise<StreamedReply> {
    const lasting = this.#lasting.get(collectionOf(given));
    const query = queryOf(given.path);
    // Such a watch begins with a list.
    if (query.get("sendInitialEvents") === "true") this.#lasting.delete(collectionOf(given));
    else if (lasting?.fault === "watch-error") return { status: 200, body: lines(INTERNAL) };
    const fault = lasting && lasting.left-- > 0 ? lasting.fault : undefined;
    if (fault === "watch-throttled") {
      const refusal = status(429, "TooManyRequests", { retryAfterSeconds: RETRY_AFTER_S });
      return { status: 429, headers: { "retry-after": String(RETRY_AFTER_S) }, body: lines(JSON.stringify(refusal)) };
    }

    const isAhead = query.get("resourceVersion") === LOST_VERSION;
    const timed = fault === "watch-cut" ? withParameter(given, "timeoutSeconds", CUT_AFTER_S) : given;
    const ended = new AbortController();
    const signal = AbortSignal.any([ended.signal, ...(given.signal ? [given.signal] : [])]);
    const reply = await stream({ ...(isAhead ? withParameter(timed, "resourceVersion", "") : timed), signal });
    if (reply.status !== 200) return reply;
    const watch = { ending: fault === "watch-cut" ? fault : undefined } as { ending?: ConnectionFault };
    this.#open.set(given, (ending) => ((watch.ending = ending), ended.abort()));
    return { ...reply, body: this.#relay(given, reply.body, isAhead, watch) };
  }

  /** As on a real server, a watch from a version that is yet to come brings nothing until its timeout. */
  async *#relay(
    request: Request,
    body: AsyncIterable<string>,
    isAhead: boolean,
    watch: { ending?: ConnectionFault },
  ): AsyncIterable<string> {
    try {
      for await (const each of body) if (!isAhead) yield each;
    } finally {
      this.#open.delete(request);
    }
    if (watch.ending === "watch-error") yield INTERNAL;
    else if (watch.ending === "continue-expired") yield line("ERROR", status(410, "Expired"));
    else if (watch.ending === "etcd-restored") yield line("BOOKMARK", { metadata: { resourceVersion: LOST_VERSION } });
    else if (watch.ending !== undefined) throw new Error("the connection was reset");
  }
}
