import type { Step } from "../model/step.js";

/** Hands out each step once all the steps in its `after` are done. */
export class StepQueue {
  readonly #ready: Step[];
  readonly #waiting = new Map<string, { readonly step: Step; left: number }[]>();
  #position = 0;

  /** `steps` are in a plan's order, so each comes later than those in its `after`. */
  constructor(steps: readonly Step[]) {
    this.#ready = steps.filter(({ after }) => after.length === 0);
    for (const step of steps) {
      const entry = { step, left: step.after.length };
      for (const id of step.after) this.#waiting.get(id)?.push(entry);
      this.#waiting.set(step.id, []);
    }
  }

  next(): Step | undefined {
    return this.#position < this.#ready.length ? this.#ready[this.#position++] : undefined;
  }

  done({ id }: Step): void {
    for (const entry of this.#waiting.get(id) ?? []) if (--entry.left === 0) this.#ready.push(entry.step);
  }
}
