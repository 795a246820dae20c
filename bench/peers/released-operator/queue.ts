import type { Ref } from "kubeplan";

const CRASH_DELAY_MS = 10_000;

/** Reconciles one owner, and says how soon to come back if nothing happens before. */
type Work = (owner: Ref, key: string) => Promise<number | undefined>;

/** Works on a few owners at a time, and never twice at once on the same one. Requests that pile up count as one. */
export class WorkQueue {
  readonly #waiting = new Map<string, Ref>();
  readonly #active = new Set<string>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  #work: Work | undefined;
  #workers = 0;

  /** Owners that are added before this wait for it. */
  start(workers: number, work: Work): void {
    this.#workers = workers;
    this.#work = work;
    this.#dispatch();
  }

  add(owner: Ref): void {
    this.#waiting.set(`${owner.namespace}/${owner.name}`, owner);
    // The event that brought this owner may not be in the caches yet.
    queueMicrotask(() => this.#dispatch());
  }

  #dispatch(): void {
    for (const [key, owner] of this.#waiting) {
      if (this.#work === undefined || this.#active.size >= this.#workers) return;
      if (!this.#active.has(key)) void this.#run(this.#work, owner, key);
    }
  }

  async #run(work: Work, owner: Ref, key: string): Promise<void> {
    this.#waiting.delete(key);
    this.#active.add(key);
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    const delayMs = await work(owner, key).catch((error: unknown) => {
      console.error(`${key}:`, error);
      return CRASH_DELAY_MS;
    });
    if (delayMs !== undefined)
      this.#timers.set(
        key,
        setTimeout(() => this.add(owner), delayMs),
      );
    this.#active.delete(key);
    // A pass that sends nothing never yields to I/O, and thousands in a row would starve the watches.
    setImmediate(() => this.#dispatch());
  }
}
