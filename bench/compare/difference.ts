import { isDeepStrictEqual } from "node:util";

export interface Difference {
  /** Where the two values differ, with the names of list items. */
  readonly path: string;
  /** The path with only the sort of each item, which differences of one cause tend to share. */
  readonly kind: string;
  readonly before: unknown;
  readonly after: unknown;
}

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** What an item is matched by, so that one added step or request does not make all later ones differ. */
function nameOf(item: unknown): { readonly name: string; readonly sort: string } | undefined {
  if (!isFields(item)) return undefined;
  const { id, code, target, method, path, kind, metadata, manager, operation, subresource } = item;
  const named = (sort: unknown, ...parts: unknown[]) => ({
    name: JSON.stringify([sort, ...parts]),
    sort: String(sort),
  });
  if (typeof id === "string") return { name: id, sort: id.split(":")[0] ?? "" };
  if (code !== undefined) return named(code, target);
  if (method !== undefined) return named(method, path);
  if (isFields(metadata)) return named(kind, metadata.namespace, metadata.name);
  return operation === undefined ? undefined : named(operation, manager, subresource);
}

function byName(items: readonly unknown[]): Map<string, { readonly item: unknown; readonly sort: string }> | undefined {
  const found = new Map<string, { item: unknown; sort: string }>();
  for (const item of items) {
    const named = nameOf(item);
    if (named === undefined) return undefined;
    let { name } = named;
    while (found.has(name)) name += "'";
    found.set(name, { item, sort: named.sort });
  }
  return found;
}

/** Every place where two JSON values differ. As in JSON, the order of keys and undefined fields do not count. */
export function differencesOf(before: unknown, after: unknown, path = "", kind = ""): Difference[] {
  const whole = (change: string): Difference[] => [{ path, kind: `${kind} ${change}`, before, after }];
  if (Object.is(before, after)) return [];
  if (before === undefined || after === undefined) return whole(before === undefined ? "added" : "removed");
  if (isFields(before) && isFields(after))
    return Object.keys({ ...before, ...after }).flatMap((key) =>
      differencesOf(before[key], after[key], `${path}.${key}`, `${kind}.${key}`),
    );
  if (!Array.isArray(before) || !Array.isArray(after)) return whole("changed");

  const [earlier, later] = [byName(before), byName(after)];
  if (earlier === undefined || later === undefined) {
    const isEqual = before.length === after.length && before.every((item, at) => isSame(item, after[at]));
    return isEqual ? [] : whole("changed");
  }
  const inItems = [...new Map([...earlier, ...later])].flatMap(([name, { sort }]) =>
    differencesOf(earlier.get(name)?.item, later.get(name)?.item, `${path}[${name}]`, `${kind}[${sort}]`),
  );
  return inItems.length > 0 || isDeepStrictEqual([...earlier.keys()], [...later.keys()]) ? inItems : whole("reordered");
}

function isSame(before: unknown, after: unknown): boolean {
  return differencesOf(before, after).length === 0;
}
