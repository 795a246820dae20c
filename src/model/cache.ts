const MAX_REMEMBERED = 4096;
const MAX_LENGTH = 64;

/**
 * The same text as a property's name. V8 finds such a string by its address, where it has to hash any other. And it is a
 * copy: a piece cut from a file would keep the whole file alive, Secrets included.
 */
export function interned(text: string): string {
  return Object.keys({ [text]: true })[0] as string;
}

/** Keeps a pure function's results for short texts that come up again and again, such as field names. */
export function cached<T>(compute: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    const known = results.get(text);
    if (known !== undefined) return known;
    if (text.length > MAX_LENGTH) return compute(text);
    if (results.size >= MAX_REMEMBERED) results.clear();
    const copy = interned(text);
    const result = compute(copy);
    results.set(copy, result);
    return result;
  };
}
