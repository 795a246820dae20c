// Leader election on a Lease, by client-go's rules. Only this replica's own clock is trusted.
import { withKeys } from "../model/json/copy.js";
import { equal, numberAt, objectAt, parseJson, stringAt, type JsonObject } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { failureOf } from "../run/replies.js";
import { getRequest, plainRequest } from "../run/requests.js";
import { jitter, type Command, type Event, type Next } from "./protocol.js";

/** Others wait this long after the last renewal that they saw. */
const LEASE_DURATION_S = 15;
/** The leader stops this long after it sent its last renewal, and so 5 s before another may start. */
const RENEW_DEADLINE_MS = 10_000;
const RETRY_MS = 2000;

export interface Election {
  readonly target: { readonly namespace: string; readonly name: string };
  readonly identity: string;
  /** As last seen, and when its content was first seen to be that. */
  readonly lease: ApiObject | undefined;
  readonly changedAt: number;
  /** Whether `lease` is the reply to our own write, so that it can be renewed without a read. */
  readonly isFresh: boolean;
  readonly leadsUntil: number;
  readonly isBusy: boolean;
  readonly failure: string | undefined;
}

export function newElection(namespace: string, name: string, identity: string): Election {
  return {
    target: { namespace, name },
    identity,
    lease: undefined,
    changedAt: 0,
    isFresh: false,
    leadsUntil: 0,
    isBusy: false,
    failure: undefined,
  };
}

const TYPE = { apiVersion: "coordination.k8s.io/v1", kind: "Lease" };
const holderOf = ({ lease }: Election): string | undefined => stringAt(lease, "spec", "holderIdentity");
const microTime = (ms: number): string => new Date(ms).toISOString().replace("Z", "000Z");

export function attempt(election: Election, now: number): Next<Election> {
  if (election.isBusy) return [election, []];
  if (election.isFresh && now < election.leadsUntil) return claim(election, now);
  return [
    { ...election, isBusy: true },
    [{ do: "lease", request: getRequest({ ...TYPE, ...election.target }, "leases") }],
  ];
}

function write(election: Election, spec: JsonObject): Next<Election> {
  const { lease, target } = election;
  const next = withKeys(lease ?? { ...TYPE, metadata: target }, { spec: { ...objectAt(lease, "spec"), ...spec } });
  return [
    { ...election, isBusy: true },
    [{ do: "lease", request: plainRequest(lease ? "PUT" : "POST", next, "leases") }],
  ];
}

function claim(election: Election, now: number): Next<Election> {
  const { lease, identity } = election;
  const leaseTransitions = lease === undefined ? 0 : (numberAt(lease, "spec", "leaseTransitions") ?? 0) + 1;
  const taking = holderOf(election) !== identity && {
    holderIdentity: identity,
    acquireTime: microTime(now),
    leaseTransitions,
  };
  return write(election, { ...taking, leaseDurationSeconds: LEASE_DURATION_S, renewTime: microTime(now) });
}

/** So that the next leader need not wait. Without commands, there was nothing to give up. */
export function release(election: Election, now: number): Next<Election> {
  const resigned = { ...election, leadsUntil: 0 };
  if (holderOf(election) !== election.identity) return [resigned, []];
  return write(resigned, { holderIdentity: "", leaseDurationSeconds: 1, renewTime: microTime(now) });
}

export function answered(
  before: Election,
  { method, sentAt, reply }: Extract<Event, { type: "lease" }>,
  now: number,
): Next<Election> {
  const retry = (factor: number): Command => ({ do: "timer", name: "lease", at: now + RETRY_MS * factor });
  const idle = { ...before, isBusy: false, isFresh: false, failure: undefined };
  const body = parseJson(reply.body);
  if (stringAt(body, "kind") !== TYPE.kind) {
    const { status, structured, message } = failureOf(reply);
    // Somebody has deleted it, and its holder may not have noticed yet.
    if (method === "GET" && status === 404 && structured)
      return isOpen(idle, now)
        ? claim({ ...idle, lease: undefined, failure: before.failure }, now)
        : [idle, [retry(1)]];
    const failure = status === 409 ? undefined : `the Lease ${before.target.name} cannot be reached: ${message}`;
    return [
      { ...idle, failure },
      [retry(1), ...(failure && failure !== before.failure ? [{ do: "log", line: failure } as const] : [])],
    ];
  }
  const lease = body as ApiObject;
  const seen = { ...idle, lease, changedAt: equal(lease.spec, before.lease?.spec) ? before.changedAt : now };
  if (method === "GET")
    return isOpen(seen, now)
      ? claim({ ...seen, failure: before.failure }, now)
      : [{ ...seen, leadsUntil: 0 }, [retry(1 + 1.2 * jitter(seen.identity, now))]];
  if (holderOf(seen) !== seen.identity) return [seen, []];
  const leadsUntil = sentAt + RENEW_DEADLINE_MS;
  return [{ ...seen, isFresh: true, leadsUntil }, [retry(1), { do: "timer", name: "lease-deadline", at: leadsUntil }]];
}

function isOpen(election: Election, now: number): boolean {
  const seconds = numberAt(election.lease, "spec", "leaseDurationSeconds") ?? LEASE_DURATION_S;
  return [undefined, election.identity].includes(holderOf(election)) || now >= election.changedAt + 1000 * seconds;
}
