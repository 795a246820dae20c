// Turns what informers see into the cache and the queue.
import { isLeft } from "fp-ts/lib/Either.js";
import { stringAt, type Json } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import { keyOf, type Identity } from "../model/ref.js";
import { lookup } from "../model/sorted-map.js";
import { compareResourceVersions } from "../snapshot/snapshot.js";
import type { WatchEvent } from "../snapshot/watch.js";
import { afterEvent, afterList, withKinds } from "./cache.js";
import { enqueue } from "./enqueue.js";
import { closed, describeSource, isRefused, pause, SILENCE, stillDelivering, type Informer } from "./informer.js";
import * as informers from "./informers.js";
import type { Command, Connection, Ending, Event, Next } from "./protocol.js";
import { andThen, isOfKind, type State } from "./state.js";

/** An aggregated API may count its resourceVersions as it likes, so it cannot start the cache afresh more often than this. */
const AFRESH_EVERY_MS = 5 * 60_000;
const REDISCOVER_MS = 30_000;
const MOST_LOGGED = 5;

/** Its pause is over, or its watch has gone silent. */
export function onInformerTimer(state: State, key: string, now: number): Next<State> {
  const informer = lookup(state.informers, key);
  if (informer?.phase === "pausing") return informers.connected(state, informer, now);
  if (informer?.phase !== "watching") return [state, []];
  const later = stillDelivering(informer, now);
  return later ? [state, [later]] : onClosed(state, informer, SILENCE, now);
}

export function onConnection(state: State, event: Extract<Event, Connection>, now: number): Next<State> {
  const informer = lookup(state.informers, event.key);
  if (informer?.serial !== event.serial || informer.phase === "pausing") return [state, []];
  switch (event.type) {
    case "closed":
      return onClosed(state, informer, event, now);
    case "changed":
      return onChanged(state, informer, event.event, now);
    case "discovered":
      return onDiscovered(state, informer, event.kind, now);
    default: {
      const { resourceVersion } = event;
      const hasGoneBack = compareResourceVersions(resourceVersion, informer.resourceVersion) < 0;
      if (hasGoneBack && (informer.isOfOwners || now - state.watchingSince > AFRESH_EVERY_MS))
        return informers.startAfresh(state, `the list of ${describeSource(informer.source)}`, now);
      if (event.type === "listed") return onListed(state, informer, event, now);
      const checked = { ...state, revision: { resourceVersion, at: now } };
      return informers.connected(checked, { ...informer, mustList: informer.mustList || hasGoneBack }, now);
    }
  }
}

function ownersAmong({ config }: State, identities: readonly Identity[]): Iterable<Identity> {
  const owners = identities.filter((identity) => config.kinds.some(({ kind }) => isOfKind(identity, kind)));
  return new Map(owners.map((owner) => [keyOf(owner), owner])).values();
}

const logged = (lines: readonly string[]): Command[] =>
  lines.slice(0, MOST_LOGGED).map((line) => ({ do: "log", line }));

function onChanged(state: State, informer: Informer, event: WatchEvent, now: number): Next<State> {
  const resourceVersion = stringAt(event.object as Json, "metadata", "resourceVersion") ?? informer.resourceVersion;
  const { cache, concerned, unreadable } = afterEvent(state.cache, informer.source, event);
  const heard = { ...informer, resourceVersion, heardAt: now, problem: undefined };
  const advanced = informers.put({ ...state, cache }, [heard, logged(unreadable ? [unreadable] : [])]);
  return andThen(advanced, (each) => enqueue(each, ownersAmong(each, concerned), "event", now));
}

function onListed(
  state: State,
  informer: Informer,
  list: Extract<Event, { type: "listed" }>,
  now: number,
): Next<State> {
  const { resourceVersion } = list;
  const update = afterList(state.cache, informer.source, list.objects);
  if (isLeft(update)) return onClosed(state, informer, { status: 0, message: update.left }, now);
  // Its users read from the server until now, and something may have gone since.
  const owners = [...update.right.concerned, ...(informer.isSynced ? [] : informers.usersOf(informer))];
  const problem = informer.failures > 1 || isRefused(informer) ? informer.problem : undefined;
  const synced = { ...informer, resourceVersion, isSynced: true, problem };
  return andThen(
    andThen([{ ...state, cache: update.right.cache }, logged(list.unreadable)], (each) =>
      informers.connected(each, synced, now),
    ),
    (each) => enqueue(each, ownersAmong(each, owners), informer.isSynced ? "event" : "list", now),
  );
}

function onDiscovered(state: State, informer: Informer, kind: Kind, now: number): Next<State> {
  if (!informer.isOfOwners) {
    const paused = informers.put(state, pause(informer, REDISCOVER_MS, now, { mustList: true, problem: undefined }));
    return andThen(paused, (each) => enqueue(each, informers.usersOf(informer), "timer", now));
  }
  const known = { ...state, ownerKinds: [...state.ownerKinds, kind], cache: withKinds(state.cache, [kind]) };
  return andThen(informers.stop(known, informer), (each) =>
    informers.watchOwners(each, informers.ownerSources(kind, state.config), now),
  );
}

function onClosed(state: State, informer: Informer, ending: Ending, now: number): Next<State> {
  if (informers.isUnused(informer)) return informers.stop(state, informer);
  const [next, commands] = closed(informer, ending, now);
  const { status } = ending;
  const isUnlistable =
    informer.phase === "listing" && informer.source.follows !== "discovery" && [403, 404, 405].includes(status);
  if (!isUnlistable || informer.isOfOwners) return informers.put(state, [next, commands]);
  const blind = informer.isSynced ? informers.uncovered(state, informer) : state;
  // A custom kind that has gone is discovered anew, since it may come back in another version.
  const kinds = blind.cache.kinds.filter((each) => !isOfKind(each, informer.source.watch));
  const hasGone = status === 404 && kinds.length < blind.cache.kinds.length;
  const paused = informers.put(hasGone ? { ...blind, cache: { ...blind.cache, kinds } } : blind, [
    { ...next, isSynced: false },
    commands,
  ]);
  // Without a list each pass reads for itself, and that is the poll. A kind that is not served has nothing to read.
  const wakes = status !== 404 || hasGone || informer.isSynced;
  return andThen(paused, (each) => enqueue(each, wakes ? informers.usersOf(informer) : [], "list", now));
}
