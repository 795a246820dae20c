import type { Kind } from "../model/kinds/kind.js";
import { hasLabels, type ApiObject } from "../model/object.js";
import { groupOf, identityOf, type GroupKind, type Identity } from "../model/ref.js";
import type { SortedMap } from "../model/sorted-map.js";
import { Interests } from "../snapshot/interests.js";
import { MetadataIndex } from "../snapshot/metadata-index.js";
import { nothingKnown, type Knowledge } from "../snapshot/snapshot.js";
import type { Election } from "./election.js";
import type { Informer } from "./informer.js";
import { fractionOf, type Next } from "./protocol.js";
import { EMPTY_QUEUE, type Queue } from "./queue.js";
import type { Options, OwnerKind } from "./types.js";

export interface Config extends Pick<Options, "shard" | "namespaces" | "maxRestarting"> {
  readonly kinds: readonly Pick<OwnerKind, "kind" | "selector">[];
  readonly workers: number;
  readonly events: boolean;
}

export interface Cache extends Knowledge {
  readonly interests: Interests;
  readonly index: MetadataIndex;
}

/** The turns of `maxRestarting`, by the keys of owners. */
export interface Turns {
  /** Given by this replica. The cache may not show them yet. */
  readonly granted: SortedMap<"unused" | "used">;
  /** Shown by the cache, and whether a selector matches the owner. */
  readonly held: SortedMap<"served" | "unserved">;
  /** Since when each has waited. */
  readonly waiting: SortedMap<number>;
}

/** The Events that have yet to be sent, one at a time. */
export interface Outbox {
  readonly line: SortedMap<{ readonly key: string; readonly event: ApiObject }>;
  /** The places of the first in the line, and of the next to come. */
  readonly head: number;
  readonly tail: number;
  readonly isBusy: boolean;
  readonly failures: number;
  /** Whether the last Event was given up. Only the first of a series is logged. */
  readonly isDropping: boolean;
}

export interface State {
  readonly config: Config;
  /** Those of the owners' kinds that discovery has found. */
  readonly ownerKinds: readonly Kind[];
  readonly phase: "running" | "draining" | "flushing" | "releasing" | "stopped";
  readonly election: Election | undefined;
  readonly isWatching: boolean;
  /** When the cache was last begun afresh. */
  readonly watchingSince: number;
  readonly informers: SortedMap<Informer>;
  /** Counts the lists and watches so far. */
  readonly connections: number;
  /** The latest word from the server on how far its store has come. */
  readonly revision: { readonly resourceVersion: string; readonly at: number } | undefined;
  /** Whether a pass has told which informers it needs since the cache was begun. */
  readonly knowsNeeds: boolean;
  readonly cache: Cache;
  readonly queue: Queue;
  readonly turns: Turns;
  readonly outbox: Outbox;
}

export function initialState(config: Config, ownerKinds: readonly Kind[], election: Election | undefined): State {
  return {
    ...withoutCache(ownerKinds),
    config,
    ownerKinds,
    phase: "running",
    election,
    watchingSince: 0,
    connections: 0,
    queue: EMPTY_QUEUE,
    outbox: { line: undefined, head: 0, tail: 0, isBusy: false, failures: 0, isDropping: false },
  };
}

export function withoutCache(
  ownerKinds: readonly Kind[],
): Pick<State, "isWatching" | "informers" | "revision" | "knowsNeeds" | "cache" | "turns"> {
  const kinds = ownerKinds.filter(({ custom }) => custom);
  return {
    isWatching: false,
    informers: undefined,
    revision: undefined,
    knowsNeeds: false,
    cache: { ...nothingKnown(), kinds, interests: new Interests(), index: new MetadataIndex() },
    turns: { granted: undefined, held: undefined, waiting: undefined },
  };
}

export function andThen([state, commands]: Next<State>, act: (state: State) => Next<State>): Next<State> {
  const [next, more] = act(state);
  return [next, more.length === 0 ? commands : commands.concat(more)];
}

export function forEach<T>(state: State, items: Iterable<T>, act: (state: State, item: T) => Next<State>): Next<State> {
  const commands: Next<State>[1][number][] = [];
  let last = state;
  for (const item of items) {
    const [next, more] = act(last, item);
    last = next;
    for (const command of more) commands.push(command);
  }
  return [last, commands];
}

export function mayWork({ election, phase }: State, now: number): boolean {
  return phase !== "releasing" && phase !== "stopped" && (election === undefined || now < election.leadsUntil);
}

export function isOfKind({ group, kind }: GroupKind, type: OwnerKind["kind"]): boolean {
  return kind === type.kind && group === groupOf(type.apiVersion);
}

type Share = Pick<Config, "kinds" | "shard" | "namespaces">;

/** Whether an owner is in this replica's namespaces and shard, whatever its labels. */
export function isInShare({ shard, namespaces }: Share, { namespace, name }: Identity): boolean {
  if (namespace !== "" && namespaces?.includes(namespace) === false) return false;
  return !shard || (fractionOf(`${namespace}/${name}`) * 2 ** 32) % shard.count === shard.index;
}

/** The index of the entry of `kinds` that serves an owner, or -1 if this replica leaves it alone. */
export function servedBy(share: Share, owner: ApiObject): number {
  const identity = identityOf(owner);
  if (!isInShare(share, identity)) return -1;
  return share.kinds.findIndex(
    ({ kind, selector = {} }) => isOfKind(identity, kind) && hasLabels(owner.metadata.labels, selector),
  );
}

/** The owner as the cache has it, if this replica serves it. */
export function ownerIn({ cache, config }: State, identity: Identity): ApiObject | undefined {
  const owner = cache.store.get(identity);
  return owner && servedBy(config, owner) >= 0 ? owner : undefined;
}
