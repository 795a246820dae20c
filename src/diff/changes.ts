// Field-level differences between two states of an object, for display.
import { DIGEST, FRAGMENT_DIGEST, LAST_APPLIED } from "../model/format.js";
import { childPath, equal, isList, isObject, listAt, own, type Json, type JsonObject } from "../model/json/json.js";
import { childSchema, isMergedList, itemSchema, type ListSchema, type Schema } from "../model/kinds/schema.js";
import { isSecret, type ApiObject } from "../model/object.js";
import { concatMap } from "../model/order.js";
import type { Change } from "../model/step.js";
import { areAligned, itemId, itemLabel } from "./list-items.js";

const ANNOTATIONS = "metadata.annotations";
const LAST_APPLIED_PATH = childPath(ANNOTATIONS, LAST_APPLIED);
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
  const changes = diff(before, after, schema, "");
  return isSecret(before) ? changes.map(masked) : changes;
}

function masked(change: Change): Change {
  const secret = /^(data|stringData)\b/.test(change.path) || change.path === LAST_APPLIED_PATH;
  return secret ? { op: change.op, path: change.path, secret } : change;
}

function diff(before: Json | undefined, after: Json | undefined, schema: Schema, path: string): Change[] {
  if (BOOKKEEPING.has(path)) return [];
  // Servers before 1.34 write this into every template.
  if (before === null && path.endsWith(".creationTimestamp")) return [];
  const [was, is] = BY_KEY.has(path) ? [before ?? {}, after ?? {}] : [before, after];
  if (isObject(was) && isObject(is)) return diffMaps(was, is, schema, path);
  if (isMergedList(schema) && isList(was ?? []) && isList(is ?? []))
    return diffItems(listAt(was), listAt(is), schema, path);
  if (isList(was) && isList(is) && was.length === is.length && was.every(isObject))
    return was.flatMap((item, index) => diff(item, is[index], itemSchema(schema), childPath(path, index)));
  if (was === undefined) return [{ op: "add", path, after: is }];
  if (is === undefined) return [{ op: "remove", path, before: was }];
  return equal(was, is) ? [] : [{ op: "replace", path, before: was, after: is }];
}

function diffMaps(before: JsonObject, after: JsonObject, schema: Schema, path: string): Change[] {
  const changed: string[] = [];
  for (const key in before) if (!equal(before[key], own(after, key))) changed.push(key);
  for (const key in after) if (after[key] !== undefined && !Object.hasOwn(before, key)) changed.push(key);
  return concatMap(changed.length < 2 ? changed : changed.toSorted(), (key) =>
    diff(own(before, key), own(after, key), childSchema(schema, key), childPath(path, key)),
  );
}

function diffItems(before: readonly Json[], after: readonly Json[], list: ListSchema, path: string): Change[] {
  const changes: Change[] = [];
  const compare = (old: Json | undefined, fresh: Json | undefined): void => {
    if (!equal(old, fresh)) changes.push(...diff(old, fresh, list.items, path + itemLabel(list, fresh ?? old ?? null)));
  };
  if (areAligned(list, before, after)) {
    before.forEach((old, index) => compare(old, after[index]));
    return changes;
  }
  const [was, is] = [byId(before, list), byId(after, list)];
  const [oldOrder, newOrder]: [Json[], Json[]] = [[], []];
  was.forEach((old, id) => {
    const fresh = is.get(id);
    compare(old, fresh);
    if (fresh !== undefined) oldOrder.push(old);
  });
  is.forEach((fresh, id) => (was.has(id) ? newOrder.push(fresh) : compare(undefined, fresh)));
  if (areAligned(list, oldOrder, newOrder)) return changes;
  const labels = (items: readonly Json[]): string[] => items.map((item) => itemLabel(list, item).slice(1, -1));
  return [...changes, { op: "reorder", path, before: labels(oldOrder), after: labels(newOrder) }];
}

function byId(items: readonly Json[], list: ListSchema): ReadonlyMap<string, Json> {
  const map = new Map<string, Json>();
  for (const item of items) map.set(itemId(list, item), item);
  return map;
}
