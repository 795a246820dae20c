// Starts and stops informers as owners need them.
import type { Kind } from "../model/kinds/kind.js";
import { keyOf, parseKey, type Identity } from "../model/ref.js";
import { erase, insert, lookup, scan } from "../model/sorted-map.js";
import { compareResourceVersions } from "../snapshot/snapshot.js";
import { withKinds, withoutSource, withoutUnwanted, withRead } from "./cache.js";
import { connect, disconnect, isRefused, keyOfSource, newInformer, type Informer } from "./informer.js";
import type { Needs, Next, Source } from "./protocol.js";
import { cleared, withEntry, type Entry } from "./queue.js";
import { andThen, forEach, isOfKind, withoutCache, type Config, type State } from "./state.js";

/** For this long, the server's last word on its resourceVersion saves asking again. */
const REVISION_MS = 40_000;

export const allInformers = ({ informers }: State): Informer[] => Array.from(scan(informers), ({ value }) => value);
export const usersOf = ({ users }: Informer): Identity[] =>
  Array.from(scan(users), ({ key }) => parseKey(key) ?? []).flat();

export function ownerSources(
  { apiVersion, kind, plural, namespaced }: Kind,
  { namespaces }: Pick<Config, "namespaces">,
): Source[] {
  const all = { apiVersion, kind, resource: plural };
  const watches =
    namespaced && namespaces ? [...new Set(namespaces)].map((namespace) => ({ ...all, namespace })) : [all];
  return watches.map((watch) => ({ follows: "objects", watch }));
}

/** A namespace without rights, or a kind that is not installed, does not keep the others from being served. */
export function hasListedOwners(state: State): boolean {
  const informers = allInformers(state).filter(({ isOfOwners }) => isOfOwners);
  return informers.some(({ isSynced }) => isSynced) && informers.every((each) => each.isSynced || isRefused(each));
}

export function put(state: State, [informer, commands]: Next<Informer>): Next<State> {
  return [{ ...state, informers: insert(state.informers, informer.key, informer) }, commands];
}

/**
 * After a restore of etcd, a watch from a resourceVersion that the store has yet to reach stays open and says nothing. So
 * after a watch that brought nothing, the next starts only once the store is known to have come that far.
 */
export function connected(state: State, informer: Informer, now: number): Next<State> {
  const { revision } = state;
  const isReached =
    revision &&
    now - revision.at < REVISION_MS &&
    compareResourceVersions(revision.resourceVersion, informer.resourceVersion) >= 0;
  const checksFirst =
    informer.phase === "pausing" && informer.heardAt === undefined && informer.failures === 0 && !isReached;
  const connections = state.connections + 1;
  return put({ ...state, connections }, connect(informer, connections, checksFirst, now));
}

export function watchOwners(state: State, sources: readonly Source[], now: number): Next<State> {
  const distinct = new Map(sources.map((source) => [keyOfSource(source), source]));
  return forEach(state, distinct.values(), (each, source) => connected(each, newInformer(source, true), now));
}

export function startWatching(state: State, now: number): Next<State> {
  const sources = state.config.kinds.flatMap(({ kind: { apiVersion, kind } }): Source[] => {
    const found = state.ownerKinds.find((each) => isOfKind(each, { apiVersion, kind }));
    return found ? ownerSources(found, state.config) : [{ follows: "discovery", watch: { apiVersion, kind } }];
  });
  return watchOwners({ ...state, isWatching: true, watchingSince: now }, sources, now);
}

export function stopWatching(state: State): Next<State> {
  const [queue, timers] = cleared(state.queue);
  return [
    { ...state, ...withoutCache(state.ownerKinds), queue },
    [...allInformers(state).flatMap(disconnect), ...timers],
  ];
}

/** Nothing that was known before a restore of etcd can be trusted, not even which of two states is the later. */
export function startAfresh(state: State, witness: string, now: number): Next<State> {
  if (!state.isWatching) return [state, []];
  const [stopped, commands] = stopWatching(state);
  const line = `${witness} has gone back in time, as after a restore of etcd, so everything is listed again`;
  return andThen([stopped, [{ do: "abort-passes" }, { do: "log", line }, ...commands]], (each) =>
    startWatching(each, now),
  );
}

/** Replaces what one owner needs. */
export function withNeeds(state: State, entry: Entry, needs: Needs, now: number): Next<State> {
  const key = keyOf(entry.identity);
  const wanted = new Map(
    needs.sources.filter((each) => !isAmongOwners(state, each)).map((each) => [keyOfSource(each), each]),
  );
  const interests = state.cache.interests.with(entry.identity, needs.questions);
  const kept = withRead(withKinds({ ...state.cache, interests }, needs.kinds), needs.read);
  const cache = withoutUnwanted(kept, entry.followed);
  const queue = withEntry(state.queue, key, { ...entry, informers: [...wanted.keys()], followed: needs.followed });
  const joining = [...wanted].filter(([name]) => !entry.informers.includes(name));
  const joined = forEach({ ...state, cache, queue }, joining, (each, [, source]) => join(each, key, source, now));
  const leaving = entry.informers.filter((name) => !wanted.has(name));
  return andThen(joined, (last) => forEach(last, leaving, (each, name) => leave(each, key, name)));
}

/** Whether an informer of owners already covers it. */
function isAmongOwners({ ownerKinds, config }: State, { watch }: Source): boolean {
  const kind = ownerKinds.find((each) => isOfKind(each, watch));
  if (kind === undefined) return false;
  return !kind.namespaced || config.namespaces === undefined || config.namespaces.includes(watch.namespace ?? "");
}

function join(state: State, user: string, source: Source, now: number): Next<State> {
  const earlier = lookup(state.informers, keyOfSource(source));
  const informer = earlier ?? newInformer(source, false);
  const joined = { ...informer, users: insert(informer.users, user, true) };
  return earlier === undefined ? connected(state, joined, now) : put(state, [joined, []]);
}

/** A list of a whole kind is dear, so a metadata informer that has lost its last user stays until its watch ends. */
function leave(state: State, user: string, key: string): Next<State> {
  const informer = lookup(state.informers, key);
  if (informer === undefined) return [state, []];
  const users = erase(informer.users, user);
  const stays = users !== undefined || (informer.source.follows === "metadata" && informer.phase === "watching");
  return stays ? put(state, [{ ...informer, users }, []]) : stop(state, informer);
}

export const isUnused = ({ isOfOwners, users }: Informer): boolean => !isOfOwners && users === undefined;

export function stop(state: State, informer: Informer): Next<State> {
  const others = { ...state, informers: erase(state.informers, informer.key) };
  return [informer.isSynced ? uncovered(others, informer) : others, disconnect(informer)];
}

/** The cache ignores an informer by label about what another one covers, and that one may have been lagging. */
export function uncovered(state: State, { key, source }: Informer): State {
  const remaining = allInformers(state).filter((each) => each.isSynced && each.key !== key);
  const wasWider = source.follows === "objects" && !source.watch.labelSelector;
  const informers = remaining
    .filter(({ source: { watch } }) => wasWider && watch.labelSelector && watch.kind === source.watch.kind)
    .reduce((all, each) => insert(all, each.key, { ...each, mustList: true }), state.informers);
  return {
    ...state,
    informers,
    cache: withoutSource(
      state.cache,
      source,
      remaining.map((each) => each.source),
    ),
  };
}
