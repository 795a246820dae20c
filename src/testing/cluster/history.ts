// The recent changes, from which a watch resumes.
import type { StoredChange } from "./types.js";

export interface History {
  /** A watch from before this revision gets 410. */
  readonly since: number;
  readonly latest: Link | undefined;
}

export interface Entry {
  readonly revision: number;
  readonly change: StoredChange;
}

interface Link extends Entry {
  readonly count: number;
  readonly earlier: Link | undefined;
}

const KEPT = 2000;

export function withChange(history: History, revision: number, change: StoredChange): History {
  const latest = linked(history.latest, { revision, change });
  if (latest.count < 2 * KEPT) return { since: history.since, latest };
  const entries = changesAfter({ since: 0, latest }, 0);
  return { since: entries.at(-KEPT - 1)?.revision ?? 0, latest: entries.slice(-KEPT).reduce(linked, undefined) };
}

function linked(earlier: Link | undefined, { revision, change }: Entry): Link {
  return { revision, change, count: (earlier?.count ?? 0) + 1, earlier };
}

/** Oldest first. */
export function changesAfter({ latest }: History, revision: number): Entry[] {
  const entries: Entry[] = [];
  for (let link = latest; link !== undefined && link.revision > revision; link = link.earlier) entries.push(link);
  return entries.reverse();
}
