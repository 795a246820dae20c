/*
 * The digest and the comparison in one walk, for the usual case that they find nothing. A yes here is a yes from
 * `digestOf` and `compare` with nothing rewritten. A no decides nothing.
 */
import { DIGEST } from "../../model/format.js";
import { isEmpty, isList, isObject, type Json, type JsonObject } from "../../model/json/json.js";
import { isAtomicMap, type Schema } from "../../model/kinds/schema.js";
import { isSecret, type ApiObject, type Metadata } from "../../model/object.js";
import { isPlain } from "../../model/decode/wire.js";
import { contains, sameScalar } from "../compare.js";
import { isDigestOf } from "../digest.js";
import { memberCount, type FieldSet } from "../field-set.js";
import { Hasher } from "../hash/hash.js";
import type { Lanes } from "../hash/lanes.js";
import { memberFor } from "./item-key-cache.js";
import { indexOfItem, mergedAs } from "../list-items.js";
import { Route } from "../hash/route.js";

/** What a body has in its metadata beyond the manifest: its share of the digest, and its members in `managedFields`. */
export interface Marks {
  readonly sum: Lanes;
  readonly labels: readonly string[];
  readonly annotations: readonly string[];
  readonly ownerReference: string | undefined;
}

/** `ours` is the field set of our apply entry on `live`. Below its metadata, `manifest` need not even be JSON. */
export function isUntouched(
  manifest: ApiObject,
  marks: Marks,
  live: ApiObject,
  ours: FieldSet,
  schema: Schema,
): boolean {
  // It is never stored under that name.
  if (manifest.stringData !== undefined && isSecret(manifest)) return false;
  const hasher = Hasher.forUnchecked(marks.sum);
  const root = Route.root(schema);
  let owned = 0;
  let route: Route | undefined;
  for (const key in manifest) {
    route = root.child(key, route);
    const value = manifest[key];
    if (key === "apiVersion" || key === "kind") {
      hasher.add(value, route);
      continue;
    }
    const fields = ours[route.member];
    if (!isObject(fields)) return false;
    const holds =
      key === "metadata"
        ? metadataHolds(manifest.metadata, marks, live.metadata, fields, route, hasher)
        : key === "data" && isSecret(manifest)
          ? countHeldTexts(value, live.data, fields, route, hasher, "keys") === memberCount(fields)
          : valueHolds(value, live[key], fields, route, hasher);
    if (!holds) return false;
    owned++;
  }
  return owned === memberCount(ours) && isDigestOf(hasher.sum, live.metadata.annotations?.[DIGEST]);
}

function metadataHolds(
  wanted: Metadata,
  marks: Marks,
  live: Metadata,
  fields: FieldSet,
  parent: Route,
  hasher: Hasher,
): boolean {
  const { "f:labels": labels, "f:annotations": annotations, "f:ownerReferences": references } = fields;
  if (!isObject(labels) || !isObject(annotations)) return false;
  let labelCount: number | undefined = 0;
  let annotationCount: number | undefined = 0;
  let route: Route | undefined;
  for (const key in wanted) {
    route = parent.child(key, route);
    const value = wanted[key];
    if (key === "labels") labelCount = countHeldTexts(value, live.labels, labels, route, hasher, "entries");
    else if (key === "annotations")
      annotationCount = countHeldTexts(value, live.annotations, annotations, route, hasher, "entries");
    else if ((key !== "name" && key !== "namespace") || !hasher.add(value, route)) return false;
  }
  if (!addsOnly(marks.labels, labelCount, labels) || !addsOnly(marks.annotations, annotationCount, annotations))
    return false;
  if (marks.ownerReference === undefined) return memberCount(fields) === 2;
  if (memberCount(fields) !== 3 || !isObject(references) || memberCount(references) !== 1) return false;
  const reference = references[marks.ownerReference];
  return isObject(reference) && isEmpty(reference);
}

/** Whether `fields` has the marks, and nothing else beyond the declared entries. */
function addsOnly(marks: readonly string[], declared: number | undefined, fields: FieldSet): boolean {
  for (const member of marks) if (fields[member] === undefined) return false;
  return declared !== undefined && declared + marks.length === memberCount(fields);
}

/** `undefined` unless it is a map with entries, all of them texts that are stored and ours. */
function countHeldTexts(
  wanted: Json | undefined,
  live: Json | undefined,
  fields: FieldSet,
  parent: Route,
  hasher: Hasher,
  hashing: "entries" | "keys",
): number | undefined {
  if (!isObject(wanted) || !isObject(live) || !isPlain(wanted)) return undefined;
  let count = 0;
  let route: Route | undefined;
  for (const key in wanted) {
    const value = wanted[key];
    if (typeof value !== "string" || value !== live[key]) return undefined;
    route = parent.child(key, route);
    if (fields[route.member] === undefined || !hasher.add(hashing === "keys" ? null : value, route)) return undefined;
    count++;
  }
  return count === 0 ? undefined : count;
}

function valueHolds(
  wanted: Json | undefined,
  live: Json | undefined,
  fields: FieldSet,
  route: Route,
  hasher: Hasher,
): boolean {
  if (typeof wanted !== "object" || wanted === null)
    return hasher.add(wanted, route) && (wanted === live || sameScalar(wanted as Json, live, route.schema));
  if (isList(wanted)) return listHolds(wanted, live, fields, route, hasher);
  if (isEmpty(fields))
    return hasher.add(wanted, route) && (isAtomicMap(route.schema) || isEmpty(wanted) || contains(live, wanted));
  return isObject(live) && isPlain(wanted) && mapHolds(wanted, live, fields, route, hasher);
}

function mapHolds(wanted: JsonObject, live: JsonObject, fields: FieldSet, parent: Route, hasher: Hasher): boolean {
  let owned = 0;
  let route: Route | undefined;
  for (const key in wanted) {
    route = parent.child(key, route);
    const below = fields[route.member];
    if (!isObject(below) || !valueHolds(wanted[key], live[key], below, route, hasher)) return false;
    owned++;
  }
  return owned === memberCount(fields) && (owned > 0 || hasher.add(wanted, parent));
}

function listHolds(
  wanted: readonly Json[],
  live: Json | undefined,
  fields: FieldSet,
  route: Route,
  hasher: Hasher,
): boolean {
  const list = mergedAs(route.schema, fields, wanted);
  if (list === undefined) return hasher.add(wanted, route);
  if (!isList(live) || wanted.length === 0 || memberCount(fields) !== wanted.length) return false;
  let position = -1;
  for (let index = 0; index < wanted.length; index++) {
    const item = wanted[index] as Json;
    const member = memberFor(list, item);
    const below = member === undefined ? undefined : fields[member];
    if (!isObject(below) || (position = indexOfItem(list, live, item, position + 1)) < 0) return false;
    if (!valueHolds(item, live[position], below, route.item(index), hasher)) return false;
  }
  return true;
}
