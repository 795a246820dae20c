// Shows that the laws can fail: `npm run mutate -- [NAME...]` takes each guard out of a copy of the tree, and expects a
// test to notice. With `--laws COUNT`, only that many random histories may notice, and no example.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import type { Mutation, Mutations } from "./mutation.js";

const lists = readdirSync(new URL("mutations", import.meta.url)).map((file) => import(`./mutations/${file}`));
const MUTATIONS: Mutations = Object.assign({}, ...(await Promise.all(lists)).map((each) => each.MUTATIONS));

const { values, positionals } = parseArgs({ options: { laws: { type: "string" } }, allowPositionals: true });

const root = fileURLToPath(new URL("..", import.meta.url));
const copy = mkdtempSync(join(tmpdir(), "kubeplan-mutate-"));

interface Report {
  readonly testResults: readonly {
    readonly assertionResults: readonly { readonly fullName: string; readonly failureMessages: readonly string[] }[];
  }[];
}

/** The first test that fails, with the first line of why. A copy that does not even load has no failed test. */
function firstFailure(file: string, test: string): string | undefined {
  const report = join(copy, "report.json");
  rmSync(report, { force: true });
  const flags = [
    "--project=property",
    "--project=unit",
    "--bail=1",
    "--maxWorkers=1",
    "--reporter=json",
    `--outputFile=${report}`,
  ];
  spawnSync(process.execPath, ["node_modules/vitest/vitest.mjs", "run", ...flags, "-t", test, file], { cwd: copy });
  const { testResults } = JSON.parse(readFileSync(report, "utf8")) as Report;
  const failed = testResults.flatMap((each) => each.assertionResults).find((each) => each.failureMessages.length > 0);
  return failed && `${failed.fullName}: ${failed.failureMessages[0]?.split("\n")[0]}`;
}

/** The first law that the long run breaks: in histories with pods and data, and then in as many without. */
function firstBrokenLaw(count: string): string | undefined {
  for (const flags of [[], ["--plain"]]) {
    const command = ["--import", "tsx", "scripts/laws.ts", "--bail", "--schedules", count, ...flags];
    const { status, stdout, stderr } = spawnSync(process.execPath, command, { cwd: copy, encoding: "utf8" });
    if (stderr !== "" && status !== 0) throw new Error(`The long run crashed: ${stderr}`);
    if (status !== 0) return stdout.trim().split("\n").at(-1);
  }
  return undefined;
}

function verdictOn({ file, from, to, caughtBy }: Mutation): { caught: boolean; why: string } {
  const path = join(copy, "src", file);
  const original = readFileSync(path, "utf8");
  if (!original.includes(from)) return { caught: false, why: `src/${file} no longer holds: ${from}` };
  writeFileSync(path, original.replace(from, to));
  const failure = values.laws === undefined ? firstFailure(...caughtBy) : firstBrokenLaw(values.laws);
  writeFileSync(path, original);
  return {
    caught: failure !== undefined,
    why: failure ?? (values.laws ? "every law holds" : `"${caughtBy[1]}" still passes`),
  };
}

try {
  const names = positionals.length > 0 ? positionals : Object.keys(MUTATIONS);
  const stray = names.find((name) => !Object.hasOwn(MUTATIONS, name));
  if (stray !== undefined) throw new Error(`There is no mutation ${stray}: ${Object.keys(MUTATIONS).join(", ")}.`);
  for (const each of [
    "src",
    "test",
    "examples",
    "scripts",
    "package.json",
    "tsconfig.json",
    "tsconfig.dev.json",
    "vitest.config.ts",
  ])
    cpSync(join(root, each), join(copy, each), { recursive: true });
  symlinkSync(join(root, "node_modules"), join(copy, "node_modules"));

  // A test that fails anyway would seem to catch everything.
  const broken = values.laws && firstBrokenLaw(values.laws);
  if (broken) throw new Error(`With no mutation, ${broken}.`);
  const used = values.laws ? [] : names.map((name) => MUTATIONS[name]!.caughtBy);
  for (const file of new Set(used.map(([each]) => each))) {
    const failure = firstFailure(file, used.flatMap(([each, test]) => (each === file ? test : [])).join("|"));
    if (failure !== undefined) throw new Error(`With no mutation, this fails: ${failure}`);
  }
  let survivors = 0;
  for (const name of names) {
    const { caught, why } = verdictOn(MUTATIONS[name]!);
    console.log(`${caught ? "caught  " : "SURVIVED"} ${name}: ${why}`);
    if (!caught) survivors++;
  }
  console.log(`${values.laws ? "The laws alone" : "The tests"} catch ${names.length - survivors} of ${names.length}.`);
  if (survivors > 0) process.exitCode = 1;
} finally {
  rmSync(copy, { recursive: true, force: true });
}
