// The by-products and contribution targets that the owner lists before a plan's writes, and after them.
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { IdentityMap } from "../../model/identity-map.js";
import { canonical } from "../../model/json/json.js";
import type { RecordedByProduct, Records } from "../../model/records.js";
import { identityOfRef, keyOf } from "../../model/ref.js";
import type { Resolution } from "../resolve/resolve.js";
import type { RuleResults } from "../rules/apply-rules.js";
import type { Candidate } from "../rules/by-products/candidates.js";
import type { CleanUp } from "../rules/by-products/clean-up.js";
import type { PlannedTarget } from "../rules/contributions/contribute.js";
import type { UnorderedStep } from "../tasks/task.js";

/** One part of the owner's records. */
export interface RecordChange<Part> {
  readonly before: Part;
  readonly after: Part;
  /** Live reads that must pass before `after` forgets anything. */
  readonly proofs: readonly UnorderedStep[];
  /** Whether something will be left that garbage collection cannot clean up. */
  readonly needsTeardown: boolean;
}

export function byProductsChange(
  { byProducts, facts }: RuleResults,
  { goesAhead, problemOf }: Resolution,
): RecordChange<Records["byProducts"]> {
  const { cleanUps, inUse, made, hasRoom } = byProducts;
  const begins = ({ record, makers, task }: CleanUp): boolean =>
    (record.doomed || makers.every(goesAhead)) && problemOf(task)?.code !== "deferred";
  const { left: postponed, right: begun } = RA.partition(begins)(cleanUps);
  const doomed = begun.map((each) => ({ ...each, record: { ...each.record, doomed: true } }));
  const unfinished = doomed.filter(({ task }) => !goesAhead(task));
  const stored = IdentityMap.of(facts.owner.records.byProducts, ({ target }) => identityOfRef(target));
  const remembered = [...inUse, ...postponed.filter(({ record }) => stored.has(identityOfRef(record.target)))];
  // Recording what is still wanted guards against a maker that somebody else deletes. It is done while there is room.
  const recordsWith = (pending: readonly Candidate[]): RecordedByProduct[] =>
    distinct([...(hasRoom ? made : []), ...[...remembered, ...pending].flatMap(recordsOf)]);
  return {
    before: recordsWith(doomed),
    after: recordsWith(unfinished),
    proofs: doomed.flatMap(({ task, proof }) => (goesAhead(task) ? (proof ?? []) : [])),
    needsTeardown: made.length + remembered.length + unfinished.length > 0,
  };
}

function recordsOf({ record, otherRecords }: Candidate): RecordedByProduct[] {
  return [record, ...otherRecords.map((each) => ({ ...each, doomed: record.doomed }))];
}

/** The last record of each by-product with each proof. */
function distinct(records: readonly RecordedByProduct[]): RecordedByProduct[] {
  const key = ({ target, proof }: RecordedByProduct): string => keyOf(identityOfRef(target)) + canonical(proof);
  return [...new Map(records.map((record) => [key(record), record])).values()];
}

export function targetsChange(
  { contributions, facts, pending }: RuleResults,
  { goesAhead }: Resolution,
): RecordChange<Records["targets"]> {
  const recorded = IdentityMap.of(facts.owner.records.targets, identityOfRef);
  const wasRecorded = ({ ref }: PlannedTarget): boolean => recorded.has(identityOfRef(ref));
  const late = IdentityMap.of(pending, ({ target }) => identityOfRef(target));
  const isHeld = ({ ref, task }: PlannedTarget): boolean =>
    task === undefined ? pending.length > 0 && late.has(identityOfRef(ref)) : !goesAhead(task);
  const after = contributions.targets.filter((each) => (isHeld(each) ? wasRecorded(each) : each.isWanted));
  const forgotten = contributions.targets.filter((each) => !each.isWanted && !isHeld(each) && wasRecorded(each));
  return {
    before: [...after, ...forgotten].map(({ ref }) => ref),
    after: after.map(({ ref }) => ref),
    proofs: forgotten.flatMap(({ proof }) => proof ?? []),
    needsTeardown: after.length > 0,
  };
}
