// What a reply means.
import { isObject, listAt, parseJson, stringAt } from "../model/json/json.js";
import type { Request } from "../model/send.js";
import { send, type Answer, type Machine } from "./machine.js";

/** A request that was refused, got no reply, or got one that makes no sense. */
export interface Failure {
  readonly status: number;
  /** It may echo the request, so it must pass through `redact` if that held a Secret. */
  readonly message: string;
  /** Whether the server answered with a `Status`. A path that it does not serve gives plain text. */
  readonly structured: boolean;
  readonly causes: readonly { readonly reason: string; readonly field: string }[];
  readonly aborted: boolean;
  readonly retryAfterMs: number | undefined;
}

export function isSuccess({ status }: Answer): boolean {
  return status >= 200 && status < 300;
}

export function failureOf(answer: Answer): Failure {
  const body = parseJson(answer.body);
  const structured = isObject(body) && body.kind === "Status";
  const causes = listAt(body, "details", "causes").map((cause) => ({
    reason: stringAt(cause, "reason") ?? "",
    field: stringAt(cause, "field") ?? "",
  }));
  // Other JSON, whole or cut short, may be the very Secret that was asked for.
  const text = /^\s*[{[]/.test(answer.body) ? "" : answer.body.trim();
  const message = (stringAt(body, "message") ?? text) || "no message";
  const { status } = answer;
  return { status, message, structured, causes, aborted: answer.aborted === true, retryAfterMs: retryAfter(answer) };
}

/** A success whose body is not what was asked for, as from a proxy. It is not quoted, since it may be half a Secret. */
export function malformedReply({ status }: Answer): Failure {
  return failureOf({ status, body: "the reply is not what a Kubernetes API server sends" });
}

function retryAfter({ headers }: Answer): number | undefined {
  const value = Object.entries(headers ?? {}).find(([name]) => name.toLowerCase() === "retry-after")?.[1];
  return value !== undefined && /^\d{1,6}$/.test(value) ? Number(value) * 1000 : undefined;
}

const THROTTLE_RETRIES = 3;
const LONGEST_BACKOFF_MS = 5000;

/** Sends a request, and again while the server asks for a short pause. A longer one is left to the caller's queue. */
export function* exchange(request: Request): Machine<Answer> {
  for (let retries = 0; ; retries++) {
    const answer = yield* send(request);
    const ms = answer.status === 429 ? (retryAfter(answer) ?? 250 * 2 ** retries) : undefined;
    if (ms === undefined || ms > LONGEST_BACKOFF_MS || retries === THROTTLE_RETRIES) return answer;
    yield { do: "sleep", ms, idle: false };
  }
}
