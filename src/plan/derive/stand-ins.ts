// Values for `derive` to read in place of the results of calls that have none.
import { textFromBase64 } from "../../model/base64.js";

/** Each field of a stand-in is another, and as text it is one word. */
export class StandIns {
  wereRead = false;
  /** Read, and neither opened nor turned into text since. */
  readonly #unused = new Set<object>();
  /** The words that they have been turned into, each of which is given out once. */
  readonly #words: string[] = [];
  readonly #word: string;

  constructor(word = "result") {
    this.#word = word;
  }

  /**
   * Whether `derive` may have tested one, so that a real result could make it return more. That is so unless each has
   * ended up in `output`, the text of all that `derive` has returned.
   */
  mayHaveDecided(output: string): boolean {
    const decoded = (output.match(/[A-Za-z\d+/]{8,}={0,2}/g) ?? []).map(textFromBase64);
    const found = new Set([output, ...decoded].join().match(new RegExp(`${this.#word}\\d+x`, "g")));
    return this.#unused.size > 0 || this.#words.some((word) => !found.has(word));
  }

  next(): unknown {
    const target = {};
    const asText = (hint: unknown): string => {
      if (hint !== "number") this.#unused.delete(target);
      const word = `${this.#word}${this.#words.length}x`;
      this.#words.push(word);
      return word;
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
