// The by-products that the owner lists before a plan's writes, and after them.
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { IdentityMap } from "../../../model/identity-map.js";
import { canonical } from "../../../model/json/json.js";
import type { RecordedByProduct } from "../../../model/record-table.js";
import { identityOfRef, keyOf } from "../../../model/ref.js";
import type { Owner } from "../../input/owner.js";
import type { Fates, RecordChange, Recording } from "../../tasks/recording.js";
import type { Edge } from "../../tasks/result.js";
import type { Task, UnorderedStep } from "../../tasks/task.js";
import type { Candidate } from "./candidates.js";

export interface CleanUp extends Candidate {
  readonly task: Task;
  readonly edges: readonly Edge[];
  /** The read that must show it gone before the owner forgets it. */
  readonly proof: UnorderedStep | undefined;
}

interface ByProductPlan {
  readonly cleanUps: readonly CleanUp[];
  /** Those that their makers have dropped, and that something wanted still needs. */
  readonly inUse: readonly Candidate[];
  /** What the wanted objects make. */
  readonly made: readonly RecordedByProduct[];
  /** Whether `made` fits on record too. */
  readonly hasRoom: boolean;
}

export function byProductRecords(plan: ByProductPlan, owner: Owner): Recording {
  return (fates) => changeFor(plan, owner, fates);
}

function changeFor(
  { cleanUps, inUse, made, hasRoom }: ByProductPlan,
  owner: Owner,
  { goesAhead, problemOf }: Fates,
): RecordChange {
  const begins = ({ record, makers, task }: CleanUp): boolean =>
    (record.doomed || (makers.length > 0 ? makers : [task]).every(goesAhead)) && problemOf(task)?.code !== "deferred";
  const { left: postponed, right: begun } = RA.partition(begins)(cleanUps);
  const doomed = begun.map((each) => ({ ...each, record: { ...each.record, doomed: true } }));
  const unfinished = doomed.filter(({ task }) => !goesAhead(task));
  const stored = IdentityMap.of(owner.records.byProducts, ({ target }) => identityOfRef(target));
  const remembered = [...inUse, ...postponed.filter(({ record }) => stored.has(identityOfRef(record.target)))];
  // Recording what is still wanted guards against a maker that somebody else deletes. It is done while there is room.
  const recordsWith = (pending: readonly Candidate[]): RecordedByProduct[] =>
    distinct([...(hasRoom ? made : []), ...[...remembered, ...pending].flatMap(recordsOf)]);
  const [before, isLasting] = [recordsWith(doomed), made.length + remembered.length + unfinished.length > 0];
  return {
    before: { byProducts: before },
    after: { byProducts: recordsWith(unfinished) },
    proofs: doomed.flatMap(({ task, proof }) => (goesAhead(task) ? (proof ?? []) : [])),
    finalizer: isLasting ? "throughout" : before.length > 0 ? "before" : undefined,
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
