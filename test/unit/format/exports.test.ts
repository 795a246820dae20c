// A released name has to keep working, so adding or removing one should be a decision.
import { readFileSync } from "node:fs";
import { expect, it } from "vitest";

function exportsOf(entry: string): string[] {
  const source = readFileSync(new URL(`../../../src/${entry}`, import.meta.url), "utf8");
  expect(source.match(/^export (?!(type )?\{)/gm), "an entry only re-exports by name").toBeNull();
  const lists = [...source.matchAll(/^export (type )?\{([^}]*)\}/gm)];
  return lists
    .flatMap(([, type = "", names]) =>
      names!.split(",").flatMap((name) => (name.trim() ? type + name.trim().replace(/^\w+ as /, "") : [])),
    )
    .toSorted();
}

it.each([
  "index.ts",
  "run/index.ts",
  "controller/index.ts",
  "operator/index.ts",
  "testing/index.ts",
  "testing/server/index.ts",
])("src/%s exports what it did", (entry) => {
  const pinned = JSON.parse(readFileSync(new URL("exports.json", import.meta.url), "utf8"));
  expect(exportsOf(entry)).toEqual(pinned[entry]);
});
