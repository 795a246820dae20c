// Hands out the turns of `maxRestarting`. The engine decides who needs one, and records it on the owner.
import { toUndefined, tryCatch } from "fp-ts/lib/Option.js";
import { awaitsTurn, hasTurn, isUpToDate } from "../analysis/turns.js";
import { hash } from "../diff/hash/hash.js";
import type { ApiObject } from "../model/object.js";
import type { Turn } from "../model/plan-options.js";
import { describe } from "../model/ref.js";
import { erase, insert, lookup, scan, type SortedMap } from "../model/sorted-map.js";
import { enqueue } from "./enqueue.js";
import type { Informer } from "./informer.js";
import { allInformers } from "./informers.js";
import type { Next, PassReport } from "./protocol.js";
import { isRunning, type Entry } from "./queue.js";
import { andThen, ownerIn, servedBy, type State, type Turns } from "./state.js";

export const keysOf = (map: SortedMap<unknown>): string[] => Array.from(scan(map), ({ key }) => key);

export function turnsInUse({ granted, held }: Turns): Set<string> {
  return new Set([...keysOf(granted), ...keysOf(held)]);
}

/** Two upgrades need no new process: a new default in the CRD, and a label that selects another render function. */
function inputOf({ config }: State, owner: ApiObject): string | undefined {
  // A spec may be nested more deeply than the stack allows.
  return toUndefined(tryCatch(() => hash([owner.metadata.uid ?? null, owner.spec ?? null, servedBy(config, owner)])));
}

/** Once an owner is up to date, no later restart of it with the same spec and render function is for new code. */
export function turnOf(state: State, key: string, { upToDate }: Entry, owner: ApiObject): Turn {
  if (upToDate !== undefined && upToDate === inputOf(state, owner)) return "unneeded";
  if (lookup(state.turns.granted, key) !== undefined) return "granted";
  return cannotCount(state) ? "uncounted" : "withheld";
}

/** The informers whose owners may have turns that we know nothing of. A kind that is not served has no owners. */
function unlisted(state: State): Informer[] {
  return allInformers(state).filter(
    ({ isOfOwners, isSynced, problem }) => isOfOwners && !isSynced && problem?.type !== "unserved",
  );
}

const cannotCount = (state: State): boolean => unlisted(state).some(({ problem }) => problem !== undefined);

/** Lets the waiting owners say so when a list of owners begins to fail, or no longer does. */
export function tellWaiting(before: State, state: State, now: number): Next<State> {
  if (state.config.maxRestarting === undefined || cannotCount(before) === cannotCount(state)) return [state, []];
  // A running pass may be about to wait.
  const concerned = [...scan(state.queue.entries)].filter(
    ({ key, value }) => isRunning(value) || lookup(state.turns.waiting, key) !== undefined,
  );
  return enqueue(
    state,
    concerned.map(({ value }) => value.identity),
    "timer",
    now,
  );
}

export function upToDateAfter(state: State, { outcome, owner }: PassReport, { upToDate }: Entry): string | undefined {
  return isUpToDate(outcome) ? inputOf(state, owner) : upToDate;
}

export function turnsAtStart(turns: Turns, key: string): Turns {
  return lookup(turns.granted, key) === "unused" ? { ...turns, granted: insert(turns.granted, key, "used") } : turns;
}

/** A grant ends only on the word of a pass that had it, because the cache may not show the owner's record yet. */
export function turnsAtEnd(state: State, key: string, entry: Entry, report: PassReport, now: number): Turns {
  const { granted, held, waiting } = state.turns;
  const owner = report.lastSeen ?? ownerIn(state, entry.identity);
  const isOver = lookup(granted, key) === "used" && report.outcome.state !== "retry" && !(owner && hasTurn(owner));
  const waits = awaitsTurn(report.outcome) && (isOver || lookup(granted, key) === undefined);
  return {
    granted: isOver ? erase(granted, key) : granted,
    held,
    waiting: waits ? insert(waiting, key, lookup(waiting, key) ?? now) : erase(waiting, key),
  };
}

export function withoutOwner({ granted, held, waiting }: Turns, key: string): Turns {
  return { granted: erase(granted, key), held, waiting: erase(waiting, key) };
}

/** Turns that an earlier leader gave are on the owners, so none is given before all of those are listed. */
export function grantTurns(state: State, now: number): Next<State> {
  const { turns, config } = state;
  if (
    turns.waiting === undefined ||
    turnsInUse(turns).size >= (config.maxRestarting ?? Infinity) ||
    unlisted(state).length > 0
  )
    return [state, []];
  const { key } = [...scan(turns.waiting)].reduce((longest, each) => (each.value < longest.value ? each : longest));
  const { identity } = lookup(state.queue.entries, key) as Entry;
  const granted = { ...turns, granted: insert(turns.granted, key, "unused"), waiting: erase(turns.waiting, key) };
  const told: Next<State> = [
    { ...state, turns: granted },
    [{ do: "log", line: `${describe(identity)} has its turn to restart` }],
  ];
  return andThen(
    andThen(told, (each) => enqueue(each, [identity], "timer", now)),
    (each) => grantTurns(each, now),
  );
}
