import { equal, isEmpty, valueAt, type JsonObject } from "../model/json/json.js";
import type { Kind } from "../model/kinds/kind.js";
import type { ApiObject, ManagedFieldsEntry } from "../model/object.js";
import { appliedFields, difference, intersection, overlap, recordable, setAt, union } from "../diff/field-set.js";
import { compare, SAME } from "./compare.js";
import { withKeys, withMetadata } from "../model/json/copy.js";
import {
  capUpdates,
  entriesOf,
  ownershipConflict,
  sameWriter,
  storedEntries,
  withoutFields,
  inPresentSchema,
} from "./managers.js";
import { merge, removeDropped } from "./merge.js";
import type { Refusal } from "./request.js";
import { blankObject } from "./stored-form.js";
import { fieldsOfEntry, type Entries } from "../diff/managers.js";

/** Who writes, where and when. */
export interface Writer {
  readonly kind: Kind;
  readonly manager: string;
  readonly subresource: "status" | "scale" | undefined;
  readonly now: string | undefined;
}

/** Never recorded, but held by every apply: otherwise `metadata` would go with its last label. */
const NAME = { "f:metadata": { "f:name": {} } };

function entryFor({ kind, manager, subresource }: Writer, operation: "Apply" | "Update"): ManagedFieldsEntry {
  const entry = { manager, operation, apiVersion: kind.apiVersion, fieldsType: "FieldsV1" };
  return subresource === undefined ? entry : { ...entry, subresource };
}

function afterUpdate(before: ApiObject, after: ApiObject, entries: Entries, writer: Writer): Entries {
  const { kind, subresource, now } = writer;
  const changes = compare(before, withMetadata(after, { managedFields: before.metadata.managedFields }), kind.schema);
  const written = recordable(changes.written ?? {}, kind, subresource);
  const rest = withoutFields(entries, union(written, recordable(changes.removed ?? {}, kind, subresource)));
  if (isEmpty(written)) return rest;
  const self = entryFor(writer, "Update");
  const fieldsV1 = union(fieldsOfEntry(rest.find((entry) => sameWriter(entry, self))), written);
  return capUpdates([...rest.filter((entry) => !sameWriter(entry, self)), withKeys(self, { time: now, fieldsV1 })]);
}

/** Gives a create, update or patch the fields that it changed. An object without entries stays untracked. */
export function recordUpdate(
  live: ApiObject | undefined,
  next: ApiObject,
  entries: Entries,
  writer: Writer,
): ApiObject {
  const tracked = live === undefined || entries.length > 0;
  const updated = tracked
    ? afterUpdate(live ?? blankObject(writer.kind), next, inPresentSchema(entries, writer.kind), writer)
    : entries;
  return withMetadata(next, { managedFields: storedEntries(updated) });
}

/**
 * A Scale carries only the entries that hold the replicas, so if none does, it is untracked. It also leaves out a zero,
 * so scaling to zero takes the field from everybody and gives it to nobody. If the number stays as it is, an updater
 * that holds it gets it back in a second entry, which the next write discards.
 */
export function recordScale(live: ApiObject, next: ApiObject, path: readonly string[], writer: Writer): ApiObject {
  const replicas = setAt(path, {});
  const entries = entriesOf(live);
  const tracked = entries.some((entry) => overlap(replicas, fieldsOfEntry(entry)));
  if (!tracked) return withMetadata(next, { managedFields: storedEntries(entries) });
  if (valueAt(next, path) === valueAt(live, path)) {
    const split = entries.flatMap((entry) =>
      entry.operation === "Update"
        ? [intersection, difference].map((part) => ({ ...entry, fieldsV1: part(fieldsOfEntry(entry), replicas) }))
        : [entry],
    );
    return withMetadata(next, { managedFields: storedEntries(split) });
  }
  if (valueAt(next, path) !== 0) return recordUpdate(live, next, entries, { ...writer, now: undefined });
  return withMetadata(next, { managedFields: storedEntries(withoutFields(entries, replicas)) });
}

/** Merges an applied body, removes what the manager dropped, and moves ownership. Defaults are yet to be added. */
export function recordApply(
  live: ApiObject | undefined,
  body: JsonObject,
  force: boolean,
  writer: Writer,
): ApiObject | Refusal {
  const { kind, now } = writer;
  const subresource = writer.subresource === "status" ? "status" : undefined;
  const base = live ?? blankObject(kind);
  let entries = inPresentSchema(entriesOf(live), kind);
  if (live !== undefined && entries.length === 0) {
    entries = afterUpdate(blankObject(kind), live, [], { ...writer, manager: "before-first-apply" });
  }
  const self = entryFor(writer, "Apply");
  const previous = entries.find((entry) => sameWriter(entry, self));
  const others = entries.filter((entry) => entry !== previous);

  const applied = appliedFields(body, kind, subresource);
  const unchanged = equal(applied, previous?.fieldsV1);
  let merged = merge(base, body, kind.schema) as ApiObject;
  if (!unchanged && !isEmpty(difference(fieldsOfEntry(previous), applied))) {
    const held = others.map(fieldsOfEntry).reduce(union, union(applied, NAME));
    merged = removeDropped(merged, kind.schema, fieldsOfEntry(previous), held) as ApiObject;
  }

  // What changed matters only to those who could lose a field by it.
  const changes = others.length === 0 ? SAME : compare(base, merged, kind.schema);
  const written = recordable(changes.written ?? {}, kind, subresource);
  const refusal = force ? undefined : ownershipConflict(others, written);
  if (refusal !== undefined) return refusal;
  const rest = withoutFields(others, union(written, recordable(changes.removed ?? {}, kind, subresource)));
  const time = merged === base ? previous?.time : (now ?? previous?.time);
  const entry = withKeys(previous ?? self, { ...self, time, fieldsV1: unchanged ? previous?.fieldsV1 : applied });
  return withMetadata(merged, { managedFields: storedEntries([...rest, entry]) });
}
