// A history's own clock. Pods start and stop on it as they do in memory, and the test waits only for real controllers.
import { HOLD } from "../../../src/testing/arbitraries/fixtures.js";
import { reporter } from "../../../src/testing/arbitraries/stateful/surroundings.js";
import { dropFinalizer } from "../../../src/testing/cluster/controllers/builtin.js";
import { certManager } from "../../../src/testing/cluster/controllers/cert-manager.js";
import { Server } from "../../../src/testing/cluster/server.js";
import { claimMove, podMove, type Move } from "./node.js";
import type { Site } from "./site.js";

const HOLD_MS = 5000;
/** A move that the server refuses this often is a fault of the test. */
const MAX_TRIES = 10;
/** As long as `comeToRest` waits in memory. */
const LONGEST_WAIT_MS = 600_000;

function moveOf(site: Site, object: any): Move | undefined {
  if (object.metadata.deletionTimestamp && object.metadata.finalizers?.includes(HOLD))
    return { name: "release", afterMs: HOLD_MS, make: () => dropFinalizer(site.client, object, HOLD) };
  const change = { before: undefined, after: object, object };
  if (reporter.watches(change))
    return {
      name: `report on ${object.metadata.generation}`,
      afterMs: reporter.delayMs,
      once: true,
      make: () => reporter.react(change, site.client),
    };
  if (object.kind === "Pod") return podMove(site, object);
  return object.kind === "PersistentVolumeClaim" ? claimMove(site, object) : undefined;
}

export class Timeline {
  #nowMs = 0;
  /** By move. */
  #dueMs = new Map<string, number>();
  readonly #tries = new Map<string, number>();

  constructor(private readonly site: Site) {}

  get isBusy(): boolean {
    return this.#dueMs.size > 0;
  }

  /** Lets the real controllers, and those that the test plays, do all that takes no time. */
  async settle(): Promise<void> {
    const { site } = this;
    do {
      while (await this.#makeDueMoves());
    } while (await site.awaitControllers(() => this.#due().length > 0 || site.unhandled.some(certManager.watches)));
  }

  /** Goes to the next move, or to `endMs` if that is sooner. */
  async step(endMs = Infinity): Promise<void> {
    this.#nowMs = Math.max(this.#nowMs, Math.min(endMs, ...this.#dueMs.values()));
    await this.settle();
  }

  async pass(ms: number): Promise<void> {
    await this.settle();
    for (const endMs = this.#nowMs + ms; this.#nowMs < endMs;) await this.step(endMs);
  }

  async runOut(): Promise<void> {
    await this.settle();
    for (const endMs = this.#nowMs + LONGEST_WAIT_MS; this.isBusy && this.#nowMs < endMs;) await this.step();
  }

  #due(): [string, Move][] {
    const moves = this.site.cluster.list().flatMap((object): [string, Move][] => {
      const move = moveOf(this.site, object);
      const id = `${move?.name} ${object.metadata.name} ${object.metadata.uid}`;
      return move && !(move.once && this.#tries.has(id)) ? [[id, move]] : [];
    });
    this.#dueMs = new Map(moves.map(([id, { afterMs }]) => [id, this.#dueMs.get(id) ?? this.#nowMs + afterMs]));
    return moves.filter(([id]) => this.#dueMs.get(id)! <= this.#nowMs);
  }

  async #makeDueMoves(): Promise<boolean> {
    const { site } = this;
    const server = new Server(site.cluster.checkpoint(), [], []);
    for (const change of site.unhandled.splice(0).filter(certManager.watches))
      certManager.react(change, site.client, server);
    const due = this.#due();
    for (const [id, move] of due) {
      this.#tries.set(id, (this.#tries.get(id) ?? 0) + 1);
      move.make();
    }
    const refusal = await site.flush("controller");
    const failing = due.find(([id]) => this.#tries.get(id)! > MAX_TRIES);
    if (failing) throw new Error(`The test cannot ${failing[0]}: ${refusal}`);
    return due.length > 0;
  }
}
