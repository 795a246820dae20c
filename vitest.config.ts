import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const source = (path: string): string => fileURLToPath(new URL(`src/${path}`, import.meta.url));

const LONG = "test/**/*.long.test.ts";

export default defineConfig({
  resolve: {
    alias: [
      { find: /^kubeplan$/, replacement: source("index.ts") },
      { find: /^kubeplan\/(run|controller|operator|testing|testing\/server)$/, replacement: source("$1/index.ts") },
    ],
  },
  test: {
    // The default puts a proxy in front of every call into fp-ts and io-ts.
    deps: { interopDefault: false },
    // A simulated cluster makes much short-lived garbage.
    execArgv: ["--max-semi-space-size=64"],
    projects: [
      // The quick tests mock no module, so they can share one load of the library.
      {
        extends: true,
        test: {
          name: "unit",
          include: ["test/unit/**/*.test.ts"],
          exclude: [LONG],
          isolate: false,
          testTimeout: 30_000,
        },
      },
      {
        extends: true,
        test: {
          name: "property",
          include: ["test/property/**/*.test.ts"],
          exclude: [LONG],
          isolate: false,
          testTimeout: 180_000,
        },
      },
      { extends: true, test: { name: "long", include: [LONG], testTimeout: 600_000 } },
      {
        extends: true,
        test: { name: "cluster", include: ["test/cluster/**/*.test.ts"], testTimeout: 180_000, hookTimeout: 180_000 },
      },
      {
        extends: true,
        test: { name: "package", include: ["test/package/**/*.test.ts"], testTimeout: 120_000, hookTimeout: 600_000 },
      },
    ],
  },
});
