// From JSON Schema to the structural schema of a CRD. A place that has no such form gets the keyword `CANNOT`.
import { mapValues } from "../../model/json/copy.js";
import {
  equal,
  isEmpty,
  isList,
  isObject,
  listAt,
  numberAt,
  objectAt,
  own,
  stringAt,
  type Json,
  type JsonObject,
} from "../../model/json/json.js";
import { ANY_FIELDS, BOUNDS, CANNOT, FORMATS, isAboutField, UNSUPPORTED, withKeywords } from "./keywords.js";
import { unionOf } from "./unions.js";

export function structural(root: JsonObject): JsonObject {
  /** `refs` are those that lead here. */
  const convert = (given: Json | undefined, refs: readonly string[]): JsonObject => {
    const schema: JsonObject = isObject(given) ? given : given === false ? { not: {} } : {};
    const { $ref, allOf, anyOf, oneOf, ...rest } = schema;
    if (typeof $ref === "string") {
      if (refs.includes($ref)) return { [CANNOT]: "a CRD cannot be recursive" };
      const target = objectAt(root, ...$ref.split("/").slice(1).map(unescaped));
      if (target === undefined || !$ref.startsWith("#")) return { [CANNOT]: `the reference ${$ref} leads nowhere` };
      return convert(both({ ...schema, $ref: undefined }, target), [...refs, $ref]);
    }
    if (isList(allOf) && allOf.length > 0)
      return convert(allOf.filter(isObject).reduce(both, { ...schema, allOf: undefined }), refs);

    const members = isList(schema.type) ? schema.type.map((type) => ({ type })) : (anyOf ?? oneOf);
    if (!isList(members)) return single(rest, (child) => convert(child, refs));
    const shared = withKeywords(rest, (key) => !isAboutField(key) && (key !== "type" || !isList(rest.type)));
    const converted = members.map((each) => convert(both(shared, objectAt(each) ?? {}), refs));
    return { ...unionOf(converted, oneOf ? "oneOf" : "anyOf"), ...withKeywords(rest, isAboutField) };
  };
  return convert(root, []);
}

const unescaped = (segment: string): string => segment.replaceAll("~1", "/").replaceAll("~0", "~");

/** Holds the patterns after the first, which `single` turns back into `allOf`. */
const MORE_PATTERNS = "x-kubeplan-patterns";

/** The schema of the values that fit both. */
function both(first: JsonObject, second: JsonObject): JsonObject {
  const [one, other] = [withKeywords(first, () => true), withKeywords(second, () => true)];
  const clashes = Object.keys(one).filter((key) => key in other && !equal(one[key], other[key]));
  const merged = clashes.map((key): JsonObject => {
    const [left = null, right = null] = [one[key], other[key]];
    if (isAboutField(key) || key === "format") return { [key]: left };
    if (key === "pattern") return { pattern: left, [MORE_PATTERNS]: [...listAt(one, MORE_PATTERNS), right] };
    if (isList(left) && isList(right) && /^(required|allOf)$/.test(key))
      return { [key]: [...new Set([...left, ...right])] };
    if (key === "type" && [left, right].every((type) => type === "integer" || type === "number"))
      return { type: "integer" };
    if (typeof left === "number" && typeof right === "number" && /^(min|max|exclusive)/.test(key))
      return { [key]: (/min/i.test(key) ? Math.max : Math.min)(left, right) };
    if (key === "properties" && isObject(left) && isObject(right)) {
      const shared = mapValues(right, (each, name) => (own(left, name) ? { allOf: [left[name] ?? null, each] } : each));
      return { properties: { ...left, ...shared } };
    }
    if (/^(items|additionalProperties)$/.test(key) && isObject(left) && isObject(right))
      return { [key]: { allOf: [left, right] } };
    return { [CANNOT]: `the parts of its intersection differ in \`${key}\`` };
  });
  return Object.assign({}, one, other, ...merged) as JsonObject;
}

type Convert = (child: Json | undefined) => JsonObject;

function single(schema: JsonObject, convert: Convert): JsonObject {
  const unsupported = Object.keys(schema).find((key) => UNSUPPORTED.has(key));
  if (CANNOT in schema) return withKeywords(schema, (key) => key === CANNOT || isAboutField(key));
  if (unsupported !== undefined) return { [CANNOT]: `a CRD has nothing like the keyword \`${unsupported}\`` };
  const choices = schema.const === undefined ? schema.enum : [schema.const];
  const types = isList(choices) ? [...new Set(choices.map(typeOf))] : [];
  if (isList(choices) && types.length > 1) {
    const members = choices.map((choice) => ({ type: typeOf(choice), enum: [choice] }));
    return { ...unionOf(members, "anyOf"), ...withKeywords(schema, isAboutField) };
  }
  const type = types[0] ?? stringAt(schema, "type");
  const patterns = [schema.pattern, ...listAt(schema, MORE_PATTERNS)].filter((each) => typeof each === "string");
  const [pattern, ...more] = patterns.map(forGo);
  const common = withKeywords(
    {
      type,
      example: listAt(schema, "examples")[0],
      ...withKeywords(schema, (key) => isAboutField(key) || BOUNDS.has(key)),
      enum: choices,
      required: listAt(schema, "required").length > 0 ? schema.required : undefined,
      // A library that gives both checks the pattern, and the server reads the format in a way of its own.
      format: pattern === undefined && FORMATS.has(stringAt(schema, "format") ?? "") ? schema.format : undefined,
      pattern,
      allOf: more.length === 0 ? undefined : more.map((each) => ({ pattern: each })),
      ...exclusive(schema, "exclusiveMinimum", "minimum", 1),
      ...exclusive(schema, "exclusiveMaximum", "maximum", -1),
      [CANNOT]: patterns.map(whyGoRefuses).find(Boolean),
    },
    () => true,
  );
  if (type === "array") return { ...common, ...listOf(schema, convert) };
  if (type === "object") return { ...common, ...mapOf(schema, convert) };
  return type === undefined ? { ...common, nullable: true, [ANY_FIELDS]: true } : common;
}

function typeOf(value: Json): string {
  if (value === null || isList(value)) return value === null ? "null" : "array";
  return Number.isInteger(value) ? "integer" : typeof value;
}

/** In a CRD, `exclusiveMinimum` is a flag on `minimum`. */
function exclusive(schema: JsonObject, flag: string, bound: string, sign: number): JsonObject {
  const [open, closed] = [numberAt(schema, flag), numberAt(schema, bound)];
  if (open === undefined) return {};
  return closed !== undefined && sign * closed > sign * open ? { [flag]: undefined } : { [bound]: open, [flag]: true };
}

function listOf(schema: JsonObject, convert: Convert): JsonObject {
  if (schema.prefixItems !== undefined || isList(schema.items)) return { [CANNOT]: "a CRD has no tuples" };
  const items = convert(schema.items);
  if (schema.uniqueItems !== true) return { items };
  return /^(string|integer|number|boolean)$/.test(stringAt(items, "type") ?? "")
    ? { items, "x-kubernetes-list-type": "set" }
    : { [CANNOT]: "a CRD can keep only plain values unique" };
}

function mapOf(schema: JsonObject, convert: Convert): JsonObject {
  const { additionalProperties: others = schema.properties === undefined } = schema;
  const properties = mapValues(objectAt(schema, "properties") ?? {}, convert);
  const { type: _, enum: keys, ...limits } = objectAt(schema, "propertyNames") ?? {};
  if (isList(keys)) return { properties: Object.fromEntries(keys.map((key) => [key as string, convert(others)])) };
  if (!isEmpty(withKeywords(limits, (key) => !isAboutField(key))))
    return { [CANNOT]: "a CRD cannot restrict the keys of a map" };
  const listed = isEmpty(properties) ? {} : { properties };
  if (others === false) return listed;
  if (others === true || (isObject(others) && isEmpty(others))) return { ...listed, [ANY_FIELDS]: true };
  return isEmpty(properties)
    ? { additionalProperties: convert(others) }
    : { [CANNOT]: "in a CRD, an object has either named fields or a type for any key" };
}

/** The server matches with Go's regular expressions, which spell a code point in another way. */
export function forGo(pattern: string): string {
  return pattern.replaceAll(/\\(?:u\{(\w+)\}|u(\w{4})|.)/gs, (whole, long?: string, short?: string) =>
    (long ?? short) === undefined ? whole : `\\x{${long ?? short}}`,
  );
}

const MAX_REPEATS = 1000;

export function whyGoRefuses(pattern: string): string | undefined {
  // Each escape and each class is matched whole, so that what is inside them is not taken for an operator.
  const tokens = [...pattern.matchAll(/\\[pP]\{[^}]*\}|\\.|\[(?:\\.|[^\\\]])*\]|\(\?<?[=!]|\{[\d,]+\}/gs)].flat();
  const refused = tokens.find(
    (token) =>
      /^(\(\?|\\[1-9kc]|\[\^?\]$|\\[pP]\{[^}]{3})/.test(token) ||
      (token.startsWith("{") && token.split(/\D/).some((count) => Number(count) > MAX_REPEATS)),
  );
  return refused && `its pattern has \`${refused}\`, which the API server's regular expressions lack`;
}
