/** Cache: a set of positions in a list, which may grow while it is walked in order. At first it has them all. */
export class PositionSet {
  readonly #flags: Uint8Array;
  #size: number;
  /** No position lies outside these bounds, so a walk over a few neighbours is short. */
  #lowest = 0;
  #highest: number;

  constructor(length: number) {
    this.#flags = new Uint8Array(length).fill(1);
    this.#size = length;
    this.#highest = length - 1;
  }

  get isEmpty(): boolean {
    return this.#size === 0;
  }

  add(position: number): void {
    if (this.#flags[position] === 1) return;
    this.#lowest = this.isEmpty ? position : Math.min(this.#lowest, position);
    this.#highest = this.isEmpty ? position : Math.max(this.#highest, position);
    this.#flags[position] = 1;
    this.#size++;
  }

  delete(position: number): void {
    this.#size -= this.#flags[position] ?? 0;
    this.#flags[position] = 0;
  }

  after(position: number): number | undefined {
    for (let next = Math.max(position + 1, this.#lowest); !this.isEmpty && next <= this.#highest; next++)
      if (this.#flags[next] === 1) return next;
    return undefined;
  }
}
