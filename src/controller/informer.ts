// The life of one informer, after client-go's reflector: list, watch from there, and recover.
import type { SortedMap } from "../model/sorted-map.js";
import { jitter, type Command, type Ending, type Next, type Source } from "./protocol.js";

export interface Informer {
  readonly key: string;
  readonly source: Source;
  /** Whether it is about the owners themselves. Any other lasts only while it has `users`, the keys of owners. */
  readonly isOfOwners: boolean;
  readonly users: SortedMap<true>;
  readonly phase: "listing" | "checking" | "watching" | "pausing";
  readonly serial: number;
  readonly since: number;
  /** How far it has seen. */
  readonly resourceVersion: string;
  /** Whether the cache may lack some of its events, so that a list has to come before the next watch. */
  readonly mustList: boolean;
  /** When its last watch last brought an event or a bookmark. */
  readonly heardAt: number | undefined;
  /** Whether the cache has what it covers. */
  readonly isSynced: boolean;
  /** Failures in a row, and when the last was. */
  readonly failures: number;
  readonly failedAt: number;
  /** `refused`: the server has answered that it may not or cannot do this. */
  readonly problem: { readonly line: string; readonly type: "refused" | "unserved" | "silent" | "failing" } | undefined;
}

/** The server ends each watch after about a minute. A connection that outlasts that has gone silent. */
const WATCH_S = 45;
const GRACE_MS = 10_000;
/** A watch that ends sooner than this and has brought nothing has failed. */
const SHORT_WATCH_MS = 1000;
const AFTER_SHORT_WATCH_MS = 100;
const POLL_MS = 30_000;
const LONGEST_PAUSE_MS = 30_000;
const LONGEST_RETRY_AFTER_MS = 5 * 60_000;
const BACKOFF_RESET_MS = 2 * 60_000;
/** A watch that has been open this long works, unless the last one looked so too. */
const RECOVERED_MS = 5000;

export function keyOfSource({
  follows,
  watch: { apiVersion, kind, namespace = "", labelSelector = "" },
}: Source): string {
  return `${follows} ${apiVersion} ${kind} ${namespace} ${labelSelector}`;
}

export function describeSource({ follows, watch: { kind, namespace, labelSelector } }: Source): string {
  const parts = [
    kind,
    follows === "metadata" && "metadata",
    namespace && `in ${namespace}`,
    labelSelector && `labelled ${labelSelector}`,
  ];
  return parts.filter(Boolean).join(" ");
}

export function newInformer(source: Source, isOfOwners: boolean): Informer {
  return {
    key: keyOfSource(source),
    source,
    isOfOwners,
    users: undefined,
    phase: "pausing",
    serial: 0,
    since: 0,
    resourceVersion: "",
    mustList: true,
    heardAt: undefined,
    isSynced: false,
    failures: 0,
    failedAt: 0,
    problem: undefined,
  };
}

const timer = ({ key }: Informer, at: number | undefined): Command => ({ do: "timer", name: `informer ${key}`, at });

/** `serial` must be new among all informers, since one may be stopped and started again. */
export function connect(informer: Informer, serial: number, checksFirst: boolean, now: number): Next<Informer> {
  const { key, source, resourceVersion, mustList } = informer;
  const begun = { ...informer, serial, since: now, mustList: false, heardAt: undefined };
  if (mustList || checksFirst)
    return [
      { ...begun, phase: mustList ? "listing" : "checking" },
      [{ do: mustList ? "list" : "check", key, serial, source }, timer(informer, undefined)],
    ];
  const seconds = Math.round(WATCH_S * (1 + jitter(key, now) / 2));
  return [
    { ...begun, phase: "watching" },
    [{ do: "watch", key, serial, source, resourceVersion, seconds }, timer(informer, now + 1000 * seconds + GRACE_MS)],
  ];
}

export function disconnect(informer: Informer): readonly Command[] {
  return [{ do: "close", key: informer.key }, timer(informer, undefined)];
}

export function pause(informer: Informer, ms: number, now: number, changes: Partial<Informer> = {}): Next<Informer> {
  const next: Informer = { ...informer, phase: "pausing", ...changes };
  const news = next.problem && !informer.problem ? [{ do: "log", line: next.problem.line } as const] : [];
  return [next, [{ do: "close", key: informer.key }, timer(informer, now + ms), ...news]];
}

/** A watch that outlasts its timeout and still brings events is only behind. A list would add to the load. */
export function stillDelivering(informer: Informer, now: number): Command | undefined {
  const until = (informer.heardAt ?? -Infinity) + GRACE_MS;
  return now < until ? timer(informer, until) : undefined;
}

export const SILENCE: Ending = { status: 0, message: "it has gone silent" };

export function closed(informer: Informer, ending: Ending, now: number): Next<Informer> {
  const { key, source, phase, since, heardAt } = informer;
  const { status, retryAfterMs = 0 } = ending;
  const isShort = now - since < SHORT_WATCH_MS;
  if (phase === "watching" && status === 200 && (heardAt !== undefined || !isShort))
    return pause(informer, isShort ? AFTER_SHORT_WATCH_MS : 0, now, { failures: 0, problem: undefined });

  const earlier = now - informer.failedAt < BACKOFF_RESET_MS ? informer.failures : 0;
  // After any failure but a 429, the store may be another than the one that gave our resourceVersion.
  const mustList = informer.mustList || phase === "listing" || status !== 429;
  const failed = { failures: earlier + 1, failedAt: now, mustList };
  if (status === 410 && earlier === 0) return pause(informer, 0, now, failed);
  const problem = problemOf(informer, ending);
  const backoff = Math.min(400 * 2 ** earlier, LONGEST_PAUSE_MS) * (0.5 + jitter(key, now) / 2);
  const isPolled = source.follows !== "discovery" && (status === 403 || status === 405);
  const ms = isPolled ? POLL_MS : Math.max(backoff, Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS));
  return pause(informer, ms, now, { ...failed, problem });
}

function problemOf({ source, phase, isOfOwners }: Informer, ending: Ending): Informer["problem"] {
  const [{ status, message }, { kind, apiVersion }, what] = [ending, source.watch, describeSource(source)];
  if (status === 404) {
    // An owner's own conditions tell whether a kind that it reads has to be there.
    return isOfOwners
      ? { type: "unserved", line: `${kind} in ${apiVersion} is not served, so it is waited for` }
      : undefined;
  }
  if (status === 403 || status === 405) {
    const line = `${what} may not be ${phase === "watching" ? "watched" : "listed"}, so it is polled every ${POLL_MS / 1000} s`;
    return { type: "refused", line };
  }
  return { type: ending === SILENCE ? "silent" : "failing", line: `the watch of ${what} is failing: ${message}` };
}

export const isRefused = ({ problem }: Informer): boolean =>
  problem?.type === "refused" || problem?.type === "unserved";

export function presentProblem({ problem, phase, since }: Informer, now: number): string | undefined {
  return phase === "watching" && now - since > RECOVERED_MS && problem?.type !== "silent" ? undefined : problem?.line;
}
