const SHARDS = 512;

function shardOf(key: string): number {
  let hash = 0;
  for (let index = 0; index < key.length; index++) hash = (Math.imul(hash, 31) + key.charCodeAt(index)) >>> 0;
  return hash % SHARDS;
}

/** An immutable map whose next version copies only the shards that change. */
export class ShardedMap<T> {
  readonly #shards: readonly (ReadonlyMap<string, T> | undefined)[];

  constructor(shards: readonly (ReadonlyMap<string, T> | undefined)[] = Array.from({ length: SHARDS })) {
    this.#shards = shards;
  }

  get(key: string): T | undefined {
    return this.#shards[shardOf(key)]?.get(key);
  }

  /** `undefined` removes a key. */
  with(changes: Iterable<readonly [string, T | undefined]>): ShardedMap<T> {
    const copies = new Map<number, Map<string, T>>();
    for (const [key, value] of changes) {
      const index = shardOf(key);
      const copy = copies.get(index) ?? new Map(this.#shards[index]);
      copies.set(index, copy);
      if (value === undefined) copy.delete(key);
      else copy.set(key, value);
    }
    const shards = [...this.#shards];
    for (const [index, copy] of copies) shards[index] = copy;
    return new ShardedMap(shards);
  }
}
