// Turns what real clients hand over (class instances, dates, renamed fields) into the JSON that the server speaks.
import { equal, isList, isObject, put, type Json, type JsonObject, type MutableJsonObject } from "../json/json.js";
import { builtinVersions } from "../kinds/builtin.js";
import { KINDS } from "../kinds/table.generated.js";
import type { Kind } from "../kinds/kind.js";
import { ANY, childSchema, itemSchema, type Schema } from "../kinds/schema.js";
import { groupOf, versionOf } from "../ref.js";

/** Levels of nesting in one object. Large CRDs reach about 40. */
export const MAX_DEPTH = 200;

/** The server refuses a larger request body. */
export const MAX_OBJECT_BYTES = 3 * 1024 * 1024;

/** Ends a walk at a value that cannot be sent. Each level adds to `path`, and `tryWalk` makes an `InputError` of it. */
export class ThrownFieldError extends Error {
  readonly path: (string | number)[] = [];

  constructor(
    readonly code: "invalid" | "conflict" | "limit",
    cause: string,
    readonly remedy: string,
  ) {
    super(cause);
  }

  static within(error: unknown, segment: string | number): unknown {
    if (error instanceof ThrownFieldError) error.path.unshift(segment);
    return error;
  }
}

export function tooDeep(): ThrownFieldError {
  const cause = `it contains itself, or is nested more than ${MAX_DEPTH} levels deep`;
  return new ThrownFieldError("limit", cause, "Remove the cycle, or flatten the value.");
}

export function tooLarge(): ThrownFieldError {
  const cause = `it is larger than the ${MAX_OBJECT_BYTES / 2 ** 20} MiB that the server accepts`;
  return new ThrownFieldError("limit", cause, "Split it into several objects.");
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

/** What an instance stands for in JSON. kubernetes-models says so with `toJSON`, and cdk8s with `toJson`. */
export function unwrap(value: object): unknown {
  if (value instanceof Date) {
    if (Number.isNaN(value.getTime()))
      throw new ThrownFieldError("invalid", "it is an invalid date", "Pass a valid date.");
    return value.toISOString().replace(".000Z", "Z");
  }
  const { toJSON, toJson } = value as { toJSON?: unknown; toJson?: unknown };
  const convert = toJSON ?? toJson;
  if (typeof convert === "function" && !ArrayBuffer.isView(value)) return converted(value, convert as () => unknown);
  // A Map, a Promise or a RegExp would pass for an empty object.
  const tag = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (tag === "Object") return withWireNames(value);
  throw new ThrownFieldError(
    "invalid",
    `a value of type ${tag} has no JSON form`,
    "Pass a plain object, list or string.",
  );
}

function converted(value: object, convert: () => unknown): unknown {
  try {
    return convert.call(value);
  } catch {
    // The message could quote a Secret.
    throw new ThrownFieldError(
      "invalid",
      "its own conversion to JSON threw",
      "Call its `toJSON` or `toJson` to see why.",
    );
  }
}

/** client-node's classes list their own renamed fields, which holds even where no schema is known. */
function withWireNames(value: object): object {
  const attributes = (value.constructor as { attributeTypeMap?: unknown } | undefined)?.attributeTypeMap;
  if (!isList(attributes)) return value;
  let renamed = value as JsonObject;
  for (const attribute of attributes) {
    const { name, baseName } = isObject(attribute) ? attribute : {};
    if (name === baseName || typeof name !== "string" || typeof baseName !== "string") continue;
    const { [name]: field, ...rest } = renamed;
    if (field !== undefined) renamed = { ...rest, [baseName]: field };
  }
  return renamed;
}

/** A number that JSON can carry. A `whole` one must also be exact. */
export function checkedNumber(value: number | bigint, whole: boolean): number {
  const number = Number(value);
  if (typeof value === "number" && !Number.isFinite(value))
    throw new ThrownFieldError("invalid", `${value} has no JSON form`, "Pass a finite number.");
  if ((whole || typeof value === "bigint") && Math.abs(number) > Number.MAX_SAFE_INTEGER) {
    const remedy = "Pass a smaller number, or a string where the field takes one.";
    throw new ThrownFieldError("limit", "an integer beyond 2^53 cannot be carried exactly", remedy);
  }
  return number;
}

/** A copy of a live object's value in wire form. */
export function toWire(
  value: unknown,
  schema: Schema,
  budget = { values: MAX_OBJECT_BYTES },
  depth = 0,
): Json | undefined {
  if (--budget.values < 0) throw tooLarge();
  const content = isObject(value) && !isPlain(value) ? unwrap(value) : value;
  if (typeof content === "number" || typeof content === "bigint") return checkedNumber(content, false);
  if (typeof content === "string" || typeof content === "boolean" || content === null) return content;
  if (typeof content !== "object") return undefined;
  if (depth > MAX_DEPTH) throw tooDeep();
  const child = (field: unknown, inner: Schema, segment: string | number): Json | undefined => {
    try {
      return toWire(field, inner, budget, depth + 1);
    } catch (error) {
      throw ThrownFieldError.within(error, segment);
    }
  };
  if (Array.isArray(content)) return Array.from(content, (item, at) => child(item, itemSchema(schema), at) ?? null);
  const copy: MutableJsonObject = {};
  for (const [key, field] of Object.entries(content)) {
    const name = wireName(schema, key);
    const wire = child(field, childSchema(schema, name), name);
    if (wire !== undefined) put(copy, name, wire);
  }
  return copy;
}

/** Whether a live object can be used as it is: plain JSON within the limits, and with no field that a client renamed. */
export function isWire(object: JsonObject): boolean {
  return budgetAfter(object, MAX_OBJECT_BYTES, 0) >= 0;
}

/** The kinds in which client-node renames fields, which a trip through JSON text does not undo. */
const RENAMED_WITHIN = new Set<unknown>(["CustomResourceDefinition", "NetworkPolicy", "LimitRange", "ResourceSlice"]);

/** Whether a live object is JSON as a server sent it. Walking all of those would cost half as much as planning does. */
export function isFromServer(object: JsonObject): boolean {
  const { metadata } = object;
  if (!isObject(metadata) || typeof metadata.creationTimestamp !== "string" || !isList(metadata.managedFields))
    return false;
  return isPlain(object) && isPlain(metadata) && !RENAMED_WITHIN.has(object.kind);
}

/** Throws `ThrownFieldError` unless the object is plain JSON within the limits. For objects that were taken on trust. */
export function assertJson(object: JsonObject): void {
  if (isWire(object) || equal(toWire(object, ANY), object)) return;
  const remedy = "Pass it as it came, or copy it through JSON.";
  throw new ThrownFieldError("invalid", "it holds a value that JSON does not have", remedy);
}

/** How many more values may follow this one. Negative if it holds too many, or is not plain JSON. */
function budgetAfter(value: unknown, budget: number, depth: number): number {
  let left = budget - 1;
  if (typeof value === "string" || typeof value === "boolean" || value === null) return left;
  if (typeof value !== "object") return Number.isFinite(value) ? left : -1;
  if (depth > MAX_DEPTH) return -1;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length && left >= 0; index++) left = budgetAfter(value[index], left, depth + 1);
    return left;
  }
  if (!isPlain(value)) return -1;
  for (const key in value) {
    if (left < 0 || key[0] === "_" || (key[0] === "x" && key[1] === "_")) return -1;
    const field = (value as JsonObject)[key];
    if (field !== undefined) left = budgetAfter(field, left, depth + 1);
  }
  return left;
}

/** Whether a manifest or its metadata came through a client's model classes. */
export function isModelled(value: object): boolean {
  if (!isPlain(value)) return true;
  const { metadata } = value as { metadata?: unknown };
  if (!isObject(metadata)) return false;
  return !isPlain(metadata) || isObject(metadata.creationTimestamp) || isObject(metadata.deletionTimestamp);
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
