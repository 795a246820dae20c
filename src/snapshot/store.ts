import { IdentityMap } from "../model/identity-map.js";
import { observedKind } from "../model/kinds/custom.js";
import type { Kind } from "../model/kinds/kind.js";
import type { ApiObject } from "../model/object.js";
import { groupOf, identityOf, type GroupKind, type Identity } from "../model/ref.js";
import { SetIndex } from "./set-index.js";

/** An object's new state; `undefined` removes it. */
export type Edit = readonly [Identity, ApiObject | undefined];

/** Objects by identity, and by the set that their label names. */
export class Tables {
  readonly objects = new IdentityMap<ApiObject>();
  readonly sets = new SetIndex();
  /** How many objects each version of a kind has, by kind and then by `apiVersion`. */
  readonly versions = new Map<string, Map<string, number>>();
  size = 0;

  /** Returns the object that was there. */
  put(identity: Identity, object: ApiObject | undefined): ApiObject | undefined {
    const previous = object === undefined ? this.objects.delete(identity) : this.objects.set(identity, object);
    this.size += Number(object !== undefined) - Number(previous !== undefined);
    if (previous !== undefined) this.#leave(previous);
    if (object !== undefined) this.#join(object);
    return previous;
  }

  #count({ apiVersion, kind }: ApiObject, change: number): void {
    let counts = this.versions.get(kind);
    if (counts === undefined) this.versions.set(kind, (counts = new Map<string, number>()));
    counts.set(apiVersion, (counts.get(apiVersion) ?? 0) + change);
  }

  #join(object: ApiObject): void {
    this.#count(object, 1);
    this.sets.add(object);
  }

  #leave(object: ApiObject): void {
    this.#count(object, -1);
    this.sets.delete(object);
  }
}

const MIN_HISTORY = 1024;

/** A version's place among its relatives. It holds no object, so it can be kept where the version itself should not be. */
export interface Revision {
  readonly parent: Revision | undefined;
  /** What was edited since the parent. */
  readonly edited: readonly Identity[];
  /** The edits since the last copy. */
  readonly depth: number;
}

/**
 * An immutable set of objects whose next version costs only the edit, however large it is (Baker's rerooting). The
 * version read last holds the tables; any other holds the edits that lead to it, and takes the tables back when read.
 */
export class Store {
  readonly revision: Revision;
  /** The highest resourceVersion that it or an earlier version has held. */
  readonly latestVersion: string;
  #state: Tables | { readonly edits: readonly Edit[]; readonly from: Store };
  /** The edits that have been undone for its sake. */
  #undone = 0;

  constructor(tables: Tables, latestVersion = "0", revision: Revision = { parent: undefined, edited: [], depth: 0 }) {
    this.#state = tables;
    this.latestVersion = latestVersion;
    this.revision = revision;
  }

  get(identity: Identity): ApiObject | undefined {
    return this.#tables().objects.get(identity);
  }

  ofKind(groupKind: GroupKind, namespace?: string): ApiObject[] {
    return this.#tables().objects.ofKind(groupKind, namespace);
  }

  /** What a kind's objects show of it. Of several versions it takes the first by name, whichever was stored first. */
  observed({ group, kind }: GroupKind): Kind | undefined {
    const { versions, objects } = this.#tables();
    const held = [...(versions.get(kind) ?? [])].filter(([each, count]) => count > 0 && groupOf(each) === group);
    const [apiVersion] = held.map(([each]) => each).toSorted();
    if (apiVersion === undefined) return undefined;
    const namespaced = objects.hasNamespaced({ group, kind });
    return { ...observedKind({ apiVersion, kind, metadata: { name: kind } }), namespaced };
  }

  /** The objects that carry a set's label, rightly or not. */
  labelled(setId: string, kind?: string): ApiObject[] {
    return this.#tables().sets.objects(setId, kind);
  }

  countLabelled(setId: string, kind?: string): number {
    return this.#tables().sets.count(setId, kind);
  }

  all(): ApiObject[] {
    return this.#tables().objects.values();
  }

  /** A branch lasts for one pass. It copies later than the line that it comes from, which would otherwise copy for each. */
  with(edits: readonly Edit[], isBranch = false): Store {
    if (edits.length === 0) return this;
    const tables = this.#tables();
    const depth = this.revision.depth + edits.length;
    const latest = edits.reduce((version, [, object]) => laterVersion(version, object), this.latestVersion);
    // An old version keeps every later edit alive. A copy now and then cuts that chain, at constant cost per edit.
    if (depth > Math.max(tables.size, MIN_HISTORY) * (isBranch ? 2 : 1))
      return new Store(editedCopy(tables, edits), latest);
    const next = new Store(tables, latest, {
      parent: this.revision,
      edited: edits.map(([identity]) => identity),
      depth,
    });
    this.#state = { edits: applyEdits(tables, edits), from: next };
    return next;
  }

  /** What may differ from a related version, perhaps with repeats. Nothing if it is no relative, or too distant a one. */
  editedSince(other: Revision, limit: number): Identity[] | undefined {
    const edited: Identity[] = [];
    for (let [left, right] = [this.revision, other]; left !== right;) {
      if (left.depth < right.depth) [left, right] = [right, left];
      if (left.parent === undefined || edited.length + left.edited.length > limit) return undefined;
      for (const identity of left.edited) edited.push(identity);
      left = left.parent;
    }
    return edited;
  }

  #tables(): Tables {
    if (this.#state instanceof Tables) return this.#state;
    const path: { store: Store; edits: readonly Edit[] }[] = [{ store: this, edits: this.#state.edits }];
    let holder = this.#state.from;
    while (!(holder.#state instanceof Tables)) {
      path.push({ store: holder, edits: holder.#state.edits });
      holder = holder.#state.from;
    }
    const tables = holder.#state;
    // A version that is read again and again while others move on gets tables of its own, once that is the cheaper way.
    this.#undone += path.reduce((sum, { edits }) => sum + edits.length, 0);
    if (this.#undone > Math.max(tables.size, MIN_HISTORY)) {
      this.#undone = 0;
      return (this.#state = editedCopy(
        tables,
        path.toReversed().flatMap(({ edits }) => edits),
      ));
    }
    for (const { store, edits } of path.toReversed()) {
      holder.#state = { edits: applyEdits(tables, edits), from: store };
      store.#state = tables;
      holder = store;
    }
    return tables;
  }
}

export function laterVersion(latest: string, object: ApiObject | undefined): string {
  const version = object?.metadata.resourceVersion ?? "";
  const isLater = version.length === latest.length ? version > latest : version.length > latest.length;
  return isLater && /^[1-9]\d*$/.test(version) ? version : latest;
}

function editedCopy(tables: Tables, edits: readonly Edit[]): Tables {
  const copy = new Tables();
  for (const object of tables.objects.values()) copy.put(identityOf(object), object);
  for (const [identity, object] of edits) copy.put(identity, object);
  return copy;
}

/** Returns the edits that undo these. */
function applyEdits(tables: Tables, edits: readonly Edit[]): Edit[] {
  return edits.map(([identity, object]): Edit => [identity, tables.put(identity, object)]).toReversed();
}
