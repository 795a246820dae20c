// The API versions that are newer than the server from which the table of kinds is made.
import { permissions } from "kubeplan";
import { expect, it } from "vitest";
import { LATER_KINDS, LATER_STRUCTS } from "../../../src/model/kinds/later.js";
import { KINDS, STRUCTS } from "../../../src/model/kinds/table.generated.js";
import { configMap, inNamespace } from "../../support/manifests.js";

const rows = Object.entries(LATER_KINDS).flatMap(([kind, versions]) => versions.map((row) => [kind, ...row] as const));

it.each(rows)("gives the rights for %s in %s without a cluster", (kind, apiVersion, plural) => {
  const owner = inNamespace("default", configMap("owner"));
  const granted = permissions({ manager: "m", owner, objects: [{ apiVersion, kind, metadata: { name: "a" } }] });
  expect(JSON.stringify((granted as any).right)).toContain(`"${plural}"`);
});

it("repeats nothing of the generated table, and names only structs that one of the two has", () => {
  expect(rows.filter(([kind, apiVersion]) => KINDS[kind]?.some(([each]) => each === apiVersion))).toEqual([]);
  expect(Object.keys(LATER_STRUCTS).filter((name) => name in STRUCTS)).toEqual([]);
  const types = [...Object.values(LATER_STRUCTS), ...rows.map((row) => `:${row[5]}`)].join(" ");
  const named = [...types.matchAll(/:[[{]*([A-Z]\w*)/g)].map(([, name]) => name!);
  expect(named.filter((name) => !(name in STRUCTS || name in LATER_STRUCTS))).toEqual([]);
});
