export interface Sorted<T> {
  readonly ordered: readonly T[];
  /** The first few cycles. The edge that closes each was ignored. */
  readonly cycles: readonly (readonly T[])[];
}

const MAX_CYCLES = 5;
const [UNSEEN, ENTERED, FINISHED] = [0, 1, 2];

/**
 * Orders nodes so that each follows those that it needs, starting from the order given. Every `index` is below `count`.
 * It keeps its own stack, because chains can be far deeper than the call stack.
 */
export function sortByNeeds<T extends { readonly index: number }>(
  nodes: readonly T[],
  count: number,
  needsOf: (node: T) => readonly T[],
): Sorted<T> {
  const ordered: T[] = [];
  const cycles: T[][] = [];
  const states = new Uint8Array(count);
  const stack: { node: T; needs: readonly T[]; next: number }[] = [];
  const finish = (node: T): void => {
    states[node.index] = FINISHED;
    ordered.push(node);
  };
  const enter = (node: T): void => {
    const needs = needsOf(node);
    if (needs.length === 0) return finish(node);
    states[node.index] = ENTERED;
    stack.push({ node, needs, next: 0 });
  };
  for (const root of nodes) {
    if (states[root.index] === UNSEEN) enter(root);
    for (let top = stack.at(-1); top !== undefined; top = stack.at(-1)) {
      const need = top.needs[top.next++];
      if (need === undefined) {
        finish(top.node);
        stack.pop();
      } else if (states[need.index] === UNSEEN) enter(need);
      else if (states[need.index] === ENTERED && cycles.length < MAX_CYCLES)
        cycles.push(stack.slice(stack.findLastIndex(({ node }) => node === need)).map(({ node }) => node));
    }
  }
  return { ordered, cycles };
}
