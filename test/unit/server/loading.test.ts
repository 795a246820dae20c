// The libraries for protobuf, CEL and RE2 are large, so only those who need them load them.
import { build } from "esbuild";
import { expect, test } from "vitest";

const ROOT = new URL("../../..", import.meta.url).pathname;

/** The packages that importing an entry loads at once. */
async function loadedBy(entry: string): Promise<string[]> {
  const options = { absWorkingDir: ROOT, bundle: true, write: false, metafile: true, packages: "external" } as const;
  const { inputs } = (await build({ ...options, entryPoints: [entry], platform: "node", format: "esm" })).metafile;
  const reached = new Set([entry]);
  for (const file of reached)
    for (const { path, kind } of inputs[file]?.imports ?? []) if (kind !== "dynamic-import") reached.add(path);
  return ["protobufjs/light.js", "@marcbachmann/cel-js", "re2js"].filter((name) => reached.has(name));
}

test.for<[string, string[]]>([
  ["src/index.ts", []],
  ["src/run/index.ts", []],
  ["src/controller/index.ts", []],
  ["src/cli/main.ts", []],
  ["src/testing/server/index.ts", ["@marcbachmann/cel-js", "re2js"]],
  ["src/testing/server/protobuf/codec.ts", ["protobufjs/light.js"]],
])("%s loads %j", async ([entry, expected]) => {
  expect(await loadedBy(entry)).toEqual(expected);
});
