// Reads and rewrites `managedFields`. A rewrite changes who owns a field, never its value.
import { FINALIZER, LEDGER_PREFIX, SET_ID } from "../model/format.js";
import { withMetadata } from "../model/json/copy.js";
import { equal, isEmpty, isObject, objectAt, sorted, type JsonObject } from "../model/json/json.js";
import type { ApiObject, ManagedFieldsEntry } from "../model/object.js";
import { RECORD_ANNOTATIONS } from "../model/records.js";
import { difference, intersection, overlap, setAt, union, type FieldSet } from "./field-set.js";

type Paths = readonly (readonly string[])[];
export type Entries = readonly ManagedFieldsEntry[];
type Subresource = "status" | undefined;

export function entriesOf(object: ApiObject): Entries {
  return object.metadata.managedFields ?? [];
}

export function fieldsOfEntry(entry: ManagedFieldsEntry | undefined): FieldSet {
  return isObject(entry?.fieldsV1) ? entry.fieldsV1 : {};
}

export function fieldsOfEntries(entries: Entries): FieldSet {
  return entries.map(fieldsOfEntry).reduce(union, {});
}

export function isOn(entry: ManagedFieldsEntry, subresource: Subresource): boolean {
  return (entry.subresource || undefined) === subresource;
}

export function applyEntry(entries: Entries, manager: string, subresource?: "status"): ManagedFieldsEntry | undefined {
  return entries.find((entry) => entry.manager === manager && entry.operation === "Apply" && isOn(entry, subresource));
}

export function ownsMetadata(
  entry: ManagedFieldsEntry | undefined,
  map: "labels" | "annotations",
  key: string,
): boolean {
  return objectAt(entry?.fieldsV1, "f:metadata", `f:${map}`, `f:${key}`) !== undefined;
}

/** The other managers that own some of `fields`. */
export function otherManagersOf(entries: Entries, manager: string, fields: FieldSet): string[] {
  const owns = (entry: ManagedFieldsEntry): boolean =>
    entry.manager !== manager && overlap(fieldsOfEntry(entry), fields);
  return sorted(entries.filter(owns).map((entry) => entry.manager ?? "an unnamed manager"));
}

const STAND_IN = "before-retirement";

/** A change of ownership within one subresource. */
interface Handover {
  readonly manager: string;
  readonly apiVersion: string;
  readonly subresource: Subresource;
  /** Entries whose fields all become ours. */
  readonly retired: (entry: ManagedFieldsEntry) => boolean;
  /** The part of a retired entry that goes to a stand-in, because a field without a manager can be lost with its parent. */
  readonly spared?: ((fields: FieldSet) => FieldSet) | undefined;
  /** Entries that lose only `wanted`. */
  readonly yielding: (entry: ManagedFieldsEntry) => boolean;
  readonly wanted: () => FieldSet;
  /** Fields to take from everybody, so that our next apply removes them. */
  readonly claim?: FieldSet;
  /** Lists that ledgers describe. They are shared, so they never move into our apply entry. */
  readonly shared?: Paths;
  /** Fields to stop owning, so that our next apply leaves them as they are. */
  readonly disown?: FieldSet;
}

/** Returns `entries` itself when there is nothing to hand over. */
export function handOver(entries: Entries, handover: Handover): Entries {
  const { manager, subresource, claim = {}, disown = {}, shared = [] } = handover;
  const ours = applyEntry(entries, manager, subresource);
  const others = entries.filter((entry) => entry !== ours && isOn(entry, subresource));
  const sparedOf = (entry: ManagedFieldsEntry): FieldSet => handover.spared?.(fieldsOfEntry(entry)) ?? {};
  const leaving = (entry: ManagedFieldsEntry): FieldSet => difference(fieldsOfEntry(entry), sparedOf(entry));
  const retiring = others.filter(
    (entry) => handover.retired(entry) && (!isEmpty(sparedOf(entry)) || !isOnlyOurRecords(entry, manager, shared)),
  );
  // Paths can differ between versions, and an entry has only one. The server converts it at our next apply.
  const apiVersion = retiring[0]?.apiVersion ?? ours?.apiVersion ?? handover.apiVersion;
  const retired = retiring.filter((entry) => entry.apiVersion === retiring[0]?.apiVersion);

  let gained = claim;
  let records: FieldSet = {};
  let spared: FieldSet = {};
  const next = entries.flatMap((entry): ManagedFieldsEntry[] => {
    if (entry === ours) return [];
    if (!others.includes(entry)) return [entry];
    const fields = fieldsOfEntry(entry);
    if (retired.includes(entry)) {
      records = union(records, recordsIn(fields, shared));
      gained = union(gained, difference(leaving(entry), recordsIn(fields, shared)));
      spared = union(spared, sparedOf(entry));
      return [];
    }
    const yielded =
      entry.manager !== manager && handover.yielding(entry) ? intersection(fields, handover.wanted()) : {};
    gained = union(gained, yielded);
    if (isEmpty(yielded) && !overlap(fields, claim)) return [entry];
    const kept = difference(fields, union(yielded, claim));
    return isEmpty(kept) ? [] : [{ ...entry, fieldsV1: kept }];
  });
  if (retired.length === 0 && isEmpty(gained) && !overlap(fieldsOfEntry(ours), disown)) return entries;

  const time = sorted([ours, ...retired].map((entry) => entry?.time ?? "")).at(-1);
  const common = { apiVersion, ...(time && { time }), fieldsType: "FieldsV1" };
  const entry = (name: string, operation: string, fieldsV1: FieldSet): Entries =>
    isEmpty(fieldsV1) ? [] : [{ manager: name, operation, ...common, fieldsV1, ...(subresource && { subresource }) }];
  const updateOf = (name: string, added: FieldSet): ManagedFieldsEntry | undefined =>
    isEmpty(added)
      ? undefined
      : next.find((each) => each.manager === name && each.operation === "Update" && isOn(each, subresource));
  const [update, standIn] = [updateOf(manager, records), updateOf(STAND_IN, spared)];
  const result = [
    ...entry(manager, "Apply", difference(union(fieldsOfEntry(ours), gained), disown)),
    ...entry(manager, "Update", union(fieldsOfEntry(update), records)),
    ...entry(STAND_IN, "Update", union(fieldsOfEntry(standIn), spared)),
    ...next.filter((each) => each !== update && each !== standIn),
  ];
  // An empty list would be ignored, or would clear all ownership.
  return result.length === 0 || equal(result, entries) ? entries : result;
}

const RECORD_MEMBERS = new Set(RECORD_ANNOTATIONS.map((key) => `f:${key}`));

/** The inventory, the finalizer and ledgers go by merge patch. In an apply entry, our next apply would erase them. */
function recordsIn(fields: FieldSet, shared: Paths): FieldSet {
  const pick = (name: string, wanted: (member: string) => boolean): [string, JsonObject][] => {
    const found = Object.keys(objectAt(fields, "f:metadata", name) ?? {}).filter(wanted);
    return found.length === 0 ? [] : [[name, Object.fromEntries(found.map((member) => [member, {}]))]];
  };
  const metadata = Object.fromEntries([
    ...pick("f:annotations", (member) => RECORD_MEMBERS.has(member) || member.startsWith(`f:${LEDGER_PREFIX}`)),
    ...pick("f:labels", (member) => member === `f:${SET_ID}`),
    ...pick("f:finalizers", (member) => member === `v:"${FINALIZER}"`),
  ]);
  const lists = shared.map((path) => setAt(path, objectAt(fields, ...path.map((key) => `f:${key}`))));
  return lists.reduce(union, isEmpty(metadata) ? {} : { "f:metadata": metadata });
}

const CONTAINERS: FieldSet = { "f:metadata": { "f:annotations": {}, "f:labels": {}, "f:finalizers": {} } };

/** Our own merge patches leave such an entry. It is never retired, or every plan would hand it over again. */
function isOnlyOurRecords(entry: ManagedFieldsEntry, manager: string, shared: Paths): boolean {
  const fields = fieldsOfEntry(entry);
  const enclosing = shared
    .flatMap((path) => path.map((_, end) => setAt(path.slice(0, end), {})))
    .reduce(union, CONTAINERS);
  return entry.manager === manager && isEmpty(difference(fields, union(recordsIn(fields, shared), enclosing)));
}

export function withEntries(object: ApiObject, entries: Entries): ApiObject {
  return withMetadata(object, { managedFields: entries });
}
