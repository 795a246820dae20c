// Whether a change calls for a pass.
import { toUndefined, tryCatch } from "fp-ts/lib/Option.js";
import { hasTurn } from "../analysis/turns.js";
import { RESTART_TURN } from "../model/format.js";
import { describe, keyOf, type Identity } from "../model/ref.js";
import { erase, insert, lookup } from "../model/sorted-map.js";
import { isStillIdle } from "../plan/replan/prepared.js";
import { unseenWrites } from "../run/lag.js";
import type { Next } from "./protocol.js";
import { add, newEntry, versionOf, type Cause, type Entry } from "./queue.js";
import { andThen, forEach, isInShare, ownerIn, servedBy, type State } from "./state.js";

export function enqueue(state: State, owners: Iterable<Identity>, cause: Cause, now: number): Next<State> {
  return state.isWatching
    ? forEach(state, owners, (each, owner) =>
        andThen(withHeldTurn(each, owner), (last) => enqueueOne(last, owner, cause, now)),
      )
    : [state, []];
}

function enqueueOne(state: State, identity: Identity, cause: Cause, now: number): Next<State> {
  const key = keyOf(identity);
  const [owner, known] = [ownerIn(state, identity), lookup(state.queue.entries, key)];
  if (owner === undefined && known === undefined) return [state, []];
  if (cause !== "timer" && known && needsNoPass(known, state, now)) return [state, []];
  const entry = known ?? newEntry(identity);
  const awaited = entry.awaited.length === 0 ? entry.awaited : unseenWrites(state.cache, { writes: entry.awaited });
  const [queue, commands] = add(state.queue, key, { ...entry, awaited }, cause, owner && versionOf(owner), now);
  return [{ ...state, queue }, commands];
}

/**
 * Every change to an owner comes by here, so this keeps `turns.held` equal to what the cache shows. An owner that no selector
 * matches counts too, since its pods may still be down.
 */
function withHeldTurn(state: State, identity: Identity): Next<State> {
  const [{ turns, cache, config }, key] = [state, keyOf(identity)];
  const owner = cache.store.get(identity);
  const counts = config.maxRestarting !== undefined && owner && hasTurn(owner) && isInShare(config, identity);
  const holder = counts ? (servedBy(config, owner) < 0 ? "unserved" : "served") : undefined;
  if (holder === lookup(turns.held, key)) return [state, []];
  const held = holder ? insert(turns.held, key, holder) : erase(turns.held, key);
  const line = `${describe(identity)} matches no selector, and keeps its turn to restart while it has the annotation ${RESTART_TURN}`;
  return [{ ...state, turns: { ...turns, held } }, holder === "unserved" ? [{ do: "log", line }] : []];
}

/** An owner that had nothing to do needs no pass for a change that leaves its plan as it is. */
function needsNoPass({ phase, rendered, previous, identity, awaited }: Entry, { cache }: State, now: number): boolean {
  if (phase !== "idle" || previous?.unseen !== undefined || awaited.length > 0) return false;
  if (rendered === undefined || rendered.owner !== cache.store.get(identity)) return false;
  // Whatever makes this throw is for a pass to report.
  return toUndefined(tryCatch(() => isStillIdle(rendered.prepared, cache, { now }))) === true;
}
