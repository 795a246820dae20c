// The option `fields` of `defineKind`, and what the check of an owner does with it.
import { toUndefined, tryCatch } from "fp-ts/lib/Option.js";
import * as t from "io-ts";
import { AnyJson, closed, list, oneOf, struct } from "../../model/decode/codecs.js";
import type { FieldError } from "../../model/decode/input-error.js";
import { mapValues } from "../../model/json/copy.js";
import {
  canonical,
  childPath,
  equal,
  isList,
  isObject,
  listAt,
  NONE,
  objectAt,
  own,
  type Json,
  type JsonObject,
} from "../../model/json/json.js";
import { CANNOT, isAboutField, RULES, withKeywords } from "./keywords.js";
import { forGo, whyGoRefuses } from "./structural.js";
import { allowingNull } from "./unions.js";

/** What a CRD should say about one field, besides what its schema says. Bounds include their ends. */
export interface FieldOptions {
  readonly description?: string;
  readonly default?: Json;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly minLength?: number;
  readonly maxLength?: number;
  readonly minItems?: number;
  readonly maxItems?: number;
  readonly maxProperties?: number;
  readonly pattern?: string;
  readonly enum?: readonly Json[];
  /** CEL rules, such as `self == oldSelf`. Only the API server checks them. */
  readonly rules?: readonly { readonly rule: string; readonly message?: string }[];
  /** The JSON that a codec of your own decodes. */
  readonly type?: "string" | "integer" | "number" | "boolean";
}

/** By paths such as `spec.users[].name`. */
export type Fields = Readonly<Record<string, FieldOptions>>;

const LIMITS = ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "maxProperties"] as const;

export const FieldsCodec: t.Mixed = t.record(
  t.string,
  closed({
    ...Object.fromEntries(LIMITS.map((name) => [name, t.number])),
    description: t.string,
    default: AnyJson,
    pattern: t.string,
    enum: list(AnyJson),
    rules: list(struct({ rule: t.string }, { message: t.string })),
    type: oneOf("string", "integer", "number", "boolean"),
  }),
  "a map from paths to options",
);

type Visit<T> = (child: JsonObject, path: string) => T;

/** The items of a list and the values of a map both have the path `PARENT[]`. */
function withChildren(schema: JsonObject, path: string, visit: Visit<JsonObject>): JsonObject {
  const { properties, items, additionalProperties: values } = schema;
  const fieldAt = (each: Json, name: string): JsonObject => visit(objectAt(each) ?? {}, `${path}.${name}`);
  return {
    ...schema,
    ...(isObject(properties) && { properties: mapValues(properties, fieldAt) }),
    ...(isObject(items) && { items: visit(items, `${path}[]`) }),
    ...(isObject(values) && { additionalProperties: visit(values, `${path}[]`) }),
  };
}

/** Each place in a schema, by its path. */
export function placesIn(schema: JsonObject, path: string): ReadonlyMap<string, JsonObject> {
  const places = new Map<string, JsonObject>();
  const visit: Visit<JsonObject> = (each, at) => (places.set(at, each), withChildren(each, at, visit));
  visit(schema, path);
  return places;
}

export function withFields(given: JsonObject, path: string, fields: Fields): JsonObject {
  const schema = withChildren(given, path, (child, at) => withFields(child, at, fields));
  const { rules = NONE, pattern, ...more } = own(fields, path) ?? {};
  const required = listAt(schema, "required").filter(
    (name) => objectAt(schema, "properties", name as string)?.default === undefined,
  );
  const all: JsonObject = {
    ...(more.type === undefined ? schema : withKeywords(schema, (key) => !(CANNOT in schema) || isAboutField(key))),
    ...withKeywords(more, () => true),
    required: required.length === 0 ? undefined : required,
    ...(rules.length > 0 && { [RULES]: [...listAt(schema, RULES), ...rules] }),
    ...(pattern !== undefined && {
      pattern: forGo(pattern),
      [CANNOT]: whyGoRefuses(pattern) ?? (regExpOf(pattern) ? undefined : "its pattern is not a regular expression"),
    }),
  };
  return withKeywords(all.nullable ? allowingNull(all) : all, () => true);
}

export function regExpOf(pattern: string): RegExp | undefined {
  return toUndefined(tryCatch(() => new RegExp(pattern, "u")));
}

/** As the server stores a value: with defaults, and without a null that is not allowed. An older CRD may not have done so. */
export function withDefaults(value: Json, schema: JsonObject): Json {
  if (isList(value)) return value.map((item) => withDefaults(item, objectAt(schema, "items") ?? {}));
  if (!isObject(value)) return value;
  const names = [...new Set([...Object.keys(value), ...Object.keys(objectAt(schema, "properties") ?? {})])];
  const entries = names.flatMap((name): [string, Json][] => {
    const field = objectAt(schema, "properties", name) ?? objectAt(schema, "additionalProperties");
    const given = own(value, name);
    const filled = given === undefined || (given === null && field && !field.nullable) ? field?.default : given;
    return filled === undefined ? [] : [[name, withDefaults(filled, field ?? {})]];
  });
  return Object.fromEntries(entries);
}

/** Where a value breaks the bounds of `fields`. `path` is its place in the schema, and `field` that in the owner. */
export function boundErrors(value: Json, schema: JsonObject, fields: Fields, path: string, field = path): FieldError[] {
  const causes = value === null ? NONE : brokenBounds(value, own(fields, path) ?? {});
  const children = Object.entries(typeof value === "object" ? (value ?? {}) : {}).flatMap(
    ([key, child]): FieldError[] => {
      const named = objectAt(schema, "properties", key);
      const below = named ?? objectAt(schema, isList(value) ? "items" : "additionalProperties");
      const at = childPath(field, isList(value) ? Number(key) : key);
      return below ? boundErrors(child as Json, below, fields, named ? `${path}.${key}` : `${path}[]`, at) : [];
    },
  );
  return [...causes.map((cause) => ({ field, cause, remedy: "Correct the field." })), ...children];
}

function brokenBounds(value: NonNullable<Json>, options: FieldOptions): string[] {
  const within = (amount: number, least = -Infinity, most = Infinity, what: string): string | false =>
    amount < least ? `${what} is below ${least}` : amount > most && `${what} is above ${most}`;
  const { pattern, enum: choices } = options;
  return [
    typeof value === "number" && within(value, options.minimum, options.maximum, "it"),
    typeof value === "string" && within(Array.from(value).length, options.minLength, options.maxLength, "its length"),
    isList(value) && within(value.length, options.minItems, options.maxItems, "its length"),
    isObject(value) && within(Object.keys(value).length, 0, options.maxProperties, "its number of keys"),
    typeof value === "string" && pattern && !regExpOf(pattern)?.test(value) && `it does not match ${pattern}`,
    choices && !choices.some((each) => equal(each, value)) && `it is not one of ${choices.map(canonical).join(", ")}`,
  ].flatMap((cause) => cause || NONE);
}
