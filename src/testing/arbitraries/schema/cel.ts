// A CRD's validation rules. The library evaluates CEL, and this file adds the common functions that Kubernetes adds.
import { Environment, EvaluationError, Optional } from "@marcbachmann/cel-js";
import { quantityAmount } from "../../../diff/quantity.js";
import { isList, isObject, listAt, objectAt, stringAt, type Json, type JsonObject } from "../../../model/json/json.js";
import { matches } from "../../cluster/re2.js";
import { hasFormat } from "./formats.js";

class Quantity {
  constructor(readonly amount: bigint) {}
}

type Program = (variables: Record<string, unknown>) => unknown;

const RESERVED =
  /^(?:true|false|null|in|as|break|const|continue|else|for|function|if|import|let|loop|package|namespace|return|var|void|while)$/;
const ESCAPES: Readonly<Record<string, string>> = {
  __: "__underscores__",
  ".": "__dot__",
  "-": "__dash__",
  "/": "__slash__",
};
/** With one of these, the rule fails on a server too. Any other error is a gap of the library's. */
const TRUE_ERRORS =
  /^(?:no_such_key|index_out_of|division_by|modulo_by|invalid_duration|invalid_timestamp|\w+_conversion)/;

function quantity(text: string): Quantity {
  const amount = quantityAmount(text);
  if (amount === undefined) throw new EvaluationError({ code: "quantity_conversion_error", message: "no quantity" });
  return new Quantity(amount);
}

function url(text: string): URL {
  if (URL.canParse(text)) return new URL(text);
  throw new EvaluationError({ code: "url_conversion_error", message: "no URL" });
}

const order = (left: bigint, right: bigint): bigint => (left < right ? -1n : left > right ? 1n : 0n);

let shared: Environment | undefined;

function environment(): Environment {
  return (shared ??= new Environment({ homogeneousAggregateLiterals: false, enableOptionalTypes: true })
    .registerVariable("self", "dyn")
    .registerVariable("oldSelf", "dyn")
    .registerType("Quantity", Quantity)
    .registerFunction("string.matchesRe2(string): bool", (text: string, pattern: string) => matches(pattern, text))
    .registerFunction("string.replace(string, string): string", (text: string, from: string, to: string) =>
      text.split(from).join(to),
    )
    .registerFunction("isURL(string): bool", (text: string) => hasFormat("uri", text))
    .registerType("Url", URL)
    .registerFunction("url(string): Url", url)
    .registerFunction("Url.getScheme(): string", ({ protocol }: URL) => protocol.slice(0, -1))
    .registerFunction("Url.getHost(): string", ({ host }: URL) => host)
    .registerFunction("Url.getHostname(): string", ({ hostname }: URL) => hostname)
    .registerFunction("isIP(string): bool", (text: string) => hasFormat("ipv4", text) || hasFormat("ipv6", text))
    .registerFunction("isCIDR(string): bool", (text: string) => hasFormat("cidr", text))
    .registerFunction("isQuantity(string): bool", (text: string) => quantityAmount(text) !== undefined)
    .registerFunction("quantity(string): Quantity", quantity)
    .registerFunction("Quantity.compareTo(Quantity): int", (a: Quantity, b: Quantity) => order(a.amount, b.amount))
    .registerFunction("Quantity.isGreaterThan(Quantity): bool", (a: Quantity, b: Quantity) => a.amount > b.amount)
    .registerFunction("Quantity.isLessThan(Quantity): bool", (a: Quantity, b: Quantity) => a.amount < b.amount)
    .registerFunction("list.isSorted(): bool", (items: string[]) =>
      items.every((item, index) => (items[index - 1] ?? item) <= item),
    )
    .registerFunction("list.sum(): dyn", (items: bigint[]) => (items.length > 0 ? items.reduce((a, b) => a + b) : 0n)));
}

const programs = new WeakMap<JsonObject, Program | undefined>();

function programOf(validation: JsonObject): Program | undefined {
  if (!programs.has(validation)) {
    // The library's own `matches` takes JavaScript's patterns.
    const source = textOf(validation).replaceAll(/\.\s*matches\s*\(/g, ".matchesRe2(");
    programs.set(validation, environment().check(source).valid ? environment().parse(source) : undefined);
  }
  return programs.get(validation);
}

const validationsOf = (schema: JsonObject): JsonObject[] => listAt(schema, "x-kubernetes-validations").filter(isObject);
const textOf = (validation: JsonObject): string => stringAt(validation, "rule") ?? "";

export const rulesOf = (schema: JsonObject): string[] => validationsOf(schema).map(textOf);

/** Whether a rule calls a function that is not defined here, so that nothing is known of what it accepts. */
export const hasUnknownRule = (schema: JsonObject): boolean => validationsOf(schema).some((each) => !programOf(each));

/** The first of a schema's own rules that a value breaks. `before` is the value that it replaces. */
export function brokenRule(schema: JsonObject, value: Json, before: Json | undefined): string | undefined {
  const broken = validationsOf(schema).find((validation) => {
    const isOptional = validation.optionalOldSelf === true;
    if (before === undefined && !isOptional && /\boldSelf\b/.test(textOf(validation))) return false;
    const old = before === undefined ? undefined : typed(before, schema);
    const oldSelf = isOptional ? Optional.of(old) : old;
    try {
      return programOf(validation)?.({ self: typed(value, schema), oldSelf }) === false;
    } catch (error) {
      return error instanceof EvaluationError && TRUE_ERRORS.test(error.code);
    }
  });
  return broken && textOf(broken);
}

/** A value as a rule sees it: with the types that its schema gives, and with field names that CEL can spell. */
function typed(value: Json, schema: JsonObject | undefined): unknown {
  if (typeof value === "number") return schema?.type !== "number" && Number.isInteger(value) ? BigInt(value) : value;
  if (typeof value === "string") {
    if (schema?.format === "duration") return environment().evaluate("duration(self)", { self: value });
    return schema?.format === "date-time" || schema?.format === "date" ? new Date(value) : value;
  }
  if (isList(value)) return value.map((item) => typed(item, objectAt(schema, "items")));
  if (!isObject(value)) return value;
  const entries = Object.entries(value).flatMap(([key, field]): [string, unknown][] => {
    if (field === undefined || field === null) return [];
    const property = objectAt(schema, "properties", key);
    const converted = typed(field, property ?? objectAt(schema, "additionalProperties"));
    return (property ? namesInCel(key) : [key]).map((name) => [name, converted]);
  });
  return new Map(entries);
}

export function namesInCel(key: string): string[] {
  return RESERVED.test(key) ? [key, `__${key}__`] : [key.replaceAll(/__|[-./]/g, (each) => ESCAPES[each] ?? each)];
}
