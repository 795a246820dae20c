// Decides offline whether an apply would change anything, by who owns each field rather than by its value. Defaults,
// reformatted quantities and admission leave our ownership alone, and any other manager's change takes it away.
// fast/untouched.ts is a quicker version. It must return false for everything that is not intact here.
import { fromBase64 } from "../model/base64.js";
import { cached } from "../model/cache.js";
import {
  childPath,
  equal,
  isEmpty,
  isList,
  isObject,
  objectAt,
  own,
  type Json,
  type JsonObject,
} from "../model/json/json.js";
import { childSchema, isAtomicMap, itemKey, type Schema } from "../model/kinds/schema.js";
import { isSecret, type ApiObject } from "../model/object.js";
import { keepShapeOf } from "../model/shapes.js";
import { memberCount, memberOf } from "./field-set.js";
import { indexOfItem, ItemFields, itemLabel, mergedAs } from "./list-items.js";
import { canonicalQuantity } from "./quantity.js";

export interface Comparison {
  /** Whether we own all that the body says and no more, in its order, and a Secret's values are equal. */
  readonly intact: boolean;
  /** Fields that are ours, yet hold another value than we sent. */
  readonly rewritten: readonly string[];
}

const INTACT: Comparison = { intact: true, rewritten: [] };
const DRIFTED: Comparison = { intact: false, rewritten: [] };

/** `ours` is the field set of our apply entry on `live`. */
export function compare(body: ApiObject, live: ApiObject, ours: JsonObject, schema: Schema): Comparison {
  // A Secret's values are not in the digest, so here a different value is a change.
  if (isSecret(body) && !sameSecretData(body, live)) return DRIFTED;
  const walk = new Walk(false);
  if (!walk.map(body, live, ours, schema, "root")) return DRIFTED;
  if (walk.rewritten.length === 0) return INTACT;
  return { intact: true, rewritten: walk.rewritten.map((path) => path.replace(/^\./, "")) };
}

/** The same for a status, which has no digest to show a change inside a value that is ours whole. */
export function compareStatus(
  status: JsonObject | undefined,
  live: ApiObject,
  ours: JsonObject,
  schema: Schema,
): Comparison {
  const walk = new Walk(true);
  return walk.map({ status }, live, ours, schema, "inner") ? { intact: true, rewritten: walk.rewritten } : DRIFTED;
}

/** Which map is being compared. The server records no owner for the kind, name and namespace. */
type Level = "root" | "metadata" | "inner";

class Walk {
  readonly rewritten: string[] = [];
  readonly #intoAtomic: boolean;

  constructor(intoAtomic: boolean) {
    this.#intoAtomic = intoAtomic;
  }

  map(
    wanted: JsonObject,
    live: Json | undefined,
    fields: JsonObject | undefined,
    schema: Schema,
    level: Level,
  ): boolean {
    const current = isObject(live) ? live : undefined;
    let owned = 0;
    for (const key in wanted) {
      const value = wanted[key];
      if (value === undefined || (level !== "inner" && isIdentity(level, key))) continue;
      const child = fields?.[memberOf(key)] as JsonObject | undefined;
      if (child !== undefined) owned++;
      const stored = key === "__proto__" ? own(current, key) : current?.[key];
      if (child !== undefined && value === stored && typeof value !== "object") continue;
      const before = this.rewritten.length;
      const inner = childSchema(schema, key);
      const intact =
        level === "root" && key === "metadata"
          ? this.map(value as JsonObject, stored, child, inner, "metadata")
          : this.#value(value, stored, child, inner);
      if (!intact) return false;
      if (this.rewritten.length > before) this.#locate(before, childPath(" ", key).slice(1));
    }
    return owned === memberCount(fields);
  }

  #value(wanted: Json, live: Json | undefined, fields: JsonObject | undefined, schema: Schema): boolean {
    if (isList(wanted)) return this.#list(wanted, live, fields, schema);
    if (!isObject(wanted)) {
      // The server forgets that we own a null as soon as somebody adds a key below it.
      if (fields === undefined) return wanted === null && isObject(live);
      if (!sameScalar(wanted, live, schema)) this.rewritten.push("");
      return true;
    }
    // The same goes for an empty map. A map that holds only such values is never recorded at all.
    if (fields === undefined)
      return !isAtomicMap(schema) && isObject(live) && this.map(wanted, live, undefined, schema, "inner");
    if (!isObject(fields) || !isEmpty(fields)) return this.map(wanted, live, fields, schema, "inner");
    // A leaf is either a map that is ours whole, or an entry whose fields were all taken.
    if (this.#intoAtomic && !equal(wanted, live)) this.rewritten.push("");
    return isAtomicMap(schema) || isEmpty(wanted) || contains(live, wanted);
  }

  #list(wanted: readonly Json[], live: Json | undefined, fields: JsonObject | undefined, schema: Schema): boolean {
    const list = mergedAs(schema, fields, wanted);
    const current = isList(live) ? live : [];
    if (list === undefined && this.#intoAtomic && !equal(wanted, current)) this.rewritten.push("");
    // An empty merged list is never recorded, and without a schema any list might be one.
    if (list === undefined)
      return fields !== undefined || (schema.type === "any" && wanted.length + current.length === 0);
    if (memberCount(fields) !== wanted.length) return false;

    const itemFields = new ItemFields(list, fields);
    let present: Set<string> | undefined;
    let position = 0;
    for (const item of wanted) {
      const owned = itemFields.of(item);
      if (owned === undefined) return false;
      const found = present?.has(itemKey(list, item)) === false ? -1 : indexOfItem(list, current, item, position);
      if (found >= 0) position = found + 1;
      // An item that is ours and not further on is out of order, unless admission removed it.
      else if ((present ??= new Set(current.map((each) => itemKey(list, each)))).has(itemKey(list, item))) return false;
      const before = this.rewritten.length;
      if (found < 0) this.rewritten.push("");
      // Somebody who removes an item may leave us a few of its fields. Admission leaves us all.
      if (list.merge === "keyed" && !this.#value(item, found < 0 ? item : current[found], owned, list.items))
        return false;
      if (this.rewritten.length > before) this.#locate(before, itemLabel(list, item));
    }
    return true;
  }

  /** Paths are put together on the way out, so that an unchanged object costs none. */
  #locate(from: number, segment: string): void {
    for (let index = from; index < this.rewritten.length; index++)
      this.rewritten[index] = segment + this.rewritten[index];
  }
}

keepShapeOf(new Walk(false));

function isIdentity(level: Level, key: string): boolean {
  return level === "root" ? key === "apiVersion" || key === "kind" : key === "name" || key === "namespace";
}

const cachedQuantity = cached(canonicalQuantity);

export function sameScalar(wanted: Json, live: Json | undefined, schema: Schema): boolean {
  // Go drops or defaults a zero value.
  if (wanted === live || wanted === null || wanted === "" || (!wanted && live === undefined))
    return !isBytes(schema) || wanted === live;
  if (schema.type !== "scalar" || typeof live !== "string") return false;
  if (schema.scalar === "quantity")
    return cachedQuantity(typeof wanted === "string" ? wanted : JSON.stringify(wanted)) === cachedQuantity(live);
  if (schema.scalar === "time") return Math.abs(Date.parse(wanted as string) - Date.parse(live)) < 1000;
  return schema.scalar === "bytes" && sameBytes(wanted, live);
}

function isBytes(schema: Schema): boolean {
  return schema.type === "scalar" && schema.scalar === "bytes";
}

/** The same bytes have more than one base64 text, and the server answers with its own. */
export function sameBytes(wanted: Json | undefined, live: Json | undefined): boolean {
  if (typeof wanted !== "string" || typeof live !== "string") return wanted === "" && live === null;
  if (wanted === live) return true;
  // Without line breaks, base64 can spell the same bytes differently only in its last four characters.
  if (wanted.length === live.length && !/\s/.test(wanted) && !live.startsWith(wanted.slice(0, -4))) return false;
  const bytes = fromBase64(wanted);
  return bytes !== undefined && bytes === fromBase64(live);
}

function sameSecretData(body: ApiObject, live: ApiObject): boolean {
  const [wanted, current] = [objectAt(body, "data"), objectAt(live, "data")];
  for (const key in wanted) {
    const stored = own(current, key);
    if (wanted[key] !== stored && !sameBytes(wanted[key], stored)) return false;
  }
  return true;
}

/** Whether `whole` says all that `part` says. */
export function contains(whole: Json | undefined, part: Json | undefined): boolean {
  if (isObject(part)) return isObject(whole) && Object.keys(part).every((key) => contains(own(whole, key), part[key]));
  if (!isList(part)) return whole === part || (!part && whole === undefined);
  return (
    part.length === 0 ||
    (isList(whole) && part.length === whole.length && part.every((item, index) => contains(whole[index], item)))
  );
}
