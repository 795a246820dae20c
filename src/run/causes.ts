// Tells why a request failed, from the status and the message.
import type { HoldCode } from "../model/problem.js";
import type { Failure } from "./replies.js";

/** Bodies that can never be stored, for which the server answers 500 all the same. */
const PERMANENT =
  /failed to create typed patch object|request is too large|message larger than max|illegal base64 data|cannot unmarshal|quantities must match/;
const IMMUTABLE =
  /immutable|may not change once set|cannot change roleRef|updates to .* (is|are) forbidden|may not be changed in an update|pod updates may not change/i;
const NOT_ALLOWED = /cannot \w+ resource|attempting to grant RBAC|cannot set (blockOwnerDeletion|an ownerRef)/;
const LACKS_REFERENCE = /error looking up service account|no PriorityClass with name/;

/** Whether the object may have changed, so that reading it again could explain the failure. */
export function suggestsStaleness({ status, structured, causes }: Failure): boolean {
  return (
    status === 409 ||
    (status === 404 && structured) ||
    (status === 422 && causes.some(({ field }) => field === "metadata.uid"))
  );
}

/** Whether it is the kind that was not found, in that version, and not the object. */
export function suggestsUnserved({ status, structured, message }: Failure): boolean {
  return status === 404 && (!structured || /could not find the requested resource/.test(message));
}

/** Right after a CRD's write, the server may still answer from the definition before it. */
export function suggestsOldDefinition(failure: Failure): boolean {
  return suggestsUnserved(failure) || (failure.status === 500 && /not declared in schema/.test(failure.message));
}

/** A webhook that fails may intercept only some objects, so it says nothing about the next request. */
export function suggestsOutage(failure: Failure): boolean {
  return codeOf(failure) === "unanswered" && !/webhook/.test(failure.message);
}

export function codeOf(failure: Failure): HoldCode {
  const { status, message, causes } = failure;
  if (status === 500 && PERMANENT.test(message)) return "refused";
  if (failure.unconfirmed || status < 400 || status >= 500 || [401, 408, 409, 410, 429].includes(status))
    return "unanswered";
  if (causes.some(({ reason }) => reason === "NamespaceTerminating") || /definition is terminating/.test(message))
    return "terminating";
  if (status === 404) return suggestsUnserved(failure) ? "unknown-kind" : "reference-missing";
  if (status === 403 && LACKS_REFERENCE.test(message)) return "reference-missing";
  if (status === 403)
    return NOT_ALLOWED.test(message) || !/denied the request|quota|violates|is forbidden: (?!User)/.test(message)
      ? "forbidden"
      : "refused";
  return status === 422 && IMMUTABLE.test(message) ? "immutable" : "refused";
}
