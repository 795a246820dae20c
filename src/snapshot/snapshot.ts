import { sequenceT } from "fp-ts/lib/Apply.js";
import { left, map, right, type Either } from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { cached } from "../model/cache.js";
import { AnyObject, closed, list, ScopeCodec } from "../model/decode/codecs.js";
import {
  decode,
  labelOf,
  orThrow,
  unlessErrors,
  Validation,
  type Checked,
  type InputErrors,
} from "../model/decode/input-error.js";
import { forEachObject, formatPlace, type Place } from "../model/decode/read-objects.js";
import { compareText, equal } from "../model/json/json.js";
import { builtinVersions } from "../model/kinds/builtin.js";
import { kindsOfDiscovery } from "../model/kinds/custom.js";
import type { Kind } from "../model/kinds/kind.js";
import type { ApiObject } from "../model/object.js";
import { sortedBy } from "../model/order.js";
import { groupOf, identityOf, keyOf, type Identity, type Scope } from "../model/ref.js";
import { Coverage, type Discovered } from "./coverage.js";
import type { DryRunAnswer } from "./dry-runs.js";
import type { Interests } from "./interests.js";
import type { MetadataIndex } from "./metadata-index.js";
import { laterVersion, Store, Tables, type Edit } from "./store.js";

/** What is known of a cluster. */
export interface Knowledge {
  readonly store: Store;
  readonly coverage: Coverage;
  /** Custom kinds from discovery, or from CRDs that were read only for their schemas. */
  readonly kinds: readonly Kind[];
  readonly discovered: readonly Discovered[];
  /** Whether the objects are exactly what the server sent, so that missing `managedFields` really are missing. */
  readonly verbatim: boolean;
  /** By `dryRunKey`. Only `reconcile` has any. */
  readonly dryRuns?: ReadonlyMap<string, DryRunAnswer>;
  /** Set in a pass, which can also make the reads that no watch is to follow. */
  readonly isInPass?: true;
  /** Objects in another API version than `store` has them in, by `versionKey`. Only `reconcile` has any. */
  readonly otherVersions?: ReadonlyMap<string, ApiObject>;
  /** The last resourceVersion that `applyPlan` made up, so that it never uses one twice. */
  readonly simulatedVersion?: bigint;
  /** What each owner's plan looks at, once `withInterests` has said so. */
  readonly interests?: Interests | undefined;
  /** What metadata-only watches show. Only a controller has any. */
  readonly index?: MetadataIndex | undefined;
}

const KNOWLEDGE = Symbol("kubeplan.snapshot");

/** An immutable view of cluster objects that tells an absent object from one that nobody looked for. */
export interface Snapshot {
  readonly [KNOWLEDGE]: Knowledge;
}

export interface SnapshotOptions {
  /** What was read. Outside these scopes an object is unknown, not absent. Default: the objects are all there is. */
  readonly listed?: readonly Scope[];
  /** Reads that the server refused. */
  readonly forbidden?: readonly Scope[];
  /** Replies to `GET /apis/GROUP/VERSION`, for custom kinds whose CRDs are not among the objects. */
  readonly discovery?: readonly object[];
  /** Replies to `GET /openapi/v3/apis/GROUP/VERSION`, which give those kinds their schemas. */
  readonly openapi?: readonly object[];
}

const OptionsCodec = closed({
  listed: list(ScopeCodec),
  forbidden: list(ScopeCodec),
  discovery: list(AnyObject),
  openapi: list(AnyObject),
});

export function wrap(knowledge: Knowledge): Snapshot {
  return { [KNOWLEDGE]: knowledge };
}

export function knowledgeOf(state: Snapshot): Knowledge {
  return state[KNOWLEDGE];
}

export function checkSnapshot(value: unknown, at: string): Checked<Knowledge> {
  if (typeof value === "object" && value !== null && KNOWLEDGE in value) return right(knowledgeOf(value as Snapshot));
  const remedy = "Pass the `right` of what `snapshot()` returns.";
  return left([{ code: "invalid", at: [at], cause: "it is not a snapshot", remedy }]);
}

export function nothingKnown(): Knowledge {
  return { store: new Store(new Tables()), coverage: new Coverage([], []), kinds: [], discovered: [], verbatim: true };
}

/**
 * Indexes live objects: an array, a `List`, typed lists, or any mix of them. The objects are neither copied nor frozen,
 * so do not change them afterwards.
 */
export function snapshot(objects: unknown, options: SnapshotOptions = {}): Either<InputErrors, Snapshot> {
  return pipe(
    sequenceT(Validation)(readStore(objects), decode(OptionsCodec, options, "options")),
    map(([store, { listed, forbidden = [], discovery = [], openapi }]) => {
      const failed = forbidden.map((scope) => ({ scope, forbidden: true, message: "the server forbade the read" }));
      const coverage = new Coverage(listed ?? "everything", failed);
      const kinds = discovery.flatMap((resources) => kindsOfDiscovery(resources, openapi));
      return wrap({ store, coverage, kinds, discovered: [], verbatim: false });
    }),
  );
}

function readStore(objects: unknown): Checked<Store> {
  const reading = { tables: new Tables(), latestVersion: "0" };
  const errors = forEachObject(objects, "snapshot", "live", undefined, index.bind(undefined, reading));
  return unlessErrors(errors, new Store(reading.tables, reading.latestVersion));
}

function index(
  reading: { readonly tables: Tables; latestVersion: string },
  read: ApiObject,
  place: Place,
): InputErrors | undefined {
  const { tables } = reading;
  reading.latestVersion = laterVersion(reading.latestVersion, read);
  const object = inOwnScope(read);
  const identity = identityOf(object);
  const earlier = tables.put(identity, object);
  if (earlier === undefined) return undefined;
  // Overlapping lists show an object twice. The later state wins, whatever the order.
  const order = compareVersions(earlier, object) || compareText(earlier.apiVersion, object.apiVersion);
  if (order > 0) tables.put(identity, earlier);
  if (order !== 0 || equal(earlier, object)) return undefined;
  const cause = "it occurs twice with different content, and resourceVersion does not tell which is newer";
  const at = [formatPlace(place)];
  return [{ code: "conflict", at, object: labelOf(object), cause, remedy: "Keep one of them." }];
}

const isClusterScoped = cached((apiVersion) =>
  cached((kind) => builtinVersions({ group: groupOf(apiVersion), kind })[0]?.namespaced === false),
);

/** The server ignores a namespace on a cluster-scoped object, so a hand-written snapshot may carry one. */
export function inOwnScope(object: ApiObject): ApiObject {
  if (!object.metadata.namespace || !isClusterScoped(object.apiVersion)(object.kind)) return object;
  const { namespace: _, ...metadata } = object.metadata;
  return { ...object, metadata };
}

/** Positive if `first` is the later state. Zero if they are the same, or if their versions are not decimal numbers. */
export function compareVersions(first: ApiObject, second: ApiObject): number {
  return compareResourceVersions(first.metadata.resourceVersion, second.metadata.resourceVersion);
}

export function compareResourceVersions(a = "", b = ""): number {
  return /^\d+$/.test(a) && /^\d+$/.test(b) ? a.length - b.length || compareText(a, b) : 0;
}

/** Every object in a snapshot, in the order of their identities. Throws a `TypeError` for anything but a snapshot. */
export function objectsOf(state: Snapshot): ApiObject[] {
  const { store } = orThrow("objectsOf", checkSnapshot(state, "snapshot"));
  return sortedBy(store.all(), (object) => keyOf(identityOf(object)));
}

/** Records the state of some objects, so that a removed one is known to be absent. */
export function withEdits(knowledge: Knowledge, edits: readonly Edit[]): Knowledge {
  const scopeOf = ({ group, kind, namespace, name }: Identity): Scope => {
    return { apiVersion: `${group}/`, kind, namespace, name };
  };
  const gone = edits.filter(([identity, object]) => object === undefined && !knowledge.coverage.covers(identity));
  return {
    ...knowledge,
    store: knowledge.store.with(edits, true),
    coverage: knowledge.coverage.with(gone.map(([identity]) => scopeOf(identity))),
  };
}

export function versionKey(identity: Identity, apiVersion: string): string {
  return `${apiVersion} ${keyOf(identity)}`;
}
