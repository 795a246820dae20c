// One watch of the controller's, which the check can hold back, break and mislead.
import { listAt, parseJson, stringAt, type JsonObject } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { Request } from "../../../model/send.js";
import type { Cluster } from "../../cluster/types.js";

const EXPIRED = {
  kind: "Status",
  apiVersion: "v1",
  status: "Failure",
  reason: "Expired",
  code: 410,
  message: "too old resource version",
};
const WATCH_ONLY = /(?<=[?&])(?:watch|resourceVersion(?:Match)?|sendInitialEvents|limit)=[^&]*&?/g;

export class Watch {
  /** While stalled, it passes on nothing that the cluster sends. */
  isStalled = false;
  readonly request: Request;
  /** Lines, and then an error or `null` for the end. */
  readonly #outgoing: (string | Error | null)[] = [];
  #shown: ReadonlyMap<string, JsonObject> | undefined;
  wake = (): void => {};

  constructor(request: Request, source: AsyncIterable<string | Uint8Array>) {
    this.request = request;
    request.signal?.addEventListener("abort", () => this.wake());
    void this.#relay(source as AsyncIterable<string>);
  }

  /** Nothing is sent unless `isOpen`. Call `wake` when that changes. */
  async *lines(isOpen: () => boolean, sent: () => void): AsyncIterable<string> {
    while (!this.request.signal?.aborted) {
      const next = isOpen() ? this.#outgoing.shift() : undefined;
      if (next === undefined) await new Promise<void>((resolve) => (this.wake = resolve));
      else {
        sent();
        if (next === null) return;
        if (typeof next !== "string") throw next;
        yield next;
      }
    }
  }

  stall(): void {
    this.isStalled = true;
    this.#outgoing.length = 0;
  }

  break(): void {
    this.stall();
    this.#push(new Error("the connection was reset"));
  }

  expire(): void {
    this.#event("ERROR", EXPIRED);
    this.#push(null);
  }

  /** Sends the events that take its client from what it has, at first `present`, to `other`. */
  show(other: Cluster, present: Cluster): void {
    const [before, after] = [this.#shown ?? this.#objectsOf(present), this.#objectsOf(other)];
    this.#shown = after;
    const version = (object: JsonObject | undefined): string | undefined =>
      stringAt(object, "metadata", "resourceVersion");
    for (const [uid, object] of before) if (!after.has(uid)) this.#event("DELETED", object);
    for (const [uid, object] of after)
      if (version(object) !== version(before.get(uid))) this.#event(before.has(uid) ? "MODIFIED" : "ADDED", object);
  }

  #objectsOf(cluster: Cluster): ReadonlyMap<string, JsonObject> {
    const list = parseJson(
      cluster.handle({ ...this.request, path: this.request.path.replaceAll(WATCH_ONLY, "") }).body,
    );
    const type = { apiVersion: stringAt(list, "apiVersion"), kind: stringAt(list, "kind")?.replace(/List$/, "") };
    return new Map(
      (listAt(list, "items") as ApiObject[]).map((item) => [item.metadata.uid ?? "", { ...type, ...item }]),
    );
  }

  async #relay(source: AsyncIterable<string>): Promise<void> {
    for await (const line of source) if (!this.isStalled) this.#push(line);
    if (!this.isStalled) this.#push(null);
  }

  #event(type: string, object: JsonObject): void {
    this.#push(`${JSON.stringify({ type, object })}\n`);
  }

  #push(item: string | Error | null): void {
    this.#outgoing.push(item);
    this.wake();
  }
}
