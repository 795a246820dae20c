// The long run: `npm run laws -- [--schedules 100000] [--from 1] [--database]`. Batches are numbered by seed and independent, so
// several processes can share the work, and `--from SEED --schedules 1` repeats one.
import { parseArgs } from "node:util";
import fc from "fast-check";
import type { KubeObject } from "kubeplan";
import { checkLaws, FAULTS, LawError, type LawOptions, type Schedule, schedules } from "kubeplan/testing";
import { PART_NAMES } from "../src/testing/arbitraries/blueprints.js";
import { DATABASE_FAULTS, databaseWorld } from "../test/property/database.js";
import { lawOptions, THEMES, type Subject } from "../test/property/subject.js";

const BATCH = 100;
/** A batch draws on a few blueprints, so that each one's fresh install is made once. */
const BLUEPRINTS = 6;
/** One schedule in this many is a whole life of up to four changes. The rest are one change with one troubled pass. */
const LONG_EVERY = 20;

const subjects: fc.Arbitrary<Subject> = fc.record({
  parts: fc
    .tuple(fc.constantFrom(...Object.values(THEMES)), fc.constantFrom(...PART_NAMES))
    .chain(([theme, guest]) =>
      fc.shuffledSubarray([...new Set([...theme, guest])], { minLength: 2, maxLength: Math.min(4, theme.length) }),
    ),
  kind: fc.constantFrom("App", "App", "Fleet", "ConfigMap"),
  mode: fc.constantFrom("caching", "caching", "caching", "reading"),
});

function draw<T>(arbitrary: fc.Arbitrary<T>, numRuns: number, seed: number): T[] {
  return fc.sample(arbitrary, { numRuns, seed, unbiased: true });
}

/** The first spec, installed, and then the last change that has faults. */
function shortened<Spec>(schedule: Schedule<Spec>): Schedule<Spec> {
  const [first, ...later] = schedule;
  const troubled = later.findLast(({ passes }) => passes.length > 0);
  if (troubled === undefined) return [{ ...first!, passes: first!.passes.slice(0, 1) }];
  return [
    { ...first!, passes: [], recovers: true },
    { ...troubled, passes: troubled.passes.slice(0, 1) },
  ];
}

function batch(seed: number): Promise<void> {
  const subject = draw(subjects, 1, seed)[0]!;
  return values.database
    ? play({ ...databaseWorld(subject.mode), faults: DATABASE_FAULTS }, subject.mode, seed)
    : play(lawOptions(subject), subject, seed);
}

async function play<Spec, Owner extends KubeObject>(
  options: LawOptions<Spec, Owner>,
  subject: unknown,
  seed: number,
): Promise<void> {
  const specs = fc.constantFrom(...draw(options.specs, BLUEPRINTS, seed));
  const hasFaults = (schedule: Schedule<Spec>): boolean => schedule.some(({ passes }) => passes.length > 0);
  const drawn = draw(
    schedules(specs, options.faults ?? FAULTS, Object.keys(options.events ?? {})).filter(hasFaults),
    BATCH,
    seed,
  );
  const examples = drawn.map((schedule, index) => (index % LONG_EVERY === 0 ? schedule : shortened(schedule)));
  try {
    const tally = await checkLaws({ ...options, specs, examples, runs: 0, seed });
    for (const key of ["schedules", "passes", "requests", "compared"] as const) total[key] += tally[key];
  } catch (error) {
    total.broken++;
    console.log(`\nBatch ${seed}, ${JSON.stringify(subject)}`);
    console.log(error instanceof LawError ? `${error.message}\n${JSON.stringify(error.schedule)}\n` : error);
  }
}

const { values } = parseArgs({
  options: {
    schedules: { type: "string", default: "100000" },
    from: { type: "string", default: "1" },
    database: { type: "boolean" },
  },
});
const [first, batches] = [Number(values.from), Math.ceil(Number(values.schedules) / BATCH)];
if (!Number.isInteger(first) || !(batches >= 1)) throw new Error("--from and --schedules take whole numbers.");

const total = { schedules: 0, passes: 0, requests: 0, compared: 0, broken: 0 };
for (let seed = first; seed < first + batches; seed++) {
  await batch(seed);
  const { user, system } = process.cpuUsage();
  console.log(`seeds ${first}-${seed}: ${JSON.stringify(total)}, ${Math.round((user + system) / 1e6)} s of CPU`);
}
process.exitCode = total.broken === 0 ? 0 : 1;
