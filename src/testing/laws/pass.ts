// One call of the reconciler, over a network that does to it what the faults say.
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Outcome } from "../../model/outcome.js";
import { describe, refOf } from "../../model/ref.js";
import type { Reply, Request } from "../../model/send.js";
import { messageOf } from "../../model/thrown.js";
import { wireForm } from "../cluster/client.js";
import type { Change, Checkpoint, Cluster } from "../cluster/types.js";
import { conditionOf, isInterference, type Fault, type Interference } from "../faults/fault.js";
import { REFUSALS } from "../faults/refusals.js";
import { turnstile } from "../faults/turnstile.js";
import { harmDone, type Claims } from "./harmless.js";
import { checkInvariants } from "./invariants.js";
import { describeOutcome, describeRequest } from "./narration.js";
import type { Environment } from "./types.js";
import { keyOfObject, type World } from "./world.js";

export interface Setting<Spec> {
  readonly owner: ApiObject;
  readonly spec: Spec;
  /** Unknown during the fresh installs that they come from. */
  readonly claims?: Claims | undefined;
  readonly faults?: readonly Fault<Spec>[];
  readonly interfere?: (fault: Interference<Spec>) => Promise<void>;
  /** Set when `owner` is outdated: the cluster from which it was read. */
  readonly outdated?: Checkpoint | undefined;
}

export interface Ending {
  /** `retry` if the reconciler threw. */
  readonly state: Outcome["state"];
  readonly outcome: Outcome | undefined;
  readonly summary: string;
  /** The writes that it sent, whether or not they changed anything. */
  readonly writes: number;
  /** How many writes there were to choose from, each time that there was a choice. */
  readonly forks: readonly number[];
}

const MOST_REQUESTS = 5000;

export function runPass<Spec>(world: World<Spec>, setting: Setting<Spec>): Promise<Ending> {
  return new Pass(world, setting).run();
}

class Pass<Spec> {
  readonly #world: World<Spec>;
  readonly #setting: Setting<Spec>;
  readonly #faults: readonly Fault<Spec>[];
  readonly #unspent: Set<Fault<Spec>>;
  readonly #sent = { read: 0, write: 0 };
  readonly #forks: number[] = [];
  readonly #forbidden = new Set<string>();
  #laggard: Cluster | undefined;
  #over = false;
  #crashed = false;
  #abort: (error: unknown) => void = () => undefined;
  #abandon: () => void = () => undefined;

  constructor(world: World<Spec>, setting: Setting<Spec>) {
    this.#world = world;
    this.#setting = setting;
    this.#faults = setting.faults ?? [];
    this.#unspent = new Set(this.#faults);
  }

  async run(): Promise<Ending> {
    const world = this.#world;
    const { owner, interfere } = this.#setting;
    world.check.counts.passes++;
    world.controllersLag = conditionOf(this.#faults, "slow-controllers") !== undefined;
    world.settle();
    const environment = this.#environment();
    const reorder = conditionOf(this.#faults, "reorder");
    const choose = (count: number): number => (reorder?.choices[this.#forks.push(count) - 1] ?? 0) % count;
    const send = turnstile((request) => this.#serve(request), reorder && choose);

    // A reconciler may swallow what `send` throws, so a broken law goes round it.
    const result = await new Promise<{ outcome?: Outcome | void; error?: string }>((resolve, reject) => {
      [this.#abort, this.#abandon] = [reject, () => resolve({})];
      const call = async (): Promise<Outcome | void> =>
        world.check.reconcile(wireForm(owner) as ApiObject, send, environment);
      call().then(
        (outcome) => resolve({ outcome }),
        (error: unknown) => resolve({ error: messageOf(error) }),
      );
    }).finally(() => (this.#over = true));

    const outcome = result.outcome?.state === undefined ? undefined : result.outcome;
    const summary = result.error === undefined ? describeOutcome(outcome) : `throws: ${result.error}`;
    if (!this.#crashed) world.say(`  ${summary}`);
    for (const fault of this.#unspent) if (isInterference(fault)) await interfere?.(fault);
    const state = result.error === undefined ? (outcome?.state ?? "converged") : "retry";
    return { state, outcome, summary, writes: this.#sent.write, forks: this.#forks };
  }

  #environment(): Environment {
    const world = this.#world;
    const { cluster, past } = world;
    const { owner, outdated } = this.#setting;
    const earlier = (lag?: { behind: number }): Checkpoint | undefined => lag && (past.at(-2 - lag.behind) ?? past[0]);
    // A check of the owner that reads from the same old state could not tell that it is outdated.
    const reads = outdated === undefined ? earlier(conditionOf(this.#faults, "lagging-reads")) : undefined;
    const cache = outdated ?? earlier(conditionOf(this.#faults, "lagging-cache"));
    this.#laggard = reads && cluster.fork(reads);
    const handicaps = [
      outdated && "as it was before its last change",
      reads && "with lagging reads",
      cache && !outdated && "with a lagging cache",
      world.controllersLag && "ahead of the cluster's controllers",
    ];
    world.say(
      [`reconcile ${describe(refOf(owner))}`, ...handicaps.filter((each) => typeof each === "string")].join(", "),
    );
    return {
      now: cluster.now,
      sleep: async (ms) => {
        if (!this.#over && !this.#crashed) world.settle(ms);
      },
      cached: () => (cache === undefined ? cluster : cluster.fork(cache)).list(),
    };
  }

  async #serve(request: Request): Promise<Reply> {
    const on = request.method === "GET" ? "read" : "write";
    const at = this.#sent[on]++;
    const due = this.#faults.filter((fault) => "at" in fault && fault.on === on && fault.at === at);
    let reply: Reply | undefined;
    try {
      if (this.#sent.read + this.#sent.write > MOST_REQUESTS) return await this.#cutOff();
      if (!this.#over && !this.#crashed) {
        for (const fault of due) this.#unspent.delete(fault);
        for (const fault of due) if (isInterference(fault)) await this.#setting.interfere?.(fault);
        reply = this.#deliver(request, new Set(due.map(({ kind }) => kind)));
      }
    } catch (error) {
      this.#over = true;
      this.#abort(error);
    }
    if (reply === undefined) throw new Error("the connection was lost");
    return reply;
  }

  /** A loop that never gives up gets no more answers. */
  #cutOff(): Promise<never> {
    if (!this.#crashed) this.#abort(this.#world.violation("converges", `A pass sent ${MOST_REQUESTS} requests.`));
    this.#abandon();
    return new Promise(() => undefined);
  }

  /** Returns nothing if the reconciler gets no reply. */
  #deliver(request: Request, strikes: ReadonlySet<Fault<Spec>["kind"]>): Reply | undefined {
    const world = this.#world;
    world.check.counts.requests++;
    if (strikes.has("crash")) {
      this.#crashed = true;
      world.say("  crashes");
      return undefined;
    }
    const route = `${request.method} ${request.path}`;
    if (strikes.has("forbidden")) this.#forbidden.add(route);
    const refusal = this.#forbidden.has(route)
      ? "forbidden"
      : (["throttled", "server-error"] as const).find((kind) => strikes.has(kind));
    if (refusal !== undefined) {
      world.say(`  ${describeRequest(request)} -> ${REFUSALS[refusal].status} (${refusal})`);
      return REFUSALS[refusal];
    }
    if (request.method === "GET") return (this.#laggard ?? world.cluster).handle(request);

    if (conditionOf(this.#faults, "lagging-reads")?.catchesUp) this.#laggard = undefined;
    const first = this.#write(request, strikes.has("lost-reply") ? " (the reply is lost)" : "");
    const again = strikes.has("duplicate") ? this.#write(request, " (delivered twice)") : undefined;
    for (const { object } of again?.changes ?? [])
      world.breaks("idempotent", `The same request changed ${describe(refOf(object))} a second time.`);
    this.#judge(first.changes);
    return strikes.has("lost-reply") ? undefined : (again ?? first).reply;
  }

  #write(request: Request, remark: string): { reply: Reply; changes: readonly Change[] } {
    const world = this.#world;
    let reply!: Reply;
    const changes = world.asReconciler(keyOfObject(this.#setting.owner), request, () => {
      reply = world.cluster.handle(request);
    });
    world.say(`  ${describeRequest(request)} -> ${reply.status}${remark}`);
    return { reply, changes };
  }

  #judge(changes: readonly Change[]): void {
    const world = this.#world;
    const { owner, spec, claims, outdated } = this.#setting;
    const following = world.settle();
    for (const { object, after } of following)
      if (after === undefined) world.say(`    the cluster deletes ${describe(refOf(object))}`);
    if (changes.length === 0) return;
    if (outdated !== undefined) world.breaks("stale-safe", "It wrote on behalf of an owner that had changed.");
    // Once others have moved, or the reconciler's view is old, it cannot foresee what the cluster will make of a write.
    const isBlind = this.#faults.some((fault) =>
      isInterference(fault) ? !this.#unspent.has(fault) : fault.kind.startsWith("lagging"),
    );
    const harm = claims && harmDone(world, keyOfObject(owner), claims, changes, isBlind ? [] : following);
    if (harm !== undefined) world.breaks("harmless", harm);
    if (!isTerminating(owner)) checkInvariants(world, "always", spec);
  }
}
