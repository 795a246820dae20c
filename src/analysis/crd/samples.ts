// Specs that a CRD allows, which between them take each choice that its schema offers.
import {
  canonical,
  isList,
  isObject,
  listAt,
  NONE,
  numberAt,
  objectAt,
  stringAt,
  type Json,
  type JsonObject,
} from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { regExpOf } from "./fields.js";
import { INT_OR_STRING } from "./keywords.js";

const MAX_SAMPLES = 200;
/** Such a flag in the first sample would hide what all the other choices lead to. */
const TURNS_OFF = /pause|suspend|disable|hibernat|stop|skip|unmanaged/i;

/** The first has every field. Each of the others differs from it in one choice, or has only what is required. */
export function sampleSpecs(crd: ApiObject, namespace: string): readonly Json[] {
  const version = listAt(crd, "spec", "versions").find((each) => isObject(each) && each.storage === true);
  const schema = objectAt(version, "schema", "openAPIV3Schema", "properties", "spec") ?? {};
  const all = valuesOf(schema, "spec", namespace);
  return [...new Map(all.map((spec) => [canonical(spec), spec])).values()].slice(0, MAX_SAMPLES);
}

type Values = readonly [fullest: Json, ...others: Json[]];

function valuesOf(schema: JsonObject, name: string, namespace: string): Values {
  const members = [...listAt(schema, "anyOf"), ...listAt(schema, "oneOf")].filter(isObject);
  if (members.length > 0) {
    const each = members.map((member) => valuesOf(narrowed(schema, member), name, namespace));
    return [...each.map(([first]) => first), ...each.flatMap(([, ...others]) => others)] as unknown as Values;
  }
  if (listAt(schema, "enum").length > 0) return schema.enum as Values;
  if (schema.type === "boolean") return TURNS_OFF.test(name) ? [false, true] : [true, false];
  if (schema.type === "array") {
    const [first, ...others] = valuesOf(objectAt(schema, "items") ?? {}, name, namespace);
    const filled = (item: Json): Json => Array.from({ length: numberAt(schema, "minItems") || 1 }, () => item);
    return [filled(first), ...others.map(filled), []];
  }
  if (schema.type === "integer" || schema.type === "number") return numbersOf(schema);
  if (schema.type === "string" || schema[INT_OR_STRING]) return [textOf(schema, name, namespace)];
  return objectsOf(schema, namespace);
}

/** The schema of one member of a union. */
function narrowed(schema: JsonObject, member: JsonObject): JsonObject {
  const fields = Object.entries(objectAt(schema, "properties") ?? {}).map(([key, field]) => {
    const bounds = objectAt(member, "properties", key);
    return [key, bounds ? narrowed(objectAt(field) ?? {}, bounds) : field] as const;
  });
  return { ...schema, anyOf: undefined, oneOf: undefined, ...member, properties: Object.fromEntries(fields) };
}

function objectsOf(schema: JsonObject, namespace: string): Values {
  const values = objectAt(schema, "additionalProperties");
  const fields = Object.entries(values ? { a: values } : (objectAt(schema, "properties") ?? {})).map(
    ([key, field]) => [key, valuesOf(objectAt(field) ?? {}, key, namespace)] as const,
  );
  const full = Object.fromEntries(fields.map(([key, [first]]) => [key, first]));
  const optional = Object.keys(full).filter((key) => !listAt(schema, "required").includes(key));
  const without = (keys: readonly string[]): Json =>
    Object.fromEntries(Object.entries(full).filter(([key]) => !keys.includes(key)));
  return [
    full,
    without(optional),
    ...fields.flatMap(([key, [, ...others]]) => others.map((other) => ({ ...full, [key]: other }))),
    ...optional.map((key) => without([key])),
  ];
}

/** A count above one often adds objects, such as a PodDisruptionBudget. */
function numbersOf(schema: JsonObject): Values {
  const step = numberAt(schema, "multipleOf") ?? 1;
  const least = (numberAt(schema, "minimum") ?? -Infinity) + (schema.exclusiveMinimum ? step : 0);
  const most = (numberAt(schema, "maximum") ?? Infinity) - (schema.exclusiveMaximum ? step : 0);
  const near = (wanted: number): number =>
    Math.min(Math.max(Math.ceil(Math.max(wanted, least) / step) * step, least), most);
  return [near(3), near(1), near(0), ...(typeof schema.default === "number" ? [schema.default] : NONE)];
}

/** Texts that fit the patterns and formats that specs often have. */
const TEXTS = [
  "a",
  "1",
  "1Gi",
  "1.0",
  "1.0.0",
  "v1.0.0",
  "1h",
  "a.example",
  "a@example.com",
  "https://a.example",
  "/a",
  "0 0 * * *",
  "2030-01-01T00:00:00Z",
];

function textOf(schema: JsonObject, name: string, namespace: string): Json {
  const given = schema.example ?? schema.default;
  if (given && !isList(given)) return given;
  const pattern = regExpOf(stringAt(schema, "pattern") ?? "");
  const likely = [
    ...(/namespaces?$/i.test(name) ? [namespace] : NONE),
    ...(/(storage|size|memory|capacity)$/i.test(name) ? ["1Gi"] : NONE),
    ...(/(cpu|version)$/i.test(name) ? ["1"] : NONE),
    ...(schema.format === "uri" ? ["https://a.example"] : NONE),
    "a".repeat(numberAt(schema, "minLength") || 1),
  ];
  return [...likely, ...TEXTS].find((text) => pattern?.test(text)) ?? "a";
}
