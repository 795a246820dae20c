// Our persistent collections beside sorted-btree, whose `with` returns a new tree.
import btree from "sorted-btree";
import { identityOf, keyOf } from "../../src/model/ref.js";
import { insert, lookup, type SortedMap } from "../../src/model/sorted-map.js";
import { Store, Tables } from "../../src/snapshot/store.js";
import { count, rounded, type Measure, type Row } from "../harness/measure.js";
import { compareCalls } from "../harness/short-calls.js";
import { mixManifests } from "../workloads/mix.js";

const BTree = btree.default;
const compare = (left: string, right: string): number => (left < right ? -1 : left > right ? 1 : 0);

export const againstBTree: Measure = async (settings) => {
  const objects = mixManifests(settings.size);
  const entries = objects.map((object) => [identityOf(object), object] as const);
  const [keys, some] = [entries.map(([identity]) => keyOf(identity)), entries.slice(0, 1000)];
  const fillStore = (): Store => {
    const tables = new Tables();
    for (const [identity, object] of entries) tables.put(identity, object);
    return new Store(tables);
  };
  const fillTree = (): InstanceType<typeof BTree<string, unknown>> =>
    new BTree(
      entries.map(([identity, object]): [string, unknown] => [keyOf(identity), object]),
      compare,
    );
  let [store, tree] = [fillStore(), fillTree()];
  let map = keys.reduce<SortedMap<number>>((all, key) => insert(all, key, 0), undefined);
  const pairs: Record<string, readonly [() => unknown, () => unknown]> = {
    "Store, filled": [fillStore, fillTree],
    "Store, read": [
      () => entries.map(([identity]) => store.get(identity)),
      () => entries.map(([identity]) => tree.get(keyOf(identity))),
    ],
    "Store, edited": [
      () => some.map((edit) => (store = store.with([edit]))),
      () => some.map(([identity, object]) => (tree = tree.with(keyOf(identity), object, true))),
    ],
    "SortedMap, read": [() => keys.map((key) => lookup(map, key)), () => keys.map((key) => tree.get(key))],
    "SortedMap, edited": [
      () => keys.slice(0, 1000).map((key) => (map = insert(map, key, 1))),
      () => keys.slice(0, 1000).map((key) => (tree = tree.with(key, 1, true))),
    ],
  };
  return Object.entries(pairs).map(([what, [ours, theirs]]): Row => {
    const [own, other] = compareCalls(
      () => void ours(),
      () => void theirs(),
      { ...settings, repetitions: 2 },
    );
    return {
      measure: `sorted-btree against ${what}, ${count(settings.size)}`,
      value: other / own,
      unit: "× the time",
      detail: `${rounded(other)} ms against ${rounded(own)} ms`,
    };
  });
};
