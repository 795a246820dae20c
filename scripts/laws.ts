// `npm run laws`: bundles long-run.ts and runs it. docs/laws.md has the options.
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { bundleLongRun, NODE_FLAGS } from "./bundle.js";
import { mutationsNamed } from "./load-mutations.js";

const { values } = parseArgs({ options: { mutant: { type: "string" } }, strict: false });
const folder = mkdtempSync(join(tmpdir(), "kubeplan-laws-"));
try {
  const program = join(folder, "long-run.mjs");
  const [mutant] = typeof values.mutant === "string" ? await mutationsNamed([values.mutant]) : [];
  await bundleLongRun(program, mutant?.[1]);
  const { status } = spawnSync(process.execPath, [...NODE_FLAGS, program, ...process.argv.slice(2)], {
    stdio: "inherit",
  });
  process.exitCode = status ?? 1;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
