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
const [SHORTEST_MS, RETRY_MS] = [200, 6000];

export class Pace {
  /** A search is routine, shrinking is hasty, and a replay says how long it lets a wrong state last. */
  mood: Mood = "routine";
  /** The silences that have ended in a change: without faults, after a start, and under faults. Each has a margin. */
  quietMs: number;
  startMs = 0;
  retryMs: number;
  /** Between two steps of the cluster's controllers, where going on too soon is harmless. */
  readonly briefMs: number;
  /** For the first runs, from which the silences are learnt. */
  readonly learningMs: number;
  /** For a replay. Operators commonly retry or requeue after a minute, which is what the longer one allows by default. */
  readonly longMs: number;
  readonly longestMs: number;

  constructor(silenceMs: number | undefined, retryMs = RETRY_MS) {
    this.quietMs = this.briefMs = silenceMs ?? SHORTEST_MS;
    this.retryMs = retryMs;
    this.learningMs = silenceMs === undefined ? 3000 : 2 * silenceMs;
    this.longMs = Math.max(2 * retryMs, silenceMs === undefined ? 10_000 : 4 * silenceMs);
    this.longestMs = Math.max(11 * retryMs, this.longMs);
  }

  get patience(): Patience {
    const { mood, quietMs, retryMs } = this;
    if (typeof mood === "object")
      return { quietMs: Math.max(quietMs, 3 * this.briefMs), doubtMs: retryMs, wrongMs: mood.wrongMs };
    const doubtMs = Math.min(retryMs, 1500);
    return { quietMs, doubtMs, wrongMs: Math.max(mood === "hasty" ? doubtMs : retryMs, 2 * quietMs) };
  }

  learn(which: "quietMs" | "startMs" | "retryMs", silenceMs: number): void {
    this[which] = Math.max(this[which], Math.round(Math.min(MARGIN * silenceMs, silenceMs + 2000)));
  }
}
