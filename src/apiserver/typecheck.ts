import { childPath, equal, isList, isObject, own, type Json, type JsonObject } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import { allowsField, childSchema, itemKey, keyField } from "../model/kinds/schema.js";
import type { ListSchema, Scalar, Schema } from "../model/kinds/schema.js";
import { canonicalQuantity } from "../diff/quantity.js";
import { duplicate, required, wrongType } from "./refusal.js";
import type { Cause } from "./request.js";

/* A value meets its schema three times, with different strictness: when it is applied, decoded and validated. */

const BASE64 = /^[A-Za-z0-9+/\r\n]*={0,2}[\r\n]*$/;

const ACCEPTS: Readonly<Record<Scalar, (value: Json) => boolean>> = {
  string: (value) => typeof value === "string",
  time: (value) => typeof value === "string" && !Number.isNaN(Date.parse(value)),
  bytes: (value) => typeof value === "string" && BASE64.test(value) && value.replace(/[\r\n]/g, "").length % 4 === 0,
  boolean: (value) => typeof value === "boolean",
  integer: (value) => Number.isInteger(value),
  number: (value) => typeof value === "number",
  intOrString: (value) => typeof value === "string" || Number.isInteger(value),
  quantity: (value) => (typeof value === "string" || typeof value === "number") && !!canonicalQuantity(value),
};

function fits(value: Json, schema: Schema): boolean {
  if (schema.type === "scalar") return ACCEPTS[schema.scalar](value);
  return schema.type === "any" || (schema.type === "list" ? isList(value) : isObject(value));
}

const expected = (schema: Schema): string => (schema.type === "scalar" ? schema.scalar : schema.type);

function hasRepeatedKey(list: readonly Json[], schema: ListSchema): boolean {
  return schema.merge !== "atomic" && new Set(list.map((item) => itemKey(schema, item))).size < list.length;
}

function lacksKey(list: readonly Json[], schema: ListSchema): boolean {
  const keyless = (item: Json): boolean =>
    !isObject(item) || schema.keys.every((key) => keyField(schema, item, key) === undefined);
  return schema.merge === "keyed" && list.some(keyless);
}

/** Each message starts with a path from `value`. Paths are only built on the way out of a failure. */
function mismatches(value: Json | undefined, schema: Schema, applying: boolean): string[] {
  if (value === undefined || value === null || schema.type === "any") return [];
  if (!fits(value, schema)) return [`: expected ${expected(schema)}`];
  const errors: string[] = [];
  if (isList(value) && schema.type === "list") {
    if (applying && lacksKey(value, schema)) errors.push(": an item of an associative list omits its key");
    else if (applying && hasRepeatedKey(value, schema)) errors.push(": duplicate entries for one key");
    value.forEach((item, index) => {
      for (const error of mismatches(item, schema.items, applying)) errors.push(`[${index}]${error}`);
    });
  } else if (isObject(value)) {
    for (const key in value) {
      if (applying && !allowsField(schema, key)) errors.push(`.${key}: field not declared in schema`);
      for (const error of mismatches(value[key], childSchema(schema, key), applying)) errors.push(`.${key}${error}`);
    }
  }
  return errors;
}

/** Why a body cannot be applied: undeclared fields, wrong types, and list items without a key of their own. */
export function applyErrors(body: JsonObject, schema: Schema): string[] {
  return mismatches(body, schema, true);
}

/** Why a body does not fit its Go struct. Of a custom resource, only the metadata has one. */
export function decodingErrors(body: JsonObject, { custom, schema }: Kind): string[] {
  return mismatches(custom ? { metadata: body.metadata } : body, schema, false);
}

/** Where a custom resource breaks the structure of its schema. What a write leaves as it was is not checked again. */
export function schemaViolations(value: Json, before: Json | undefined, schema: Schema, path = ""): Cause[] {
  if (schema.type === "any" || path === "metadata" || equal(value, before)) return [];
  if (!fits(value, schema)) {
    const found = value === null ? "null" : isList(value) ? "array" : typeof value;
    return [wrongType(path, `"${found}": ${path} in body must be of type ${expected(schema)}`)];
  }
  if (isList(value) && schema.type === "list") {
    return [
      ...(hasRepeatedKey(value, schema) ? [duplicate(path)] : []),
      ...value.flatMap((item, index) => schemaViolations(item, undefined, schema.items, childPath(path, index))),
    ];
  }
  if (!isObject(value) || schema.type !== "map") return [];
  const at = (key: string): string => (path === "" ? key : `${path}.${key}`);
  const absent = [...schema.fields].filter(([key, field]) => field.required && own(value, key) === undefined);
  const present = Object.entries(value).flatMap(([key, child]) => {
    if (child === undefined || (child === null && (schema.fields.get(key)?.nullable ?? schema.nullableValues)))
      return [];
    return schemaViolations(child, isObject(before) ? own(before, key) : undefined, childSchema(schema, key), at(key));
  });
  return [...absent.map(([key]) => required(at(key))), ...present];
}
