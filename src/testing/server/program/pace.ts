// How long to wait for a program that runs in real time. Its rest can only be told from its silence.

/** Silences, in milliseconds. */
export interface Patience {
  /** After this long, a program whose objects look right is at rest. */
  readonly quietMs: number;
  /** The same when nothing says how they should look, and it has a request to repeat or an owner that is not ready. */
  readonly doubtMs: number;
  /** The same when they look wrong. */
  readonly wrongMs: number;
}

export type Mood = "routine" | "hasty" | { readonly wrongMs: number };

const MARGIN = 1.5;
export const HICCUP_MS = 1000;
const [SHORTEST_MS, RETRY_MS] = [200, 6000];

export class Pace {
  /** A search is routine, shrinking is hasty, and a replay says how long it lets a wrong state last. */
  mood: Mood = "routine";
  /** The silences that have ended in a change: without faults, after a start, and under faults. Each has a margin. */
  quietMs: number;
  startMs = 0;
  retryMs: number;
  /** Where going on too soon is harmless, as between two steps of the cluster's controllers. */
  readonly briefMs: number;
  /** For the first runs, from which the silences are learnt. */
  readonly learningMs: number;
  /** For a replay. Operators commonly retry or requeue after a minute, which is what the longer one allows by default. */
  readonly longMs: number;
  readonly longestMs: number;
  readonly #leastMs: number;

  constructor(silenceMs: number | undefined, retryMs = RETRY_MS) {
    this.quietMs = this.#leastMs = silenceMs ?? SHORTEST_MS;
    this.briefMs = silenceMs ?? SHORTEST_MS / 2;
    this.retryMs = retryMs;
    this.learningMs = silenceMs === undefined ? 3000 : 2 * silenceMs;
    this.longMs = Math.max(2 * retryMs, silenceMs === undefined ? 10_000 : 4 * silenceMs);
    this.longestMs = Math.max(11 * retryMs, this.longMs);
  }

  get patience(): Patience {
    const { mood, quietMs, retryMs } = this;
    const slowestMs = 2 * Math.max(quietMs, this.startMs);
    if (typeof mood === "object") {
      const doubtMs = Math.max(retryMs, slowestMs, this.learningMs);
      return { quietMs: Math.max(2 * quietMs, this.startMs), doubtMs, wrongMs: Math.max(mood.wrongMs, slowestMs) };
    }
    const doubtMs = Math.max(Math.min(retryMs, 1500), slowestMs);
    return { quietMs, doubtMs, wrongMs: mood === "hasty" ? doubtMs : Math.max(retryMs, doubtMs) };
  }

  /** A short silence may have been the machine's. If it was the program's, it is soon seen again. */
  relax(): void {
    if (this.quietMs < HICCUP_MS) this.quietMs = Math.max(this.#leastMs, Math.round(0.9 * this.quietMs));
    if (this.startMs < HICCUP_MS) this.startMs = Math.round(0.9 * this.startMs);
  }

  forget(): void {
    [this.quietMs, this.startMs] = [this.#leastMs, 0];
  }

  learn(which: "quietMs" | "startMs" | "retryMs", silenceMs: number): void {
    this[which] = Math.max(this[which], Math.round(Math.min(MARGIN * silenceMs, silenceMs + 2000)));
  }
}
