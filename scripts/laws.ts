// The long run. docs/testing.md has its options. Each seed is independent, so several processes can share the work.
import { parseArgs } from "node:util";
import { LawError, type Law, type PartName, type Tally } from "kubeplan/testing";
import { BATCH, hostileHistory, plainBatch } from "../test/property/batches.js";
import { featuresOf, pairTable, type Feature } from "../test/property/features.js";
import { checkHostile } from "../test/property/hostile.js";
import { FIXED_FAULTS, OPEN_FAULTS, openFault } from "../test/property/open-faults.js";

const { values } = parseArgs({
  options: {
    schedules: { type: "string", default: "2000" },
    from: { type: "string", default: "1" },
    law: { type: "string", multiple: true },
    parts: { type: "string" },
    fault: { type: "string" },
    bail: { type: "boolean" },
    plain: { type: "boolean" },
    database: { type: "boolean" },
  },
});
const [first, count] = [Number(values.from), Number(values.schedules)];
if (!Number.isInteger(first) || !Number.isInteger(count) || count < 1)
  throw new Error("--from and --schedules take whole numbers.");

const total = { schedules: 0, passes: 0, requests: 0, compared: 0, broken: 0 };

/** Shrinking takes far longer than finding, and a mutant needs no story. */
function bail(verdict: string): never {
  console.log(verdict);
  process.exit(1);
}

async function record(check: Promise<Tally>, again: string): Promise<void> {
  try {
    const tally = await check;
    for (const key of ["schedules", "passes", "requests", "compared"] as const) total[key] += tally[key];
  } catch (error) {
    total.broken++;
    if (values.bail) bail(error instanceof LawError ? `${again} breaks ${error.law}` : String(error));
    const story = error instanceof LawError && error.message.slice(0, error.message.lastIndexOf("\n"));
    console.log(story ? `\n${story}\nAs data: ${JSON.stringify(error.schedule)}` : error);
    console.log(`To see it again: npm run laws -- ${again}\n`);
  }
}

function progress(seed: number): void {
  const { user, system } = process.cpuUsage();
  console.log(`seeds ${first}-${seed}: ${JSON.stringify(total)}, ${Math.round((user + system) / 1e6)} s of CPU`);
}

async function replay(name: string): Promise<void> {
  const faults = { ...OPEN_FAULTS, ...FIXED_FAULTS };
  const { law, says, example, mode } = faults[name] ?? {};
  if (!law || !says || !example)
    throw new Error(`There is no such fault. There are: ${Object.keys(faults).join(", ")}.`);
  const isKnown = (_: string, detail: string): boolean => !says.test(detail);
  await record(checkHostile({ mode, laws: [law], examples: [example], runs: 0, isKnown }), `--fault ${name}`);
  if (total.broken === 0) console.log(`Its example keeps the law ${law}.`);
}

async function plainRun(): Promise<void> {
  const flag = values.database ? "--database" : "--plain";
  for (let seed = first; seed < first + count / BATCH; seed++) {
    await record(plainBatch(seed, values.database === true), `${flag} --from ${seed} --schedules 1`);
    progress(seed);
  }
}

async function hostileRun(): Promise<void> {
  const histories: Feature[][] = [];
  const met = new Map<string, number>();
  const laws = values.law as Law[] | undefined;
  const parts = values.parts?.split(",") as PartName[] | undefined;
  const chosen = [...(laws ?? []).map((law) => ` --law ${law}`), parts ? ` --parts ${values.parts}` : ""].join("");
  for (let seed = first; seed < first + count; seed++) {
    const { schedule, ...driver } = hostileHistory(seed, parts);
    const open = new Set<string | undefined>();
    let features: Feature[] | undefined;
    const check = checkHostile({
      ...driver,
      parts,
      ...(laws && { laws }),
      examples: [schedule],
      runs: 0,
      seed,
      isKnown: (...broken) => {
        const name = openFault(...broken);
        open.add(name);
        if (name === undefined && values.bail) bail(`history ${seed} breaks ${broken[0]}`);
        return name !== undefined;
      },
      onHistory: (...played) => void (features ??= featuresOf(...played)),
    });
    const broken = total.broken;
    await record(check, `--from ${seed} --schedules 1${chosen}`);
    if (features && total.broken === broken) histories.push(features);
    for (const name of open) if (name) met.set(name, (met.get(name) ?? 0) + 1);
    if ((seed - first + 1) % BATCH === 0 || seed === first + count - 1) progress(seed);
  }
  if (histories.length > 1) console.log(`\n${pairTable(histories)}`);
  for (const [name, times] of met) console.log(`The open fault ${name} was met in ${times} of ${count} histories.`);
}

await (values.fault ? replay(values.fault) : values.plain || values.database ? plainRun() : hostileRun());
// Some histories leave a handle open, which would keep the process for minutes.
process.exit(total.broken === 0 ? 0 : 1);
