export type Json = null | boolean | number | string | readonly Json[] | JsonObject;
export interface JsonObject {
  readonly [key: string]: Json | undefined;
}
/** A JSON object that the function holding it has just made, and may still change. */
export type MutableJsonObject = Record<string, Json | undefined>;

export type Path = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isList(value: unknown): value is readonly Json[] {
  return Array.isArray(value);
}

export function isEmpty(object: object): boolean {
  for (const _ in object) return false;
  return true;
}

/** Reads an own property, so that a user's key such as `constructor` never finds the prototype's. */
export function own<T>(object: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return object !== undefined && Object.hasOwn(object, key) ? object[key] : undefined;
}

/** Assigns an own property, even one called `__proto__`. */
export function put<T>(object: Record<string, T>, key: string, value: NoInfer<T>): void {
  if (key !== "__proto__") object[key] = value;
  else Object.defineProperty(object, key, { value, enumerable: true, writable: true, configurable: true });
}

export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  let value = root;
  for (const segment of path) {
    if (typeof segment === "number") value = isList(value) ? value[segment] : undefined;
    else value = isObject(value) ? own(value, segment) : undefined;
  }
  return value;
}

export function stringAt(root: Json | undefined, ...path: Path): string | undefined {
  const value = valueAt(root, path);
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function numberAt(root: Json | undefined, ...path: Path): number | undefined {
  const value = valueAt(root, path);
  return typeof value === "number" ? value : undefined;
}

export function objectAt(root: Json | undefined, ...path: Path): JsonObject | undefined {
  const value = valueAt(root, path);
  return isObject(value) ? value : undefined;
}

/** One empty list for all, where a new one for each object would add up. */
export const NONE: readonly never[] = [];

export function listAt(root: Json | undefined, ...path: Path): readonly Json[] {
  const value = valueAt(root, path);
  return isList(value) ? value : NONE;
}

/** Structural equality. Key order does not count, and an `undefined` value is an absent key. */
export function equal(left: Json | undefined, right: Json | undefined): boolean {
  if (left === right) return true;
  if (typeof left !== "object" || typeof right !== "object") return false;
  if (isList(left)) {
    if (!isList(right) || left.length !== right.length) return false;
    for (let index = 0; index < left.length; index++) if (!equal(left[index], right[index])) return false;
    return true;
  }
  if (left === null || !isObject(right)) return false;
  let unmatched = 0;
  for (const key in left) {
    if (!equal(left[key], own(right, key))) return false;
    if (left[key] !== undefined) unmatched--;
  }
  for (const key in right) if (right[key] !== undefined) unmatched++;
  return unmatched === 0;
}

/** JSON text with sorted keys: equal values give equal text. */
export function canonical(value: Json): string {
  if (isList(value)) return `[${value.map(canonical).join(",")}]`;
  if (!isObject(value)) return JSON.stringify(value);
  let members = "";
  for (const key of Object.keys(value).toSorted()) {
    const member = value[key];
    if (member !== undefined) members += `${members && ","}${JSON.stringify(key)}:${canonical(member)}`;
  }
  return `{${members}}`;
}

export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text) as Json;
  } catch {
    return undefined;
  }
}

/** Orders text by code unit, which unlike `localeCompare` is the same on every machine. */
export function compareText(left: string, right: string): -1 | 0 | 1 {
  return left < right ? -1 : left > right ? 1 : 0;
}

/** Extends a field path as people write it: `spec.ports[0].name`, `metadata.labels["app.kubernetes.io/name"]`. */
export function childPath(parent: string, segment: string | number): string {
  if (typeof segment === "number") return `${parent}[${segment}]`;
  if (!/^[A-Za-z_$][\w$-]*$/.test(segment)) return `${parent}[${JSON.stringify(segment)}]`;
  return parent === "" ? segment : `${parent}.${segment}`;
}

export function formatPath(path: Path): string {
  return path.reduce<string>(childPath, "");
}

/** The words of a text, for long lists of names. */
export function words(text: string): ReadonlySet<string> {
  return new Set(text.trim().split(/\s+/));
}

/** Sorted, without repeats. */
export function sorted(words: Iterable<string>): string[] {
  return [...new Set(words)].toSorted();
}
