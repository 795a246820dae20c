// One file of plain JavaScript starts sooner than the sources do under tsx, and later edits to them cannot reach it.
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build, type Plugin } from "esbuild";
import type { Mutation } from "./mutation.js";

export const ROOT = fileURLToPath(new URL("..", import.meta.url));

/** Planning makes much short-lived garbage, which a larger young generation collects less often. */
export const NODE_FLAGS = ["--max-semi-space-size=64"];

/** The sources of a mutant, with the edit made as they are read. */
function mutating({ file, from, to }: Mutation): Plugin {
  return {
    name: "mutation",
    setup: (builder) =>
      builder.onLoad({ filter: new RegExp(`/src/${file}$`) }, ({ path }) => ({
        contents: readFileSync(path, "utf8").replace(from, to),
        loader: "ts",
      })),
  };
}

/** Writes the long run to `outfile`. */
export async function bundleLongRun(outfile: string, mutation?: Mutation): Promise<void> {
  await build({
    absWorkingDir: ROOT,
    entryPoints: ["scripts/long-run.ts"],
    tsconfig: "tsconfig.dev.json",
    bundle: true,
    platform: "node",
    outfile,
    format: "esm",
    // Some dependencies are CommonJS.
    banner: { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' },
    plugins: mutation ? [mutating(mutation)] : [],
    logLevel: "error",
  });
}
