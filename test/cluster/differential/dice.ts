import type { Json, JsonObject } from "../../../src/model/json/json.js";

/** Seeded choices (xorshift). Two dice with one seed make the same choices, one for each cluster. */
export class Dice {
  #state: number;

  constructor(seed: number) {
    this.#state = Math.imul(seed ^ (seed >>> 15), 0x9e3779b1) | 1;
    for (let round = 0; round < 4; round++) this.below(2);
  }

  below(limit: number): number {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return Math.floor(((this.#state >>> 0) / 2 ** 32) * limit);
  }

  chance(probability: number): boolean {
    return this.below(1000) < probability * 1000;
  }

  pick<const T extends readonly unknown[]>(...choices: T): T[number] {
    return choices[this.below(choices.length)];
  }

  /** One of the choices, or half the time nothing. */
  maybe<const T extends readonly unknown[]>(...choices: T): T[number] | undefined {
    return this.chance(0.5) ? this.pick(...choices) : undefined;
  }

  rarely<const T extends readonly unknown[]>(...choices: T): T[number] | undefined {
    return this.chance(0.08) ? this.pick(...choices) : undefined;
  }

  /** Some of the choices, in any order. */
  some<T>(...choices: T[]): T[] {
    const chosen: T[] = [];
    for (const choice of choices) if (this.chance(0.55)) chosen.splice(this.below(chosen.length + 1), 0, choice);
    return chosen;
  }
}

export const dictionary = (dice: Dice, ...values: Json[]): JsonObject =>
  Object.fromEntries(dice.some("a", "b", "c").map((key) => [key, dice.pick(...values)]));
