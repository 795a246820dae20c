// Hot loop: the at-rest shortcut. It does the work of `digestOf` and `compare` in one walk, for the usual case that
// nothing has changed. It returns true only if both would find nothing. If it returns false, the full comparison runs.
// test/property/at-rest.long.test.ts checks that every plan is the same without it.
import { isPlain } from "../../model/decode/wire.js";
import { DIGEST } from "../../model/format.js";
import { isEmpty, isList, isObject, type Json, type JsonObject } from "../../model/json/json.js";
import { isAtomicMap, type Schema } from "../../model/kinds/schema.js";
import { isSecret, type ApiObject, type Metadata } from "../../model/object.js";
import { contains, sameScalar } from "../compare.js";
import { isDigestOf } from "../digest.js";
import { isStoredInPlace } from "../dropped.js";
import { memberCount, type FieldSet } from "../field-set.js";
import { Hasher } from "../hash/hash.js";
import { CachedPath } from "../hash/path-cache.js";
import type { HashState } from "../hash/sum.js";
import { indexOfItem, mergedAs } from "../list-items.js";
import { memberFor } from "./item-key-cache.js";

/** What a body has in its metadata beyond the manifest: its share of the digest, and its members in `managedFields`. */
export interface Marks {
  readonly sum: HashState;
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
  // The server stores `stringData` as `data`, so the two cannot be compared as they are.
  if (manifest.stringData !== undefined && isSecret(manifest)) return false;
  const hasher = Hasher.forUnchecked(marks.sum);
  const root = CachedPath.root(schema);
  let owned = 0;
  let path: CachedPath | undefined;
  for (const key in manifest) {
    path = root.child(key, path);
    const value = manifest[key];
    if (key === "apiVersion" || key === "kind") {
      hasher.add(value, path);
      continue;
    }
    const fields = ours[path.member];
    if (!isObject(fields)) return false;
    const holds =
      key === "metadata"
        ? metadataHolds(manifest.metadata, marks, live.metadata, fields, path, hasher)
        : key === "data" && isSecret(manifest)
          ? countOwnedTexts(value, live.data, fields, path, hasher, "keys") === memberCount(fields)
          : valueHolds(value, live[key], fields, path, hasher);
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
  parent: CachedPath,
  hasher: Hasher,
): boolean {
  const { "f:labels": labels, "f:annotations": annotations, "f:ownerReferences": references } = fields;
  if (!isObject(labels) || !isObject(annotations)) return false;
  let labelCount: number | undefined = 0;
  let annotationCount: number | undefined = 0;
  let path: CachedPath | undefined;
  for (const key in wanted) {
    path = parent.child(key, path);
    const value = wanted[key];
    if (key === "labels") labelCount = countOwnedTexts(value, live.labels, labels, path, hasher, "entries");
    else if (key === "annotations")
      annotationCount = countOwnedTexts(value, live.annotations, annotations, path, hasher, "entries");
    else if ((key !== "name" && key !== "namespace") || !hasher.add(value, path)) return false;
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

/** `undefined` unless it is a map with entries, all of them strings that are stored as wanted and that we own. */
function countOwnedTexts(
  wanted: Json | undefined,
  live: Json | undefined,
  fields: FieldSet,
  parent: CachedPath,
  hasher: Hasher,
  hashing: "entries" | "keys",
): number | undefined {
  if (!isObject(wanted) || !isObject(live) || !isPlain(wanted)) return undefined;
  let count = 0;
  let path: CachedPath | undefined;
  for (const key in wanted) {
    const value = wanted[key];
    if (typeof value !== "string" || value !== live[key]) return undefined;
    path = parent.child(key, path);
    if (fields[path.member] === undefined || !hasher.add(hashing === "keys" ? null : value, path)) return undefined;
    count++;
  }
  return count === 0 ? undefined : count;
}

function valueHolds(
  wanted: Json | undefined,
  live: Json | undefined,
  fields: Json,
  path: CachedPath,
  hasher: Hasher,
): boolean {
  // A scalar's node is not looked at, which saves a read from memory.
  if (typeof wanted !== "object" || wanted === null)
    return hasher.add(wanted, path) && (wanted === live || sameScalar(wanted as Json, live, path.schema));
  if (!isObject(fields)) return false;
  if (isList(wanted)) return listHolds(wanted, live, fields, path, hasher);
  if (isEmpty(fields))
    return (
      hasher.add(wanted, path) &&
      (isAtomicMap(path.schema) ? isStoredInPlace(wanted, live) : isEmpty(wanted) || contains(live, wanted))
    );
  return isObject(live) && isPlain(wanted) && mapHolds(wanted, live, fields, path, hasher);
}

function mapHolds(wanted: JsonObject, live: JsonObject, fields: FieldSet, parent: CachedPath, hasher: Hasher): boolean {
  let owned = 0;
  let path: CachedPath | undefined;
  for (const key in wanted) {
    path = parent.child(key, path);
    const below = fields[path.member];
    if (below === undefined || !valueHolds(wanted[key], live[key], below, path, hasher)) return false;
    owned++;
  }
  return owned === memberCount(fields) && (owned > 0 || hasher.add(wanted, parent));
}

function listHolds(
  wanted: readonly Json[],
  live: Json | undefined,
  fields: FieldSet,
  path: CachedPath,
  hasher: Hasher,
): boolean {
  const list = mergedAs(path.schema, fields, wanted);
  if (list === undefined) return hasher.add(wanted, path) && isStoredInPlace(wanted, live);
  if (!isList(live) || wanted.length === 0 || memberCount(fields) !== wanted.length) return false;
  let position = -1;
  for (let index = 0; index < wanted.length; index++) {
    const item = wanted[index] as Json;
    const member = memberFor(list, item);
    const below = member === undefined ? undefined : fields[member];
    if (!isObject(below) || (position = indexOfItem(list, live, item, position + 1)) < 0) return false;
    if (!valueHolds(item, live[position], below, path.item(index), hasher)) return false;
  }
  return true;
}
