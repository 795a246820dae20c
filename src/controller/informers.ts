// Starts and stops informers as owners need them, and turns what they see into the cache and the queue.
import { isLeft } from "fp-ts/lib/Either.js";
import { ownersFor } from "../analysis/watch/owners.js";
import { stringAt, type Json } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { identityOf, identityOfRef, parseKey, type Identity } from "../model/ref.js";
import { erase, insert, lookup, scan } from "../model/sorted-map.js";
import { heldBy, withEvent, withList, withoutInformer } from "../snapshot/informers.js";
import { knowledgeOf, wrap } from "../snapshot/snapshot.js";
import type { Watch, WatchEvent } from "../snapshot/watch.js";
import { closed, connect, disconnect, newInformer, type Informer } from "./informer.js";
import type { Connection, Event, Needs, Next } from "./protocol.js";
import { withEntry } from "./queue.js";
import { andThen, emptyCache, enqueue, type Config, type State } from "./state.js";

const keyOfWatch = ({ apiVersion, kind, namespace = "", name = "", labelSelector = "" }: Watch): string =>
  `${apiVersion} ${kind} ${namespace} ${name} ${labelSelector}`;
const allInformers = ({ informers }: State): Informer[] => Array.from(scan(informers), ({ value }) => value);
const usersOf = ({ users }: Informer): Identity[] => Array.from(scan(users), ({ key }) => parseKey(key) ?? []).flat();

export function ownerWatches({ kinds, namespaces }: Config): Watch[] {
  return [...new Set(kinds.map(({ kind }) => kind))].flatMap(({ apiVersion, kind, plural, namespaced }) => {
    const all = { apiVersion, kind, resource: plural };
    return namespaced && namespaces !== undefined ? namespaces.map((namespace) => ({ ...all, namespace })) : [all];
  });
}

export function hasListedOwners({ config, informers }: State): boolean {
  return ownerWatches(config).every((watch) => lookup(informers, keyOfWatch(watch))?.isSynced);
}

function put(state: State, [informer, commands]: Next<Informer>): Next<State> {
  return [{ ...state, informers: insert(state.informers, informer.key, informer) }, commands];
}

function connected(state: State, informer: Informer, now: number): Next<State> {
  const connections = state.connections + 1;
  return put({ ...state, connections }, connect(informer, connections, now));
}

export function startWatching(state: State, now: number): Next<State> {
  return ownerWatches(state.config).reduce<Next<State>>(
    (last, watch) => andThen(last, (each) => connected(each, newInformer(keyOfWatch(watch), watch), now)),
    [{ ...state, isWatching: true }, []],
  );
}

/** Of the queue, only the passes that are still running are remembered. */
export function stopWatching(state: State): Next<State> {
  let queue = { ...state.queue, line: undefined, depth: 0 } as State["queue"];
  for (const { key, value: entry } of scan(queue.entries))
    queue = withEntry(
      queue,
      key,
      entry.phase === "idle" || entry.phase === "due" ? undefined : { ...entry, informers: [] },
    );
  return [
    { ...state, isWatching: false, informers: undefined, cache: emptyCache(state.config), queue },
    allInformers(state).flatMap(disconnect),
  ];
}

/** Replaces what one owner needs. Without `needs`, the owner is gone. */
export function withNeeds(state: State, key: string, needs: Needs | undefined, now: number): Next<State> {
  const entry = lookup(state.queue.entries, key);
  if (entry === undefined) return [state, []];
  const own = ownerWatches(state.config);
  const isOwn = ({ apiVersion, kind, namespace }: Watch): boolean =>
    own.some(
      (each) => each.apiVersion === apiVersion && each.kind === kind && (each.namespace ?? namespace) === namespace,
    );
  const wanted = new Map(
    (needs?.watches ?? []).filter((watch) => !isOwn(watch)).map((watch) => [keyOfWatch(watch), watch]),
  );
  const known = knowledgeOf(state.cache);
  const interests = known.interests?.with(entry.identity, needs?.questions ?? []);
  const kinds = new Map(
    [...known.kinds, ...(needs?.kinds ?? [])].map((kind) => [`${kind.apiVersion} ${kind.kind}`, kind]),
  );
  const cache = wrap({ ...known, interests, kinds: [...kinds.values()] });
  let result: Next<State> = [
    { ...state, cache, queue: withEntry(state.queue, key, { ...entry, informers: [...wanted.keys()] }) },
    [],
  ];
  for (const [name, watch] of wanted)
    if (!entry.informers.includes(name)) result = andThen(result, (each) => join(each, key, watch, now));
  for (const name of entry.informers) if (!wanted.has(name)) result = andThen(result, (each) => leave(each, key, name));
  // An event on what it has only now asked about may have come during the pass.
  return needs !== undefined && interests !== known.interests
    ? andThen(result, (each) => enqueue(each, [entry.identity], now))
    : result;
}

function join(state: State, user: string, watch: Watch, now: number): Next<State> {
  const earlier = lookup(state.informers, keyOfWatch(watch));
  const informer = earlier ?? newInformer(keyOfWatch(watch), watch);
  const joined = { ...informer, users: insert(informer.users, user, true) };
  if (earlier === undefined) return connected(state, joined, now);
  // Its pass may have read from the server before this informer had listed.
  return andThen(put(state, [joined, []]), (each) =>
    enqueue(each, earlier.isSynced ? [parseKey(user) ?? []].flat() : [], now),
  );
}

function leave(state: State, user: string, key: string): Next<State> {
  const informer = lookup(state.informers, key);
  if (informer === undefined) return [state, []];
  const users = erase(informer.users, user);
  if (users !== undefined) return put(state, [{ ...informer, users }, []]);
  return [uncovered({ ...state, informers: erase(state.informers, key) }, informer), disconnect(informer)];
}

/** The cache ignores an informer by label about what another one covers, and that one may have been lagging. */
function uncovered(state: State, { key, watch }: Informer): State {
  const remaining = allInformers(state).filter((each) => each.isSynced && each.key !== key);
  const informers = remaining
    .filter((each) => !watch.labelSelector && each.watch.labelSelector && each.watch.kind === watch.kind)
    .reduce((all, each) => insert(all, each.key, { ...each, isBehind: true }), state.informers);
  const watches = remaining.map((each) => each.watch);
  return { ...state, informers, cache: withoutInformer(state.cache, watch, watches) };
}

/** Its pause is over, or its watch has gone silent. If that happens again, lists stand in for it. */
export function onInformerTimer(state: State, key: string, now: number): Next<State> {
  const informer = lookup(state.informers, key);
  if (informer === undefined || informer.phase === "listing") return [state, []];
  if (informer.phase === "pausing") return connected(state, informer, now);
  const silent = { ...informer, isBehind: informer.isBehind || informer.failures > 0 };
  return onClosed(state, silent, 0, "it has gone silent", now);
}

export function onConnection(state: State, event: Extract<Event, Connection>, now: number): Next<State> {
  const informer = lookup(state.informers, event.key);
  if (informer?.serial !== event.serial || informer.phase === "pausing") return [state, []];
  if (event.type === "closed") return onClosed(state, informer, event.status, event.message, now);
  if (event.type === "listed")
    return informer.phase === "listing" ? onListed(state, informer, event, now) : [state, []];
  const { watch } = informer;
  const cache = withEvent(state.cache, event.event, watch);
  if (isLeft(cache)) return onClosed(state, { ...informer, resourceVersion: undefined }, 0, cache.left[0].cause, now);
  const resourceVersion =
    stringAt(event.event.object as Json, "metadata", "resourceVersion") ?? informer.resourceVersion;
  const advanced = put({ ...state, cache: cache.right }, [
    { ...informer, resourceVersion, failures: 0, isPolled: false, problem: undefined },
    [],
  ]);
  return andThen(advanced, (each) => enqueue(each, concerned(state, event.event, watch), now));
}

function concerned({ cache, config }: State, event: WatchEvent, watch: Watch): Identity[] {
  return config.kinds.flatMap(({ kind }) => ownersFor(cache, kind, event, watch)).map(identityOfRef);
}

function onListed(
  state: State,
  informer: Informer,
  { objects, resourceVersion }: Extract<Event, { type: "listed" }>,
  now: number,
): Next<State> {
  const { watch } = informer;
  const cache = withList(state.cache, watch, objects);
  if (isLeft(cache)) return onClosed(state, informer, 0, cache.left[0].cause, now);
  const [before, after] = [knowledgeOf(state.cache).store, knowledgeOf(cache.right).store];
  const differs = (object: ApiObject): boolean =>
    before.get(identityOf(object))?.metadata.resourceVersion !==
    after.get(identityOf(object))?.metadata.resourceVersion;
  const changed = [...objects, ...heldBy(state.cache, watch)].filter(differs);
  // Its users read from the server until now, and something may have gone since.
  const owners = [
    ...changed.flatMap((object) => concerned(state, { type: "MODIFIED", object }, watch)),
    ...(informer.isSynced ? [] : usersOf(informer)),
  ];
  const synced = connected(
    { ...state, cache: cache.right },
    {
      ...informer,
      resourceVersion,
      isSynced: true,
      problem: informer.isPolled || informer.failures > 1 ? informer.problem : undefined,
    },
    now,
  );
  return andThen(synced, (each) => enqueue(each, owners, now));
}

function onClosed(state: State, informer: Informer, status: number, message: string, now: number): Next<State> {
  const [next, commands] = closed(informer, status, message, now);
  const isUnlistable =
    informer.phase === "listing" &&
    (status === 403 || status === 404 || status === 405) &&
    informer.users !== undefined;
  if (!isUnlistable) return put(state, [next, commands]);
  // Then each pass reads for itself, and that is the poll.
  const blind = put(informer.isSynced ? uncovered(state, informer) : state, [{ ...next, isSynced: false }, commands]);
  return andThen(blind, (each) => enqueue(each, usersOf(informer), now));
}
