import type { InputError } from "../model/decode/input-error.js";
import { formatPlace, type Place } from "../model/decode/read-objects.js";
import { canonical, childPath, equal, isList, isObject } from "../model/json/json.js";
import type { Json, JsonObject } from "../model/json/json.js";
import { childSchema, isAtomicMap, isMergedList, itemKey } from "../model/kinds/schema.js";
import type { ListSchema, Schema } from "../model/kinds/schema.js";
import { groupBy, sortedBy } from "../model/order.js";
import { itemLabel } from "./list-items.js";

export interface Fragment {
  readonly value: Json;
  readonly place: Place;
}

interface Merged {
  readonly value: Json | undefined;
  /** Each field that two fragments give different values, with the places of those two. */
  readonly conflicts: readonly { readonly field: string; readonly places: readonly Place[] }[];
}

/**
 * Merges the parts of one object as the server would. The result does not depend on their order. Errors name `object`,
 * and their fields begin with `path`.
 */
export function mergeFragments(
  fragments: readonly Fragment[],
  schema: Schema,
  object: string,
  path = "",
): { readonly value: JsonObject; readonly errors: readonly InputError[] } {
  const ordered = sortedBy(fragments, ({ value }) => canonical(value));
  const { value, conflicts } = merge(ordered, schema, "");
  const errors = conflicts.map(({ field, places }): InputError => ({
    code: "conflict",
    at: places.map(formatPlace).toSorted((left, right) => left.length - right.length || (left < right ? -1 : 1)),
    object,
    field: path === "" ? field : `${path}.${field}`,
    cause: "it is given twice, with different values",
    remedy: "Keep one of the two values.",
  }));
  return { value: (value ?? {}) as JsonObject, errors };
}

function merge(parts: readonly Fragment[], schema: Schema, path: string): Merged {
  const [first] = parts;
  const other = parts.find(({ value }) => !equal(value, first?.value));
  if (first === undefined || other === undefined) return { value: first?.value, conflicts: [] };
  if (!isAtomicMap(schema) && parts.every(({ value }) => isObject(value))) return mergeMaps(parts, schema, path);
  if (isMergedList(schema) && parts.every(({ value }) => isList(value))) return mergeLists(parts, schema, path);
  return { value: first.value, conflicts: [{ field: path, places: [first.place, other.place] }] };
}

function mergeMaps(parts: readonly Fragment[], schema: Schema, path: string): Merged {
  const all = parts.flatMap(({ value, place }) =>
    Object.entries(value as JsonObject).flatMap(([key, child]) =>
      child === undefined ? [] : { key, value: child, place },
    ),
  );
  const fields = [...groupBy(all, ({ key }) => key)].map(([key, children]) => {
    const inner = childSchema(schema, key);
    return [key, merge(children, key === "conditions" ? asConditions(inner) : inner, childPath(path, key))] as const;
  });
  return {
    value: Object.fromEntries(fields.map(([key, { value }]) => [key, value])),
    conflicts: fields.flatMap(([, { conflicts }]) => conflicts),
  };
}

function mergeLists(parts: readonly Fragment[], list: ListSchema, path: string): Merged {
  // A manifest may leave the uid of an ownerReference to the plan, so those are told apart by what they name.
  const keyed: ListSchema = path === "metadata.ownerReferences" ? { ...list, keys: ["kind", "name"] } : list;
  const all = parts.flatMap(({ value, place }) => (value as readonly Json[]).map((item) => ({ value: item, place })));
  const byKey = groupBy(all, ({ value }) => itemKey(keyed, value));
  const items = [...byKey.values()].map((same) => merge(same, list.items, path + itemLabel(keyed, same[0].value)));
  return { value: items.map(({ value }) => value ?? null), conflicts: items.flatMap(({ conflicts }) => conflicts) };
}

/** Many CRDs forget to key their conditions. Phases that each give one still mean them to be merged by type. */
function asConditions(schema: Schema): Schema {
  if (schema.type === "any") return { type: "list", merge: "keyed", keys: ["type"], items: schema };
  const typed = schema.type === "list" && schema.items.type === "map" && schema.items.fields.has("type");
  return typed && schema.merge === "atomic" ? { ...schema, merge: "keyed", keys: ["type"] } : schema;
}
