import { invalidValue, tooLong, tooMany, unsupported } from "../../apiserver/refusal.js";
import type { Cause } from "../../apiserver/request.js";
import { equal, isList, isObject, listAt, numberAt, objectAt, own, stringAt } from "../../model/json/json.js";
import type { Json, JsonObject } from "../../model/json/json.js";
import { matches } from "./re2.js";

/** Where a custom resource breaks its schema's limits on values. What a write leaves as it was is not checked again. */
export function brokenConstraints(
  value: Json | undefined,
  before: Json | undefined,
  schema: JsonObject | undefined,
  at = "",
): Cause[] {
  if (schema === undefined || value === undefined || value === null || equal(value, before)) return [];
  const causes = ownConstraints(value, schema, at);
  if (isList(value)) {
    const items = objectAt(schema, "items");
    return [...causes, ...value.flatMap((item, index) => brokenConstraints(item, undefined, items, `${at}[${index}]`))];
  }
  if (!isObject(value)) return causes;
  const below = Object.keys(value).flatMap((key) => {
    const child = objectAt(schema, "properties", key) ?? objectAt(schema, "additionalProperties");
    return brokenConstraints(value[key], own(objectAt(before), key), child, at === "" ? key : `${at}.${key}`);
  });
  return [...causes, ...below];
}

/** The limits on a value itself, without those on what it holds. */
export function ownConstraints(value: Json, schema: JsonObject, at: string): Cause[] {
  const causes: Cause[] = [];
  const between = (amount: number, least: string, most: string, excess = invalidValue): void => {
    const [lower = -Infinity, upper = Infinity] = [numberAt(schema, least), numberAt(schema, most)];
    if (amount < lower || (amount === lower && schema.exclusiveMinimum))
      causes.push(invalidValue(at, `below ${least} ${lower}`));
    if (amount > upper || (amount === upper && schema.exclusiveMaximum))
      causes.push(excess(at, `above ${most} ${upper}`));
  };
  const choices = listAt(schema, "enum");
  if (choices.length > 0 && !choices.some((choice) => equal(choice, value))) {
    causes.push(unsupported(at, `supported values: ${choices.map((choice) => JSON.stringify(choice)).join(", ")}`));
  }
  if (typeof value === "number") between(value, "minimum", "maximum");
  if (isList(value)) between(value.length, "minItems", "maxItems", tooMany);
  if (isObject(value)) between(Object.keys(value).length, "minProperties", "maxProperties", tooMany);
  if (typeof value === "string") {
    between(Array.from(value).length, "minLength", "maxLength", tooLong);
    const pattern = stringAt(schema, "pattern");
    if (pattern !== undefined && !matches(pattern, value)) causes.push(invalidValue(at, `should match '${pattern}'`));
  }
  return causes;
}
