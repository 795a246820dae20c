// Whether a change calls for a pass.
import { toUndefined, tryCatch } from "fp-ts/lib/Option.js";
import { hasTurn } from "../analysis/turns.js";
import { keyOf, type Identity } from "../model/ref.js";
import { erase, insert, lookup } from "../model/sorted-map.js";
import { isStillIdle } from "../plan/replan/prepared.js";
import { unseenWrites } from "../run/lag.js";
import type { Next } from "./protocol.js";
import { add, newEntry, versionOf, type Cause, type Entry } from "./queue.js";
import { forEach, ownerIn, type State } from "./state.js";

export function enqueue(state: State, owners: Iterable<Identity>, cause: Cause, now: number): Next<State> {
  return state.isWatching ? forEach(state, owners, (each, owner) => enqueueOne(each, owner, cause, now)) : [state, []];
}

function enqueueOne(before: State, identity: Identity, cause: Cause, now: number): Next<State> {
  const key = keyOf(identity);
  const [owner, known] = [ownerIn(before, identity), lookup(before.queue.entries, key)];
  const state = withHeldTurn(before, key, owner !== undefined && hasTurn(owner));
  if (owner === undefined && known === undefined) return [state, []];
  if (cause !== "timer" && known && needsNoPass(known, state, now)) return [state, []];
  const entry = known ?? newEntry(identity);
  const awaited = entry.awaited.length === 0 ? entry.awaited : unseenWrites(state.cache, { writes: entry.awaited });
  const [queue, commands] = add(state.queue, key, { ...entry, awaited }, cause, owner && versionOf(owner), now);
  return [{ ...state, queue }, commands];
}

/** Every change to an owner comes by here, so this keeps `turns.held` equal to what the cache shows. */
function withHeldTurn(state: State, key: string, isHeld: boolean): State {
  const { turns } = state;
  if (isHeld === (lookup(turns.held, key) !== undefined)) return state;
  return { ...state, turns: { ...turns, held: isHeld ? insert(turns.held, key, true) : erase(turns.held, key) } };
}

/** An owner that had nothing to do needs no pass for a change that leaves its plan as it is. */
function needsNoPass({ phase, rendered, previous, identity, awaited }: Entry, { cache }: State, now: number): boolean {
  if (phase !== "idle" || previous?.unseen !== undefined || awaited.length > 0) return false;
  if (rendered === undefined || rendered.owner !== cache.store.get(identity)) return false;
  // Whatever makes this throw is for a pass to report.
  return toUndefined(tryCatch(() => isStillIdle(rendered.prepared, cache, { now }))) === true;
}
