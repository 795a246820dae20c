// What the owner remembers between passes: an ApplySet inventory, by-products, contribution targets and the finalizer.
import { left, right, type Either } from "fp-ts/lib/Either.js";
import * as t from "io-ts";
import { ApiVersion, KindName, list, Name, Namespace, RefCodec } from "./decode/codecs.js";
import type { ByProduct } from "./desired.js";
import * as format from "./format.js";
import { canonical, compareText, isEmpty, parseJson, sorted, type Json, type JsonObject } from "./json/json.js";
import type { ApiObject, Labels } from "./object.js";
import { groupBy } from "./order.js";
import { makeRef, parseGroupKind, type Ref } from "./ref.js";

export interface Records {
  /** As `Deployment.apps`. */
  readonly kinds: readonly string[];
  /** Besides the owner's own. */
  readonly namespaces: readonly string[];
  readonly byProducts: readonly RecordedByProduct[];
  readonly targets: readonly Ref[];
  readonly pending: readonly PendingWrite[];
  readonly stillUsed: readonly Use[];
  /** The key of each run-once Job that has completed, and the hash of the pod template that it ran. */
  readonly completed: readonly (readonly [job: string, template: string])[];
  /** The parts of `finalize` that are done: `objects`, and `call:NAME` for each call. */
  readonly finalized: readonly string[];
  readonly finalizer: boolean;
}

/** The key of a workload, and of an object that only its older pods name. */
export type Use = readonly [workload: string, used: string];

/** A write that timed out, and that the server may still carry out. */
export type PendingWrite = {
  readonly target: Ref;
  /** The write's precondition. Empty for a create. */
  readonly resourceVersion: string;
  readonly until: string;
};

export interface RecordedByProduct extends ByProduct {
  readonly maker: Ref;
  /** Its clean-up has begun, and is finished even if its maker is wanted again. */
  readonly doomed: boolean;
}

export const NO_RECORDS: Records = {
  kinds: [],
  namespaces: [],
  byProducts: [],
  targets: [],
  pending: [],
  stillUsed: [],
  completed: [],
  finalized: [],
  finalizer: false,
};

const Strings = t.record(t.string, t.string);
const ByProductsCodec = t.type({
  v: t.literal(1),
  items: list(
    t.type({
      maker: RefCodec,
      target: RefCodec,
      proof: t.partial({ labels: Strings, annotations: Strings }),
      doomed: t.boolean,
    }),
  ),
});
/** Grouped by name, because the usual targets are one name in thousands of namespaces. */
const TargetsCodec = t.type({
  v: t.literal(1),
  items: list(t.type({ apiVersion: ApiVersion, kind: KindName, name: Name, namespaces: list(Namespace) })),
});

const PendingCodec = t.type({
  v: t.literal(1),
  items: list(t.type({ target: RefCodec, resourceVersion: t.string, until: t.string })),
});

const PartsCodec = t.type({ v: t.literal(1), items: list(t.string) });
const PairsCodec = t.type({ v: t.literal(1), items: list(t.tuple([t.string, t.string])) });

/** On the left is the annotation that cannot be read. */
export function readRecords({ metadata }: ApiObject): Either<string, Records> {
  const annotations = metadata.annotations ?? {};
  const tooling = annotations[format.TOOLING];
  if (tooling?.startsWith("kubeplan/") && tooling !== format.THIS_TOOLING) return left(format.TOOLING);
  const stored = (text: string | undefined): unknown => (text === undefined ? { v: 1, items: [] } : parseJson(text));
  const words = (text = ""): string[] => sorted(text.split(",").map((word) => word.trim())).filter(Boolean);
  const [kinds, namespaces] = [words(annotations[format.GROUP_KINDS]), words(annotations[format.NAMESPACES])];
  const [byProducts, targets] = [stored(annotations[format.BY_PRODUCTS]), stored(annotations[format.TARGETS])];
  if (!kinds.map(parseGroupKind).every(({ group, kind }) => KindName.is(kind) && /^[a-z0-9.-]*$/.test(group)))
    return left(format.GROUP_KINDS);
  if (!namespaces.every(Namespace.is)) return left(format.NAMESPACES);
  if (!ByProductsCodec.is(byProducts)) return left(format.BY_PRODUCTS);
  if (!TargetsCodec.is(targets)) return left(format.TARGETS);
  const [pending, stillUsed] = [stored(annotations[format.PENDING]), stored(annotations[format.STILL_USED])];
  if (!PairsCodec.is(stillUsed)) return left(format.STILL_USED);
  const [completed, finalized] = [stored(annotations[format.COMPLETED]), stored(annotations[format.FINALIZED])];
  if (!PairsCodec.is(completed)) return left(format.COMPLETED);
  if (!PartsCodec.is(finalized)) return left(format.FINALIZED);
  if (!PendingCodec.is(pending)) return left(format.PENDING);
  return right({
    pending: pending.items,
    stillUsed: stillUsed.items,
    completed: completed.items,
    finalized: finalized.items,
    kinds,
    namespaces,
    byProducts: byProducts.items,
    targets: targets.items.flatMap(({ apiVersion, kind, name, namespaces: all }) =>
      all.map((each) => makeRef(apiVersion, kind, each, name)),
    ),
    finalizer: metadata.finalizers?.includes(format.FINALIZER) === true,
  });
}

export function encodeByProduct({ maker, target, proof, doomed }: RecordedByProduct): string {
  return canonical({ maker, target, proof, doomed });
}

function encodeTargets(targets: readonly Ref[]): string[] {
  const groups = groupBy(targets, ({ apiVersion, kind, name }) => `${apiVersion} ${kind} ${name}`);
  return [...groups.values()].map((refs) => {
    const { apiVersion, kind, name } = refs[0];
    return canonical({ apiVersion, kind, name, namespaces: sorted(refs.map(({ namespace = "" }) => namespace)) });
  });
}

function annotationsFor(records: Records, manager: string): Record<string, string | undefined> {
  if (records.kinds.length + records.byProducts.length + records.targets.length + records.finalized.length === 0)
    return {};
  const versioned = (items: string[]): string | undefined =>
    items.length === 0 ? undefined : `{"v":1,"items":[${items.toSorted(compareText).join(",")}]}`;
  return {
    [format.TOOLING]: format.THIS_TOOLING,
    [format.MANAGER]: manager,
    [format.GROUP_KINDS]: sorted(records.kinds).join(","),
    [format.NAMESPACES]: sorted(records.namespaces).join(",") || undefined,
    [format.BY_PRODUCTS]: versioned(records.byProducts.map(encodeByProduct)),
    [format.TARGETS]: versioned(encodeTargets(records.targets)),
    [format.PENDING]: versioned(records.pending.map(canonical)),
    [format.STILL_USED]: versioned(records.stillUsed.map(canonical)),
    [format.COMPLETED]: versioned(records.completed.map(canonical)),
    [format.FINALIZED]: versioned(records.finalized.map(canonical)),
  };
}

/** The merge patch that makes the owner hold `records`, if it does not already. */
export function recordsPatch(
  { metadata }: ApiObject,
  records: Records,
  setId: string,
  manager: string,
): JsonObject | undefined {
  const wanted = annotationsFor(records, manager);
  const changed = format.RECORD_ANNOTATIONS.filter((key) => wanted[key] !== metadata.annotations?.[key]);
  const id = isEmpty(wanted) ? undefined : setId;
  const finalizers = metadata.finalizers ?? [];
  const others = finalizers.filter((finalizer) => finalizer !== format.FINALIZER);
  const patch: Record<string, Json> = {};
  if (changed.length > 0) patch.annotations = Object.fromEntries(changed.map((key) => [key, wanted[key] ?? null]));
  if (metadata.labels?.[format.SET_ID] !== id) patch.labels = { [format.SET_ID]: id ?? null };
  if (finalizers.includes(format.FINALIZER) !== records.finalizer) {
    patch.finalizers = records.finalizer ? [...others, format.FINALIZER] : others.length === 0 ? null : others;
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
    labels: without(labels, [format.SET_ID]),
    annotations: without(annotations, format.RECORD_ANNOTATIONS),
    finalizers: finalizers.filter((finalizer) => finalizer !== format.FINALIZER),
  };
  return { ...owner, metadata };
}
