// One call of the reconciler, with the faults applied to its requests.
import type { ApiObject } from "../../model/object.js";
import type { Outcome } from "../../model/outcome.js";
import { describe, refOf } from "../../model/ref.js";
import type { Reply, Request } from "../../model/send.js";
import { messageOf } from "../../model/thrown.js";
import { wireForm } from "../cluster/client.js";
import type { Checkpoint } from "../cluster/types.js";
import { passFault, type Fault, type Interference } from "../faults/fault.js";
import { oneAtATime } from "../faults/one-at-a-time.js";
import { callsFor } from "./calls.js";
import { MAX_REQUESTS, Requests, type Subject } from "./requests.js";
import { describeOutcome } from "./transcript.js";
import type { Environment, Reconciler } from "./types.js";
import type { World } from "./world.js";

export interface PassOptions<Spec> extends Subject<Spec> {
  readonly faults?: readonly Fault<Spec>[];
  readonly interfere?: (fault: Interference<Spec>) => Promise<void>;
  /** Set when `owner` is outdated: the cluster from which it was read. */
  readonly outdated?: Checkpoint | undefined;
}

export interface Ending {
  /** `retry` if the reconciler threw. */
  readonly state: Outcome["state"];
  /** Those of the problems that hold it. */
  readonly codes: readonly string[];
  readonly summary: string;
  readonly outcome?: Outcome | undefined;
}

export interface PassResult extends Ending {
  /** The writes that it sent, whether or not they changed anything. */
  readonly writes: number;
  /** How many writes there were to choose from, each time that there was a choice. */
  readonly choiceCounts: readonly number[];
}

/** States with a new spec that lack a write made for the old one. No reconciler could notice reads that lag this far. */
const UNFENCED = new WeakSet<Checkpoint>();

export async function runPass<Spec>(world: World<Spec>, options: PassOptions<Spec>): Promise<PassResult> {
  const { owner, faults = [], interfere, outdated } = options;
  world.check.counts.passes++;
  world.controllersLag = passFault(faults, "slow-controllers") !== undefined;
  world.settle();
  const witness = world.witnessOf(owner);
  if (outdated === undefined) witness?.caughtUp();
  const late = world.inFlight.splice(0);
  const { reads, cache } = lagsOf(world, options);
  const lagging = reads && world.cluster.fork(reads);
  let overtakenAt = Infinity;
  const requests = new Requests(world, {
    subject: () => options,
    faults,
    interfere: async (fault) => {
      if (fault.kind === "spec-change") overtakenAt = Math.min(overtakenAt, world.past.length);
      await interfere?.(fault);
    },
    lagging,
    isOutdated: outdated !== undefined,
  });
  const choiceCounts: number[] = [];
  const reorder = passFault(faults, "reorder");
  const choose = (count: number): number => (reorder?.choices[choiceCounts.push(count) - 1] ?? 0) % count;
  let [isOver, count] = [false, 0];
  const environment: Environment = {
    now: world.cluster.now,
    entropy: world.entropy,
    sleep: async (ms) => {
      if (!isOver && !requests.crashed) world.settle(ms);
    },
    cached: () => (cache === undefined ? world.cluster : world.cluster.fork(cache)).list(),
  };

  // A reconciler may swallow what `send` throws, so a broken law rejects this promise directly.
  const result = await new Promise<{ outcome?: Outcome | void; error?: string }>((resolve, reject) => {
    const serve = async (request: Request): Promise<Reply> => {
      if (++count > MAX_REQUESTS) {
        if (requests.crashed) resolve({});
        else reject(world.violation("converges", `A pass sent ${MAX_REQUESTS} requests.`));
        // An endless loop stops only if it is never answered again.
        return new Promise(() => undefined);
      }
      const reply = isOver
        ? undefined
        : await requests.serve(request).catch((error: Error) => {
            isOver = true;
            reject(error);
          });
      if (!reply) throw new Error("the connection was lost");
      return reply;
    };
    const send = oneAtATime(serve, reorder && choose);
    const calls = world.check.calls && callsFor(world.check.calls, send, owner, (name) => witness?.callSucceeded(name));
    const call = async (): Promise<Outcome | void> =>
      (world.check.reconcile as Reconciler)(wireForm(owner) as ApiObject, send, {
        ...environment,
        ...(calls && { calls }),
      });
    call().then(
      (outcome) => resolve({ outcome }),
      (error: unknown) => resolve({ error: messageOf(error) }),
    );
  }).finally(() => (isOver = true));

  const outcome = result.outcome?.state === undefined ? undefined : result.outcome;
  const summary = result.error === undefined ? describeOutcome(outcome) : `throws: ${result.error}`;
  if (!requests.crashed) world.log(`  ${summary}`);
  requests.inform(witness);
  const said = result.error ?? outcome;
  if (said !== undefined && !requests.crashed) witness?.passEnded(said);
  world.throwIfHarmed();
  for (const state of world.past.slice(overtakenAt, -1)) UNFENCED.add(state);
  world.deliverLate(late);
  await requests.interfereAtLast();
  const state = result.error === undefined ? (outcome?.state ?? "converged") : "retry";
  const codes = outcome?.problems.map(({ code }) => code) ?? [];
  return { state, outcome, codes, summary, writes: requests.sent.write, choiceCounts };
}

/** The earlier states that a pass's reads and its cache show. It logs the start of the pass. */
function lagsOf<Spec>(
  world: World<Spec>,
  { owner, outdated, faults = [] }: PassOptions<Spec>,
): Record<"reads" | "cache", Checkpoint | undefined> {
  const { past } = world;
  const earlier = (lag?: { behind: number }): Checkpoint | undefined => lag && (past.at(-2 - lag.behind) ?? past[0]);
  // With an outdated owner, reads do not lag too: no reconciler could notice that it is outdated.
  const lagging = outdated === undefined ? earlier(passFault(faults, "lagging-reads")) : undefined;
  const reads = lagging && past.slice(0, past.indexOf(lagging) + 1).findLast((each) => !UNFENCED.has(each));
  const cache = outdated ?? earlier(passFault(faults, "lagging-cache"));
  const remarks = [
    outdated && "as it was before its last change",
    reads && "with lagging reads",
    cache && !outdated && "with a lagging cache",
    world.controllersLag && "ahead of the cluster's controllers",
  ];
  world.log([`reconcile ${describe(refOf(owner))}`, ...remarks.filter((each) => typeof each === "string")].join(", "));
  return { reads, cache };
}
