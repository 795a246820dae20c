// The long run. Each seed is independent of the others, so several processes can share the work.
import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { LawError, type Law, type PartName } from "kubeplan/testing";
import { batchOf, checkBatch, hasPods, WORLDS, type Batch, type Case } from "../test/property/batches.js";
import { featuresOf, pairTable, type Feature } from "../test/property/features.js";

const { values } = parseArgs({
  options: {
    schedules: { type: "string", default: "2000" },
    from: { type: "string", default: "1" },
    world: { type: "string", multiple: true, default: ["all", "pods", "plain"] },
    variations: { type: "string", default: "100" },
    law: { type: "string", multiple: true },
    parts: { type: "string" },
    faults: { type: "string" },
    replay: { type: "string" },
    mutant: { type: "string" },
    bail: { type: "boolean" },
  },
});
const [first = 0, wanted = 0, variations = 0] = [values.from, values.schedules, values.variations].map(Number);
if (![first, wanted, variations].every((each) => Number.isInteger(each) && each >= 0))
  throw new Error("--from, --schedules and --variations take whole numbers.");
const worlds = values.world.map((name) => {
  const world = WORLDS.find((each) => each === name);
  if (world === undefined) throw new Error(`There is no world "${name}". There are: ${WORLDS.join(", ")}.`);
  return world;
});
const [laws, parts] = [values.law as Law[] | undefined, values.parts?.split(",") as PartName[] | undefined];
const faults = values.faults?.split(",");

/** A variation of all parts takes several times as long as one of a few, so there are fewer by this factor. */
const ALL_PARTS_COST = 25;
/** Counting features takes time too. */
const COUNTED_EVERY = 4;

/** How many schedules of each sort have been played to their end. */
const played = new Map<string, number>();
const histories: Feature[][] = [];
/** How often each finding came up. Only its first case is shrunk, which takes far longer than finding it. */
const findings = new Map<string, number>();
const total = (): number => [...played.values()].reduce((sum, each) => sum + each, 0);
const findingOf = (law: string, detail: string): string =>
  `${law}: ${detail
    .split("\n")[0]
    ?.replaceAll(/\S*[\d/]\S*/g, "_")
    .slice(0, 100)}`;

async function play({ setup, schedules, sortOf }: Batch, source: string): Promise<void> {
  let [ended, met, isShrinking] = [0, new Set<string>(), false];
  try {
    await checkBatch(setup, schedules, {
      ...(laws && { laws }),
      isKnown: (law, detail) => {
        if (values.bail) stop(`${source} breaks ${law}: ${detail.split("\n")[0]}`);
        const finding = findingOf(law, detail);
        isShrinking ||= !findings.has(finding);
        return findings.has(finding) && met.add(finding).size > 0;
      },
      onHistory: (...history) => {
        if (isShrinking) return;
        const sort = met.size > 0 ? "that broke a law" : sortOf(ended);
        for (const finding of met) findings.set(finding, (findings.get(finding) ?? 0) + 1);
        if (met.size > 0) console.log(`${source}, schedule ${ended}, breaks again: ${[...met].join("; ")}`);
        else if (hasPods(setup.world) && ended % COUNTED_EVERY === 0) histories.push(featuresOf(...history));
        played.set(sort, (played.get(sort) ?? 0) + 1);
        [ended, met] = [ended + 1, new Set()];
      },
    });
  } catch (error) {
    process.exitCode = 1;
    if (!(error instanceof LawError)) return console.log(`${source} could not be played:`, error);
    const [, detail = ""] = error.message.split("\n");
    if (values.bail) stop(`${source} breaks ${error.law}: ${detail}`);
    findings.set(findingOf(error.law, detail), 1);
    const found: Case = { setup, schedule: error.schedule };
    console.log(`\n${source}: ${error.message.slice(0, error.message.lastIndexOf("\n"))}`);
    console.log(
      `To see it again, put this line in a file for --replay:\n${JSON.stringify({ mutant: values.mutant, ...found })}\n`,
    );
  }
}

function stop(verdict: string): never {
  console.log(verdict);
  process.exit(1);
}

function tally(): string {
  const { user, system } = process.cpuUsage();
  const sorts = [...played].map(([sort, count]) => `${count} ${sort}`).toSorted((a, b) => parseInt(a) - parseInt(b));
  return `${total()} schedules in ${Math.round((user + system) / 1e6)} s of CPU: ${sorts.join(", ")}`;
}

if (values.replay === undefined) {
  for (let seed = first; total() < wanted && seed < first + wanted; seed++) {
    for (const world of worlds)
      await play(
        batchOf(world, seed, {
          parts,
          faults,
          variations: world === "all" ? Math.floor(variations / ALL_PARTS_COST) : variations,
        }),
        `seed ${seed} (${world})`,
      );
    if (seed % 5 === 0) console.log(`To seed ${seed}, ${tally()}`);
    if (seed % 50 === 0 && histories.length > 1) console.log(`\n${pairTable(histories)}\n`);
  }
  if (histories.length > 1) console.log(`\n${pairTable(histories)}\n`);
} else {
  for (const [index, line] of readFileSync(values.replay, "utf8").trim().split("\n").entries()) {
    const { setup, schedule } = JSON.parse(line) as Case;
    await play({ setup, schedules: [schedule], sortOf: () => "replayed" }, `line ${index + 1}`);
  }
}
for (const [finding, count] of findings) console.log(`Broken ${count} times: ${finding}`);
console.log(`${process.exitCode ? "Played" : "Every law holds over"} ${tally()}.`);
