// Values for `derive` to read in place of the results of calls that have never had one.

/** Each field of a stand-in is another, and as text it is one word. */
export class StandIns {
  wereRead = false;
  /** Read, and neither opened nor turned into text since. */
  readonly #unused = new Set<object>();
  readonly #word: string;

  constructor(word = "result") {
    this.#word = word;
  }

  /** Whether `derive` has compared one or tested it, so that a real result could make it return more. */
  get mayHaveDecided(): boolean {
    return this.#unused.size > 0;
  }

  next(): unknown {
    const target = {};
    const asText = (hint: unknown): string => {
      if (hint !== "number") this.#unused.delete(target);
      return this.#word;
    };
    this.wereRead = true;
    this.#unused.add(target);
    return new Proxy(target, {
      get: (_, key) => {
        if (key === Symbol.toPrimitive || key === "toJSON") return asText;
        this.#unused.delete(target);
        return this.next();
      },
    });
  }
}
