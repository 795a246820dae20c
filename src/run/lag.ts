// Recognises a cache that has yet to show our own writes.
import type { Outcome, Written } from "../model/outcome.js";
import { identityOfRef, keyOf, type Ref } from "../model/ref.js";
import { knowledgeOf, type Knowledge, type Snapshot } from "../snapshot/snapshot.js";

export function unseenWrites(
  { store, coverage, index }: Knowledge,
  { writes, unseen = [] }: Pick<Outcome, "writes" | "unseen">,
): Written[] {
  return [...unseen, ...writes].filter(({ action, target, replaced }) => {
    const identity = identityOfRef(target);
    const cached = store.get(identity);
    if (cached === undefined)
      return action === "create" && (coverage.covers(identity) || index?.answer(identity) !== undefined);
    return replaced !== undefined && cached.metadata.resourceVersion === replaced;
  });
}

export function targetsOf(writes: readonly Written[]): Ref[] {
  return [...new Map(writes.map(({ target }) => [keyOf(identityOfRef(target)), target])).values()];
}

/** The objects whose writes in `outcome` the snapshot does not show yet. A plan from it would repeat those writes. */
export function lagging(snapshot: Snapshot, outcome: Outcome): Ref[] {
  return targetsOf(unseenWrites(knowledgeOf(snapshot), outcome));
}
