// The package as its users get it: installed outside the checkout, from a tarball and from a git URL.
import { spawnSync, type SpawnSyncReturns } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { runInNewContext } from "node:vm";
import { build } from "esbuild";
import { publint } from "publint";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { followTutorial } from "./tutorial.js";

const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url));
const CONSUMER = fileURLToPath(new URL("consumer", import.meta.url));
const { version, devDependencies } = JSON.parse(readFileSync(join(CHECKOUT, "package.json"), "utf8")) as {
  version: string;
  devDependencies: Record<string, string>;
};

const scratch = mkdtempSync(join(tmpdir(), "kubeplan-package-"));
const repository = join(scratch, "repository");
const tarball = join(scratch, `kubeplan-${version}.tgz`);

function attempt(cwd: string, program: string, ...args: string[]): SpawnSyncReturns<string> {
  return spawnSync(program, args, { cwd, encoding: "utf8" });
}

function run(cwd: string, program: string, ...args: string[]): string {
  const { status, stdout, stderr, error } = attempt(cwd, program, ...args);
  if (status !== 0) throw new Error(`${program} ${args.join(" ")} failed:\n${stdout}${stderr}`, { cause: error });
  return stdout;
}

const npm = (cwd: string, ...args: string[]): string => run(cwd, "npm", ...args, "--prefer-offline", "--no-audit");

// A copy of the working tree, so that uncommitted work is tested and the checkout's own dist is left alone.
beforeAll(() => {
  const files = run(CHECKOUT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files.filter((name) => name !== "" && existsSync(join(CHECKOUT, name)))) {
    cpSync(join(CHECKOUT, file), join(repository, file));
  }
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  run(repository, "git", "init", "--quiet");
  run(repository, "git", "add", ".");
  run(repository, "git", ...author, "commit", "--quiet", "--message", "Snapshot");
  npm(repository, "ci", "--ignore-scripts");
  mkdirSync(join(repository, "dist"));
  writeFileSync(join(repository, "dist/stale.js"), "");
  npm(repository, "pack", "--pack-destination", scratch);
});

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test("publint has nothing to say", async () => {
  const { messages } = await publint({ pack: { tarball: new Uint8Array(readFileSync(tarball)).buffer }, strict: true });
  expect(messages).toEqual([]);
});

describe.each([
  ["tarball", tarball],
  ["git", `git+${pathToFileURL(repository).href}`],
])("installed from %s", (name, source) => {
  const project = join(scratch, name);
  const kubeplan = (...args: string[]) => attempt(project, join(project, "node_modules/.bin/kubeplan"), ...args);

  beforeAll(() => {
    cpSync(CONSUMER, project, { recursive: true });
    writeFileSync(join(project, "package.json"), JSON.stringify({ private: true, type: "module" }));
    npm(project, "install", source, `@types/node@${devDependencies["@types/node"]}`);
  });

  test("the tutorial works as it is written", { timeout: 600_000 }, () =>
    followTutorial(`${project}-tutorial`, source),
  );

  test("it holds a fresh build and no sources", () => {
    const installed = join(project, "node_modules/kubeplan");
    expect(readdirSync(installed)).not.toContain("src");
    expect(readdirSync(join(installed, "dist"))).not.toContain("stale.js");
  });

  test("every entry point type-checks under nodenext, and works", () => {
    const flags = ["--strict", "--module", "nodenext", "--target", "es2023", "--types", "node", "--outDir", "out"];
    run(project, join(CHECKOUT, "node_modules/.bin/tsc"), ...flags, "preview.ts", "controller.ts");
    const [preview, outcomes] = JSON.parse(run(project, process.execPath, "out/controller.js")) as [string, string[]];
    expect(preview).toMatch(/create +ConfigMap default\/settings[^]*No changes/);
    expect(outcomes).toEqual([expect.stringContaining("Converged after"), "Converged with no writes."]);
  });

  test("the command plans, and then has nothing to do", () => {
    const args = ["plan", "settings.yaml", "--owner", "demo"];
    expect(kubeplan("--version").stdout).toBe(`${version}\n`);
    expect(kubeplan(...args, "--save-snapshot", "after.json")).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/create +ConfigMap default\/settings/),
    });
    expect(kubeplan(...args, "--snapshot", "after.json")).toMatchObject({ status: 0, stderr: "" });
  });

  test("the main entry bundles for a browser, and plans without Node's globals", async () => {
    const { outputFiles } = await build({
      entryPoints: [join(project, "preview.ts")],
      bundle: true,
      platform: "browser",
      globalName: "bundle",
      write: false,
    });
    const browser = { TextEncoder, TextDecoder, atob, btoa };
    const text: unknown = runInNewContext(`${outputFiles[0]?.text}; bundle.preview()`, browser);
    expect(text).toMatch(/create +ConfigMap default\/settings[^]*No changes/);
  });
});
