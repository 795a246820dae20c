// Starts passes while there are workers, and learns from each that has ended.
import { awaitsTurn } from "../analysis/turns.js";
import type { Outcome } from "../model/outcome.js";
import { isLoss } from "../model/problem.js";
import { describe } from "../model/ref.js";
import { lookup } from "../model/sorted-map.js";
import { sentenceAbout } from "../plan/owner/conditions.js";
import { unseenWrites } from "../run/lag.js";
import { compareVersions, wrap } from "../snapshot/snapshot.js";
import { enqueue } from "./enqueue.js";
import { allInformers, isUnused, startAfresh, stop, withNeeds } from "./informers.js";
import { NO_NEEDS } from "./needs.js";
import { withNotices } from "./outbox.js";
import type { Command, Next, PassReport } from "./protocol.js";
import * as queues from "./queue.js";
import { andThen, forEach, ownerIn, servedBy, type State } from "./state.js";
import { turnOf, turnsAtEnd, turnsAtStart, upToDateAfter, withoutOwner } from "./turns.js";

const STALLED_PER_WORKER = 7;
const FIRST_PASS_MS = 1000;
const FIRST_LIST_MS = 5000;
/** A proxy that keeps giving an old owner must not cause one list after another. */
const AFRESH_EVERY_MS = 30_000;

export function startPasses(state: State, now: number): Next<State> {
  let result: Next<State> = [state, []];
  for (let head; hasWorker(result[0]) && (head = queues.first(result[0].queue));) {
    const { key, entry } = head;
    const warmAt = entry.previous === undefined ? warmsUpUntil(result[0]) : 0;
    if (now < warmAt) return [result[0], [...result[1], { do: "timer", name: "wake", at: warmAt }]];
    result = andThen(result, (each) => startPass(each, key, entry, now));
  }
  return result;
}

/** A pass that waits for an outside service puts no load on the cluster, so a few of those hold up nobody. */
function hasWorker({ isWatching, queue: { running, stalled }, config: { workers } }: State): boolean {
  return isWatching && running - Math.min(stalled.size, STALLED_PER_WORKER * workers) < workers;
}

/**
 * Until their informers have listed, passes read everything from the server. So an owner's first pass waits a
 * little: for the very first pass, which tells what to watch, and for each first list.
 */
function warmsUpUntil(state: State): number {
  const { knowsNeeds, queue, watchingSince } = state;
  const listing = allInformers(state).filter(
    (each) => each.phase === "listing" && !each.isSynced && each.failures === 0 && !each.isOfOwners,
  );
  const listedAt = Math.max(
    watchingSince,
    ...allInformers(state).map((each) => (each.isOfOwners && each.isSynced ? each.since : 0)),
  );
  return Math.max(
    !knowsNeeds && queue.running > 0 ? listedAt + FIRST_PASS_MS : 0,
    ...listing.map(({ since }) => since + FIRST_LIST_MS),
  );
}

function startPass(state: State, key: string, entry: queues.Entry, now: number): Next<State> {
  const owner = ownerIn(state, entry.identity);
  if (owner === undefined) return forget(state, key, entry, now);
  const { previous, rendered } = entry;
  const version = queues.versionOf(owner);
  // A schema that has changed since its discovery may be why the last pass failed.
  const isSuspect = previous?.state === "blocked" || previous?.state === "invalid";
  const pass: Command = {
    do: "pass",
    key,
    owner,
    kindIndex: servedBy(state.config, owner),
    snapshot: wrap(isSuspect ? { ...state.cache, kinds: [] } : state.cache),
    previous,
    prepared: rendered?.owner === owner ? rendered.prepared : undefined,
    turn: turnOf(state, key, entry, owner),
    status: version === entry.version ? entry.status : undefined,
    waitedMs: now - entry.since,
  };
  const queue = queues.begin(state.queue, key, entry, version, now);
  return [{ ...state, queue, turns: turnsAtStart(state.turns, key) }, [pass]];
}

function forget(state: State, key: string, entry: queues.Entry, now: number): Next<State> {
  return andThen(withNeeds(state, entry, NO_NEEDS, now), (each) => {
    const without = { ...each, queue: queues.remove(each.queue, key, entry), turns: withoutOwner(each.turns, key) };
    return forEach(without, without.queue.entries === undefined ? allInformers(without).filter(isUnused) : [], stop);
  });
}

export function onPassed(before: State, key: string, report: PassReport, now: number): Next<State> {
  const entry = lookup(before.queue.entries, key);
  if (entry === undefined || !queues.isRunning(entry)) return [before, []];
  const { outcome, owner, lastSeen, needs, prepared, status } = report;
  // What a pass has learnt before the cache was begun afresh is of no use.
  if (entry.version === "") return afterAbandoned(before, key, entry, report, now);

  const [state, commands] = needs ? withNeeds({ ...before, knowsNeeds: true }, entry, needs, now) : [before, []];
  const latest = lookup(state.queue.entries, key) ?? entry;
  // An event on what it has only now asked about may have come during the pass.
  const asksMore =
    state.cache.interests !== before.cache.interests ||
    latest.informers.some((each) => !entry.informers.includes(each));
  const learnt: queues.Entry = {
    ...latest,
    rendered: prepared && { owner, prepared },
    status,
    upToDate: state.config.maxRestarting === undefined ? undefined : upToDateAfter(state, report, entry),
    awaited: unseenWrites(state.cache, outcome),
  };
  const [queue, timers] = queues.end(state.queue, key, learnt, asQueued(report), asksMore, now);
  const ended = withNotices(
    { ...state, queue, turns: turnsAtEnd(state, key, entry, report, now) },
    key,
    report,
    entry.previous,
    now,
  );
  const result: Next<State> = [ended, [...commands, ...timers, ...lossesIn(outcome)]];
  if (lastSeen && compareVersions(lastSeen, owner) < 0 && now - state.watchingSince > AFRESH_EVERY_MS)
    return andThen(result, (each) => startAfresh(each, describe(entry.identity), now));
  const again = entry.phase === "stale" || asksMore ? [entry.identity] : [];
  return andThen(result, (each) => enqueue(each, again, "event", now));
}

function afterAbandoned(
  before: State,
  key: string,
  { identity }: queues.Entry,
  report: PassReport,
  now: number,
): Next<State> {
  const state = withNotices(before, key, report, undefined, now);
  const queue = queues.withoutPass(queues.withEntry(state.queue, key, undefined), key);
  return andThen([{ ...state, queue }, lossesIn(report.outcome)], (each) => enqueue(each, [identity], "list", now));
}

/** An owner that only waits for its turn is woken by the grant, and needs no timer. */
function asQueued({ outcome, wakeMs }: PassReport): Outcome {
  const onlyWaits =
    outcome.state === "waiting" && outcome.problems.every((each) => awaitsTurn({ ...outcome, problems: [each] }));
  return onlyWaits && outcome.problems.length > 0 ? ({ ...outcome, requeueAfterMs: wakeMs } as Outcome) : outcome;
}

function lossesIn({ notes }: Outcome): Command[] {
  return notes
    .filter(isLoss)
    .map(({ target, cause, remedy }) => ({ do: "log", line: `${sentenceAbout(target, cause)} ${remedy}` }));
}
