// What a reply means.
import { listAt, numberAt, parseJson, stringAt } from "../model/json/json.js";
import type { Rejection } from "../model/rejection.js";
import type { Answer } from "./machine.js";
import { rejectionOf, type RefusedReply } from "./rejection.js";

/** A request that was refused, got no reply, or got one that makes no sense. */
export interface Failure extends RefusedReply {
  readonly rejection: Rejection;
  readonly aborted: boolean;
  /** We or a gateway stopped waiting or lost the connection, so the server may still carry the request out. */
  readonly timedOut: boolean;
  readonly retryAfterMs: number | undefined;
}

export function isSuccess({ status }: Answer): boolean {
  return status >= 200 && status < 300;
}

export function isStatus({ body }: Answer): boolean {
  return stringAt(parseJson(body), "kind") === "Status";
}

/** Only the API server's own word proves absence. */
export function isNotFound({ status, unconfirmed }: Pick<Answer, "status" | "unconfirmed">): boolean {
  return status === 404 && !unconfirmed;
}

export function mayStillBeCarriedOut({ status }: Answer): boolean {
  return status === 0 || status === 502 || status === 504;
}

export function failureOf(answer: Answer): Failure {
  const body = parseJson(answer.body);
  const structured = isStatus(answer);
  const causes = listAt(body, "details", "causes").map((cause) => ({
    reason: stringAt(cause, "reason") ?? "",
    field: stringAt(cause, "field") ?? "",
  }));
  // Other JSON, whole or cut short, may be the very Secret that was asked for.
  const text = /^\s*[{[]/.test(answer.body) ? "" : answer.body.trim();
  const message = (stringAt(body, "message") ?? text) || "no message";
  const { status, aborted = false, unconfirmed = false } = answer;
  const timedOut = mayStillBeCarriedOut(answer);
  const reply = { status, message, structured, unconfirmed, causes };
  return { ...reply, rejection: rejectionOf(reply), aborted, timedOut, retryAfterMs: retryAfter(answer) };
}

/** A success whose body is not what was asked for, as from a proxy. It is not quoted, since it may be half a Secret. */
export function malformedReply({ status }: Answer): Failure {
  return failureOf({ status, body: "the reply is not what a Kubernetes API server sends" });
}

export function header({ headers = {} }: Answer, wanted: string): string {
  return Object.entries(headers).find(([name]) => name.toLowerCase() === wanted)?.[1] ?? "";
}

/** A Status also says it in its body, which is all that there is of an ERROR event in a watch. */
export function retryAfter(answer: Answer): number | undefined {
  const value =
    header(answer, "retry-after") || String(numberAt(parseJson(answer.body), "details", "retryAfterSeconds"));
  return /^\d{1,6}$/.test(value) ? Number(value) * 1000 : undefined;
}

/** What the server says about a request that it accepted, such as a deprecation. Clients join the headers by commas. */
export function warningsOf(answer: Answer): string[] {
  const warnings = [...asUtf8(header(answer, "warning")).matchAll(/\b299 \S+ "((?:[^"\\]|\\.)*)"/g)];
  return warnings.map(([, text = ""]) => text.replaceAll(/\\(.)/g, "$1"));
}

/** Node and `fetch` give each byte of a header as one character, and the server writes UTF-8. */
function asUtf8(text: string): string {
  const units = Array.from(text, (each) => each.codePointAt(0) ?? 0);
  const decoded = new TextDecoder().decode(Uint8Array.from(units));
  return units.some((unit) => unit > 0xff) || decoded.includes("\ufffd") ? text : decoded;
}
