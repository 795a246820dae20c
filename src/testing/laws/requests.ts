// Answers a reconciler's requests under a list of faults, and judges each write.
import { parseJson, stringAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { describe, refOf } from "../../model/ref.js";
import type { Reply, Request } from "../../model/send.js";
import { queryOf } from "../cluster/replies.js";
import type { Cluster, StoredChange } from "../cluster/types.js";
import { isInterference, passFault, type Fault, type Interference } from "../faults/fault.js";
import { REFUSALS } from "../faults/refusals.js";
import { isOfCall } from "./calls.js";
import type { Witness } from "./harm/witness.js";
import { harmDone, type SpecObjects } from "./harmless.js";
import { checkInvariants } from "./invariants.js";
import { describeRequest } from "./transcript.js";
import { keyOfObject, type World } from "./world.js";

/** For whom the requests are sent. */
export interface Subject<Spec> {
  readonly owner: ApiObject;
  readonly spec: Spec;
  /** Absent during a fresh install, since that is where they are found. */
  readonly specObjects?: SpecObjects | undefined;
}

interface RequestOptions<Spec> {
  readonly subject: () => Subject<Spec>;
  readonly faults: readonly Fault<Spec>[];
  readonly interfere?: ((fault: Interference<Spec>) => Promise<void>) | undefined;
  /** Answers reads in place of the world's cluster. */
  readonly lagging?: Cluster | undefined;
  /** Whether the owner has changed since it was read. */
  readonly isOutdated?: boolean;
}

/** More than this many at one moment are taken for an endless loop. */
export const MAX_REQUESTS = 5000;

/** A story is shorter without them. */
const IN_THE_BACKGROUND = /^(?:ReplicaSet|ControllerRevision)$/;

export function noteUnmodelled<Spec>({ check }: World<Spec>, request: Request, { status, body }: Reply): void {
  if (status === 501) check.unmodelled.add(`${describeRequest(request)}: ${stringAt(parseJson(body), "message")}`);
}

export class Requests<Spec> {
  readonly sent = { read: 0, write: 0 };
  /** The faults whose moment has not come. */
  readonly pending: Set<Fault<Spec>>;
  crashed = false;
  /** The last write, if the server refused it for good, and how often in a row. */
  refused: { readonly what: string; readonly times: number } | undefined;
  readonly #world: World<Spec>;
  readonly #options: RequestOptions<Spec>;
  readonly #forbidden = new Set<string>();
  readonly #misrouted = new Set<string>();
  #laggingCluster: Cluster | undefined;

  constructor(world: World<Spec>, options: RequestOptions<Spec>) {
    this.#world = world;
    this.#options = options;
    this.#laggingCluster = options.lagging;
    this.pending = new Set(options.faults);
  }

  /** Tells whether it cannot know what is there: its reads lag, or somebody else has acted since they began. */
  inform(witness: Witness | undefined): void {
    if (witness === undefined) return;
    const blinding = this.#options.faults.filter((fault) =>
      isInterference(fault) ? !this.pending.has(fault) : /^(?:lagging|watch|stale|slow)-/.test(fault.kind),
    );
    witness.sight = {
      isBlind: blinding.length > 0,
      isMisled: blinding.some(({ kind }) => kind !== "lagging-cache"),
      onlyControllersLag: blinding.every(({ kind }) => kind === "slow-controllers"),
      onlyOrphaned: blinding.every((fault) => fault.kind === "meddling" && fault.act === "orphan"),
      mayListPods: ![...this.#forbidden].some((route) => /^GET \S+\/pods(?:\?|$)/.test(route)),
    };
  }

  /** Throws if a law breaks. */
  async serve(request: Request): Promise<Reply | undefined> {
    if (this.crashed) return undefined;
    const on = request.method === "GET" || queryOf(request).has("dryRun") ? "read" : "write";
    const at = this.sent[on]++;
    const due = this.#options.faults.filter((fault) => "at" in fault && fault.on === on && fault.at === at);
    for (const fault of due) this.pending.delete(fault);
    for (const fault of due) if (isInterference(fault)) await this.#options.interfere?.(fault);
    const reply = this.#deliver(request, new Set(due.map(({ kind }) => kind)));
    if (reply !== undefined) noteUnmodelled(this.#world, request, reply);
    if (reply !== undefined && on === "write") {
      const what = `${describeRequest(request)} -> ${reply.status}`;
      const times = this.refused?.what === what ? this.refused.times + 1 : 1;
      this.refused = [400, 403, 415, 422].includes(reply.status) ? { what, times } : undefined;
    }
    return reply;
  }

  /** Plays the interferences whose request was never sent, and says whether there were any. */
  async interfereAtLast(): Promise<boolean> {
    const left = [...this.pending].filter(isInterference);
    for (const fault of left) {
      this.pending.delete(fault);
      await this.#options.interfere?.(fault);
    }
    return left.length > 0;
  }

  /** Returns nothing if the reconciler gets no reply. */
  #deliver(request: Request, due: ReadonlySet<Fault<Spec>["kind"]>): Reply | undefined {
    const world = this.#world;
    world.check.counts.requests++;
    if (due.has("crash")) {
      this.crashed = true;
      world.log("  crashes");
      return undefined;
    }
    const route = `${request.method} ${request.path}`;
    if (due.has("forbidden")) {
      this.#forbidden.add(route);
      world.forbidden.add(/(\w*)(?:\?|$)/.exec(request.path)?.[1] ?? "");
      world.witness?.wasForbidden();
    }
    const group = request.path.split("/", 3).join("/");
    if (due.has("lying-proxy")) this.#misrouted.add(group);
    const refusal = this.#forbidden.has(route)
      ? "forbidden"
      : this.#misrouted.has(group)
        ? "lying-proxy"
        : (["throttled", "server-error", "late-delivery"] as const).find((kind) => due.has(kind));
    // A reconciler can remember the write only if the rest of its pass goes well. Nothing can fence a call that comes late.
    if (refusal === "late-delivery" && this.#options.faults.length === 1 && !isOfCall(request))
      world.inFlight.push({ owner: keyOfObject(this.#options.subject().owner), request });
    if (refusal !== undefined) {
      world.log(`  ${describeRequest(request)} -> ${REFUSALS[refusal].status} (${refusal})`);
      return REFUSALS[refusal];
    }
    if (request.method === "GET") return (this.#laggingCluster ?? world.cluster).handle(request);

    if (passFault(this.#options.faults, "lagging-reads")?.catchesUp) this.#laggingCluster = undefined;
    const first = this.#write(request, due.has("lost-reply") ? " (the reply is lost)" : "");
    const again = due.has("duplicate") ? this.#write(request, " (delivered twice)") : undefined;
    for (const { object } of again?.changes ?? [])
      world.breaks("idempotent", `The same request changed ${describe(refOf(object))} a second time.`);
    this.#judge(first.changes);
    return due.has("lost-reply") ? undefined : (again ?? first).result;
  }

  #write(request: Request, remark: string): { result: Reply; changes: readonly StoredChange[] } {
    this.inform(this.#world.witness);
    const line = ({ status }: Reply): string => `  ${describeRequest(request)} -> ${status}${remark}`;
    return this.#world.asReconciler(keyOfObject(this.#options.subject().owner), request, line);
  }

  #judge(changes: readonly StoredChange[]): void {
    const world = this.#world;
    const { subject, isOutdated } = this.#options;
    const { owner, spec, specObjects } = subject();
    const following = world.settle();
    for (const { object, after } of following)
      if (after === undefined && !IN_THE_BACKGROUND.test(object.kind))
        world.log(`    the cluster deletes ${describe(refOf(object))}`);
    world.throwIfHarmed();
    if (changes.length === 0) return;
    if (isOutdated) world.breaks("stale-safe", "It wrote on behalf of an owner that had changed.");
    // After somebody else's write, or with lagging reads, the reconciler cannot foresee how controllers will react.
    const cannotForesee = this.#options.faults.some((fault) =>
      isInterference(fault) ? !this.pending.has(fault) : /^(?:lagging|watch)-/.test(fault.kind),
    );
    const harm =
      specObjects && harmDone(world, keyOfObject(owner), specObjects, changes, cannotForesee ? [] : following);
    if (harm !== undefined) world.breaks("harmless", harm);
    checkInvariants(world, isTerminating(owner) ? "whileDeleting" : "always", spec, { converged: false, changes });
  }
}
