// Field-level differences between two states of an object, for display.
import { DIGEST, FRAGMENT_DIGEST, LAST_APPLIED } from "../model/format.js";
import { childPath, equal, isList, isObject, own, type Json, type JsonObject } from "../model/json/json.js";
import { childSchema, isMergedList, itemKey, itemSchema, type ListSchema, type Schema } from "../model/kinds/schema.js";
import { isSecret, type ApiObject } from "../model/object.js";
import type { Change } from "../model/step.js";
import { itemLabel } from "./list-items.js";

const ANNOTATIONS = "metadata.annotations";
const BOOKKEEPING = new Set([
  "apiVersion",
  "metadata.managedFields",
  "metadata.resourceVersion",
  "metadata.generation",
  childPath(ANNOTATIONS, DIGEST),
  childPath(ANNOTATIONS, FRAGMENT_DIGEST),
]);
/** Maps whose keys are shown one by one even when the whole map comes or goes. */
const BY_KEY = new Set([ANNOTATIONS, "metadata.labels", "data", "status"]);

export function changesBetween(before: ApiObject, after: ApiObject, schema: Schema): Change[] {
  const changes: Change[] = [];
  diff(before, after, schema, "", changes);
  return isSecret(before) ? changes.map(masked) : changes;
}

function masked(change: Change): Change {
  const secret = /^(data|stringData)\b/.test(change.path) || change.path === childPath(ANNOTATIONS, LAST_APPLIED);
  return secret ? { op: change.op, path: change.path, secret } : change;
}

function diff(before: Json | undefined, after: Json | undefined, schema: Schema, path: string, out: Change[]): void {
  if (BOOKKEEPING.has(path)) return;
  const [was, is] = BY_KEY.has(path) ? [before ?? {}, after ?? {}] : [before, after];
  if (isObject(was) && isObject(is)) diffMaps(was, is, schema, path, out);
  else if (isMergedList(schema) && isList(was ?? []) && isList(is ?? [])) {
    diffItems(isList(was) ? was : [], isList(is) ? is : [], schema, path, out);
  } else if (isList(was) && isList(is) && was.length === is.length && was.every(isObject)) {
    was.forEach((item, index) => diff(item, is[index], itemSchema(schema), childPath(path, index), out));
  } else if (was === undefined) out.push({ op: "add", path, after: is });
  else if (is === undefined) out.push({ op: "remove", path, before: was });
  else if (!equal(was, is)) out.push({ op: "replace", path, before: was, after: is });
}

function diffMaps(before: JsonObject, after: JsonObject, schema: Schema, path: string, out: Change[]): void {
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  for (const key of keys.filter((each) => !equal(own(before, each), own(after, each))).toSorted()) {
    diff(own(before, key), own(after, key), childSchema(schema, key), childPath(path, key), out);
  }
}

function diffItems(
  before: readonly Json[],
  after: readonly Json[],
  list: ListSchema,
  path: string,
  out: Change[],
): void {
  const byKey = (items: readonly Json[]): Map<string, Json> =>
    new Map(items.map((item) => [itemKey(list, item), item]));
  const [was, is] = [byKey(before), byKey(after)];
  for (const [key, item] of new Map([...was, ...is])) {
    if (!equal(was.get(key), is.get(key)))
      diff(was.get(key), is.get(key), list.items, path + itemLabel(list, item), out);
  }
  const order = (items: Map<string, Json>, other: Map<string, Json>): string[] =>
    [...items].filter(([key]) => other.has(key)).map(([, item]) => itemLabel(list, item).slice(1, -1));
  const [oldOrder, newOrder] = [order(was, is), order(is, was)];
  if (!equal(oldOrder, newOrder)) out.push({ op: "reorder", path, before: oldOrder, after: newOrder });
}
