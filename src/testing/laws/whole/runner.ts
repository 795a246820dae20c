// Keeps one controller alive, in whichever world the check is at, and moves the clock for it.
import type { Cluster } from "../../cluster/types.js";
import { isConnectionFault } from "../../faults/connection.js";
import type { WatchFault } from "../../faults/fault.js";
import { MAX_REQUESTS, type Requests, noteUnmodelled } from "../requests.js";
import type { World } from "../world.js";
import type { Launch, Life, Pause } from "./life.js";
import { Session } from "./session.js";

interface Running {
  readonly session: Session<never>;
  readonly life: Life;
  readonly exit: { why?: string };
}

interface RunOptions {
  /** The run ends when nothing has changed for this long on the cluster's clock. */
  readonly quietMs: number;
  /** Whether the state that it ends in is judged. */
  readonly isJudged?: boolean;
  /** Whether the events of its watches wait until a later run. */
  readonly holdsEvents?: boolean;
  readonly afterWrite?: () => void;
}

/** A controller that is still changing things after this long, or after this many timers, never comes to rest. */
const LONGEST_RUN_MS = 2 * 3_600_000;
const MAX_STEPS = 100_000;
const MAX_EXITS = 5;

export class Runner {
  readonly #launch: Launch;
  readonly #maxBurst: number;
  #running: Running | undefined;

  /** More than `maxBurst` requests while the cluster's clock stands still are taken for an endless loop. */
  constructor(launch: Launch, maxBurst = MAX_REQUESTS) {
    this.#launch = launch;
    this.#maxBurst = maxBurst;
  }

  /** Says whether it went quiet. A crash ends the run, and the next run starts it again. */
  async run<Spec>(world: World<Spec>, requests: Requests<Spec>, options: RunOptions): Promise<boolean> {
    const { quietMs, isJudged = false, afterWrite = (): void => {} } = options;
    const startMs = world.nowMs;
    let [changedMs, changes, exits] = [startMs, 0, 0];
    const pause = (): Pause =>
      world.nextReactionMs <= changedMs + quietMs ? "before-step" : isJudged ? "before-verdict" : "before-faults";
    try {
      for (
        let steps = 0;
        steps < MAX_STEPS && world.nowMs - startMs <= Math.max(LONGEST_RUN_MS, 12 * quietMs);
        steps++
      ) {
        const { session, life, exit } = await this.#runningIn(world);
        session.holdsEvents = options.holdsEvents ?? false;
        session.open(requests as unknown as Requests<never>, afterWrite);
        const isIdle = await life.idle(session, pause);
        if (session.broken !== undefined) throw session.broken as Error;
        world.throwIfHarmed();
        if (requests.crashed || exit.why !== undefined) {
          await this.stop();
          if (requests.crashed) return false;
          this.#noteExit(world, session, exit.why, ++exits);
          continue;
        }
        if (!isIdle) return false;
        const total = session.changes + world.changes.theirs;
        if (total !== changes) [changedMs, changes] = [world.nowMs, total];
        const timer = life.nextTimer();
        const nextMs = Math.min(world.nextReactionMs, timer?.atMs ?? Infinity);
        if (nextMs > changedMs + quietMs) return true;
        // What the cluster does on the way, such as ending a watch, comes before the timer.
        if (timer !== undefined && timer.atMs <= world.nowMs) timer.fire();
        else world.settle(Math.max(1, nextMs - world.nowMs));
      }
      return false;
    } finally {
      this.#running?.session.pause();
    }
  }

  /** Says whether it had any. */
  disturbWatches<Spec>(world: World<Spec>, how: WatchFault["kind"]): boolean {
    const session = this.#sessionIn(world);
    if (session === undefined || session.watches.size === 0) return false;
    if (isConnectionFault(how)) return (world.log(session.trouble.begin(how)), true);
    world.log(how === "watch-drop" ? "its watches break" : "its watches fall silent");
    for (const watch of session.watches)
      if (how === "watch-drop") session.close(watch, "break");
      else watch.stall();
    return true;
  }

  showInWatches(past: Cluster, present: Cluster): void {
    for (const watch of this.#running?.session.watches ?? []) {
      if (!watch.isStalled) watch.stall();
      watch.show(past, present);
    }
  }

  isStalled<Spec>(world: World<Spec>): boolean {
    return [...(this.#sessionIn(world)?.watches ?? [])].some(({ isStalled }) => isStalled);
  }

  expireStalled(): void {
    const session = this.#running?.session;
    if (session === undefined || !this.isStalled(session.world)) return;
    session.world.log("its watches end with 410, so it has to list again");
    for (const watch of session.watches) if (watch.isStalled) session.close(watch, "expire");
  }

  async stop(): Promise<void> {
    const running = this.#running;
    this.#running = undefined;
    running?.session.end();
    await running?.life.kill();
  }

  #sessionIn(world: unknown): Session<never> | undefined {
    return this.#running && this.#running.session.world === world ? this.#running.session : undefined;
  }

  async #runningIn<Spec>(world: World<Spec>): Promise<Running> {
    if (this.#running && this.#sessionIn(world)) return this.#running;
    await this.stop();
    const { cluster } = world;
    // Otherwise it would have to wait for the Lease of its former life to run out.
    for (const lease of cluster.list({ apiVersion: "coordination.k8s.io/v1", kind: "Lease" }))
      if (lease.metadata.managedFields?.every(({ manager }) => manager !== "test")) cluster.delete(lease);
    world.check.counts.passes++;
    const session = new Session(world as unknown as World<never>, this.#maxBurst);
    const exit: Running["exit"] = {};
    const exited = (why: string): void => void (exit.why ??= why);
    const life = await this.#launch({
      send: session.send,
      nowMs: () => world.nowMs,
      entropy: world.entropy,
      refused: (request, reply) => noteUnmodelled(world, request, reply),
      exited,
    });
    return (this.#running = { session, life, exit });
  }

  /** It is started again, as a kubelet would. */
  #noteExit<Spec>(world: World<Spec>, { messages }: Session<never>, why: string | undefined, exits: number): void {
    if (messages === 0) throw new Error(`The controller ended before its first request: ${why}`);
    world.log(`  exits: ${why}`);
    if (exits >= MAX_EXITS) throw world.violation("converges", `It has exited ${exits} times in a row.`);
  }
}
