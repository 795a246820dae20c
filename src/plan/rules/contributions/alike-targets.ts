import { LEDGER_PREFIX } from "../../../model/format.js";
import { equal, isList, valueAt } from "../../../model/json/json.js";
import type { ApiObject } from "../../../model/object.js";
import type { ListShare } from "./patch.js";

export interface LiveTarget {
  readonly live: ApiObject;
  readonly shares: readonly ListShare[];
}

/** Whether `other` needs no write, given that `settled` needs none. Targets chosen by label are mostly alike. */
export function isSettledLike(settled: LiveTarget, other: LiveTarget): boolean {
  const [left, right] = [settled.live, other.live];
  return (
    left.kind === right.kind &&
    left.apiVersion === right.apiVersion &&
    settled.shares.length === other.shares.length &&
    settled.shares.every((share, index) => {
      const { path, wanted, former } = other.shares[index] as ListShare;
      const items = valueAt(left, path);
      const isSameShare = equal(share.path, path) && equal(share.wanted, wanted) && equal(share.former, former);
      return isSameShare && isList(items) && equal(items, valueAt(right, path));
    }) &&
    hasLedgersOf(left, right) &&
    hasLedgersOf(right, left)
  );
}

function hasLedgersOf({ metadata: { annotations } }: ApiObject, other: ApiObject): boolean {
  for (const key in other.metadata.annotations)
    if (key.startsWith(LEDGER_PREFIX) && annotations?.[key] !== other.metadata.annotations[key]) return false;
  return true;
}
