// A clock that moves only when a test says so.
import { setImmediate as turn } from "node:timers/promises";
import type { Clock } from "kubeplan/controller";
import type { Cluster } from "kubeplan/testing";

export class TestClock implements Clock {
  readonly #timers = new Set<{ at: number; wake: () => void }>();

  constructor(readonly cluster: Cluster) {}

  #ms = 0;
  readonly now = () => Date.UTC(2026, 0, 1) + this.#ms;
  readonly after = (ms: number, wake: () => void) => {
    const timer = { at: this.#ms + ms, wake };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  };

  get pending(): number {
    return this.#timers.size;
  }

  /** Moves the cluster's clock too. Nothing here waits for real time, so one turn of the event loop settles all. */
  async advance(ms = 0): Promise<void> {
    for (const end = this.#ms + ms; ;) {
      await turn();
      const [next] = [...this.#timers].filter(({ at }) => at <= end).toSorted((a, b) => a.at - b.at);
      if (next === undefined && this.#ms === end) return;
      const step = (next?.at ?? end) - this.#ms;
      this.#ms += step;
      this.cluster.advance(step);
      // What the cluster did on the way, such as ending a watch, came before the timer.
      if (step > 0) await turn();
      if (next !== undefined && this.#timers.delete(next)) next.wake();
    }
  }
}
