// Who is reconciled next. Owners go in the order in which they became due, and each has one pass at a time.
import type { ApiObject } from "../model/object.js";
import type { Outcome, Written } from "../model/outcome.js";
import { formatGroupKind, type Identity } from "../model/ref.js";
import { erase, insert, lookup, scan, type SortedMap } from "../model/sorted-map.js";
import type { Prepared } from "../plan/replan/prepared.js";
import type { Told } from "./correlator.js";
import { inOrder, type Command, type Next } from "./protocol.js";
import type { LastStatus } from "./status-contest.js";

export interface Queue {
  readonly entries: SortedMap<Entry>;
  /** The keys of the owners that are due, by their place in the line. */
  readonly line: SortedMap<string>;
  readonly places: number;
  readonly running: number;
  /** The running passes that have given up their worker. */
  readonly stalled: ReadonlySet<string>;
  /** By kind. */
  readonly adds: Readonly<Record<string, number>>;
}

export interface Entry {
  readonly identity: Identity;
  /** `resting` is owed a pass when its timer fires. `stale` is running, with a change since the pass began. */
  readonly phase: "idle" | "resting" | "due" | "running" | "stale";
  /** When it became due, or began to run. */
  readonly since: number;
  /** Its key in the line. */
  readonly place: string;
  /** The uid, generation and deletion that the last pass saw. A new one ends any back-off. */
  readonly version: string;
  /** Passes in a row that failed, and that failed, wrote or asked about something new. */
  readonly failures: number;
  readonly streak: number;
  /** Until then, an event starts no pass. */
  readonly restsUntil: number;
  /** The last pass's writes that the cache has yet to show. */
  readonly awaited: readonly Written[];
  readonly previous: Outcome | undefined;
  /** What this state of the owner wants. */
  readonly rendered: { readonly owner: ApiObject; readonly prepared: Prepared } | undefined;
  readonly status: LastStatus | undefined;
  readonly told: Told | undefined;
  /** A hash of its uid and spec, once this code has brought it up to date. Only with `maxRestarting`. */
  readonly upToDate: string | undefined;
  /** The keys of the informers that it needs, and the objects that the cache keeps for it. */
  readonly informers: readonly string[];
  readonly followed: readonly Identity[];
}

/** Why an owner is queued: for an event, for its timer, or only because a list has shown it. The last go last. */
export type Cause = "event" | "timer" | "list";

export const EMPTY_QUEUE: Queue = {
  entries: undefined,
  line: undefined,
  places: 0,
  running: 0,
  stalled: new Set(),
  adds: {},
};

const LONGEST_BACKOFF_MS = 5 * 60_000;
/** Our own writes come back as events. After this many such passes in a row, they are slowed down. */
const FREE_STREAK = 10;
const LONGEST_REST_MS = 30_000;
/** A pass that starts before the cache shows the last one's writes has to read them. It waits this long to save that. */
const CACHE_LAG_MS = 1000;

/** A workload that has just been written reports several states in quick succession. Only the last is worth a status. */
const SETTLE_MS = 1000;

export const versionOf = ({ metadata }: ApiObject): string =>
  `${metadata.uid} ${metadata.generation} ${metadata.deletionTimestamp}`;
export const isRunning = ({ phase }: Entry): boolean => phase === "running" || phase === "stale";
export const isFromList = ({ place }: Entry): boolean => place.startsWith("2");
export const timer = (key: string, at: number | undefined): Command => ({ do: "timer", name: `owner ${key}`, at });

export function withEntry(queue: Queue, key: string, entry: Entry | undefined): Queue {
  return { ...queue, entries: entry === undefined ? erase(queue.entries, key) : insert(queue.entries, key, entry) };
}

export function newEntry(identity: Identity): Entry {
  return {
    identity,
    phase: "idle",
    since: 0,
    place: "",
    version: "",
    failures: 0,
    streak: 0,
    restsUntil: 0,
    awaited: [],
    previous: undefined,
    rendered: undefined,
    status: undefined,
    told: undefined,
    upToDate: undefined,
    informers: [],
    followed: [],
  };
}

/** `version` is the owner's present one, or none if the owner is gone. */
export function add(
  queue: Queue,
  key: string,
  entry: Entry,
  cause: Cause,
  version: string | undefined,
  now: number,
): Next<Queue> {
  if (isRunning(entry))
    return [entry.phase === "stale" ? queue : withEntry(queue, key, { ...entry, phase: "stale" }), []];
  if (entry.phase === "due")
    return [
      isFromList(entry) && cause !== "list"
        ? inLine({ ...queue, line: erase(queue.line, entry.place) }, key, entry, cause)
        : queue,
      [],
    ];
  const restsUntil = Math.max(entry.restsUntil, entry.awaited.length > 0 ? entry.since + CACHE_LAG_MS : 0);
  if (cause !== "timer" && now < restsUntil && version === entry.version)
    return [withEntry(queue, key, { ...entry, phase: "resting" }), [timer(key, restsUntil)]];
  const kind = formatGroupKind(entry.identity);
  const counted = { ...queue, adds: { ...queue.adds, [kind]: (queue.adds[kind] ?? 0) + 1 } };
  return [inLine(counted, key, { ...entry, since: now }, cause), [timer(key, undefined)]];
}

function inLine(queue: Queue, key: string, entry: Entry, cause: Cause): Queue {
  const place = `${cause === "list" ? 2 : 1}${inOrder(queue.places)}`;
  const line = insert(queue.line, place, key);
  return { ...withEntry(queue, key, { ...entry, phase: "due", place }), line, places: queue.places + 1 };
}

export function first(queue: Queue): { readonly key: string; readonly entry: Entry } | undefined {
  const key = scan(queue.line).next().value?.value ?? "";
  const entry = lookup(queue.entries, key);
  return entry && { key, entry };
}

export function begin(queue: Queue, key: string, entry: Entry, version: string, now: number): Queue {
  const counts = version === entry.version ? {} : { failures: 0, streak: 0, status: undefined };
  const begun = withEntry(queue, key, { ...entry, ...counts, phase: "running", since: now, version });
  return { ...begun, line: erase(queue.line, entry.place), running: queue.running + 1 };
}

export function remove(queue: Queue, key: string, entry: Entry): Queue {
  return { ...withEntry(queue, key, undefined), line: erase(queue.line, entry.place) };
}

/** `asksMore` says that the pass has asked about other things than the one before it. */
export function end(
  queue: Queue,
  key: string,
  entry: Entry,
  outcome: Outcome,
  asksMore: boolean,
  now: number,
): Next<Queue> {
  const hasFailed = outcome.state === "retry" || outcome.state === "invalid";
  const failures = hasFailed ? entry.failures + 1 : 0;
  const streak = hasFailed || asksMore || outcome.writes.length > 0 ? entry.streak + 1 : 0;
  const backoff = Math.min(1000 * 2 ** (failures - 1), LONGEST_BACKOFF_MS);
  // A call that fails has a backoff of its own.
  const requeueMs =
    hasFailed && outcome.backoff === undefined
      ? Math.max(outcome.requeueAfterMs ?? 0, backoff)
      : outcome.requeueAfterMs;
  const isSettling = outcome.state === "converged" && outcome.writes.length > 0 && Boolean(outcome.unready?.length);
  const slowedMs = streak <= FREE_STREAK ? 0 : Math.min(100 * 2 ** (streak - FREE_STREAK), LONGEST_REST_MS);
  const restMs = Math.max(slowedMs, isSettling ? SETTLE_MS : 0);
  const idle: Entry = {
    ...entry,
    phase: "idle",
    since: now,
    previous: outcome,
    failures,
    streak,
    restsUntil: now + restMs,
  };
  return [
    withoutPass(withEntry(queue, key, idle), key),
    [timer(key, requeueMs === undefined ? undefined : now + requeueMs)],
  ];
}

export function withoutPass(queue: Queue, key: string): Queue {
  const stalled = queue.stalled.has(key) ? new Set([...queue.stalled].filter((each) => each !== key)) : queue.stalled;
  return { ...queue, running: queue.running - 1, stalled };
}

/** Forgets every owner. A pass that is still running keeps its entry, so that the owner gets no second one meanwhile. */
export function cleared(queue: Queue): Next<Queue> {
  const all = [...scan(queue.entries)];
  const entries = all
    .filter(({ value }) => isRunning(value))
    .reduce<Queue["entries"]>(
      (kept, { key, value }) => insert(kept, key, { ...newEntry(value.identity), phase: "stale", since: value.since }),
      undefined,
    );
  return [{ ...queue, entries, line: undefined }, all.map(({ key }) => timer(key, undefined))];
}
