import { compareText, equal, isEmpty, isList, isObject, parseJson, put, stringAt } from "../model/json/json.js";
import type { Json, JsonObject, MutableJsonObject } from "../model/json/json.js";
import { goJson, type Schema, isAtomicMap, childSchema, itemSchema } from "../model/kinds/schema.js";
import type { ApiObject, ManagedFieldsEntry } from "../model/object.js";
import { childSet, difference, intersection, isMember, overlap, union, type FieldSet } from "../diff/field-set.js";
import { withKeys, mapValues } from "../model/json/copy.js";
import { inSeconds } from "./go-fields.js";
import { refuse } from "./refusal.js";
import type { Refusal } from "./request.js";
import { fieldsOfEntry, type Entries } from "../diff/managers.js";
import type { Kind } from "../model/kinds/kind.js";

const MOST_UPDATE_ENTRIES = 10;

export function listedEntries(object: ApiObject | undefined): Entries {
  const entries = object?.metadata.managedFields;
  return isList(entries) ? entries.filter(isObject) : [];
}

/** Of several entries for one writer, the server reads only the last. */
function lastOfEach(entries: Entries): Entries {
  return entries.filter((entry, index) => entries.findLastIndex((other) => sameWriter(entry, other)) === index);
}

export const entriesOf = (object: ApiObject | undefined): Entries => lastOfEach(listedEntries(object));

/** An updater has one entry for each API version, and an applier one for all. */
export function sameWriter(left: ManagedFieldsEntry, right: ManagedFieldsEntry): boolean {
  return (
    left.manager === right.manager &&
    left.operation === right.operation &&
    (left.subresource ?? "") === (right.subresource ?? "") &&
    (left.operation === "Apply" || left.apiVersion === right.apiVersion)
  );
}

/** Takes paths away from every entry. */
export function withoutFields(entries: Entries, lost: FieldSet): Entries {
  return entries.map((entry) =>
    overlap(lost, fieldsOfEntry(entry)) ? { ...entry, fieldsV1: difference(fieldsOfEntry(entry), lost) } : entry,
  );
}

/** Once a CRD makes a map or a list atomic, whoever held a part of it holds all of it. */
export function inPresentSchema(entries: Entries, { custom, schema }: Kind): Entries {
  return custom
    ? entries.map((entry) => withKeys(entry, { fieldsV1: collapsed(fieldsOfEntry(entry), schema) }))
    : entries;
}

function collapsed(fields: FieldSet, schema: Schema): FieldSet {
  if (schema.type === "any" || isEmpty(fields)) return fields;
  if (schema.type === "list" ? schema.merge === "atomic" : isAtomicMap(schema)) return {};
  return mapValues(fields, (child, key) =>
    isObject(child)
      ? collapsed(child, key.startsWith("f:") ? childSchema(schema, key.slice(2)) : itemSchema(schema))
      : child,
  );
}

const byAge = (left: ManagedFieldsEntry, right: ManagedFieldsEntry): number =>
  compareText(left.operation ?? "", right.operation ?? "") ||
  compareText(left.time ?? "", right.time ?? "") ||
  compareText(left.manager ?? "", right.manager ?? "") ||
  compareText(left.apiVersion ?? "", right.apiVersion ?? "") ||
  compareText(left.subresource ?? "", right.subresource ?? "");

/** The list as it is stored: sorted, and without entries that hold nothing. */
export function storedEntries(entries: Entries): Entries | undefined {
  const kept = entries.filter((entry) => !isEmpty(fieldsOfEntry(entry))).toSorted(byAge);
  return kept.length > 0 ? kept : undefined;
}

/** Beyond ten Update entries, the oldest are united under one name. */
export function capUpdates(entries: Entries): Entries {
  const updates = entries
    .filter((entry) => entry.operation === "Update" && !isEmpty(fieldsOfEntry(entry)))
    .toSorted(byAge);
  if (updates.length <= MOST_UPDATE_ENTRIES) return entries;
  const isAncient = (entry: ManagedFieldsEntry): boolean => entry.manager === "ancient-changes";
  const oldest = [...updates.filter(isAncient), ...updates.filter((entry) => !isAncient(entry))];
  const united = oldest.slice(0, updates.length - MOST_UPDATE_ENTRIES + 1);
  const fieldsV1 = united.map(fieldsOfEntry).reduce(union);
  const ancient = withKeys(united.at(-1) ?? {}, { manager: "ancient-changes", subresource: undefined, fieldsV1 });
  return [...entries.filter((entry) => !united.includes(entry)), ancient];
}

export function sameOwnership(left: Entries, right: Entries): boolean {
  const matches = (one: ManagedFieldsEntry, other: ManagedFieldsEntry): boolean =>
    sameWriter(one, other) && one.apiVersion === other.apiVersion && equal(one.fieldsV1, other.fieldsV1);
  return left.length === right.length && left.every((one) => right.some((other) => matches(one, other)));
}

/**
 * The entries that an update starts from: those it sends, or the live ones if it sends no valid list. `[{}]` clears
 * them, and on a built-in kind so does `[]`.
 */
export function requestedEntries(sent: Json | undefined, live: Entries, custom: boolean): Entries {
  if (!isList(sent) || equal(sent, live)) return live;
  if (sent.length === 0) return custom ? live : [];
  if (equal(sent, [{}])) return [];
  if (!sent.every(isWellFormed)) return live;
  return lastOfEach(
    sent.map((entry) =>
      withKeys(entry, { time: entry.time && inSeconds(entry.time), fieldsV1: withGoKeys(fieldsOfEntry(entry)) }),
    ),
  );
}

function isWellFormed(entry: Json): entry is JsonObject {
  return (
    isObject(entry) &&
    (entry.operation === "Apply" || entry.operation === "Update") &&
    stringAt(entry, "apiVersion") !== undefined &&
    entry.fieldsType === "FieldsV1"
  );
}

/** The set with the keys of its list items written as the server writes them. */
function withGoKeys(fields: FieldSet): FieldSet {
  const result: MutableJsonObject = {};
  for (const key in fields) {
    const child = childSet(fields, key);
    const identity = /^[kv]:/.test(key) ? parseJson(key.slice(2)) : undefined;
    if (child === undefined || (key === "." && Object.keys(fields).length === 1)) continue;
    put(result, identity === undefined ? key : key.slice(0, 2) + goJson(identity), withGoKeys(child));
  }
  return result;
}

/** The members of a set as conflicts name them: `.spec.containers[name="web"].image`. */
function memberPaths(fields: FieldSet, parent = ""): string[] {
  return Object.keys(fields).flatMap((key) => {
    const child = childSet(fields, key);
    if (key === "." || child === undefined) return [];
    const path = parent + segmentOf(key);
    return [...(isMember(child) ? [path] : []), ...memberPaths(child, path)];
  });
}

function segmentOf(key: string): string {
  if (key.startsWith("f:")) return `.${key.slice(2)}`;
  const identity = parseJson(key.slice(2));
  if (key.startsWith("v:") || !isObject(identity)) return `[=${JSON.stringify(identity)}]`;
  const keys = Object.entries(identity).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return `[${keys.join(",")}]`;
}

/** The refusal of an unforced apply that would write others' fields, if it would. */
export function ownershipConflict(others: Entries, written: FieldSet): Refusal | undefined {
  const causes = others.flatMap((entry) => {
    const subresource = entry.subresource ? ` with subresource "${entry.subresource}"` : "";
    const version = entry.operation === "Update" ? ` using ${entry.apiVersion}` : "";
    const message = `conflict with "${entry.manager}"${subresource}${version}`;
    const fields = memberPaths(intersection(written, fieldsOfEntry(entry)));
    return fields.map((field) => ({ reason: "FieldManagerConflict", field, message }));
  });
  if (causes.length === 0) return undefined;
  const details = causes.map(({ message, field }) => `${message}: ${field}`).join("\n");
  const count = causes.length === 1 ? "1 conflict" : `${causes.length} conflicts`;
  return refuse(409, "Conflict", `Apply failed with ${count}: ${details}`, causes);
}
