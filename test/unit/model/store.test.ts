import fc from "fast-check";
import { expect, it } from "vitest";
import { identityOf } from "../../../src/model/ref.js";
import { Store, Tables, type Edit } from "../../../src/snapshot/store.js";
import { configMap } from "../../support/manifests.js";
import { PART_OF } from "../../support/world.js";

const object = (name: number, set: number) => configMap(`c${name}`, {}, { labels: { [PART_OF]: `set-${set}` } });
const byName = (objects: any[]) => objects.toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name));

it("keeps every version as it was, whichever is edited or read next", () => {
  const change = fc.tuple(fc.nat(5), fc.option(fc.nat(1)));
  const history = fc.array(fc.record({ from: fc.nat(), changes: fc.array(change, { maxLength: 400, size: "max" }) }), {
    maxLength: 12,
  });
  const property = fc.property(history, (steps) => {
    const versions = [{ store: new Store(new Tables()), model: new Map<number, any>() }];
    for (const { from, changes } of steps) {
      const base = versions[from % versions.length]!;
      const model = new Map(base.model);
      const edits = changes.map(([name, set]): Edit => [
        identityOf(object(name, 0)),
        model.set(name, set === null ? undefined : object(name, set)).get(name),
      ]);
      versions.push({ store: base.store.with(edits), model });
    }
    for (const { store, model } of [...versions, ...versions.toReversed()]) {
      const expected = byName([...model.values()].filter(Boolean));
      expect(byName(store.all())).toEqual(expected);
      expect(byName(store.labelled("set-1"))).toEqual(
        expected.filter(({ metadata }) => metadata.labels[PART_OF] === "set-1"),
      );
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
