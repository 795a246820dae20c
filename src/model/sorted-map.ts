/** An immutable map in key order (an AVL tree). A change copies one path, so old versions cost next to nothing. */
export type SortedMap<T> = Node<T> | undefined;

interface Node<T> {
  readonly key: string;
  readonly value: T;
  readonly left: SortedMap<T>;
  readonly right: SortedMap<T>;
  readonly height: number;
}

const heightOf = <T>(map: SortedMap<T>): number => map?.height ?? 0;

function node<T>({ key, value }: Pick<Node<T>, "key" | "value">, left: SortedMap<T>, right: SortedMap<T>): Node<T> {
  return { key, value, left, right, height: Math.max(heightOf(left), heightOf(right)) + 1 };
}

function balanced<T>(top: Node<T>, left: SortedMap<T>, right: SortedMap<T>): Node<T> {
  if (left !== undefined && left.height > heightOf(right) + 1) {
    const inner = left.right;
    if (inner === undefined || inner.height <= heightOf(left.left))
      return node(left, left.left, node(top, inner, right));
    return node(inner, node(left, left.left, inner.left), node(top, inner.right, right));
  }
  if (right !== undefined && right.height > heightOf(left) + 1) {
    const inner = right.left;
    if (inner === undefined || inner.height <= heightOf(right.right))
      return node(right, node(top, left, inner), right.right);
    return node(inner, node(top, left, inner.left), node(right, inner.right, right.right));
  }
  return node(top, left, right);
}

export function lookup<T>(map: SortedMap<T>, key: string): T | undefined {
  let at = map;
  while (at !== undefined && at.key !== key) at = key < at.key ? at.left : at.right;
  return at?.value;
}

export function insert<T>(map: SortedMap<T>, key: string, value: T): SortedMap<T> {
  if (map === undefined || key === map.key) return node({ key, value }, map?.left, map?.right);
  if (key < map.key) return balanced(map, insert(map.left, key, value), map.right);
  return balanced(map, map.left, insert(map.right, key, value));
}

export function erase<T>(map: SortedMap<T>, key: string): SortedMap<T> {
  if (map === undefined) return undefined;
  if (key < map.key) return balanced(map, erase(map.left, key), map.right);
  if (key > map.key) return balanced(map, map.left, erase(map.right, key));
  if (map.right === undefined) return map.left;
  let next = map.right;
  while (next.left !== undefined) next = next.left;
  return balanced(next, map.left, erase(map.right, next.key));
}

/** The entries whose key starts with `prefix` and comes after `after`, in order. */
export function* scan<T>(map: SortedMap<T>, prefix = "", after = ""): Generator<{ key: string; value: T }, undefined> {
  const above: Node<T>[] = [];
  for (let at = map; at !== undefined;) {
    const inRange = at.key >= prefix && at.key > after;
    if (inRange) above.push(at);
    at = inRange ? at.left : at.right;
  }
  for (let next = above.pop(); next?.key.startsWith(prefix); next = above.pop()) {
    yield next;
    for (let at = next.right; at !== undefined; at = at.left) above.push(at);
  }
}
