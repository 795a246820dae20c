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

  #noteList(groupKind: GroupKind, namespace: string | undefined): void {
    this.#lists.set(`${formatGroupKind(groupKind)}/${namespace ?? "*"}`, [groupKind, namespace]);
  }
}
