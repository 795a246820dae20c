import { contains } from "../../../diff/compare.js";
import { canonical, equal, type Json, NONE } from "../../../model/json/json.js";
import { isMergedList, itemKey, itemSchema, type Schema } from "../../../model/kinds/schema.js";
import type { LedgerList } from "../../../model/ledger.js";
import { groupBy } from "../../../model/order.js";

export interface Share {
  readonly wanted: readonly Json[];
  /** To be treated as if we had added them. */
  readonly former: readonly Json[];
}

/** What the server says that it stores for some entries, by the canonical text of each. */
export type Admitted = ReadonlyMap<string, Json>;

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
  admitted?: Admitted,
): { readonly items: readonly Json[]; readonly ledger: LedgerList } {
  const exactKey = (entry: Json): string => (isMergedList(schema) ? itemKey(schema, entry) : canonical(entry));
  const present = new Set(current.map(exactKey));
  const recorded = new Set([ours, ...others].flatMap(({ added, found }) => [...added, ...found]).map(exactKey));
  const candidatesFor = byScalars(current);
  // A schema that we lack may have added defaults to any entry, and admission to one that the ledger shows was written.
  const storedAs = (entry: Json): Json | undefined => {
    if (itemSchema(schema).type === "any") return candidatesFor(entry).find((item) => contains(item, entry));
    if (isMergedList(schema) || !recorded.has(exactKey(entry))) return undefined;
    return candidatesFor(entry).findLast((item) => contains(item, entry) && !recorded.has(exactKey(item)));
  };
  const keyOf = (entry: Json): string =>
    exactKey(present.has(exactKey(entry)) ? entry : (admitted?.get(canonical(entry)) ?? storedAs(entry) ?? entry));
  const keys = (entries: readonly Json[]): Set<string> => new Set(entries.map(keyOf));

  const wantedByKey = new Map(wanted.map((entry) => [keyOf(entry), entry]));
  const addedByUs = keys([...ours.added, ...former]);
  const addedByOthers = keys(others.flatMap(({ added }) => added));
  const wantedByOthers = keys(others.flatMap(({ added, found }) => [...added, ...found]));

  const asWritten = new Set([...ours.added, ...former].map(exactKey));
  const lastIndex = new Map(current.map((item, index) => [exactKey(item), index]));
  const oursByKey = groupBy(ours.added, keyOf);
  const staying = current.flatMap((item, index) => {
    const key = exactKey(item);
    if (!addedByUs.has(key) || wantedByOthers.has(key)) return [item];
    const entry = wantedByKey.get(key);
    // Admission may have made our entry the twin of somebody else's. Ours was appended.
    if (entry === undefined) return !asWritten.has(key) && (lastIndex.get(key) ?? index) > index ? [item] : [];
    // In a keyed list, an entry of ours alone can change its other fields.
    const isAsWanted =
      (contains(item, entry) || admitted?.has(canonical(entry))) &&
      (oursByKey.get(key) ?? NONE).every((each) => equal(each, entry));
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

/** For an entry, the few items that could contain it, in order: those that share the rarest of its scalars. */
function byScalars(items: readonly Json[]): (entry: Json) => readonly Json[] {
  let index: ReadonlyMap<string, readonly { readonly item: Json }[]> | undefined;
  return (entry) => {
    index ??= groupBy(
      items.flatMap((item) => scalarsOf(item, "").map((scalar) => ({ scalar, item }))),
      ({ scalar }) => scalar,
    );
    const [first, ...others] = scalarsOf(entry, "").map((scalar) => index?.get(scalar) ?? NONE);
    return first === undefined
      ? items
      : others.reduce((fewest, each) => (each.length < fewest.length ? each : fewest), first).map(({ item }) => item);
  };
}

/** Each with its path. A zero value is left out, since an item may lack it. */
function scalarsOf(value: Json | undefined, path: string): string[] {
  if (typeof value !== "object" || value === null) return value ? [`${path}=${value}`] : [];
  return Object.entries(value).flatMap(([key, child]) => scalarsOf(child as Json, `${path}/${key}`));
}
