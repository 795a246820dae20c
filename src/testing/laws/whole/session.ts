// The connection between one life of a controller and one world. It hears nothing while the check is busy elsewhere.
import { parseJson } from "../../../model/json/json.js";
import type { Reply, Request, Send, StreamedReply } from "../../../model/send.js";
import { ConnectionTrouble } from "../../faults/connection.js";
import { oneAtATime } from "../../faults/one-at-a-time.js";
import { differences } from "../differences.js";
import { noteUnmodelled, type Requests } from "../requests.js";
import type { World } from "../world.js";
import type { Activity } from "./life.js";
import { Watch } from "./watch.js";

export const CHATTER =
  /^\/(?:api\/v1|apis\/(?:events|coordination)\.k8s\.io\/v1)\/namespaces\/[^/]+\/(?:events|leases)(?:[/?]|$)/;

export const routeOf = ({ method, path }: Request): string => `${method} ${path.split("?")[0]}`;
const never = (): Promise<never> => new Promise(() => undefined);

export class Session<Spec> implements Activity {
  messages = 0;
  /** Its writes that changed more than a time. */
  changes = 0;
  isCutOff = false;
  /** While set, the events of its watches wait. */
  holdsEvents = false;
  readonly toRetry = new Set<string>();
  readonly watches = new Set<Watch>();
  /** A law that a request broke. */
  broken: unknown;
  readonly world: World<Spec>;
  /** The watches, and those that have yet to tell of their end. */
  readonly #streams = new Set<Watch>();
  readonly #ended = new AbortController();
  #requests: Requests<Spec> | undefined;
  #afterWrite = (): void => {};
  #waiting: (() => void)[] = [];
  #burst = { atMs: 0, count: 0 };

  readonly #maxBurst: number;

  constructor(world: World<Spec>, maxBurst: number) {
    this.world = world;
    this.#maxBurst = maxBurst;
  }

  readonly trouble = new ConnectionTrouble();
  readonly send: Send = this.trouble.around(
    Object.assign(
      oneAtATime((request) => this.#serve(request)),
      { stream: (request: Request) => this.#watch(request) },
    ),
  );

  open(requests: Requests<Spec>, afterWrite: () => void): void {
    [this.#requests, this.#afterWrite] = [requests, afterWrite];
    for (const resume of this.#waiting.splice(0)) resume();
    for (const watch of this.#streams) watch.wake();
  }

  pause(): void {
    this.#requests = undefined;
  }

  end(): void {
    this.pause();
    this.#ended.abort();
  }

  /** The controller now has to watch again. */
  close(watch: Watch, how: "break" | "expire"): void {
    this.watches.delete(watch);
    this.toRetry.add(routeOf(watch.request));
    watch[how]();
  }

  async #admit(request: Request): Promise<Requests<Spec>> {
    while (this.#requests === undefined) await new Promise<void>((resume) => this.#waiting.push(resume));
    const atMs = this.world.nowMs;
    this.#burst = { atMs, count: atMs === this.#burst.atMs ? this.#burst.count + 1 : 1 };
    if (this.#burst.count > this.#maxBurst)
      return this.#stop(this.world.violation("converges", `It sent ${this.#maxBurst} requests without a pause.`));
    this.messages++;
    this.toRetry.delete(routeOf(request));
    return this.#requests;
  }

  async #serve(request: Request): Promise<Reply> {
    const { world } = this;
    const requests = await this.#admit(request);
    if (CHATTER.test(request.path)) {
      if (request.path.includes("/events")) world.witness?.eventSent(parseJson(request.body ?? ""));
      return world.cluster.handle(request);
    }
    const before = world.cluster.checkpoint().history.latest;
    const reply = await requests.serve(request).catch((error: unknown) => this.#stop(error));
    if (requests.crashed) return this.#stop(undefined);
    for (let link = world.cluster.checkpoint().history.latest; link && link !== before; link = link.earlier) {
      const [left, right] = [link.change.before, link.change.after].map((value) => ({ path: [], value }));
      if (left && right && !differences(left, right, new Map()).next().done) this.changes++;
    }
    if (request.method !== "GET") this.#afterWrite();
    const isExpected = reply?.status === (request.method === "POST" ? 409 : 404);
    if (reply === undefined || (reply.status >= 400 && !isExpected)) this.toRetry.add(routeOf(request));
    if (reply === undefined) throw new Error("the connection was lost");
    return reply;
  }

  async #watch(request: Request): Promise<StreamedReply> {
    await this.#admit(request);
    const signal = AbortSignal.any([this.#ended.signal, ...(request.signal ? [request.signal] : [])]);
    const { status, body } = await (this.world.cluster.send as Required<Send>).stream({ ...request, signal });
    if (status === 501) for await (const line of body) noteUnmodelled(this.world, request, { status, body: line });
    if (status !== 200) return { status, body };
    const watch = new Watch(request, body);
    this.watches.add(watch);
    this.#streams.add(watch);
    return { status, body: this.#lines(watch) };
  }

  async *#lines(watch: Watch): AsyncIterable<string> {
    try {
      yield* watch.lines(
        () => this.#requests !== undefined && !this.holdsEvents,
        () => this.messages++,
      );
    } finally {
      this.watches.delete(watch);
      this.#streams.delete(watch);
    }
  }

  /** A controller that has crashed, or has broken a law, is never answered again. */
  #stop(broken: unknown): Promise<never> {
    this.broken ??= broken;
    this.isCutOff = true;
    this.pause();
    return never();
  }
}
