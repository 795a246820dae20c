// Cache: results of pure functions. test/property/caches.test.ts holds them equal to calling the function each time.
const MAX_REMEMBERED = 4096;
const MAX_LENGTH = 64;

/**
 * A copy of the text that V8 has interned, so that it is quick to look up. Caches need a copy anyway, because a slice
 * of a file would keep the whole file in memory, Secrets included.
 */
export function interned(text: string): string {
  // On `{}`, each text would add a shape. Past 1,536 of them V8 stops sharing shapes, and every copy of an object is slow.
  const dictionary = Object.create(null) as Record<string, true>;
  dictionary[text] = true;
  return Object.keys(dictionary)[0] as string;
}

/** Keeps a pure function's results for short texts that come up again and again, such as field names. */
export function cached<T>(compute: (text: string) => T): (text: string) => T {
  const results = new Map<string, { readonly text: string; readonly result: T }>();
  // Objects of one kind and namespace mostly come together, and comparing a text is quicker than hashing it.
  let last: ReturnType<typeof results.get>;
  return (text) => {
    if (last !== undefined && last.text === text) return last.result;
    if (text.length > MAX_LENGTH) return compute(text);
    let known = results.get(text);
    if (known === undefined) {
      if (results.size >= MAX_REMEMBERED) results.clear();
      const copy = interned(text);
      results.set(copy, (known = { text: copy, result: compute(copy) }));
    }
    return (last = known).result;
  };
}

/** Keeps a pure function's result for as long as its argument, such as a schema, is in use. */
export function cachedByObject<K extends object, T extends object>(compute: (key: K) => T): (key: K) => T {
  const results = new WeakMap<K, T>();
  return (key) => results.get(key) ?? (results.set(key, compute(key)).get(key) as T);
}
