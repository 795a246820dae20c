// What the owner remembers between passes: an ApplySet inventory, by-products, contribution targets and the finalizer.
import * as t from "io-ts";
import { hash } from "../../diff/hash/hash.js";
import { ApiVersion, KindName, list, Name, Namespace, RefCodec } from "../../model/decode/codecs.js";
import type { ByProduct } from "../../model/desired.js";
import {
  BY_PRODUCTS,
  FINALIZER,
  GROUP_KINDS,
  MANAGER,
  NAMESPACES,
  RECORD_ANNOTATIONS,
  SET_ID,
  TARGETS,
  THIS_TOOLING,
  TOOLING,
} from "../../model/format.js";
import {
  canonical,
  compareText,
  isEmpty,
  parseJson,
  sorted,
  type Json,
  type JsonObject,
} from "../../model/json/json.js";
import type { ApiObject } from "../../model/object.js";
import { identityOfRef, keyOf, makeRef, parseGroupKind, type Ref } from "../../model/ref.js";

export interface Records {
  /** As `Deployment.apps`. */
  readonly kinds: readonly string[];
  /** Besides the owner's own. */
  readonly namespaces: readonly string[];
  readonly byProducts: readonly RecordedByProduct[];
  readonly targets: readonly Ref[];
  readonly finalizer: boolean;
}

export interface RecordedByProduct extends ByProduct {
  readonly maker: Ref;
  /** Its clean-up has begun, and is finished even if its maker is wanted again. */
  readonly doomed: boolean;
}

export const NO_RECORDS: Records = { kinds: [], namespaces: [], byProducts: [], targets: [], finalizer: false };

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

/** The records, or the annotation that cannot be read. */
export function readRecords({ metadata }: ApiObject): Records | string {
  const annotations = metadata.annotations ?? {};
  const tooling = annotations[TOOLING];
  if (tooling?.startsWith("kubeplan/") && tooling !== THIS_TOOLING) return TOOLING;
  const stored = (key: string): unknown => parseJson(annotations[key] ?? '{"v":1,"items":[]}');
  const words = (key: string): string[] =>
    sorted(
      (annotations[key] ?? "")
        .split(",")
        .map((word) => word.trim())
        .filter(Boolean),
    );
  const [kinds, namespaces, byProducts, targets] = [
    words(GROUP_KINDS),
    words(NAMESPACES),
    stored(BY_PRODUCTS),
    stored(TARGETS),
  ];
  if (!kinds.map(parseGroupKind).every(({ group, kind }) => KindName.is(kind) && /^[a-z0-9.-]*$/.test(group)))
    return GROUP_KINDS;
  if (!namespaces.every(Namespace.is)) return NAMESPACES;
  if (!ByProductsCodec.is(byProducts)) return BY_PRODUCTS;
  if (!TargetsCodec.is(targets)) return TARGETS;
  return {
    kinds,
    namespaces,
    byProducts: byProducts.items,
    targets: targets.items.flatMap(({ apiVersion, kind, name, namespaces: all }) =>
      all.map((each) => makeRef(apiVersion, kind, each, name)),
    ),
    finalizer: metadata.finalizers?.includes(FINALIZER) === true,
  };
}

export function encodeByProduct({ maker, target, proof, doomed }: RecordedByProduct): string {
  return canonical({ maker, target, proof, doomed });
}

function encodeTargets(targets: readonly Ref[]): string[] {
  const groups = new Map<string, { ref: Ref; namespaces: string[] }>();
  for (const ref of targets) {
    const key = keyOf({ ...identityOfRef(ref), namespace: "" }) + ref.apiVersion;
    const group = groups.get(key) ?? { ref, namespaces: [] };
    groups.set(key, group);
    group.namespaces.push(ref.namespace ?? "");
  }
  return [...groups.values()].map(({ ref: { apiVersion, kind, name }, namespaces }) =>
    canonical({ apiVersion, kind, name, namespaces: sorted(namespaces) }),
  );
}

function annotationsFor(records: Records, manager: string): Record<string, string | undefined> {
  if (records.kinds.length + records.byProducts.length + records.targets.length === 0) return {};
  const versioned = (items: string[]): string | undefined =>
    items.length === 0 ? undefined : `{"v":1,"items":[${items.toSorted(compareText).join(",")}]}`;
  return {
    [TOOLING]: THIS_TOOLING,
    [MANAGER]: manager,
    [GROUP_KINDS]: sorted(records.kinds).join(","),
    [NAMESPACES]: sorted(records.namespaces).join(",") || undefined,
    [BY_PRODUCTS]: versioned(records.byProducts.map(encodeByProduct)),
    [TARGETS]: versioned(encodeTargets(records.targets)),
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
  const changed = RECORD_ANNOTATIONS.filter((key) => wanted[key] !== metadata.annotations?.[key]);
  const id = isEmpty(wanted) ? undefined : setId;
  const finalizers = metadata.finalizers ?? [];
  const others = finalizers.filter((finalizer) => finalizer !== FINALIZER);
  const patch: Record<string, Json> = {};
  if (changed.length > 0) patch.annotations = Object.fromEntries(changed.map((key) => [key, wanted[key] ?? null]));
  if (metadata.labels?.[SET_ID] !== id) patch.labels = { [SET_ID]: id ?? null };
  if (finalizers.includes(FINALIZER) !== records.finalizer) {
    patch.finalizers = records.finalizer ? [...others, FINALIZER] : others.length === 0 ? null : others;
  }
  return isEmpty(patch) ? undefined : { metadata: patch };
}

/** Tells whether a plan saw the records that the owner holds now. A lagging cache may have shown others. */
export function recordsDigest({ metadata }: ApiObject): string {
  return hash([
    ...RECORD_ANNOTATIONS.map((key) => metadata.annotations?.[key] ?? null),
    metadata.finalizers?.includes(FINALIZER) === true,
  ]);
}

/** The owner without what kubeplan and the server keep on it. */
export function withoutRecords(owner: ApiObject): JsonObject {
  const { labels, annotations, finalizers } = owner.metadata;
  const without = (map: JsonObject | undefined, keys: readonly string[]): JsonObject =>
    Object.fromEntries(Object.entries(map ?? {}).filter(([key]) => !keys.includes(key)));
  const metadata = {
    name: owner.metadata.name,
    labels: without(labels, [SET_ID]),
    annotations: without(annotations, RECORD_ANNOTATIONS),
    finalizers: finalizers?.filter((finalizer) => finalizer !== FINALIZER) ?? [],
  };
  return { ...owner, metadata, status: undefined };
}
