import { equal, isList, isObject, own, put, stringAt, type Json, type MutableJsonObject } from "../model/json/json.js";
import { withKeys } from "../model/json/copy.js";

/** RFC 7386. It shares the parts of `target` that the patch leaves as they are. */
export function mergePatch(target: Json | undefined, patch: Json): Json {
  if (!isObject(patch)) return target !== undefined && equal(target, patch) ? target : patch;
  const base = isObject(target) ? target : {};
  const changes: MutableJsonObject = {};
  for (const key in patch) {
    const value = patch[key];
    if (value !== undefined) put(changes, key, value === null ? undefined : mergePatch(own(base, key), value));
  }
  return withKeys(base, changes);
}

/** RFC 6902. It returns nothing if an operation is malformed, misses its path or fails its test. */
export function jsonPatch(target: Json, operations: readonly Json[]): Json | undefined {
  let document: Json | undefined = target;
  for (const operation of operations) if (document !== undefined) document = perform(document, operation);
  return document;
}

function perform(document: Json, operation: Json): Json | undefined {
  if (!isObject(operation)) return undefined;
  const [path, from] = [pointer(operation.path), pointer(operation.from)];
  if (path === undefined) return undefined;
  const value = operation.value ?? null;
  // The server reads a key that a map lacks as null.
  const source = from && (read(document, from) ?? (isObject(read(document, from.slice(0, -1))) ? null : undefined));
  switch (stringAt(operation, "op") ?? "") {
    case "add":
      return edit(document, path, "add", value);
    case "replace":
      return edit(document, path, "replace", value);
    case "remove":
      return edit(document, path, "remove", null);
    case "test":
      return read(document, path.slice(0, -1)) !== undefined && equal(read(document, path) ?? null, value)
        ? document
        : undefined;
    case "copy":
      return source === undefined ? undefined : edit(document, path, "add", source);
    case "move":
      return from && source !== undefined ? edit(edit(document, from, "remove", null), path, "add", source) : undefined;
    default:
      return undefined;
  }
}

function pointer(text: Json | undefined): string[] | undefined {
  if (typeof text !== "string" || !/^(?:\/|$)/.test(text)) return undefined;
  return text
    .split("/")
    .slice(1)
    .map((token) => token.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** As on the server, a negative index counts from the end. */
function indexIn(length: number, token: string): number | undefined {
  const index = /^-?\d+$/.test(token) ? Number(token) : Number.NaN;
  return index >= -length && index < length ? (index + length) % length : undefined;
}

function read(document: Json | undefined, path: readonly string[]): Json | undefined {
  return path.reduce<Json | undefined>((value, token) => {
    if (isList(value)) return value[indexIn(value.length, token) ?? -1];
    return isObject(value) ? own(value, token) : undefined;
  }, document);
}

type Edit = "add" | "replace" | "remove";

function edit(parent: Json | undefined, [token, ...rest]: readonly string[], op: Edit, value: Json): Json | undefined {
  if (token === undefined) return op === "remove" ? undefined : value;
  if (rest.length > 0) {
    const child = edit(read(parent, [token]), rest, op, value);
    return child === undefined ? undefined : edit(parent, [token], "replace", child);
  }
  if (isObject(parent)) {
    // The server's `replace` also adds a key that is absent.
    if (op === "remove" && own(parent, token) === undefined) return undefined;
    return withKeys(parent, { [token]: op === "remove" ? undefined : value });
  }
  if (!isList(parent)) return undefined;
  const index = op === "add" && token === "-" ? parent.length : indexIn(parent.length + Number(op === "add"), token);
  if (index === undefined) return undefined;
  return op === "remove" ? parent.toSpliced(index, 1) : parent.toSpliced(index, op === "add" ? 0 : 1, value);
}
