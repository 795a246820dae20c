import { canonical, isObject, own, type Json, type JsonObject } from "../json/json.js";

/** The part of an OpenAPI schema that decides how a value is merged, stored and compared. */
export type Schema = ScalarSchema | MapSchema | ListSchema | AnySchema;

export type Scalar = "string" | "integer" | "number" | "boolean" | "intOrString" | "quantity" | "bytes" | "time";

export interface ScalarSchema {
  readonly type: "scalar";
  readonly scalar: Scalar;
}

/** A struct has `fields`, a dictionary has `values`, and a struct that preserves unknown fields has both. */
export interface MapSchema {
  readonly type: "map";
  /** The Go type of a built-in struct, which decides its defaults. */
  readonly name?: string;
  readonly atomic: boolean;
  readonly fields: ReadonlyMap<string, Field>;
  readonly values: Schema | undefined;
  readonly nullableValues?: boolean;
}

export interface ListSchema {
  readonly type: "list";
  readonly merge: "atomic" | "set" | "keyed";
  readonly keys: readonly string[];
  readonly items: Schema;
  readonly nullableItems?: boolean;
}

/** Free-form content: the server merges its maps by key and replaces its lists whole. */
export interface AnySchema {
  readonly type: "any";
}

export interface Field {
  readonly schema: Schema;
  readonly required: boolean;
  readonly nullable: boolean;
  /** Declared so by the validation rule `self == oldSelf`. */
  readonly immutable: boolean;
  /** On built-in kinds, a zero default (`{}`, `""`, `0`) marks a Go field that is no pointer, so is always stored. */
  readonly default: Json | undefined;
}

export const ANY: AnySchema = { type: "any" };

export function plainField(schema: Schema): Field {
  return { schema, required: false, nullable: false, immutable: false, default: undefined };
}

/** The schema under one key of a map. A field newer than the schema is free-form. */
export function childSchema(schema: Schema, key: string): Schema {
  return schema.type === "map" ? (schema.fields.get(key)?.schema ?? schema.values ?? ANY) : ANY;
}

export function itemSchema(schema: Schema): Schema {
  return schema.type === "list" ? schema.items : ANY;
}

/** Whether the server accepts a key in this map. */
export function allowsField(schema: Schema, key: string): boolean {
  return schema.type === "any" || (schema.type === "map" && (schema.fields.has(key) || schema.values !== undefined));
}

/** Whether the items of this list are merged, and owned, one by one. */
export function isMergedList(schema: Schema): schema is ListSchema {
  return schema.type === "list" && schema.merge !== "atomic";
}

export function isAtomicMap(schema: Schema): boolean {
  return schema.type === "map" && schema.atomic;
}

/** One key field of a list item, or its default: a port without a protocol is a TCP port. */
export function keyField(list: ListSchema, item: JsonObject, key: string): Json | undefined {
  return own(item, key) ?? (list.items.type === "map" ? list.items.fields.get(key)?.default : undefined);
}

const ESCAPED_BY_GO = /[<>&\u2028\u2029]|\\[\\bf]/g;
const GO_ESCAPES: Readonly<Record<string, string>> = { "\\\\": "\\\\", "\\b": "\\u0008", "\\f": "\\u000c" };
const PLAIN_TEXT = /^[\w./:-]*$/;

/** JSON text as the server writes it inside a `managedFields` key: sorted, and with HTML characters escaped. */
export function goJson(value: Json): string {
  if (typeof value === "string" && PLAIN_TEXT.test(value)) return `"${value}"`;
  return canonical(value).replace(
    ESCAPED_BY_GO,
    (found) => GO_ESCAPES[found] ?? `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** What identifies an item of a merged list, spelled as in `managedFields`: `k:{"name":"web"}` or `v:"web"`. */
export function itemKey(list: ListSchema, item: Json): string {
  if (list.merge !== "keyed" || !isObject(item)) return `v:${goJson(item)}`;
  let members = "";
  for (const key of list.keys.length > 1 ? list.keys.toSorted() : list.keys) {
    const value = keyField(list, item, key);
    if (value !== undefined) members += `${members && ","}${goJson(key)}:${goJson(value)}`;
  }
  return `k:{${members}}`;
}
