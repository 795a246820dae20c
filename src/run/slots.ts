/** Bounds how many jobs run at once. */
export class Slots {
  #free: number;
  readonly #queue: (() => void)[] = [];

  constructor(count: number) {
    this.#free = Math.floor(count);
  }

  /** Starts each job that `next` gives as soon as a slot is free, until none is running and `next` gives none. */
  async drain<Job>(next: () => Job | undefined, run: (job: Job) => Promise<void>): Promise<void> {
    let running = 0;
    let wake = (): void => {};
    const errors: unknown[] = [];
    for (;;) {
      await this.#take();
      const job = errors.length === 0 ? next() : undefined;
      if (job === undefined) {
        this.#give();
        if (running === 0) break;
        await new Promise<void>((resolve) => (wake = resolve));
        continue;
      }
      running++;
      void run(job)
        .catch((error: unknown) => errors.push(error))
        .then(() => {
          running--;
          this.#give();
          wake();
        });
    }
    if (errors.length > 0) throw errors[0];
  }

  /** Lends a running job's slot to others while it only waits. */
  async without(wait: () => Promise<void>): Promise<void> {
    this.#give();
    await wait();
    await this.#take();
  }

  async #take(): Promise<void> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve) => this.#queue.push(resolve));
  }

  #give(): void {
    const waiter = this.#queue.shift();
    if (waiter === undefined) this.#free++;
    else waiter();
  }
}
