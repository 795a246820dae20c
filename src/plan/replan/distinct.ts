/** Cache: a list in which one item changes at a time, and whose distinct items are known without a walk over it. */
export class DistinctItems<T extends object> {
  readonly #items: (T | undefined)[];
  readonly #occurrences = new Map<T, { first: number; count: number }>();

  constructor(length: number) {
    this.#items = Array.from({ length });
  }

  at(position: number): T | undefined {
    return this.#items[position];
  }

  countOf(item: T | undefined): number {
    return (item && this.#occurrences.get(item)?.count) ?? 0;
  }

  set(position: number, item: T | undefined): void {
    const old = this.#items[position];
    if (old === item) return;
    this.#items[position] = item;
    if (old !== undefined) this.#leave(old, position);
    if (item === undefined) return;
    const { first, count } = this.#occurrences.get(item) ?? { first: position, count: 0 };
    this.#occurrences.set(item, { first: Math.min(first, position), count: count + 1 });
  }

  #leave(item: T, position: number): void {
    const { first, count } = this.#occurrences.get(item) ?? { first: position, count: 1 };
    if (count === 1) this.#occurrences.delete(item);
    else
      this.#occurrences.set(item, {
        first: first === position ? this.#items.indexOf(item, position) : first,
        count: count - 1,
      });
  }

  /** Each item once, in the order of the list, as if `more` stood at their positions too. */
  distinct(more: readonly (readonly [number, T])[]): T[] {
    const all = [...[...this.#occurrences].map(([item, { first }]) => [first, item] as const), ...more];
    return [...new Set(all.toSorted(([left], [right]) => left - right).map(([, item]) => item))];
  }
}
