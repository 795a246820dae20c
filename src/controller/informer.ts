// The life of one informer: list, watch from there, and recover.
import { describeWatch } from "./needs.js";
import type { SortedMap } from "../model/sorted-map.js";
import type { Watch } from "../snapshot/watch.js";
import { jitter, type Command, type Next } from "./protocol.js";

export interface Informer {
  readonly key: string;
  readonly watch: Watch;
  /** The keys of the owners that need it. */
  readonly users: SortedMap<true>;
  readonly phase: "listing" | "watching" | "pausing";
  readonly serial: number;
  readonly since: number;
  /** Where a watch resumes. Without one, a list comes next. */
  readonly resourceVersion: string | undefined;
  /** Whether the cache has what it covers. */
  readonly isSynced: boolean;
  /** Whether the cache may lack some of its events. Then it lists again when its watch ends. */
  readonly isBehind: boolean;
  readonly isPolled: boolean;
  readonly failures: number;
  readonly problem: string | undefined;
}

/** The server ends each watch after about a minute. A connection that outlasts that has gone silent. */
const WATCH_S = 45;
const GRACE_MS = 10_000;
const POLL_MS = 30_000;
const LONGEST_PAUSE_MS = 30_000;

export function newInformer(key: string, watch: Watch): Informer {
  return {
    key,
    watch,
    users: undefined,
    phase: "pausing",
    serial: 0,
    since: 0,
    resourceVersion: undefined,
    isSynced: false,
    isBehind: false,
    isPolled: false,
    failures: 0,
    problem: undefined,
  };
}

const timer = ({ key }: Informer, at: number | undefined): Command => ({ do: "timer", name: `informer ${key}`, at });

/** `serial` must be new among all informers, since one may be stopped and started again. */
export function connect(informer: Informer, serial: number, now: number): Next<Informer> {
  const { key, watch, resourceVersion } = informer;
  if (resourceVersion === undefined || informer.isBehind)
    return [
      { ...informer, phase: "listing", serial, since: now, resourceVersion: undefined, isBehind: false },
      [{ do: "list", key, serial, watch }, timer(informer, undefined)],
    ];
  const seconds = Math.round(WATCH_S * (1 + jitter(key, now) / 2));
  const commands = [
    { do: "watch", key, serial, watch, resourceVersion, seconds } as const,
    timer(informer, now + 1000 * seconds + GRACE_MS),
  ];
  return [{ ...informer, phase: "watching", serial, since: now }, commands];
}

export function disconnect(informer: Informer): readonly Command[] {
  return [{ do: "close", key: informer.key }, timer(informer, undefined)];
}

export function closed(informer: Informer, status: number, message: string, now: number): Next<Informer> {
  const { key, watch, phase, since } = informer;
  const pause = (ms: number, changes: Partial<Informer>): Next<Informer> => {
    const next: Informer = { ...informer, phase: "pausing", ...changes };
    const news =
      next.problem !== undefined && informer.problem === undefined ? [{ do: "log", line: next.problem } as const] : [];
    return [next, [{ do: "close", key }, timer(informer, now + ms), ...news]];
  };
  const spread = 0.5 + jitter(key, now);
  if (status === 403 || status === 405) {
    const problem = `${describeWatch(watch)} may not be ${phase === "listing" ? "listed" : "watched"}, so it is polled every ${POLL_MS / 1000} s`;
    return pause(POLL_MS, { resourceVersion: undefined, isPolled: true, problem });
  }
  // One that ends at once, again and again, is a failure too.
  const isOrderly =
    phase === "watching" && (status === 200 || status === 410) && (now - since > 1000 || informer.failures === 0);
  const resourceVersion = status === 410 || status === 404 || status === 504 ? undefined : informer.resourceVersion;
  if (isOrderly)
    return pause(0, { resourceVersion, isPolled: false, failures: now - since > 1000 ? 0 : 1, problem: undefined });
  const problem = `the watch of ${describeWatch(watch)} is failing: ${message}`;
  return pause(Math.min(400 * 2 ** informer.failures, LONGEST_PAUSE_MS) * spread, {
    resourceVersion,
    failures: informer.failures + 1,
    problem,
  });
}
