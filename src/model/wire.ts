// Turns what real clients hand over (class instances, dates, renamed fields) into the JSON that the server speaks.
import { isObject, put, type Json, type MutableJsonObject } from "./json.js";
import { builtinVersions } from "./kinds/builtin.js";
import { KINDS } from "./kinds/table.generated.js";
import type { Kind } from "./kinds/kind.js";
import { childSchema, itemSchema, type Schema } from "./kinds/schema.js";
import { MAX_DEPTH, MAX_OBJECT_BYTES } from "./limits.js";
import { groupOf, versionOf } from "./ref.js";

/** A value that cannot be sent. Walkers throw it, and add to `path` on the way out. */
export class BadValue extends Error {
  readonly path: (string | number)[] = [];
  readonly code: "invalid" | "conflict" | "limit";
  readonly remedy: string;

  constructor(code: BadValue["code"], cause: string, remedy: string) {
    super(cause);
    this.code = code;
    this.remedy = remedy;
  }

  static within(error: unknown, segment: string | number): unknown {
    if (error instanceof BadValue) error.path.unshift(segment);
    return error;
  }
}

export function tooDeep(): BadValue {
  const cause = `it contains itself, or is nested more than ${MAX_DEPTH} levels deep`;
  return new BadValue("limit", cause, "Remove the cycle, or flatten the value.");
}

export function tooLarge(): BadValue {
  const cause = `it is larger than the ${MAX_OBJECT_BYTES / 2 ** 20} MiB that the server accepts`;
  return new BadValue("limit", cause, "Split it into several objects.");
}

export function isPlain(value: object): boolean {
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === Object.prototype || prototype === null;
}

/** client-node renames fields that are reserved words or hold dashes: `_from`, `_default`, `x_kubernetes_list_type`. */
export function wireName(schema: Schema, key: string): string {
  if (schema.type !== "map" || schema.values !== undefined || schema.fields.has(key)) return key;
  return [key.replace(/^_/, ""), key.replaceAll("_", "-"), `$${key}`].find((name) => schema.fields.has(name)) ?? key;
}

/** What an object says that its JSON is: `toJSON` for dates and kubernetes-models, `toJson` for cdk8s. */
export function unwrap(value: object): unknown {
  if (value instanceof Date) {
    if (Number.isNaN(value.getTime())) throw new BadValue("invalid", "it is an invalid date", "Pass a valid date.");
    return value.toISOString().replace(".000Z", "Z");
  }
  if (value instanceof Map || value instanceof Set || value instanceof Promise || ArrayBuffer.isView(value)) {
    throw new BadValue(
      "invalid",
      `a ${value.constructor.name} has no JSON form`,
      "Pass a plain object, list or string.",
    );
  }
  const { toJSON, toJson } = value as { toJSON?: unknown; toJson?: unknown };
  const convert = toJSON ?? toJson;
  return typeof convert === "function" ? (convert as () => unknown).call(value) : value;
}

/** A copy of a live object's value in wire form. */
export function toWire(
  value: unknown,
  schema: Schema,
  budget = { values: MAX_OBJECT_BYTES },
  depth = 0,
): Json | undefined {
  if (--budget.values < 0) throw tooLarge();
  const content = typeof value === "object" && value !== null && !isPlain(value) ? unwrap(value) : value;
  if (typeof content !== "object" || content === null)
    return typeof content === "function" ? undefined : (content as Json);
  if (depth > MAX_DEPTH) throw tooDeep();
  if (Array.isArray(content)) return content.map((item) => toWire(item, itemSchema(schema), budget, depth + 1) ?? null);
  const copy: MutableJsonObject = {};
  for (const [key, field] of Object.entries(content)) {
    const name = wireName(schema, key);
    const converted = toWire(field, childSchema(schema, name), budget, depth + 1);
    if (converted !== undefined) put(copy, name, converted);
  }
  return copy;
}

/** Whether a live object came through a client's model classes rather than straight from JSON. */
export function isModelled(value: object): boolean {
  if (!isPlain(value)) return true;
  const { metadata } = value as { metadata?: unknown };
  return isObject(metadata) && (!isPlain(metadata) || isObject(metadata.creationTimestamp));
}

/** Items of a typed list have no `kind`, but client-node's class names tell: `V1Deployment`, `CoreV1Event`. */
export function kindOfClass(value: object): Kind | undefined {
  const className = (value.constructor as { name?: unknown } | undefined)?.name;
  const [, prefix = "", version, kind] =
    /^([A-Z][a-z]+)?V(\d+(?:(?:alpha|beta)\d+)?)([A-Z]\w+)$/.exec(String(className)) ?? [];
  if (kind === undefined || !Object.hasOwn(KINDS, kind)) return undefined;
  const groups = new Set(KINDS[kind]?.map(([apiVersion]) => groupOf(apiVersion)));
  return [...groups]
    .filter((group) => groups.size === 1 || (group || "core").startsWith(prefix.toLowerCase()))
    .flatMap((group) => builtinVersions({ group, kind }))
    .find((each) => versionOf(each.apiVersion) === `v${version}`);
}
