// Who wants which entries in a shared list. Each contributing set keeps its own annotation on the target.
import * as t from "io-ts";
import { cached } from "./cache.js";
import { AnyJson, list } from "./decode/codecs.js";
import { LEDGER_PREFIX, shortHash } from "./format.js";
import { canonical, equal, parseJson, type Json } from "./json/json.js";
import type { ApiObject } from "./object.js";
import { sortedBy } from "./order.js";

export type LedgerList = {
  readonly path: readonly string[];
  /** Entries that go when the last set that wants them lets go. */
  readonly added: readonly Json[];
  /** Entries that the set wants, and that were there before any set added them. */
  readonly found: readonly Json[];
};

interface Ledger {
  /** The key of the contributing owner. */
  readonly owner: string;
  readonly lists: readonly LedgerList[];
}

const LedgerCodec = t.type({
  v: t.literal(1),
  owner: t.string,
  lists: list(t.type({ path: list(t.string), added: list(AnyJson), found: list(AnyJson) })),
});

export const ledgerKey = cached((setId) => LEDGER_PREFIX + shortHash(setId));

/** By annotation. One that cannot be read is `undefined`. */
export function ledgersOn({ metadata }: ApiObject): Map<string, Ledger | undefined> {
  const stored = Object.entries(metadata.annotations ?? {}).filter(([key]) => key.startsWith(LEDGER_PREFIX));
  return new Map(
    stored.map(([key, text]) => {
      const ledger = parseJson(text);
      return [key, LedgerCodec.is(ledger) ? ledger : undefined];
    }),
  );
}

export function encodeLedger({ owner, lists }: Ledger): string | undefined {
  const used = lists
    .filter(({ added, found }) => added.length + found.length > 0)
    .map(({ path, added, found }) => ({ path, added: sortedBy(added, canonical), found: sortedBy(found, canonical) }));
  return used.length === 0
    ? undefined
    : canonical({ v: 1, owner, lists: sortedBy(used, ({ path }) => canonical(path)) });
}

export function listOf(ledger: Ledger | undefined, path: readonly string[]): LedgerList {
  return ledger?.lists.find((each) => equal(each.path, path)) ?? { path, added: [], found: [] };
}
