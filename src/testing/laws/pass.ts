// One call of the reconciler, with the faults applied to its requests.
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Outcome } from "../../model/outcome.js";
import { describe, refOf } from "../../model/ref.js";
import type { Reply, Request } from "../../model/send.js";
import { messageOf } from "../../model/thrown.js";
import { wireForm } from "../cluster/client.js";
import { queryOf } from "../cluster/replies.js";
import type { StoredChange, Checkpoint, Cluster } from "../cluster/types.js";
import { passFault, isInterference, type Fault, type Interference } from "../faults/fault.js";
import { REFUSALS } from "../faults/refusals.js";
import { oneAtATime } from "../faults/one-at-a-time.js";
import { harmDone, type SpecObjects } from "./harmless.js";
import { checkInvariants } from "./invariants.js";
import { describeOutcome, describeRequest } from "./transcript.js";
import type { Environment } from "./types.js";
import { keyOfObject, type World } from "./world.js";

export interface PassOptions<Spec> {
  readonly owner: ApiObject;
  readonly spec: Spec;
  /** Absent during a fresh install, since that is where they are found. */
  readonly specObjects?: SpecObjects | undefined;
  readonly faults?: readonly Fault<Spec>[];
  readonly interfere?: (fault: Interference<Spec>) => Promise<void>;
  /** Set when `owner` is outdated: the cluster from which it was read. */
  readonly outdated?: Checkpoint | undefined;
}

export interface PassResult {
  /** `retry` if the reconciler threw. */
  readonly state: Outcome["state"];
  readonly outcome: Outcome | undefined;
  readonly summary: string;
  /** The writes that it sent, whether or not they changed anything. */
  readonly writes: number;
  /** How many writes there were to choose from, each time that there was a choice. */
  readonly choiceCounts: readonly number[];
}

const MAX_REQUESTS = 5000;

export function runPass<Spec>(world: World<Spec>, options: PassOptions<Spec>): Promise<PassResult> {
  return new Pass(world, options).run();
}

class Pass<Spec> {
  readonly #world: World<Spec>;
  readonly #options: PassOptions<Spec>;
  readonly #faults: readonly Fault<Spec>[];
  readonly #pending: Set<Fault<Spec>>;
  readonly #sent = { read: 0, write: 0 };
  readonly #choiceCounts: number[] = [];
  readonly #forbidden = new Set<string>();
  readonly #misrouted = new Set<string>();
  #laggingCluster: Cluster | undefined;
  #over = false;
  #crashed = false;
  #abort: (error: unknown) => void = () => undefined;
  #abandon: () => void = () => undefined;

  constructor(world: World<Spec>, options: PassOptions<Spec>) {
    this.#world = world;
    this.#options = options;
    this.#faults = options.faults ?? [];
    this.#pending = new Set(this.#faults);
  }

  async run(): Promise<PassResult> {
    const world = this.#world;
    const { owner, interfere } = this.#options;
    world.check.counts.passes++;
    world.controllersLag = passFault(this.#faults, "slow-controllers") !== undefined;
    world.settle();
    const late = world.inFlight.splice(0);
    const environment = this.#environment();
    const reorder = passFault(this.#faults, "reorder");
    const choose = (count: number): number => (reorder?.choices[this.#choiceCounts.push(count) - 1] ?? 0) % count;
    const send = oneAtATime((request) => this.#serve(request), reorder && choose);

    // A reconciler may swallow what `send` throws, so a broken law rejects this promise directly.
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
    if (!this.#crashed) world.log(`  ${summary}`);
    world.deliverLate(late);
    for (const fault of this.#pending) if (isInterference(fault)) await interfere?.(fault);
    const state = result.error === undefined ? (outcome?.state ?? "converged") : "retry";
    return { state, outcome, summary, writes: this.#sent.write, choiceCounts: this.#choiceCounts };
  }

  #environment(): Environment {
    const world = this.#world;
    const { cluster, past } = world;
    const { owner, outdated } = this.#options;
    const earlier = (lag?: { behind: number }): Checkpoint | undefined => lag && (past.at(-2 - lag.behind) ?? past[0]);
    // With an outdated owner, reads do not lag too: no reconciler could notice that it is outdated.
    const reads = outdated === undefined ? earlier(passFault(this.#faults, "lagging-reads")) : undefined;
    const cache = outdated ?? earlier(passFault(this.#faults, "lagging-cache"));
    this.#laggingCluster = reads && cluster.fork(reads);
    const remarks = [
      outdated && "as it was before its last change",
      reads && "with lagging reads",
      cache && !outdated && "with a lagging cache",
      world.controllersLag && "ahead of the cluster's controllers",
    ];
    world.log(
      [`reconcile ${describe(refOf(owner))}`, ...remarks.filter((each) => typeof each === "string")].join(", "),
    );
    return {
      now: cluster.now,
      entropy: "the laws",
      sleep: async (ms) => {
        if (!this.#over && !this.#crashed) world.settle(ms);
      },
      cached: () => (cache === undefined ? cluster : cluster.fork(cache)).list(),
    };
  }

  async #serve(request: Request): Promise<Reply> {
    const on = request.method === "GET" || queryOf(request).has("dryRun") ? "read" : "write";
    const at = this.#sent[on]++;
    const due = this.#faults.filter((fault) => "at" in fault && fault.on === on && fault.at === at);
    let reply: Reply | undefined;
    try {
      if (this.#sent.read + this.#sent.write > MAX_REQUESTS) return await this.#cutOff();
      if (!this.#over && !this.#crashed) {
        for (const fault of due) this.#pending.delete(fault);
        for (const fault of due) if (isInterference(fault)) await this.#options.interfere?.(fault);
        reply = this.#deliver(request, new Set(due.map(({ kind }) => kind)));
      }
    } catch (error) {
      this.#over = true;
      this.#abort(error);
    }
    if (reply === undefined) throw new Error("the connection was lost");
    return reply;
  }

  /** Stops an endless loop in the reconciler, by never answering it again. */
  #cutOff(): Promise<never> {
    if (!this.#crashed) this.#abort(this.#world.violation("converges", `A pass sent ${MAX_REQUESTS} requests.`));
    this.#abandon();
    return new Promise(() => undefined);
  }

  /** Returns nothing if the reconciler gets no reply. */
  #deliver(request: Request, due: ReadonlySet<Fault<Spec>["kind"]>): Reply | undefined {
    const world = this.#world;
    world.check.counts.requests++;
    if (due.has("crash")) {
      this.#crashed = true;
      world.log("  crashes");
      return undefined;
    }
    const route = `${request.method} ${request.path}`;
    if (due.has("forbidden")) this.#forbidden.add(route);
    const group = request.path.split("/", 3).join("/");
    if (due.has("lying-proxy")) this.#misrouted.add(group);
    const refusal = this.#forbidden.has(route)
      ? "forbidden"
      : this.#misrouted.has(group)
        ? "lying-proxy"
        : (["throttled", "server-error", "late-delivery"] as const).find((kind) => due.has(kind));
    // A reconciler can remember the write only if the rest of its pass goes well.
    if (refusal === "late-delivery" && this.#faults.length === 1)
      world.inFlight.push({ owner: keyOfObject(this.#options.owner), request });
    if (refusal !== undefined) {
      world.log(`  ${describeRequest(request)} -> ${REFUSALS[refusal].status} (${refusal})`);
      return REFUSALS[refusal];
    }
    if (request.method === "GET") return (this.#laggingCluster ?? world.cluster).handle(request);

    if (passFault(this.#faults, "lagging-reads")?.catchesUp) this.#laggingCluster = undefined;
    const first = this.#write(request, due.has("lost-reply") ? " (the reply is lost)" : "");
    const again = due.has("duplicate") ? this.#write(request, " (delivered twice)") : undefined;
    for (const { object } of again?.changes ?? [])
      world.breaks("idempotent", `The same request changed ${describe(refOf(object))} a second time.`);
    this.#judge(first.changes);
    return due.has("lost-reply") ? undefined : (again ?? first).result;
  }

  #write(request: Request, remark: string): { result: Reply; changes: readonly StoredChange[] } {
    const written = this.#world.asReconciler(keyOfObject(this.#options.owner), request);
    this.#world.log(`  ${describeRequest(request)} -> ${written.result.status}${remark}`);
    return written;
  }

  #judge(changes: readonly StoredChange[]): void {
    const world = this.#world;
    const { owner, spec, specObjects, outdated } = this.#options;
    const following = world.settle();
    for (const { object, after } of following)
      if (after === undefined) world.log(`    the cluster deletes ${describe(refOf(object))}`);
    if (changes.length === 0) return;
    if (outdated !== undefined) world.breaks("stale-safe", "It wrote on behalf of an owner that had changed.");
    // After somebody else's write, or with lagging reads, the reconciler cannot foresee how controllers will react.
    const cannotForesee = this.#faults.some((fault) =>
      isInterference(fault) ? !this.#pending.has(fault) : fault.kind.startsWith("lagging"),
    );
    const harm =
      specObjects && harmDone(world, keyOfObject(owner), specObjects, changes, cannotForesee ? [] : following);
    if (harm !== undefined) world.breaks("harmless", harm);
    checkInvariants(world, isTerminating(owner) ? "whileDeleting" : "always", spec, { converged: false, changes });
  }
}
