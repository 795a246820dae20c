// Who is reconciled next. Owners go in the order in which they became due, and each has one pass at a time.
import type { ApiObject } from "../model/object.js";
import type { Outcome } from "../model/outcome.js";
import type { Identity } from "../model/ref.js";
import { erase, insert, lookup, scan, type SortedMap } from "../model/sorted-map.js";
import type { Command, Next, PassReport, Rendered } from "./protocol.js";

export interface Queue {
  readonly entries: SortedMap<Entry>;
  /** The keys of the owners that are due, by their place in the line. */
  readonly line: SortedMap<string>;
  readonly depth: number;
  readonly running: number;
  readonly adds: number;
  readonly retries: number;
}

export interface Entry {
  readonly identity: Identity;
  /** `stale` is running, with a change since the pass began. */
  readonly phase: "idle" | "due" | "running" | "stale";
  readonly previous: Outcome | undefined;
  readonly rendered: Rendered | undefined;
  /** The uid, generation and deletion that the last pass saw. A new one ends any back-off. */
  readonly version: string;
  /** Passes in a row that failed, and that failed, wrote or asked for a new watch. */
  readonly failures: number;
  readonly streak: number;
  /** Until then, an event starts no pass. */
  readonly restsUntil: number;
  /** The keys of the informers that it needs. */
  readonly informers: readonly string[];
}

export const EMPTY_QUEUE: Queue = { entries: undefined, line: undefined, depth: 0, running: 0, adds: 0, retries: 0 };

const LONGEST_BACKOFF_MS = 5 * 60_000;
/** Our own writes come back as events. After this many such passes in a row, they are slowed down. */
const FREE_STREAK = 10;
const LONGEST_REST_MS = 30_000;

export const versionOf = ({ metadata }: ApiObject): string =>
  `${metadata.uid} ${metadata.generation} ${metadata.deletionTimestamp}`;
const timer = (key: string, at: number | undefined): Command => ({ do: "timer", name: `owner ${key}`, at });

export function withEntry(queue: Queue, key: string, entry: Entry | undefined): Queue {
  return { ...queue, entries: entry === undefined ? erase(queue.entries, key) : insert(queue.entries, key, entry) };
}

/** `version` is the owner's present one, or none if the owner is gone or its time has come. */
export function add(
  queue: Queue,
  key: string,
  identity: Identity,
  version: string | undefined,
  now: number,
): Next<Queue> {
  const fresh: Entry = {
    identity,
    phase: "idle",
    previous: undefined,
    rendered: undefined,
    version: "",
    failures: 0,
    streak: 0,
    restsUntil: 0,
    informers: [],
  };
  const entry = lookup(queue.entries, key) ?? fresh;
  if (entry.phase === "running") return [withEntry(queue, key, { ...entry, phase: "stale" }), []];
  if (entry.phase !== "idle") return [queue, []];
  if (now < entry.restsUntil && version === entry.version) return [queue, [timer(key, entry.restsUntil)]];
  const line = insert(queue.line, String(queue.adds).padStart(16, "0"), key);
  return [
    { ...withEntry(queue, key, { ...entry, phase: "due" }), line, depth: queue.depth + 1, adds: queue.adds + 1 },
    [timer(key, undefined)],
  ];
}

/** Takes the first owner out of the line. */
export function next(queue: Queue): { readonly queue: Queue; readonly key: string; readonly entry: Entry } | undefined {
  const first = scan(queue.line).next().value;
  const entry = first && lookup(queue.entries, first.value);
  return (
    first &&
    entry && {
      queue: { ...queue, line: erase(queue.line, first.key), depth: queue.depth - 1 },
      key: first.value,
      entry,
    }
  );
}

export function begin(queue: Queue, key: string, entry: Entry, version: string): Queue {
  const counts = version === entry.version ? {} : { failures: 0, streak: 0 };
  return { ...withEntry(queue, key, { ...entry, ...counts, phase: "running", version }), running: queue.running + 1 };
}

export function end(
  queue: Queue,
  key: string,
  entry: Entry,
  { outcome, rendered }: PassReport,
  watchesMore: boolean,
  now: number,
): Next<Queue> {
  const hasFailed = outcome.state === "retry" || outcome.state === "invalid";
  const [failures, streak] = [
    hasFailed ? entry.failures + 1 : 0,
    hasFailed || watchesMore || outcome.writes.length > 0 ? entry.streak + 1 : 0,
  ];
  const backoff = Math.min(1000 * 2 ** (failures - 1), LONGEST_BACKOFF_MS);
  const requeueMs = hasFailed ? Math.max(outcome.requeueAfterMs ?? 0, backoff) : outcome.requeueAfterMs;
  const restMs = streak <= FREE_STREAK ? 0 : Math.min(100 * 2 ** (streak - FREE_STREAK), LONGEST_REST_MS);
  const idle: Entry = {
    ...entry,
    phase: "idle",
    previous: outcome,
    rendered,
    failures,
    streak,
    restsUntil: now + restMs,
  };
  const counted = {
    ...withEntry(queue, key, idle),
    running: queue.running - 1,
    retries: queue.retries + Number(hasFailed),
  };
  return [counted, [timer(key, requeueMs === undefined ? undefined : now + requeueMs)]];
}
