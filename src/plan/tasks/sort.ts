export interface Sorted<T> {
  readonly ordered: readonly T[];
  /** The first few cycles. The edge that closes each was ignored. */
  readonly cycles: readonly (readonly T[])[];
}

const MAX_CYCLES = 5;

/**
 * Orders nodes so that each follows those that it needs, starting from the order given. It keeps its own stack, because
 * chains can be far deeper than the call stack.
 */
export function sortByNeeds<T>(nodes: readonly T[], needsOf: (node: T) => readonly T[]): Sorted<T> {
  const ordered: T[] = [];
  const cycles: T[][] = [];
  const done = new Map<T, boolean>();
  const stack: { node: T; needs: readonly T[]; next: number }[] = [];
  const finish = (node: T): void => {
    done.set(node, true);
    ordered.push(node);
  };
  const enter = (node: T): void => {
    const needs = needsOf(node);
    if (needs.length === 0) return finish(node);
    done.set(node, false);
    stack.push({ node, needs, next: 0 });
  };
  for (const root of nodes) {
    if (!done.has(root)) enter(root);
    for (let top = stack.at(-1); top !== undefined; top = stack.at(-1)) {
      const need = top.needs[top.next++];
      if (need === undefined) {
        finish(top.node);
        stack.pop();
      } else if (!done.has(need)) enter(need);
      else if (done.get(need) === false && cycles.length < MAX_CYCLES)
        cycles.push(stack.slice(stack.findLastIndex(({ node }) => node === need)).map(({ node }) => node));
    }
  }
  return { ordered, cycles };
}
