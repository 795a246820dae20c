import type { GroupKind, Identity } from "./ref.js";

interface KindTable<T> {
  readonly group: string;
  readonly namespaces: Map<string, Map<string, T>>;
}

export type ReadonlyIdentityMap<T> = Pick<IdentityMap<T>, "get" | "has" | "ofKind" | "values">;

/** A map keyed by identity. Nested maps are several times faster than one map of joined keys. */
export class IdentityMap<T> {
  readonly #kinds = new Map<string, KindTable<T>[]>();

  /** Of two items with one identity, the later stays. */
  static of<T>(items: Iterable<T>, identityOf: (item: T) => Identity): IdentityMap<T> {
    const map = new IdentityMap<T>();
    for (const item of items) map.set(identityOf(item), item);
    return map;
  }

  get(identity: Identity): T | undefined {
    return this.#table(identity)?.namespaces.get(identity.namespace)?.get(identity.name);
  }

  has(identity: Identity): boolean {
    return this.get(identity) !== undefined;
  }

  /** Returns the value that was there. */
  set(identity: Identity, value: T): T | undefined {
    const { namespaces } = this.#table(identity) ?? this.#addTable(identity);
    let names = namespaces.get(identity.namespace);
    if (names === undefined) namespaces.set(identity.namespace, (names = new Map<string, T>()));
    const previous = names.get(identity.name);
    names.set(identity.name, value);
    return previous;
  }

  /** Returns the value that was there. */
  delete(identity: Identity): T | undefined {
    const namespaces = this.#table(identity)?.namespaces;
    const names = namespaces?.get(identity.namespace);
    const previous = names?.get(identity.name);
    names?.delete(identity.name);
    if (names?.size === 0) namespaces?.delete(identity.namespace);
    return previous;
  }

  /** The values of one kind, in one namespace or in all. */
  ofKind(groupKind: GroupKind, namespace?: string): T[] {
    const namespaces = this.#table(groupKind)?.namespaces;
    if (namespace !== undefined) return [...(namespaces?.get(namespace)?.values() ?? [])];
    return namespaces === undefined ? [] : valuesIn([{ namespaces }]);
  }

  hasNamespaced(groupKind: GroupKind): boolean {
    const namespaces = this.#table(groupKind)?.namespaces;
    return namespaces !== undefined && namespaces.size > Number(namespaces.has(""));
  }

  values(): T[] {
    return valuesIn([...this.#kinds.values()].flat());
  }

  #table({ group, kind }: GroupKind): KindTable<T> | undefined {
    const tables = this.#kinds.get(kind);
    if (tables !== undefined) for (const table of tables) if (table.group === group) return table;
    return undefined;
  }

  #addTable({ group, kind }: GroupKind): KindTable<T> {
    const table: KindTable<T> = { group, namespaces: new Map() };
    this.#kinds.set(kind, [...(this.#kinds.get(kind) ?? []), table]);
    return table;
  }
}

function valuesIn<T>(tables: readonly Pick<KindTable<T>, "namespaces">[]): T[] {
  const values: T[] = [];
  for (const { namespaces } of tables)
    for (const names of namespaces.values()) for (const value of names.values()) values.push(value);
  return values;
}
