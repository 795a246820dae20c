// Keeps the manual true: its snippets compile and run, its links lead somewhere, and it lists every code and export.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import * as core from "kubeplan";
import * as controller from "kubeplan/controller";
import * as operator from "kubeplan/operator";
import * as runner from "kubeplan/run";
import * as testing from "kubeplan/testing";
import { afterAll, expect, it } from "vitest";
import { HOLDS, NOTES } from "../../src/model/problem.js";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const SCRATCH = join(ROOT, `.snippets-${process.pid}`);
afterAll(() => rmSync(SCRATCH, { recursive: true, force: true }));

const read = (path: string): string => readFileSync(join(ROOT, path), "utf8");
const filesIn = (folder: string, ending: string): string[] =>
  readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" }).flatMap((name) =>
    name.endsWith(ending) ? join(folder, name) : [],
  );
const TUTORIAL = join("docs", "tutorial.md");
const PAGES = ["README.md", ...filesIn("docs", ".md"), ...filesIn("examples", ".md")];
const blocks = (page: string, language: string): string[] =>
  [...read(page).matchAll(new RegExp(`^\`\`\`${language}\\n(.*?)^\`\`\`$`, "gms"))].map((match) => match[1]!);
const squeezed = (code: string): string => code.replaceAll(/\s+/g, " ").trim();

it("has snippets that compile and run", { timeout: 180_000 }, async () => {
  // A block is an excerpt of tested code, or a module of its own, or goes on from the block before it.
  const tested = [...filesIn("examples", ".ts"), ...filesIn("test", ".ts")].map((file) => squeezed(read(file)));
  const modules = new Map<string, string>();
  for (const page of PAGES.filter((each) => each !== TUTORIAL)) {
    let file = "";
    for (const [index, code] of blocks(page, "ts").entries()) {
      if (tested.some((source) => source.includes(squeezed(code)))) continue;
      if (file === "" || code.startsWith("import ")) file = join(SCRATCH, `${page.replaceAll(/\W/g, "-")}-${index}.ts`);
      modules.set(file, (modules.get(file) ?? "") + code);
    }
  }
  mkdirSync(SCRATCH);
  for (const [file, code] of modules) writeFileSync(file, code);
  // These are only compiled here. test/package runs them.
  for (const code of blocks(TUTORIAL, "ts")) writeFileSync(join(SCRATCH, /^\/\/ (\S+)/.exec(code)![1]!), code);
  writeFileSync(
    join(SCRATCH, "tsconfig.json"),
    JSON.stringify({ extends: "../tsconfig.json", compilerOptions: { noUnusedLocals: false }, include: ["*.ts"] }),
  );
  const compiled = spawnSync(process.execPath, [join(ROOT, "node_modules/typescript/bin/tsc"), "-p", SCRATCH], {
    encoding: "utf8",
  });
  expect([compiled.status, compiled.stdout]).toEqual([0, ""]);
  expect(modules.size).toBeGreaterThan(3);
  for (const file of modules.keys()) await import(file);
});

it("shows a plan that the example really prints, followed by an empty one", { timeout: 180_000 }, () => {
  const output = execFileSync(process.execPath, ["--import", "tsx", "examples/quick-start.ts"], {
    cwd: ROOT,
    encoding: "utf8",
  });
  expect(output).toContain(blocks("README.md", "text")[0]);
  expect(output.trim().split("\n").at(-1)).toMatch(/^No changes/);
});

it.each(PAGES)("%s links only to what exists", (page) => {
  const targets = [...read(page).matchAll(/\]\((?!https?:)([^)#]+)/g)].map((match) =>
    join(ROOT, dirname(page), match[1]!),
  );
  expect(targets.filter((target) => !existsSync(target))).toEqual([]);
});

it("lists every problem code with its outcome, cause and remedy", () => {
  const rows = [...read("docs/problems.md").matchAll(/^\| `([\w-]+)` +\| (\w+) +\| [^|]*\w[^|]*\| [^|]*\w[^|]*\|$/gm)];
  expect(Object.fromEntries(rows.map(([, code, state]) => [code, state]))).toEqual({
    ...HOLDS,
    ...Object.fromEntries(NOTES.map((code) => [code, "note"])),
  });
});

it("mentions every export", () => {
  const manual = PAGES.map(read).join("\n");
  expect(
    Object.keys({ ...core, ...runner, ...controller, ...operator, ...testing }).filter(
      (name) => !new RegExp(`\\b${name}\\b`).test(manual),
    ),
  ).toEqual([]);
});
