// Counts passes and requests for the metrics. The driver keeps it, since no decision depends on it.
import type { Outcome } from "../model/outcome.js";
import { formatGroupKind, type GroupKind } from "../model/ref.js";
import type { Request, Send } from "../model/send.js";

export type WatchingSend = Send & Required<Send>;

/** controller-runtime's buckets, in seconds. Dashboards and alerts name some of them. */
// prettier-ignore
const PASS_BUCKETS = [
  0.005, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9, 1,
  1.25, 1.5, 1.75, 2, 2.5, 3, 3.5, 4, 4.5, 5, 6, 7, 8, 9, 10, 15, 20, 25, 30, 40, 50, 60,
];
/** Multiplied up as Prometheus' Go client does it, so that each bound has the same rounding. */
const QUEUE_BUCKETS = [1e-8];
while (QUEUE_BUCKETS.length < 12) QUEUE_BUCKETS.push((QUEUE_BUCKETS.at(-1) as number) * 10);

export class Histogram {
  readonly buckets: { readonly bound: number; count: number }[];
  sum = 0;
  count = 0;

  constructor(bounds: readonly number[]) {
    this.buckets = [...bounds, Infinity].map((bound) => ({ bound, count: 0 }));
  }

  observe(ms: number): void {
    for (const bucket of this.buckets) if (ms / 1000 <= bucket.bound) bucket.count++;
    this.sum += ms / 1000;
    this.count++;
  }
}

export class KindMeter {
  readonly results = { success: 0, error: 0, requeue: 0, requeue_after: 0 };
  readonly passTime = new Histogram(PASS_BUCKETS);
  readonly workTime = new Histogram(QUEUE_BUCKETS);
  readonly queueTime = new Histogram(QUEUE_BUCKETS);
  invalid = 0;
  thrown = 0;

  countPass({ state, requeueAfterMs }: Outcome, hasThrown: boolean, waitedMs: number, ms: number): void {
    const isError = state !== "converged" && state !== "waiting";
    this.results[isError ? "error" : requeueAfterMs === undefined ? "success" : "requeue_after"]++;
    this.invalid += Number(state === "invalid" && !hasThrown);
    this.thrown += Number(hasThrown);
    this.passTime.observe(ms);
    this.workTime.observe(ms);
    this.queueTime.observe(waitedMs);
  }
}

export class Meter {
  readonly #kinds = new Map<string, KindMeter>();
  readonly requests = new Map<string, { readonly code: string; readonly method: string; count: number }>();

  ofKind(groupKind: GroupKind): KindMeter {
    const key = formatGroupKind(groupKind);
    const meter = this.#kinds.get(key) ?? new KindMeter();
    this.#kinds.set(key, meter);
    return meter;
  }

  /** The same `Send`, with each reply counted. */
  counting(send: WatchingSend): WatchingSend {
    const counted =
      <Reply extends { readonly status: number }>(sender: (request: Request) => Promise<Reply>) =>
      async (request: Request): Promise<Reply> => {
        let code = "<error>";
        try {
          const reply = await sender(request);
          code = String(reply.status);
          return reply;
        } finally {
          this.#countRequest(code, request.method);
        }
      };
    return Object.assign(counted(send), { stream: counted((request) => send.stream(request)) });
  }

  #countRequest(code: string, method: string): void {
    const key = `${code} ${method}`;
    const counter = this.requests.get(key) ?? { code, method, count: 0 };
    counter.count++;
    this.requests.set(key, counter);
  }
}
