const MAX_REMEMBERED = 4096;
const MAX_LENGTH = 64;

/** Keeps a pure function's results for short texts that come up again and again, such as field names. */
export function remembering<T>(compute: (text: string) => T): (text: string) => T {
  const results = new Map<string, T>();
  return (text) => {
    let result = results.get(text);
    if (result === undefined) {
      result = compute(text);
      if (results.size >= MAX_REMEMBERED) results.clear();
      if (text.length <= MAX_LENGTH) results.set(text, result);
    }
    return result;
  };
}
