// The one place that reads the wording of a server's refusal. It turns that wording into a `Rejection`.
import { quantityAmount } from "../diff/quantity.js";
import type { HoldCode } from "../model/problem.js";
import type { QuotaExcess, Rejection } from "../model/rejection.js";

/** A reply that is not a success. */
export interface RefusedReply {
  readonly status: number;
  /** It may echo the request, so it must pass through `redact` if that held a Secret. */
  readonly message: string;
  /** Whether the server answered with a `Status`. A path that it does not serve gives plain text. */
  readonly structured: boolean;
  /** A 404 that may not be the API server's. */
  readonly unconfirmed: boolean;
  readonly causes: readonly { readonly reason: string; readonly field: string }[];
}

/** Bodies that can never be stored, for which the server answers 500 all the same. */
const PERMANENT =
  /failed to create typed patch object|request is too large|message larger than max|illegal base64 data|cannot unmarshal|quantities must match/;
const IMMUTABLE =
  /immutable|may not change once set|cannot change roleRef|updates to .* (is|are) forbidden|may not be changed in an update|pod updates may not change/i;
const NOT_ALLOWED = /cannot \w+ resource|attempting to grant RBAC|cannot set (blockOwnerDeletion|an ownerRef)/;
const LACKS_REFERENCE = /error looking up service account|no PriorityClass with name/;

const CANNOT_CONVERT = /not declared in schema|invalid group\/version|failed to convert|no corresponding type/;
const OVER_QUOTA = /exceeded quota: .*, requested: (\S+), used: (\S+), limited: (\S+)$/;
const DUPLICATE = /denied (the )?request.*(already|duplicate|conflict|in use|is taken|must be unique)/is;
const SECOND_DEFAULT = /PriorityClass (\S+) is already marked as default/;
const FIXED_REFUSAL = /is forbidden: (?:exceeded quota: |User "" cannot |unable to create new content )/;
const QUOTED = /"[^"\\]*(?:\\.[^"\\]*)*"/g;

export function rejectionOf(reply: RefusedReply): Rejection {
  const { status, structured, message, causes } = reply;
  // The server quotes the caller's names, keys and values. What they say must not pass for the server's own words.
  const fields = causes.map(({ field }) => field).filter(Boolean);
  const wording = fields.reduce((text, field) => text.replaceAll(`${field}: `, ""), message).replaceAll(QUOTED, '""');
  const isUnserved = status === 404 && (!structured || /could not find the requested resource/.test(wording));
  return {
    status,
    code: codeOf(reply, wording, isUnserved),
    fields: fields.length > 0 ? fields : wordsIn(wording).filter((word) => word.includes(".")),
    isUnserved,
    lacksField: status === 500 && /not declared in schema/.test(wording),
    cannotConvert: status === 500 && CANNOT_CONVERT.test(wording),
    isAllocated: /already allocated/.test(wording),
    isNamespaceTerminating: causes.some(({ reason }) => reason === "NamespaceTerminating"),
    isFromWebhook: /webhook/.test(wording),
    echo: echoOf(reply, wording),
    overQuota: excessesIn(wording),
    duplicates: DUPLICATE.test(wording) ? wordsIn(message.slice(message.search(/denied (the )?request/i))) : [],
    defaultClass: SECOND_DEFAULT.exec(wording)?.[1],
  };
}

function codeOf({ status, unconfirmed, causes }: RefusedReply, wording: string, isUnserved: boolean): HoldCode {
  if (status === 500 && PERMANENT.test(wording)) return "refused";
  if (unconfirmed || status < 400 || status >= 500 || [401, 408, 409, 410, 429].includes(status)) return "unanswered";
  if (causes.some(({ reason }) => reason === "NamespaceTerminating") || /definition is terminating/.test(wording))
    return "terminating";
  if (status === 404) return isUnserved ? "unknown-kind" : "reference-missing";
  if (status === 403 && LACKS_REFERENCE.test(wording)) return "reference-missing";
  if (status === 403)
    return NOT_ALLOWED.test(wording) || !/denied the request|quota|violates|is forbidden: (?!User)/.test(wording)
      ? "forbidden"
      : "refused";
  return status === 422 && IMMUTABLE.test(wording) ? "immutable" : "refused";
}

function echoOf({ status, structured, causes }: RefusedReply, wording: string): Rejection["echo"] {
  if (!structured || /webhook|denied|policy/i.test(wording)) return "anywhere";
  if (status === 403 && FIXED_REFUSAL.test(wording)) return "nowhere";
  return status === 422 && causes.length > 0 ? "in quotes" : "anywhere";
}

/** Dots do not end a word, so that a host or the path of a field stays whole. */
function wordsIn(text: string): string[] {
  return text.match(/[\w*-]+(?:\[\d+\]|\.[\w-]+)*/g) ?? [];
}

/** Each of the three lists reads like `pods=2,requests.cpu=500m`. */
function excessesIn(wording: string): QuotaExcess[] {
  const lists = OVER_QUOTA.exec(wording)?.slice(1) ?? [];
  const [requested = [], used, limited] = lists.map((list) => list.split(",").map((each) => each.split("=")));
  const amountOf = (pair: readonly string[] | undefined): bigint => quantityAmount(pair?.[1]) ?? 0n;
  return requested.map((pair, index) => ({
    resource: pair[0] ?? "",
    requested: amountOf(pair),
    used: amountOf(used?.[index]),
    limited: amountOf(limited?.[index]),
  }));
}
