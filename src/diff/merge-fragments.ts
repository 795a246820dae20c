import { canonical, childPath, compareText, equal, isList, isObject, own, put } from "../model/json/json.js";
import type { Json, JsonObject, MutableJsonObject } from "../model/json/json.js";
import {
  childSchema,
  isAtomicMap,
  isMergedList,
  itemKey,
  type ListSchema,
  type Schema,
} from "../model/kinds/schema.js";
import { itemLabel } from "./list-items.js";

export interface Fragment<Place> {
  readonly value: Json;
  readonly place: Place;
}

/** Two fragments that give one field different values. */
export interface Clash<Place> {
  readonly field: string;
  readonly places: readonly [Place, Place];
}

/** Merges the parts of one object as the server would. The result does not depend on their order. */
export function mergeFragments<Place>(
  fragments: readonly Fragment<Place>[],
  schema: Schema,
  clashes: Clash<Place>[],
): JsonObject {
  const ordered = fragments
    .map((fragment) => ({ fragment, text: canonical(fragment.value) }))
    .toSorted((left, right) => compareText(left.text, right.text))
    .map(({ fragment }) => fragment);
  return (merge(ordered, schema, "", clashes) ?? {}) as JsonObject;
}

function merge<Place>(
  parts: readonly Fragment<Place>[],
  schema: Schema,
  path: string,
  clashes: Clash<Place>[],
): Json | undefined {
  const [first] = parts;
  const rival = parts.find(({ value }) => !equal(value, first?.value));
  if (first === undefined || rival === undefined) return first?.value;
  if (!isAtomicMap(schema) && parts.every(({ value }) => isObject(value)))
    return mergeMaps(parts, schema, path, clashes);
  if (isMergedList(schema) && parts.every(({ value }) => isList(value)))
    return mergeLists(parts, schema, path, clashes);
  clashes.push({ field: path, places: [first.place, rival.place] });
  return first.value;
}

function mergeMaps<Place>(
  parts: readonly Fragment<Place>[],
  schema: Schema,
  path: string,
  clashes: Clash<Place>[],
): Json {
  const merged: MutableJsonObject = {};
  for (const key of new Set(parts.flatMap(({ value }) => Object.keys(value as JsonObject)))) {
    const children = parts.flatMap(({ value, place }) => {
      const child = own(value as JsonObject, key);
      return child === undefined ? [] : [{ value: child, place }];
    });
    const inner = childSchema(schema, key);
    put(
      merged,
      key,
      merge(children, key === "conditions" ? asConditions(inner) : inner, childPath(path, key), clashes),
    );
  }
  return merged;
}

function mergeLists<Place>(
  parts: readonly Fragment<Place>[],
  list: ListSchema,
  path: string,
  clashes: Clash<Place>[],
): Json {
  // A manifest may leave the uid of an ownerReference to the plan, so those are told apart by what they name.
  const keyed: ListSchema = path === "metadata.ownerReferences" ? { ...list, keys: ["kind", "name"] } : list;
  const items = new Map<string, Fragment<Place>[]>();
  for (const { value, place } of parts) {
    for (const item of value as readonly Json[]) {
      const key = itemKey(keyed, item);
      items.set(key, [...(items.get(key) ?? []), { value: item, place }]);
    }
  }
  return [...items.values()].map(
    (twins) => merge(twins, list.items, path + itemLabel(keyed, twins[0]?.value ?? null), clashes) ?? null,
  );
}

/** Many CRDs forget to key their conditions. Phases that each give one still mean them to be merged by type. */
function asConditions(schema: Schema): Schema {
  if (schema.type === "any") return { type: "list", merge: "keyed", keys: ["type"], items: schema };
  const typed = schema.type === "list" && schema.items.type === "map" && schema.items.fields.has("type");
  return typed && schema.merge === "atomic" ? { ...schema, merge: "keyed", keys: ["type"] } : schema;
}
