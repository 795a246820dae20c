// What the controllers have yet to do, and when.
import { identityOfRef, keyOf, type Ref } from "../../model/ref.js";
import { erase, insert, lookup, scan, type SortedMap } from "../../model/sorted-map.js";
import type { StoredChange } from "./types.js";

/** A change that a controller has yet to see. */
export interface Reaction {
  readonly controller: string;
  readonly change: StoredChange;
  readonly dueMs: number;
  /** For a controller with a work queue, the object to sync. */
  readonly subject?: Ref;
}

export interface Agenda {
  /** By due time, then in the order of the changes. */
  readonly reactions: SortedMap<Reaction>;
  /** Reactions that recur for ever, such as a CronJob's. They wait here until due, so that a cluster can be at rest. */
  readonly alarms: SortedMap<Reaction>;
  /** For each controller and subject, the key of its one reaction or alarm. */
  readonly queued: SortedMap<string>;
}

export const NO_AGENDA: Agenda = { reactions: undefined, alarms: undefined, queued: undefined };

const padded = (count: number): string => String(count).padStart(16, "0");
const queueKey = ({ controller, subject }: Reaction): string =>
  subject === undefined ? controller : `${controller} ${keyOf(identityOfRef(subject))}`;

/** A subject is queued once, for the earliest time asked. Its sync then says anew when it needs the next one. */
export function withReaction(
  { reactions, alarms, queued }: Agenda,
  reaction: Reaction,
  revision: number,
  list: "reactions" | "alarms" = "reactions",
): Agenda {
  const name = queueKey(reaction);
  const key = `${padded(reaction.dueMs)} ${padded(revision)} ${name}`;
  let agenda: Agenda = { reactions, alarms, queued };
  if (reaction.subject !== undefined) {
    const earlier = lookup(queued, name);
    if (earlier !== undefined && earlier <= key) return agenda;
    if (earlier !== undefined) agenda = withoutReaction(agenda, earlier, reaction);
    agenda = { ...agenda, queued: insert(agenda.queued, name, key) };
  }
  return { ...agenda, [list]: insert(agenda[list], key, reaction) };
}

export function withoutReaction({ reactions, alarms, queued }: Agenda, key: string, reaction: Reaction): Agenda {
  return {
    reactions: erase(reactions, key),
    alarms: erase(alarms, key),
    queued: reaction.subject === undefined ? queued : erase(queued, queueKey(reaction)),
  };
}

/** Moves the clock, and turns the alarms that it passes into reactions. */
export function atTime<State extends Agenda>(state: State, clockMs: number): State {
  let { reactions, alarms } = state;
  for (const { key, value } of scan(state.alarms)) {
    if (value.dueMs > clockMs) break;
    [reactions, alarms] = [insert(reactions, key, value), erase(alarms, key)];
  }
  return { ...state, reactions, alarms, clockMs };
}

export function nextDueMs({ reactions, alarms }: Agenda): number {
  return Math.min(...[reactions, alarms].map((list) => scan(list).next().value?.value.dueMs ?? Infinity));
}
