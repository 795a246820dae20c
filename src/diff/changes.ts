// Field-level differences between two states of an object, for display.
import { DIGEST, FRAGMENT_DIGEST, LAST_APPLIED } from "../model/format.js";
import { childPath, equal, isList, isObject, listAt, own, type Json, type JsonObject } from "../model/json/json.js";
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
  const changes = diff(before, after, schema, "");
  return isSecret(before) ? changes.map(masked) : changes;
}

function masked(change: Change): Change {
  const secret = /^(data|stringData)\b/.test(change.path) || change.path === childPath(ANNOTATIONS, LAST_APPLIED);
  return secret ? { op: change.op, path: change.path, secret } : change;
}

function diff(before: Json | undefined, after: Json | undefined, schema: Schema, path: string): Change[] {
  if (BOOKKEEPING.has(path)) return [];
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
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  const changed = keys.filter((key) => !equal(own(before, key), own(after, key))).toSorted();
  return changed.flatMap((key) =>
    diff(own(before, key), own(after, key), childSchema(schema, key), childPath(path, key)),
  );
}

function diffItems(before: readonly Json[], after: readonly Json[], list: ListSchema, path: string): Change[] {
  const byKey = (items: readonly Json[]): Map<string, Json> =>
    new Map(items.map((item) => [itemKey(list, item), item]));
  const [was, is] = [byKey(before), byKey(after)];
  const changes: Change[] = [];
  const compare = (old: Json | undefined, fresh: Json | undefined): void => {
    if (!equal(old, fresh)) changes.push(...diff(old, fresh, list.items, path + itemLabel(list, fresh ?? old ?? null)));
  };
  was.forEach((old, key) => compare(old, is.get(key)));
  is.forEach((fresh, key) => was.has(key) || compare(undefined, fresh));
  const shared = (items: Map<string, Json>, other: Map<string, Json>): string[] =>
    [...items.keys()].filter((key) => other.has(key));
  const [oldKeys, newKeys] = [shared(was, is), shared(is, was)];
  if (equal(oldKeys, newKeys)) return changes;
  const labels = (keys: readonly string[], items: Map<string, Json>): string[] =>
    keys.map((key) => itemLabel(list, items.get(key) ?? null).slice(1, -1));
  return [...changes, { op: "reorder", path, before: labels(oldKeys, was), after: labels(newKeys, is) }];
}
