import { equal, isEmpty, isList, own, type Json, type JsonObject, type MutableJsonObject } from "../model/json/json.js";
import { childSchema, isMergedList, itemKey, type ListSchema, type Schema } from "../model/kinds/schema.js";
import { isGranularMap, memberOf, setNode, type FieldSet } from "../diff/field-set.js";

/** The paths that a write touches. Whoever made it gains `written`, and everybody else loses both sets. */
export interface Comparison {
  readonly written: FieldSet | undefined;
  readonly removed: FieldSet | undefined;
}

class Children implements Comparison {
  written: MutableJsonObject | undefined;
  removed: MutableJsonObject | undefined;

  add(key: string, { written, removed }: Comparison): void {
    if (written !== undefined) (this.written ??= {})[key] = written;
    if (removed !== undefined) (this.removed ??= {})[key] = removed;
  }
}

export const SAME: Comparison = { written: undefined, removed: undefined };
const REPLACED: Comparison = { written: {}, removed: undefined };

export function compare(before: Json | undefined, after: Json | undefined, schema: Schema): Comparison {
  if (before === after) return SAME;
  const below = isMergedList(schema)
    ? compareItems(isList(before) ? before : [], isList(after) ? after : [], schema)
    : compareKeys(isGranularMap(before, schema) ? before : {}, isGranularMap(after, schema) ? after : {}, schema);
  const replaced = after !== undefined && (before === undefined || isReplaced(before, after, schema));
  return { written: setNode(replaced, below.written), removed: setNode(after === undefined, below.removed) };
}

/** Whether the value changed as a whole, as opposed to entry by entry. */
function isReplaced(before: Json, after: Json, schema: Schema): boolean {
  const isCollection = (value: Json): boolean => (isMergedList(schema) ? isList(value) : isGranularMap(value, schema));
  const byEntry = (left: Json, right: Json): boolean =>
    isCollection(left) && !isEmpty(left as object) && (right === null || isCollection(right));
  return !byEntry(before, after) && !byEntry(after, before) && !equal(before, after);
}

function compareKeys(before: JsonObject, after: JsonObject, schema: Schema): Comparison {
  const children = new Children();
  for (const key in after) {
    const was = own(before, key);
    if (was !== after[key]) children.add(memberOf(key), compare(was, after[key], childSchema(schema, key)));
  }
  for (const key in before) {
    if (Object.hasOwn(after, key)) continue;
    children.add(memberOf(key), compare(before[key], undefined, childSchema(schema, key)));
  }
  return children;
}

function compareItems(before: readonly Json[], after: readonly Json[], schema: ListSchema): Comparison {
  const pairs = new Map<string, [Json[], Json[]]>();
  for (const side of [0, 1] as const) {
    for (const item of side === 0 ? before : after) {
      const key = itemKey(schema, item);
      const pair = pairs.get(key) ?? [[], []];
      pair[side].push(item);
      pairs.set(key, pair);
    }
  }
  const children = new Children();
  for (const [key, [was, is]] of pairs) children.add(key, compareItem(was, is, schema.items));
  return children;
}

/** Items that share a key are owned together, as one value. */
function compareItem(was: readonly Json[], is: readonly Json[], schema: Schema): Comparison {
  if (was.length <= 1 && is.length <= 1) return compare(was[0], is[0], schema);
  if (was.length > 1 && is.length > 1) return equal(was, is) ? SAME : REPLACED;
  return {
    written: is.length > 1 ? {} : compare(undefined, is[0], schema).written,
    removed: was.length > 1 ? {} : compare(was[0], undefined, schema).removed,
  };
}
