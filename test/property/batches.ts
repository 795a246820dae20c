// The batches of the long run. Each is drawn from its seed alone, so that any one can be played again.
import fc from "fast-check";
import type { KubeObject } from "kubeplan";
import { blueprintWorld, checkLaws, FAULTS, schedules } from "kubeplan/testing";
import type { Blueprint, LawOptions, OwnerKind, PartName, Schedule, Tally } from "kubeplan/testing";
import { PLAIN_PART_NAMES } from "../../src/testing/arbitraries/blueprints.js";
import { lawsAndFaults } from "../../src/testing/laws/presets.js";
import { DATABASE_FAULTS, databaseWorld } from "./database.js";
import type { Trial } from "./hostile.js";
import { lawOptions, THEMES, type Subject } from "./subject.js";

export const BATCH = 100;
/** A batch draws on a few blueprints, so that each one's fresh install is made once. */
const BLUEPRINTS = 6;
/** One schedule in this many is a whole life of up to four changes. The rest are one change with one troubled pass. */
const LONG_EVERY = 20;

const subjects: fc.Arbitrary<Subject> = fc.record({
  parts: fc
    .tuple(fc.constantFrom(...Object.values(THEMES)), fc.constantFrom(...PLAIN_PART_NAMES))
    .chain(([theme, guest]) =>
      fc.shuffledSubarray([...new Set([...theme, guest])], { minLength: 2, maxLength: Math.min(4, theme.length) }),
    ),
  kind: fc.constantFrom("App", "App", "Fleet", "ConfigMap"),
  mode: fc.constantFrom("caching", "caching", "caching", "reading"),
});

export function draw<T>(arbitrary: fc.Arbitrary<T>, numRuns: number, seed: number): T[] {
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

/** A hundred quick schedules of a few parts without pods, or of the database example. */
export function plainBatch(seed: number, isDatabase: boolean): Promise<Tally> {
  const subject = draw(subjects, 1, seed)[0]!;
  return isDatabase
    ? play({ ...databaseWorld(subject.mode), faults: DATABASE_FAULTS }, seed)
    : play(lawOptions(subject), seed);
}

function play<Spec, Owner extends KubeObject>(options: LawOptions<Spec, Owner>, seed: number): Promise<Tally> {
  const specs = fc.constantFrom(...draw(options.specs, BLUEPRINTS, seed));
  const hasFaults = (schedule: Schedule<Spec>): boolean => schedule.some(({ passes }) => passes.length > 0);
  const drawn = draw(
    schedules(specs, options.faults ?? FAULTS, Object.keys(options.events ?? {})).filter(hasFaults),
    BATCH,
    seed,
  );
  const examples = drawn.map((schedule, index) => (index % LONG_EVERY === 0 ? schedule : shortened(schedule)));
  return checkLaws({ ...options, specs, examples, runs: 0, seed });
}

export interface History extends Required<Pick<Trial, "mode" | "kind">> {
  readonly schedule: Schedule<Blueprint>;
}

const drivers = fc.record({
  mode: fc.nat(9).map((tenth): History["mode"] => (tenth === 0 ? "controller" : tenth < 4 ? "reading" : "caching")),
  kind: fc.constantFrom<OwnerKind>("App", "App", "App", "Fleet", "ConfigMap"),
});

/** One history of the whole generator, or of some of its parts. */
export function hostileHistory(seed: number, parts?: readonly PartName[]): History {
  const { mode, kind } = draw(drivers, 1, seed)[0]!;
  const world = blueprintWorld(parts);
  const { faults } = lawsAndFaults(world, mode === "controller");
  const schedule = draw(schedules(world.specs, faults, Object.keys(world.events ?? {})), 1, -seed)[0]!;
  // A controller of ConfigMaps would take its own members for owners.
  return { mode, kind: mode === "controller" && kind === "ConfigMap" ? "App" : kind, schedule };
}
