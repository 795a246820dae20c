import { sharePages } from "./harness/shared-pages.js";
import { Command, InvalidArgumentError, Option } from "commander";
import { against } from "./harness/against-commit.js";
import { isolated } from "./harness/isolate.js";
import { TARGET_SIZE, type Row, type Settings } from "./harness/measure.js";
import { MEASURES, PEERS } from "./measures/index.js";
import { machine, refreshDocs } from "./report/docs.js";
import { cellsOf, meets, table, type Result } from "./report/table.js";
import { SMALLEST_MIX } from "./workloads/mix.js";

interface Flags {
  readonly only?: readonly string[];
  readonly size: number;
  readonly repetitions?: number;
  readonly quick?: true;
  readonly profile?: true;
  readonly json?: true;
  readonly docs?: true;
  readonly against?: string;
  readonly pairs: number;
}

function wholeNumberFrom(least: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} up.`);
  };
}

const flags = new Command("npm run bench --")
  .addOption(new Option("--only <name...>", "take only these measures").choices([...MEASURES.keys()]))
  .option(
    "--size <objects>",
    "scale the workloads; targets are judged only at the default",
    wholeNumberFrom(SMALLEST_MIX),
    TARGET_SIZE,
  )
  .option(
    "--repetitions <count>",
    "timed runs behind each median (default: 5, or 1 with --against)",
    wholeNumberFrom(1),
  )
  .addOption(
    new Option("--quick", "check the plans at a small size, not the times").conflicts(["size", "repetitions", "json"]),
  )
  .option("--profile", "profile each measured call, and print where its time goes")
  .option("--json", "print JSON instead of the table")
  .addOption(new Option("--docs", "refresh the figures and the plot under docs").conflicts(["quick", "size"]))
  .addOption(
    new Option("--against <commit>", "compare the working tree with a commit").conflicts(["quick", "json", "profile"]),
  )
  .option("--pairs <count>", "with --against, the pairs of runs behind each ratio", wholeNumberFrom(1), 5)
  .parse()
  .opts<Flags>();

const settings: Settings = {
  quick: flags.quick === true,
  profile: flags.profile === true,
  size: flags.quick ? SMALLEST_MIX : flags.size,
  repetitions: flags.repetitions ?? (flags.quick || flags.against !== undefined ? 1 : 5),
};

const names = flags.only ?? [...MEASURES.keys()].filter((name) => !(flags.quick && PEERS.includes(name)));

/** The rows of each measure that did not fail. */
async function measureEach(): Promise<ReadonlyMap<string, readonly Row[]>> {
  const measured = new Map<string, readonly Row[]>();
  for (const [index, name] of names.entries()) {
    console.error(`[${index + 1}/${names.length}, ${Math.round(process.uptime())} s] ${name}`);
    const rows = await (flags.quick ? MEASURES.get(name)?.(settings, name) : isolated(name, settings));
    if (rows !== undefined) measured.set(name, rows);
  }
  return measured;
}

sharePages();
const measured = await (flags.against === undefined
  ? measureEach()
  : against(flags.against, names, settings, flags.pairs));
const failed = names.filter((name) => !measured.has(name));
const results = [...measured].flatMap(([name, rows]) =>
  rows.map((row): Result => ({ name, ...row, met: settings.size === TARGET_SIZE ? meets(row) : undefined })),
);

if (flags.json) console.log(JSON.stringify({ machine: machine(), settings, results, failed }, undefined, 2));
else if (!flags.quick) console.log(table(results.map(cellsOf)));
else if (failed.length === 0) console.log("Every plan is right.");

if (failed.length > 0) {
  console.error(`Failed: ${failed.join(", ")}`);
  process.exitCode = 1;
} else if (flags.docs) await refreshDocs(results, [...MEASURES.keys()]);
