import { IdentityMap, type ReadonlyIdentityMap } from "../model/identity-map.js";
import type { Kind } from "../model/kinds/kind.js";
import type { ApiObject } from "../model/object.js";
import { formatGroupKind, type GroupKind, type Identity } from "../model/ref.js";
import type { Store } from "./store.js";

/** The reading half of a store. It remembers each question, and so which objects a result can depend on. */
export class RecordingStore {
  readonly #store: Store;
  readonly #identities: Identity[] = [];
  readonly #lists = new Map<string, readonly [GroupKind, string | undefined]>();
  readonly #sets = new Set<string>();
  readonly #listedSets = new Set<string>();

  constructor(store: Store) {
    this.#store = store;
  }

  get(identity: Identity): ApiObject | undefined {
    this.#identities.push(identity);
    return this.#store.get(identity);
  }

  ofKind(groupKind: GroupKind, namespace?: string): ApiObject[] {
    this.#noteList(groupKind, namespace);
    return this.#store.ofKind(groupKind, namespace);
  }

  observed(groupKind: GroupKind): Kind | undefined {
    this.#noteList(groupKind, undefined);
    return this.#store.observed(groupKind);
  }

  labelled(setId: string): ApiObject[] {
    this.#sets.add(setId);
    this.#listedSets.add(setId);
    return this.#store.labelled(setId);
  }

  countLabelled(setId: string): number {
    this.#sets.add(setId);
    return this.#store.countLabelled(setId);
  }

  /** Every object that one of the questions so far covers. */
  objectsRead(): ApiObject[] {
    const named = this.#identities.flatMap((identity) => this.#store.get(identity) ?? []);
    const listed = [...this.#lists.values()].flatMap((list) => this.#store.ofKind(...list));
    return [...new Set([...named, ...listed, ...[...this.#sets].flatMap((id) => this.#store.labelled(id))])];
  }

  answers(): Answers {
    const store = this.#store;
    const named = IdentityMap.of(
      this.#identities.map((identity) => ({ identity, object: store.get(identity) })),
      ({ identity }) => identity,
    );
    const lists = [...this.#lists.values()].map(([{ group, kind }, namespace]) => ({
      group,
      kind,
      namespace,
      objects: store.ofKind({ group, kind }, namespace),
    }));
    const sets = [...this.#sets].map((id) => ({
      id,
      count: this.#listedSets.has(id) ? undefined : store.countLabelled(id),
    }));
    return { named, lists, sets };
  }

  #noteList(groupKind: GroupKind, namespace: string | undefined): void {
    this.#lists.set(`${formatGroupKind(groupKind)}/${namespace ?? "*"}`, [groupKind, namespace]);
  }
}

/** All that a store was asked, and what it said. It does not keep the store alive. */
export interface Answers {
  readonly named: ReadonlyIdentityMap<{ readonly identity: Identity; readonly object: ApiObject | undefined }>;
  readonly lists: readonly (GroupKind & {
    readonly namespace: string | undefined;
    readonly objects: readonly ApiObject[];
  })[];
  /** Without a count, the set's objects were read, and any edit may matter. */
  readonly sets: readonly { readonly id: string; readonly count: number | undefined }[];
}

/** Whether another store would give the same answers. `edited` narrows down where it may differ, if that is known. */
export function answersHold(
  { named, lists, sets }: Answers,
  store: Store,
  edited: readonly Identity[] | undefined,
): boolean {
  if (edited?.length === 0) return true;
  const suspects = edited?.flatMap((identity) => named.get(identity) ?? []) ?? named.values();
  return (
    suspects.every(({ identity, object }) => store.get(identity) === object) &&
    sets.every(({ id, count }) => store.countLabelled(id) === count) &&
    lists.every(
      (list) =>
        edited?.every(({ kind }) => kind !== list.kind) || areSame(list.objects, store.ofKind(list, list.namespace)),
    )
  );
}

/** The very same items, in the same order. */
export function areSame<T>(left: readonly T[] = [], right: readonly T[] = []): boolean {
  return left.length === right.length && left.every((item, index) => item === right[index]);
}
