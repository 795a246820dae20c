// What a reply means.
import { isObject, listAt, parseJson, stringAt } from "../model/json/json.js";
import type { HoldCode } from "../model/problem.js";
import type { Request } from "../model/send.js";
import { isAborted, send, type Answer, type Machine } from "./machine.js";

/** Any answer that is not the one that was hoped for. */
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
  return {
    status: answer.status,
    message,
    structured,
    causes,
    aborted: isAborted(answer),
    retryAfterMs: retryAfter(answer),
  };
}

/** A success whose body is not what was asked for, as from a proxy. It is not quoted, since it may be half a Secret. */
export function garbled({ status }: Answer): Failure {
  return {
    status,
    message: "the reply is not what a Kubernetes API server sends",
    structured: false,
    causes: [],
    aborted: false,
    retryAfterMs: undefined,
  };
}

function retryAfter(answer: Answer): number | undefined {
  const headers = "headers" in answer ? answer.headers : undefined;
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

/** Bodies that can never be stored, for which the server answers 500 all the same. */
const PERMANENT =
  /failed to create typed patch object|request is too large|message larger than max|illegal base64 data|cannot unmarshal|quantities must match/;
const IMMUTABLE =
  /immutable|may not change once set|cannot change roleRef|updates to .* (is|are) forbidden|may not be changed in an update|pod updates may not change/i;
const NOT_ALLOWED = /cannot \w+ resource|attempting to grant RBAC|cannot set (blockOwnerDeletion|an ownerRef)/;
const LACKS_REFERENCE = /error looking up service account|no PriorityClass with name/;

/** Whether the object may have moved, so that reading it again could explain the failure. */
export function suggestsStaleness({ status, structured, causes }: Failure): boolean {
  return (
    status === 409 ||
    (status === 404 && structured) ||
    (status === 422 && causes.some(({ field }) => field === "metadata.uid"))
  );
}

/** Right after a CRD's write, the server may still answer from the definition before it. */
export function suggestsOldDefinition({ status, structured, message }: Failure): boolean {
  return (
    (status === 404 && (!structured || /could not find the requested resource/.test(message))) ||
    (status === 500 && /not declared in schema/.test(message))
  );
}

export function codeOf(failure: Failure): HoldCode {
  const { status, message, causes } = failure;
  if (status === 500 && PERMANENT.test(message)) return "refused";
  if (status < 400 || status >= 500 || [401, 408, 409, 410, 429].includes(status)) return "unanswered";
  if (causes.some(({ reason }) => reason === "NamespaceTerminating") || /definition is terminating/.test(message))
    return "terminating";
  if (status === 404) return suggestsOldDefinition(failure) ? "unknown-kind" : "reference-missing";
  if (status === 403 && LACKS_REFERENCE.test(message)) return "reference-missing";
  if (status === 403)
    return NOT_ALLOWED.test(message) || !/denied the request|quota|violates|is forbidden: (?!User)/.test(message)
      ? "forbidden"
      : "refused";
  return status === 422 && IMMUTABLE.test(message) ? "immutable" : "refused";
}
