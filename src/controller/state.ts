import { shortHash } from "../model/format.js";
import type { Kind } from "../model/kinds/kind.js";
import { hasLabels, type ApiObject, type Labels } from "../model/object.js";
import { identityOf, keyOf, type Identity } from "../model/ref.js";
import { lookup, type SortedMap } from "../model/sorted-map.js";
import { isStillIdle } from "../plan/replan/prepared.js";
import { Interests } from "../snapshot/interests.js";
import { knowledgeOf, nothingKnown, wrap, type Snapshot } from "../snapshot/snapshot.js";
import type { Election } from "./election.js";
import type { Informer } from "./informer.js";
import type { Command, Next } from "./protocol.js";
import { add, EMPTY_QUEUE, versionOf, type Entry, type Queue } from "./queue.js";
import type { Options } from "./types.js";

export interface Config extends Pick<Options, "shard" | "namespaces"> {
  /** The owners' kinds as discovery gave them, in the order of the options. */
  readonly kinds: readonly { readonly kind: Kind; readonly selector?: Labels | undefined }[];
  readonly workers: number;
}

export interface State {
  readonly config: Config;
  readonly phase: "running" | "draining" | "releasing" | "stopped";
  readonly election: Election | undefined;
  readonly isWatching: boolean;
  readonly informers: SortedMap<Informer>;
  /** Counts the lists and watches so far. */
  readonly connections: number;
  readonly cache: Snapshot;
  readonly queue: Queue;
}

export function initialState(config: Config, election: Election | undefined): State {
  return {
    config,
    phase: "running",
    election,
    isWatching: false,
    informers: undefined,
    connections: 0,
    cache: emptyCache(config),
    queue: EMPTY_QUEUE,
  };
}

export function emptyCache({ kinds }: Config): Snapshot {
  return wrap({
    ...nothingKnown(),
    kinds: kinds.flatMap(({ kind }) => (kind.custom ? kind : [])),
    interests: new Interests(),
  });
}

export function andThen([state, commands]: Next<State>, act: (state: State) => Next<State>): Next<State> {
  const [next, more] = act(state);
  return [next, more.length === 0 ? commands : commands.concat(more)];
}

export function ownerIn({ cache }: State, identity: Identity): ApiObject | undefined {
  return knowledgeOf(cache).store.get(identity);
}

/** The index of the entry of `kinds` that serves an owner, or -1. */
export function servedBy({ kinds }: Config, owner: ApiObject): number {
  const { group, kind: name } = identityOf(owner);
  return kinds.findIndex(
    ({ kind, selector = {} }) =>
      kind.kind === name && kind.group === group && hasLabels(owner.metadata.labels, selector),
  );
}

function isOurs({ shard, namespaces }: Config, { namespace, name }: Identity): boolean {
  if (namespace !== "" && namespaces?.includes(namespace) === false) return false;
  return (
    shard === undefined ||
    Number.parseInt(shortHash(`${namespace}/${name}`).slice(0, 8), 16) % shard.count === shard.index
  );
}

/** With `isDue`, no back-off holds them. */
export function enqueue(state: State, owners: readonly Identity[], now: number, isDue = false): Next<State> {
  let { queue } = state;
  const commands: Command[] = [];
  for (const identity of state.isWatching ? owners.filter((each) => isOurs(state.config, each)) : []) {
    const key = keyOf(identity);
    if (!isDue && needsNoPass(lookup(queue.entries, key), state, now)) continue;
    const owner = isDue ? undefined : ownerIn(state, identity);
    const [next, more] = add(queue, key, identity, owner && versionOf(owner), now);
    queue = next;
    commands.push(...more);
  }
  return [queue === state.queue ? state : { ...state, queue }, commands];
}

/** An owner that had nothing to do needs no pass for a change that leaves its plan as it is. */
function needsNoPass(entry: Entry | undefined, { cache }: State, now: number): boolean {
  if (entry?.phase !== "idle" || entry.rendered === undefined || entry.previous?.unseen !== undefined) return false;
  return isStillIdle(entry.rendered.prepared, knowledgeOf(cache), { now });
}
