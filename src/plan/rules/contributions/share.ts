import { contains } from "../../../diff/compare.js";
import { canonical, equal, type Json } from "../../../model/json/json.js";
import { isMergedList, itemKey, itemSchema, type Schema } from "../../../model/kinds/schema.js";
import type { LedgerList } from "../../../model/ledger.js";

export interface Share {
  readonly wanted: readonly Json[];
  /** To be treated as if we had added them. */
  readonly former: readonly Json[];
}

/**
 * One list with our share of it brought up to date. An entry stays while any set wants it, or if it was there before
 * them. Entries that stay keep their places.
 */
export function withShare(
  current: readonly Json[],
  { wanted, former }: Share,
  ours: LedgerList,
  others: readonly LedgerList[],
  schema: Schema,
): { readonly items: readonly Json[]; readonly ledger: LedgerList } {
  const exactKey = (entry: Json): string => (isMergedList(schema) ? itemKey(schema, entry) : canonical(entry));
  const present = new Set(current.map(exactKey));
  // Admission, or a schema that we lack, may have added defaults. In a list without keys, the ledger shows that it did.
  const recorded = new Set([ours, ...others].flatMap(({ added, found }) => [...added, ...found]).map(exactKey));
  const mayBeDefaulted = (entry: Json): boolean =>
    itemSchema(schema).type === "any" || (!isMergedList(schema) && recorded.has(exactKey(entry)));
  // Ours were appended, so of several items that fit, the last is the likeliest. One that a set lists as it is, is its own.
  const defaulted = (entry: Json): Json | undefined =>
    itemSchema(schema).type === "any"
      ? current.find((item) => contains(item, entry))
      : current.findLast((item) => contains(item, entry) && !recorded.has(exactKey(item)));
  const keyOf = (entry: Json): string =>
    exactKey(present.has(exactKey(entry)) || !mayBeDefaulted(entry) ? entry : (defaulted(entry) ?? entry));
  const keys = (entries: readonly Json[]): Set<string> => new Set(entries.map(keyOf));

  const wantedByKey = new Map(wanted.map((entry) => [keyOf(entry), entry]));
  const addedByUs = keys([...ours.added, ...former]);
  const addedByOthers = keys(others.flatMap(({ added }) => added));
  const wantedByOthers = keys(others.flatMap(({ added, found }) => [...added, ...found]));

  const staying = current.flatMap((item) => {
    const key = exactKey(item);
    if (!addedByUs.has(key) || wantedByOthers.has(key)) return [item];
    const entry = wantedByKey.get(key);
    if (entry === undefined) return [];
    // In a keyed list, an entry of ours alone can change its other fields.
    const isAsWanted = contains(item, entry) && ours.added.every((each) => keyOf(each) !== key || equal(each, entry));
    return [isAsWanted ? item : entry];
  });
  const entries = [...wantedByKey];
  const isAdded = (key: string): boolean => !present.has(key) || addedByUs.has(key) || addedByOthers.has(key);
  return {
    items: [...staying, ...entries.filter(([key]) => !present.has(key)).map(([, entry]) => entry)],
    ledger: {
      path: ours.path,
      added: entries.filter(([key]) => isAdded(key)).map(([, entry]) => entry),
      found: entries.filter(([key]) => !isAdded(key)).map(([, entry]) => entry),
    },
  };
}
