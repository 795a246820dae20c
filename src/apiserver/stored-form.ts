import { isEmpty, isList, isObject, own, type Json, type JsonObject } from "../model/json/json.js";
import { cachedByObject } from "../model/cache.js";
import type { Kind } from "../model/kinds/kind.js";
import { allowsField, childSchema, itemSchema, type MapSchema, type Schema } from "../model/kinds/schema.js";
import type { ApiObject } from "../model/object.js";
import { canonicalQuantity, resourceQuantity } from "../diff/quantity.js";
import { DEFAULTS } from "./defaults.js";
import { mapItems, mapValues, withKeys } from "../model/json/copy.js";
import { goStruct, IN_MICROSECONDS, inSeconds } from "./go-fields.js";

/** The object as the server would store it: defaults, Go zero values, quantities. Unknown fields pass through. */
export function withDefaults(object: ApiObject, kind: Kind): ApiObject {
  return storedForm(object, kind, undefined);
}

/** As `withDefaults`, but quicker: parts shared with `stored`, which is in that form already, are skipped. */
export function storedForm(object: ApiObject, kind: Kind, stored: ApiObject | undefined): ApiObject {
  if (!kind.custom) return throughGo(object, kind.schema, stored) as ApiObject;
  const metadata = throughGo(object.metadata, childSchema(kind.schema, "metadata"), stored?.metadata);
  return withKeys(withSchemaDefaults(object, kind.schema, stored) as ApiObject, { metadata });
}

/** The value after the server has decoded it into its Go type and encoded it again. */
function throughGo(value: Json, schema: Schema, stored: Json | undefined): Json {
  if (value === stored || schema.type === "any") return value;
  if (schema.type === "scalar") {
    const isQuantity = schema.scalar === "quantity" && (typeof value === "string" || typeof value === "number");
    return isQuantity ? (canonicalQuantity(value) ?? value) : value;
  }
  if (schema.type === "list") {
    if (!isList(value)) return value;
    const known = isList(stored) ? stored : [];
    return mapItems(value, (item, index) => throughGo(item ?? zeroOf(schema.items), schema.items, known[index]));
  }
  if (!isObject(value)) return value;
  const known = isObject(stored) ? stored : undefined;
  const { values } = schema;
  if (values === undefined) return throughStruct(value, schema, known);
  return mapValues(value, (entry, key) => {
    if (values.type !== "scalar" || values.scalar !== "quantity") {
      return throughGo(entry ?? zeroOf(values), values, own(known, key));
    }
    return typeof entry === "string" || typeof entry === "number" ? (resourceQuantity(entry) ?? entry) : (entry ?? "0");
  });
}

function throughStruct(value: JsonObject, schema: MapSchema, stored: JsonObject | undefined): JsonObject {
  const { dropsZero, unset } = goStruct(schema);
  let struct = mapValues(value, (child, key) => {
    const field = schema.fields.get(key)?.schema;
    if (field === undefined || key === "managedFields") return child;
    if (child === null || isOmitted(child, field, dropsZero.has(key))) {
      const fallback = unset.get(key);
      return fallback === undefined ? undefined : throughGo(fallback, field, undefined);
    }
    if (field.type === "scalar" && field.scalar === "time" && !IN_MICROSECONDS.has(key)) return inSeconds(child);
    return throughGo(child, field, own(stored, key));
  });
  for (const [key, fallback] of unset) {
    if (struct[key] !== undefined) continue;
    struct = { ...struct, [key]: throughGo(fallback, childSchema(schema, key), undefined) };
  }
  return own(DEFAULTS, schema.name ?? "")?.(struct) ?? struct;
}

function isOmitted(value: Json, schema: Schema, dropsZero: boolean): boolean {
  if (isList(value)) return value.length === 0 && schema.type === "list";
  if (!isObject(value)) return dropsZero && !value;
  return schema.type === "map" && schema.values !== undefined && schema.values.type !== "any" && isEmpty(value);
}

function zeroOf(schema: Schema): Json {
  if (schema.type !== "scalar") return schema.type === "map" ? {} : null;
  return schema.scalar === "boolean" ? false : schema.scalar === "integer" || schema.scalar === "number" ? 0 : "";
}

function withSchemaDefaults(value: Json, schema: Schema, stored: Json | undefined): Json {
  if (value === stored) return value;
  if (isList(value) && schema.type === "list") {
    return mapItems(value, (item) => withSchemaDefaults(item, schema.items, undefined));
  }
  // A named struct within a custom resource is its metadata, which has Go's rules.
  if (!isObject(value) || schema.type !== "map" || schema.name !== undefined) return value;
  let filled = value;
  for (const [key, field] of schema.fields) {
    const child = own(value, key);
    const unset = child === undefined || (child === null && !field.nullable);
    if (unset && field.default !== undefined) filled = { ...filled, [key]: field.default };
  }
  const known = isObject(stored) ? stored : undefined;
  return mapValues(filled, (child, key) => withSchemaDefaults(child, childSchema(schema, key), own(known, key)));
}

/** What decoding does to a body that is not applied: it drops nulls that mean nothing and, if asked, unknown fields. */
export function pruned(value: Json, schema: Schema, dropUnknown: boolean): Json {
  if (isList(value)) return mapItems(value, (item) => pruned(item, itemSchema(schema), dropUnknown));
  if (!isObject(value) || schema.type !== "map") return value;
  return mapValues(value, (child, key) => {
    if (!allowsField(schema, key)) return dropUnknown ? undefined : child;
    if (child === null && (schema.fields.get(key)?.nullable ?? schema.nullableValues) === false) return undefined;
    return pruned(child, childSchema(schema, key), dropUnknown);
  });
}

const blankStruct: (schema: Schema) => JsonObject = cachedByObject((schema: Schema) => {
  const unset = Object.fromEntries(schema.type === "map" ? goStruct(schema).unset : []);
  return mapValues(unset, (value, key) =>
    isObject(value) ? blankStruct(childSchema(schema, key)) : value ? undefined : value,
  );
});

/** What a create is compared with. Go's zero struct has some fields already, so their creator does not own them. */
export function blankObject({ apiVersion, kind, custom, schema }: Kind): ApiObject {
  return { apiVersion, kind, metadata: {}, ...(custom ? {} : blankStruct(schema)) } as ApiObject;
}
