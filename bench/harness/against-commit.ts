// The working tree's library beside a commit's. Runs come in pairs, so that a change in the machine's load falls on both.
import { buildCommit, buildWorkingTree } from "./builds.js";
import { table } from "../report/table.js";
import { median } from "./clock.js";
import { startWorker } from "./isolate.js";
import { rounded, type Row, type Settings } from "./measure.js";

type Side = "before" | "after";
type Runs = Record<Side, (readonly Row[])[]>;

async function inPairs(
  name: string,
  settings: Settings,
  pairs: number,
  builds: Record<Side, string>,
): Promise<Runs | undefined> {
  const runs: Runs = { before: [], after: [] };
  const workers = {
    before: startWorker(name, settings, builds.before),
    after: startWorker(name, settings, builds.after),
  };
  try {
    for (let pair = 0; pair < pairs; pair++) {
      console.error(`[${Math.round(process.uptime())} s] ${name}, pair ${pair + 1} of ${pairs}`);
      const order: Side[] = pair % 2 === 0 ? ["after", "before"] : ["before", "after"];
      for (const side of order) {
        const rows = await workers[side].measure();
        if (rows === undefined) return undefined;
        runs[side].push(rows);
      }
    }
    return runs;
  } finally {
    await Promise.all([workers.before.stop(), workers.after.stop()]);
  }
}

function cellsOf({ measure, spent, detail }: Row, index: number, runs: Runs): string[] {
  if (spent === undefined) return [measure, "", "", `not measured: ${detail}`, "", ""];
  const amounts = (side: Side): number[] => runs[side].map((rows) => rows[index]?.spent?.amount ?? NaN);
  const [before, after] = [amounts("before"), amounts("after")];
  const ratios = after.map((amount, pair) => amount / (before[pair] ?? NaN));
  return [
    measure,
    ...[before, after].map((each) => `${rounded(median(each))} ${spent.unit}`),
    median(ratios).toFixed(2),
    `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`,
    (Math.min(...after) / Math.min(...before)).toFixed(2),
  ];
}

/** Of the working tree's runs of one row, that with the median figure. */
function middleRow(index: number, { after }: Runs): Row {
  const rows = after
    .map((each) => each[index] as Row)
    .toSorted((left, right) => (left.value ?? 0) - (right.value ?? 0));
  return rows[rows.length >> 1] as Row;
}

/** Prints the table. Returns the working tree's rows for each measure that did not fail. */
export async function against(
  commit: string,
  names: readonly string[],
  settings: Settings,
  pairs: number,
): Promise<ReadonlyMap<string, readonly Row[]>> {
  const builds = { before: buildCommit(commit), after: buildWorkingTree() };
  const body: string[][] = [];
  const measured = new Map<string, Row[]>();
  for (const name of names) {
    const runs = await inPairs(name, settings, pairs, builds);
    const [rows] = runs?.after ?? [];
    if (runs === undefined || rows === undefined) continue;
    body.push(...rows.map((row, index) => [name, ...cellsOf(row, index, runs)]));
    measured.set(
      name,
      rows.map((_, index) => middleRow(index, runs)),
    );
  }
  console.log(table(body, ["Name", "Measure", commit, "Working tree", "Ratio", "Range", "Of minima"]));
  return measured;
}
