// Shows that the tests can fail: `npm run mutate -- [NAME...]` takes out one guard at a time, and expects a test to notice.
// With `--laws COUNT`, only generated inputs may notice, and no example. docs/laws.md says how.
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { bundleLongRun, NODE_FLAGS, ROOT } from "./bundle.js";
import { mutationsNamed } from "./load-mutations.js";
import type { Mutation } from "./mutation.js";

const { values, positionals } = parseArgs({ options: { laws: { type: "string" } }, allowPositionals: true });
const mutations = await mutationsNamed(positionals);
const copy = mkdtempSync(join(tmpdir(), "kubeplan-mutate-"));

const COPIED = ["src", "test", "examples", "package.json", "tsconfig.json", "tsconfig.dev.json", "vitest.config.ts"];
/** The laws that are properties of their own. They draw all their inputs, and have no example. */
const GENERATED_TESTS =
  /^(?:plans|(?:any-rule|turns|restore|last-spec|budget|lasting|kept|needed|owner-records|permissions)\.long)\.test$/;
const COUNTEREXAMPLES = readFileSync(join(ROOT, "scripts/counterexamples.jsonl"), "utf8").trim().split("\n");

interface Report {
  readonly testResults: readonly {
    readonly assertionResults: readonly { readonly fullName: string; readonly failureMessages: readonly string[] }[];
  }[];
}

/** The first test that fails, with the first line of why. A copy that does not even load has no failed test. */
function firstFailure(file: string, test: string): string | undefined {
  const report = join(copy, "report.json");
  rmSync(report, { force: true });
  const flags = ["--project=!cluster", "--bail=1", "--maxWorkers=1", "--reporter=json"];
  // All files but one are the same from run to run.
  flags.push("--experimental.fsModuleCache", `--experimental.fsModuleCachePath=${join(copy, "cache")}`);
  const command = ["node_modules/vitest/vitest.mjs", "run", ...flags, `--outputFile=${report}`, "-t", test, file];
  spawnSync(process.execPath, command, { cwd: copy });
  const { testResults } = JSON.parse(readFileSync(report, "utf8")) as Report;
  const failed = testResults.flatMap((each) => each.assertionResults).find((each) => each.failureMessages.length > 0);
  return failed && `${failed.fullName}: ${failed.failureMessages[0]?.split("\n")[0]}`;
}

function failureOfTest({ file, from, to, caughtBy }: Mutation): string | undefined {
  const path = join(copy, "src", file);
  const original = readFileSync(path, "utf8");
  writeFileSync(path, original.replace(from, to));
  const failure = firstFailure(...caughtBy);
  writeFileSync(path, original);
  return failure;
}

/** The first law that these histories break, or else as many random schedules as `--laws` says. */
async function firstBrokenLaw(histories: readonly string[], mutation?: Mutation): Promise<string | undefined> {
  const [program, recorded] = [join(copy, "long-run.mjs"), join(copy, "histories.jsonl")];
  const run = (...flags: string[]): string | undefined => {
    const command = [...NODE_FLAGS, program, "--bail", ...flags];
    const { status, stdout, stderr } = spawnSync(process.execPath, command, { encoding: "utf8" });
    const verdict = / breaks (.*)\n$/.exec(stdout)?.[1];
    if (status !== 0 && verdict === undefined) throw new Error(`The long run crashed: ${stdout}${stderr}`);
    return verdict;
  };
  const count = values.laws ?? "0";
  if (histories.length === 0 && count === "0") return undefined;
  await bundleLongRun(program, mutation);
  writeFileSync(recorded, histories.join("\n"));
  return (
    (histories.length > 0 ? run("--replay", recorded) : undefined) ??
    (count === "0" ? undefined : run("--schedules", count))
  );
}

const historiesOf = (name: string): string[] =>
  COUNTEREXAMPLES.filter((line) => line.startsWith(`{"mutant":"${name}"`));
const usesTest = ([name, { caughtBy }]: [string, Mutation]): boolean =>
  values.laws === undefined || (GENERATED_TESTS.test(caughtBy[0]) && historiesOf(name).length === 0);

/** A check that fails anyway would seem to catch everything. */
async function checkUnmutated(): Promise<void> {
  const broken = values.laws && (await firstBrokenLaw(mutations.flatMap(([name]) => historiesOf(name))));
  if (broken) throw new Error(`With no mutation, a history breaks ${broken}`);
  const used = mutations.filter(usesTest).map(([, { caughtBy }]) => caughtBy);
  for (const file of new Set(used.map(([each]) => each))) {
    const failure = firstFailure(file, used.flatMap(([each, test]) => (each === file ? test : [])).join("|"));
    if (failure !== undefined) throw new Error(`With no mutation, this fails: ${failure}`);
  }
}

try {
  for (const each of COPIED) cpSync(join(ROOT, each), join(copy, each), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  await checkUnmutated();
  const caught = { tests: 0, histories: 0 };
  for (const entry of mutations) {
    const [name, mutation] = entry;
    const by = usesTest(entry) ? "tests" : "histories";
    const isStale = !readFileSync(join(ROOT, "src", mutation.file), "utf8").includes(mutation.from);
    const failure = isStale
      ? undefined
      : by === "tests"
        ? failureOfTest(mutation)
        : await firstBrokenLaw(historiesOf(name), mutation);
    const unharmed = by === "tests" ? `"${mutation.caughtBy[1]}" still passes` : "every law holds";
    const why = failure ?? (isStale ? `src/${mutation.file} no longer holds: ${mutation.from}` : unharmed);
    console.log(`${failure === undefined ? "SURVIVED" : "caught  "} ${name}: ${why}`);
    if (failure !== undefined) caught[by]++;
  }
  const total = caught.tests + caught.histories;
  if (values.laws === undefined) console.log(`The tests catch ${total} of ${mutations.length}.`);
  else
    console.log(
      `The laws alone catch ${total} of ${mutations.length}: ${caught.histories} in histories, and ${caught.tests} in other properties.`,
    );
  if (total < mutations.length * (values.laws === undefined ? 1 : 0.9)) process.exitCode = 1;
} finally {
  rmSync(copy, { recursive: true, force: true });
}
