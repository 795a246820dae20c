import type { Step } from "../model/step.js";

/** Hands out each step once all the steps in its `after` are done. */
export class StepQueue {
  readonly #ready: Step[];
  readonly #waiting = new Map<string, { readonly step: Step; left: number }[]>();
  #position = 0;

  constructor(steps: readonly Step[]) {
    this.#ready = steps.filter(({ after }) => after.length === 0);
    for (const step of steps) {
      const entry = { step, left: step.after.length };
      for (const id of step.after) {
        const waiting = this.#waiting.get(id);
        if (waiting === undefined) this.#waiting.set(id, [entry]);
        else waiting.push(entry);
      }
    }
  }

  next(): Step | undefined {
    return this.#position < this.#ready.length ? this.#ready[this.#position++] : undefined;
  }

  done({ id }: Step): void {
    for (const entry of this.#waiting.get(id) ?? []) if (--entry.left === 0) this.#ready.push(entry.step);
  }
}
