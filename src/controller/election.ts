// Leader election on a Lease, by client-go's rules. Only this replica's own clock is trusted.
import { withKeys } from "../model/json/copy.js";
import { equal, numberAt, objectAt, parseJson, stringAt, type JsonObject } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import type { Request } from "../model/send.js";
import { failureOf } from "../run/replies.js";
import { getRequest, plainRequest } from "../run/requests.js";
import { jitter, type Command, type Event, type Next } from "./protocol.js";
import type { LeaseOptions } from "./types.js";

type Times = Required<Pick<LeaseOptions, "durationMs" | "renewDeadlineMs" | "retryMs">>;

/** A standby pauses for up to this many times `retryMs` longer. */
export const JITTER = 1.2;
/** Each edit by somebody else costs a release one more read and write. */
const RELEASE_REQUESTS = 7;

export interface Election {
  readonly target: { readonly namespace: string; readonly name: string };
  readonly identity: string;
  readonly times: Times;
  /** As last seen, and when its content was first seen to be that. */
  readonly lease: ApiObject | undefined;
  readonly changedAt: number;
  /** Whether `lease` is the reply to our own write, so that it can be written again without a read. */
  readonly isFresh: boolean;
  /** Whether a write of ours may have been stored since `lease` was read. */
  readonly mayHold: boolean;
  readonly leadsUntil: number;
  readonly isBusy: boolean;
  readonly failure: string | undefined;
  /** Renewals that needed a read first. */
  readonly slowRenewals: number;
  /** Set once it is giving up the Lease: how many more requests that may take. */
  readonly releaseRequests: number | undefined;
}

export function timesOf({
  durationMs = 15_000,
  renewDeadlineMs = 10_000,
  retryMs = 2000,
}: Partial<LeaseOptions> = {}): Times {
  return { durationMs, renewDeadlineMs, retryMs };
}

export function newElection(options: LeaseOptions, identity: string): Election {
  const { namespace, name } = options;
  return {
    target: { namespace, name },
    identity,
    times: timesOf(options),
    lease: undefined,
    changedAt: 0,
    isFresh: false,
    mayHold: false,
    leadsUntil: 0,
    isBusy: false,
    failure: undefined,
    slowRenewals: 0,
    releaseRequests: undefined,
  };
}

const TYPE = { apiVersion: "coordination.k8s.io/v1", kind: "Lease" };
const holderOf = ({ lease }: Election): string | undefined => stringAt(lease, "spec", "holderIdentity");
const microTime = (ms: number): string => new Date(ms).toISOString().replace("Z", "000Z");

export function attempt(election: Election, now: number): Next<Election> {
  if (election.isBusy || election.releaseRequests !== undefined) return [election, []];
  return election.isFresh && now < election.leadsUntil ? claim(election, now) : read(election);
}

/** A request that hangs must leave time for another before the deadline. */
function sent(election: Election, request: Request): Next<Election> {
  return [{ ...election, isBusy: true }, [{ do: "lease", request, timeoutMs: election.times.renewDeadlineMs / 2 }]];
}

function read(election: Election): Next<Election> {
  return sent(election, getRequest({ ...TYPE, ...election.target }, "leases"));
}

/** The Lease keeps whatever others have added to it. */
function write(election: Election, spec: JsonObject): Next<Election> {
  const { lease, target } = election;
  const next = withKeys(lease ?? { ...TYPE, metadata: target }, { spec: { ...objectAt(lease, "spec"), ...spec } });
  return sent({ ...election, mayHold: true }, plainRequest(lease ? "PUT" : "POST", next, "leases"));
}

function claim(election: Election, now: number): Next<Election> {
  const { lease, identity, times, isFresh } = election;
  const isOurs = holderOf(election) === identity;
  const leaseTransitions = lease === undefined ? 0 : (numberAt(lease, "spec", "leaseTransitions") ?? 0) + 1;
  const taking = !isOurs && { holderIdentity: identity, acquireTime: microTime(now), leaseTransitions };
  const slowRenewals = election.slowRenewals + Number(isOurs && !isFresh);
  const leaseDurationSeconds = Math.ceil(times.durationMs / 1000);
  return write({ ...election, slowRenewals }, { ...taking, leaseDurationSeconds, renewTime: microTime(now) });
}

/** So that the next leader need not wait. It is over once the election is no longer busy. */
export function release(election: Election, now: number): Next<Election> {
  const resigned = { ...election, leadsUntil: 0, releaseRequests: RELEASE_REQUESTS };
  return election.isBusy ? [resigned, []] : goOnReleasing(resigned, election.isFresh, now);
}

function goOnReleasing(before: Election, isCurrent: boolean, now: number): Next<Election> {
  const election = { ...before, releaseRequests: (before.releaseRequests ?? 0) - 1 };
  const isOurs = holderOf(election) === election.identity;
  if (election.releaseRequests < 0 || !(isOurs || election.mayHold)) return [election, []];
  return isCurrent
    ? write(election, { holderIdentity: "", leaseDurationSeconds: 1, renewTime: microTime(now) })
    : read(election);
}

export function answered(
  before: Election,
  { method, sentAt, reply }: Extract<Event, { type: "lease" }>,
  now: number,
): Next<Election> {
  const { retryMs, renewDeadlineMs } = before.times;
  const retry = (ms = retryMs): Command => ({ do: "timer", name: "lease", at: now + ms });
  const idle = { ...before, isBusy: false, isFresh: false, failure: undefined };
  const isReleasing = before.releaseRequests !== undefined;
  const body = parseJson(reply.body);
  if (stringAt(body, "kind") !== TYPE.kind) {
    const { status, structured, message } = failureOf(reply);
    if (isReleasing) return status === 409 ? goOnReleasing(idle, false, now) : [idle, []];
    // Somebody has edited or deleted it since our last write. The leader has to learn at once whether it still leads.
    if (before.isFresh && (status === 409 || status === 404)) return read(idle);
    // Somebody has deleted it, and its holder may not have noticed yet.
    if (method === "GET" && status === 404 && structured)
      return isOpen(idle, now) ? claim({ ...idle, lease: undefined, failure: before.failure }, now) : [idle, [retry()]];
    const failure = status === 409 ? undefined : `the Lease ${before.target.name} cannot be reached: ${message}`;
    const news = failure && failure !== before.failure ? [{ do: "log", line: failure } as const] : [];
    return [{ ...idle, failure }, [retry(), ...news]];
  }

  const lease = body as ApiObject;
  const seen = {
    ...idle,
    lease,
    mayHold: false,
    changedAt: equal(lease.spec, before.lease?.spec) ? before.changedAt : now,
  };
  if (isReleasing) return goOnReleasing(seen, true, now);
  if (method === "GET" && isOpen(seen, now)) return claim({ ...seen, failure: before.failure }, now);
  if (holderOf(seen) !== seen.identity)
    return [{ ...seen, leadsUntil: 0 }, [retry(retryMs * (1 + JITTER * jitter(seen.identity, now)))]];
  const leadsUntil = sentAt + renewDeadlineMs;
  return [{ ...seen, isFresh: true, leadsUntil }, [retry(), { do: "timer", name: "lease-deadline", at: leadsUntil }]];
}

function isOpen(election: Election, now: number): boolean {
  const seconds = numberAt(election.lease, "spec", "leaseDurationSeconds") ?? election.times.durationMs / 1000;
  return [undefined, election.identity].includes(holderOf(election)) || now >= election.changedAt + 1000 * seconds;
}
