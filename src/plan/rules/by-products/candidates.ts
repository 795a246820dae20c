// The by-products that may have to go: those on record, and those of the objects that this plan changes or deletes.
import type { InputError } from "../../../model/decode/input-error.js";
import { equal } from "../../../model/json/json.js";
import { groupBy, sortedBy } from "../../../model/order.js";
import type { ByProduct } from "../../../model/plan-options.js";
import type { RecordedByProduct } from "../../../model/record-table.js";
import { identityOfRef, keyOf, refOf } from "../../../model/ref.js";
import type { Context } from "../../input/context.js";
import { byProductsOf, includesTarget, isProven, mayHaveByProducts } from "../../references/by-products.js";
import { sortById, type Task } from "../../tasks/task.js";
import type { Facts, Removal } from "../facts.js";

export interface Candidate {
  readonly record: RecordedByProduct;
  /** The tasks after which its makers no longer make it. */
  readonly makers: readonly Task[];
  /** Its records for other makers, whose proof it may come to carry at any moment. */
  readonly otherRecords: readonly RecordedByProduct[];
  /** Whether its maker still makes it, outside this plan: it was released, or went to another set. */
  readonly isMadeForAnother: () => boolean;
}

/** Those whose clean-up has begun come first. */
export function findCandidates(facts: Facts): { candidates: Candidate[]; errors: readonly InputError[] } {
  const { owner, view, writes, deletes } = facts;
  const changing = [...facts.written, ...facts.removals.filter(({ purpose }) => purpose === "delete")].filter(
    (task): task is Removal => task.live !== undefined && mayHaveByProducts(task.target, facts),
  );
  const recorded = owner.records.byProducts.map((record) => {
    const maker = identityOfRef(record.maker);
    return { record, task: deletes.get(maker) ?? writes.get(maker), maker };
  });
  const untouched = recorded.flatMap(({ task, maker }) => (task === undefined && view.held(maker)) || []);
  const byProducts = byProductsOf([...changing.map(({ live }) => live), ...untouched], facts);
  const current = sortById(changing).flatMap((task) =>
    byProducts.of(task.live).map((each) => ({ record: { ...each, maker: refOf(task.live), doomed: false }, task })),
  );

  const groups = groupBy([...recorded, ...current], ({ record }) => keyOf(identityOfRef(record.target)));
  const candidates = [...groups.values()].map((all): Candidate => {
    const records = all.map((each) => each.record);
    const record = records.reduce((best, each) =>
      provesAlone(each, best, facts) ? { ...each, doomed: best.doomed } : best,
    );
    const makers = [...new Set(all.flatMap(({ task }) => task ?? []))];
    const isMadeForAnother = (): boolean => {
      const seen = makers.length > 0 ? undefined : view.find(identityOfRef(record.maker), record.maker.apiVersion);
      return seen?.state === "present" && includesTarget(byProducts.of(seen.object), identityOfRef(record.target));
    };
    return {
      record,
      makers,
      otherRecords: records.filter(({ proof }) => !equal(proof, record.proof)),
      isMadeForAnother,
    };
  });
  const key = ({ record }: Candidate): string => `${record.doomed ? 0 : 1}${keyOf(identityOfRef(record.target))}`;
  return { candidates: sortedBy(candidates, key), errors: byProducts.errors };
}

/** A by-product that passes to another maker carries the old proof until its controller gets round to it. */
export function provesAlone(one: ByProduct, other: ByProduct, { view }: Context): boolean {
  if (equal(one.proof, other.proof)) return false;
  const seen = view.find(identityOfRef(one.target), one.target.apiVersion);
  return seen.state === "present" && isProven(seen.object, one) && !isProven(seen.object, other);
}
