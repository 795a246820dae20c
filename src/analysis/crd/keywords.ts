// The keywords of JSON Schema, by what a CRD does with them.
import { words, type JsonObject } from "../../model/json/json.js";

/** Our own keyword, for a place that a schema's library could not convert. Its value is the reason. */
export const CANNOT = "x-kubeplan-cannot";

/** These restrict a value, and say nothing of its structure. */
export const BOUNDS = words(`enum format pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength
  maxLength minItems maxItems minProperties maxProperties required`);

/** These belong to a field as a whole, so a member of `anyOf` must not have them. */
export function isAboutField(keyword: string): boolean {
  return /^(description|title|default|example|x-kubernetes-.*)$/.test(keyword);
}

/** These restrict a value in a way that a CRD cannot. */
export const UNSUPPORTED = words(`not if contains patternProperties dependencies dependentRequired dependentSchemas
  unevaluatedItems unevaluatedProperties $dynamicRef`);

/** The formats that the API server checks. It warns about any other. */
export const FORMATS =
  words(`int32 int64 float double byte date date-time duration uri email hostname ipv4 ipv6 cidr mac
  uuid password`);

export const ANY_FIELDS = "x-kubernetes-preserve-unknown-fields";
export const INT_OR_STRING = "x-kubernetes-int-or-string";
export const RULES = "x-kubernetes-validations";

export function withKeywords(schema: JsonObject, isKept: (keyword: string) => boolean): JsonObject {
  return Object.fromEntries(Object.entries(schema).filter(([key, value]) => value !== undefined && isKept(key)));
}
