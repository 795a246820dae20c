// Reads and writes the owner's records. It goes by the table in record-table.ts, and knows no single record.
import { left, right, type Either } from "fp-ts/lib/Either.js";
import { cachedByObject } from "./cache.js";
import { FINALIZER, MANAGER, PAUSED, SET_ID, THIS_TOOLING, TOOLING } from "./format.js";
import { isEmpty, NONE, type Json, type JsonObject } from "./json/json.js";
import type { ApiObject, Labels } from "./object.js";
import type { RecordFormat } from "./record-formats.js";
import { RECORDS, type RecordName, type Records } from "./record-table.js";

const ROWS = Object.entries(RECORDS) as readonly [RecordName, RecordFormat<unknown>][];

export const RECORD_ANNOTATIONS: readonly string[] = [TOOLING, MANAGER, ...ROWS.map(([, row]) => row.annotation)];

/** All the items that these parts have for each record. */
export function unionOf(parts: readonly Partial<Records>[]): Records {
  const all = Object.fromEntries(ROWS.map(([name]): [RecordName, unknown[]] => [name, []]));
  for (const part of parts)
    for (const name in part) for (const item of part[name as RecordName] ?? NONE) all[name]?.push(item);
  return all as unknown as Records;
}

export const NO_RECORDS: Records = unionOf([]);

export function isBlank(records: Records): boolean {
  return ROWS.every(([name]) => records[name].length === 0);
}

/** On the left is the annotation that cannot be read. */
export const readRecords = cachedByObject(({ metadata: { annotations = {} } }: ApiObject): Either<string, Records> => {
  const tooling = annotations[TOOLING];
  if (tooling?.startsWith("kubeplan/") && tooling !== THIS_TOOLING) return left(TOOLING);
  const records: Partial<Record<RecordName, unknown>> = {};
  for (const [name, row] of ROWS) {
    const text = annotations[row.annotation];
    records[name] = text === undefined ? NONE : row.read(text);
    if (records[name] === undefined) return left(row.annotation);
  }
  return right(records as Records);
});

/** A plan mostly has the same records before and after it. */
const annotationEntries = cachedByObject((records: Records) =>
  ROWS.map(([name, row]) => [row.annotation, row.write(records[name])] as const),
);

function annotationsFor(records: Records, manager: string): Record<string, string | undefined> {
  return isBlank(records)
    ? {}
    : Object.fromEntries([[TOOLING, THIS_TOOLING], [MANAGER, manager], ...annotationEntries(records)]);
}

export function hasFinalizer({ metadata }: ApiObject): boolean {
  return metadata.finalizers?.includes(FINALIZER) === true;
}

/** The merge patch that makes the owner hold `records`, if it does not already. */
export function recordsPatch(
  { metadata }: ApiObject,
  records: Records,
  withFinalizer: boolean,
  setId: string,
  manager: string,
  droppedFinalizers: readonly string[] = [],
): JsonObject | undefined {
  const wanted = annotationsFor(records, manager);
  const changed = RECORD_ANNOTATIONS.filter((key) => wanted[key] !== metadata.annotations?.[key]);
  const id = isEmpty(wanted) ? undefined : setId;
  const finalizers = metadata.finalizers ?? [];
  const others = finalizers.filter((finalizer) => finalizer !== FINALIZER && !droppedFinalizers.includes(finalizer));
  const patch: Record<string, Json> = {};
  if (changed.length > 0) patch.annotations = Object.fromEntries(changed.map((key) => [key, wanted[key] ?? null]));
  if (metadata.labels?.[SET_ID] !== id) patch.labels = { [SET_ID]: id ?? null };
  if (finalizers.includes(FINALIZER) !== withFinalizer || droppedFinalizers.length > 0) {
    patch.finalizers = withFinalizer ? [...others, FINALIZER] : others.length === 0 ? null : others;
  }
  return isEmpty(patch) ? undefined : { metadata: patch };
}

/** The object without the inventory, the other records and the finalizer. */
export function withoutRecords(owner: ApiObject): ApiObject {
  const { labels = {}, annotations = {}, finalizers = [] } = owner.metadata;
  const without = (map: Labels, keys: readonly string[]): Labels =>
    Object.fromEntries(Object.entries(map).filter(([key]) => !keys.includes(key)));
  const metadata = {
    ...owner.metadata,
    labels: without(labels, [SET_ID]),
    annotations: without(annotations, [...RECORD_ANNOTATIONS, PAUSED]),
    finalizers: finalizers.filter((finalizer) => finalizer !== FINALIZER),
  };
  return { ...owner, metadata };
}
