// A machine says what should happen next and is told how it went. It does nothing itself, so a test can play the server.
import type { Either } from "fp-ts/lib/Either.js";
import type { CallArgument } from "../model/live.js";
import type { Reply, Request } from "../model/send.js";
import type { StepEvent } from "./options.js";
import type { Subject } from "./running-calls.js";

export type Effect =
  | { readonly do: "send"; readonly request: Request }
  /** With `idle`, another machine may use this one's slot meanwhile. A pause that the server asked for keeps it. */
  | { readonly do: "sleep"; readonly ms: number; readonly idle: boolean }
  | { readonly do: "report"; readonly event: StepEvent }
  | { readonly do: "now" }
  | { readonly do: "entropy" }
  /** Calls one of the option `calls`. The result is a `CallAnswer`. */
  | {
      readonly do: "call";
      readonly name: string;
      readonly argument: Omit<CallArgument, "signal">;
      readonly subject: Subject;
    }
  /** Whether such a call would now be answered with `busy`. */
  | { readonly do: "is-busy"; readonly subject: Subject }
  /** The time that the server's last reply gave, if any did. */
  | { readonly do: "server-time" }
  /** Runs machines side by side, until none is running and `next` has none to give. */
  | { readonly do: "all"; readonly next: () => Machine<void> | undefined };

/** Status 0 means that no reply came, and `body` says why. A write may have been stored all the same. */
export interface Answer extends Reply {
  readonly aborted?: boolean;
  /** The connection was closed before the reply was whole, as when a server shuts down or drops an idle connection. */
  readonly wasCut?: boolean;
  /** A 404 that may not be the API server's. */
  readonly unconfirmed?: boolean;
}

/** Why the function failed or what it returned, or `busy` if it was not called because an earlier one has not settled. */
export type CallAnswer = Either<string, unknown> | "busy";

export type Machine<Result> = Generator<Effect, Result, unknown>;

export function* send(request: Request): Machine<Answer> {
  return (yield { do: "send", request }) as Answer;
}

export function* now(): Machine<number> {
  return (yield { do: "now" }) as number;
}

export function* serverTime(): Machine<number | undefined> {
  return (yield { do: "server-time" }) as number | undefined;
}

const FIRST_POLL_MS = 20;
const LAST_POLL_MS = 1000;

/** Repeats `attempt` with growing pauses until it is `settled` or the pauses add up to `limitMs`. */
export function* poll<T>(limitMs: number, attempt: () => Machine<T>, settled: (result: T) => boolean): Machine<T> {
  let left = limitMs;
  for (let pause = FIRST_POLL_MS; ; pause = Math.min(pause * 2, LAST_POLL_MS)) {
    const result = yield* attempt();
    if (settled(result) || left <= 0) return result;
    yield { do: "sleep", ms: Math.min(pause, left), idle: true };
    left -= pause;
  }
}
