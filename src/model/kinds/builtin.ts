import { cached } from "../cache.js";
import { own, parseJson } from "../json/json.js";
import { groupOf, type GroupKind } from "../ref.js";
import type { Kind } from "./kind.js";
import { LATER_KINDS, LATER_STRUCTS } from "./later.js";
import { ANY, type Field, type MapSchema, type Scalar, type Schema } from "./schema.js";
import { KINDS, STRUCTS } from "./table.generated.js";

/*
 * The generated table spells a struct as `field:TYPE` words, after `^` if it is atomic.
 *
 *   TYPE   string | quantity | ... | any | Name     a scalar, free-form content or another struct
 *          {TYPE}                                   a dictionary
 *          [TYPE]  [TYPE;]  [TYPE;key,key]          an atomic list, a set, a keyed list
 *          TYPE^   TYPE~                            made atomic or granular at this field
 *   then   !  for a required field, and  =JSON  for a default
 */
const FIELD = /^([^:]+):([^!=]+)(!?)(?:=(.*))?$/;
const LIST = /^\[(.*?)(?:;([\w,]*))?\]$/;
const SCALARS = new Set(["string", "integer", "number", "boolean", "intOrString", "quantity", "bytes", "time"]);

const structs = new Map<string, MapSchema>();

function parseStruct(name: string): MapSchema {
  const words = (own(STRUCTS, name) ?? own(LATER_STRUCTS, name) ?? "").split(" ");
  const fields = new Map<string, Field>();
  const struct: MapSchema = { type: "map", name, atomic: words[0] === "^", fields, values: undefined };
  structs.set(name, struct);
  for (const word of words) {
    const [, key, type, required, fallback] = FIELD.exec(word) ?? [];
    if (key === undefined || type === undefined) continue;
    fields.set(key, {
      schema: parseType(type),
      required: required === "!",
      nullable: false,
      immutable: false,
      default: fallback === undefined ? undefined : parseJson(fallback),
    });
  }
  return struct;
}

function parseType(text: string): Schema {
  if (text === "any") return ANY;
  if (SCALARS.has(text)) return { type: "scalar", scalar: text as Scalar };
  if (/[\^~]$/.test(text)) return { ...(parseType(text.slice(0, -1)) as MapSchema), atomic: text.endsWith("^") };
  if (text.startsWith("{"))
    return { type: "map", atomic: false, fields: new Map(), values: parseType(text.slice(1, -1)) };
  const [, items, keys] = LIST.exec(text) ?? [];
  if (items === undefined) return structs.get(text) ?? parseStruct(text);
  const merge = keys === undefined ? "atomic" : keys === "" ? "set" : "keyed";
  return { type: "list", merge, keys: keys ? keys.split(",") : [], items: parseType(items) };
}

/** The schema of `metadata`, which custom kinds share. */
export function metadataSchema(): Schema {
  return parseType("ObjectMeta");
}

const byName = new Map<string, Kind[]>();

/** The versions of a built-in kind, the preferred one first. Schemas are parsed on first use. */
export function builtinVersions({ group, kind }: GroupKind): readonly Kind[] {
  let kinds = byName.get(kind);
  if (kinds === undefined) {
    const [rows, later] = [own(KINDS, kind), own(LATER_KINDS, kind)];
    if (rows === undefined && later === undefined) return [];
    // Later versions go last, since fewer servers have them.
    kinds = [...(rows ?? []), ...(later ?? [])].map(([apiVersion, plural, scope, hasStatus, struct]) => ({
      apiVersion,
      group: groupOf(apiVersion),
      kind,
      plural,
      namespaced: scope === "Namespaced",
      hasStatus,
      custom: false,
      schema: parseType(struct),
    }));
    byName.set(kind, kinds);
  }
  return kinds.every((each) => each.group === group) ? kinds : kinds.filter((each) => each.group === group);
}

export function builtinKind(apiVersion: string, kind: string): Kind | undefined {
  return byApiVersion(apiVersion)(kind);
}

const byApiVersion = cached((apiVersion) =>
  cached((kind) =>
    builtinVersions({ group: groupOf(apiVersion), kind }).find((each) => each.apiVersion === apiVersion),
  ),
);
