// The batches of the long run. Each is drawn from its seed alone, so that any one can be played again.
import fc from "fast-check";
import { blueprintWorld, checkLaws, FAULTS, schedules } from "kubeplan/testing";
import type { Blueprint, FaultName, LawOptions, OwnerKind, PartName, Schedule, Tally } from "kubeplan/testing";
import { PART_NAMES, PLAIN_PART_NAMES } from "../../src/testing/arbitraries/blueprints.js";
import { isStateful } from "../../src/testing/arbitraries/stateful/settings.js";
import { CONNECTION_FAULTS } from "../../src/testing/faults/connection.js";
import { lawsAndFaults } from "../../src/testing/laws/presets.js";
import type { Survey } from "../../src/testing/laws/types.js";
import { DATABASE_FAULTS, databaseWorld } from "./database.js";
import { checkHostile, type MODES, type Trial } from "./hostile.js";
import { lawOptions, THEMES, type Subject } from "./subject.js";
import { draw, variationsOf } from "./variations.js";

/** Blueprints of all parts, of a few parts with pods, and of a few parts without. Then the database example. */
export const WORLDS = ["all", "pods", "plain", "database"] as const;

/** All that a schedule needs around it to be played. */
export interface Setup {
  readonly world: (typeof WORLDS)[number];
  readonly mode: (typeof MODES)[number];
  readonly kind: OwnerKind;
  readonly parts?: readonly PartName[] | undefined;
}

export interface Case {
  readonly setup: Setup;
  readonly schedule: Schedule<any>;
}

/** A whole history, and then its variations. */
export interface Batch {
  readonly setup: Setup;
  readonly schedules: readonly Schedule<any>[];
  /** What the schedule at this index is, in words. */
  readonly sortOf: (index: number) => string;
}

/** Variations meet these too. Whole histories do not, since those are also played on a real control plane. */
const IN_MEMORY_FAULTS: readonly FaultName[] = ["lying-proxy", "late-delivery", "foreign-finalizer", "restore"];

const subjects: fc.Arbitrary<Subject> = fc.record({
  parts: fc
    .tuple(fc.constantFrom(...Object.values(THEMES)), fc.constantFrom(...PLAIN_PART_NAMES))
    .chain(([theme, guest]) =>
      fc.shuffledSubarray([...new Set([...theme, guest])], { minLength: 2, maxLength: Math.min(4, theme.length) }),
    ),
  kind: fc.constantFrom("App", "App", "Fleet", "ConfigMap"),
  mode: fc.constantFrom("caching", "caching", "caching", "reading"),
});

/** Stateful parts that work on the same objects, or that seldom meet otherwise. */
const WORKLOADS: readonly PartName[][] = [
  ["database"],
  ["api"],
  ["database", "volumes"],
  ["database", "volumes", "adoption", "inheritance"],
  ["database", "password", "restarts", "downgrade", "upkeep"],
  ["api", "password", "restarts", "cookie", "contribution"],
  ["database", "config", "restarts", "downgrade"],
  ["database", "users", "rollout"],
  ["database", "api", "rollout", "backup"],
  ["database", "password", "expiry", "downgrade", "backup"],
  ["database", "volumes", "password", "downgrade"],
  ["database", "adoption", "rollout", "password"],
  ["database", "downgrade", "contribution", "succession"],
  ["database", "volumes", "config", "restarts", "contribution"],
  ["database", "adoption", "inheritance", "expiry", "pause"],
  ["database", "config", "restarts", "migration"],
];

/** One of those, and a few others. A schedule of few parts is quick, and they meet often. */
const fewParts: fc.Arbitrary<PartName[]> = fc
  .tuple(
    fc.shuffledSubarray(PART_NAMES.filter(isStateful), { minLength: 3, maxLength: 5 }),
    // Of the plain parts, only this one is in the table of pairs.
    fc.oneof({ arbitrary: fc.constantFrom(...PLAIN_PART_NAMES), weight: 6 }, fc.constant<PartName>("contribution")),
    fc.constantFrom(...WORKLOADS),
  )
  .map(([stateful, guest, workload]) => [...new Set([...workload, ...stateful, guest])]);

export const hasPods = (world: Setup["world"]): boolean => world === "all" || world === "pods";

const drivers = fc.record({
  mode: fc.nat(9).map((tenth): Setup["mode"] => (tenth === 0 ? "controller" : tenth < 4 ? "reading" : "caching")),
  kind: fc.constantFrom<OwnerKind>("App", "App", "App", "Tenant", "Fleet", "ConfigMap"),
});

export interface History extends Pick<Setup, "mode" | "kind"> {
  readonly schedule: Schedule<Blueprint>;
}

/** One history of the whole generator, or of some of its parts. A whole controller also meets the faults `ofWatches`. */
export function hostileHistory(
  seed: number,
  parts?: readonly PartName[],
  ofWatches: readonly FaultName[] = [],
): History {
  const { mode, kind } = draw(drivers, 1, seed)[0]!;
  const world = blueprintWorld(parts);
  const faults = [...lawsAndFaults(world, mode === "controller").faults, ...(mode === "controller" ? ofWatches : [])];
  const schedule = draw(schedules(world.specs, faults, Object.keys(world.events ?? {})), 1, -seed)[0]!;
  // A controller of ConfigMaps would take its own members for owners.
  return { mode, kind: mode === "controller" && kind === "ConfigMap" ? "App" : kind, schedule };
}

function optionsOf({ world, mode, kind, parts }: Setup): LawOptions<any, any> {
  const reads = mode === "reading" ? mode : "caching";
  if (world === "database") return { ...databaseWorld(reads), faults: DATABASE_FAULTS };
  return { ...lawOptions({ parts: parts!, kind, mode: reads }), faults: [...FAULTS, ...IN_MEMORY_FAULTS] };
}

function caseOf(world: Setup["world"], seed: number, parts: Setup["parts"]): Case {
  if (hasPods(world)) {
    const chosen = parts ?? (world === "pods" ? draw(fewParts, 1, seed)[0] : undefined);
    const { schedule, ...driver } = hostileHistory(seed, chosen, CONNECTION_FAULTS);
    return { setup: { world, ...driver, parts: chosen }, schedule };
  }
  const setup = { world, ...draw(subjects, 1, seed)[0]!, ...(parts && { parts }) };
  const { specs, faults, events = {} } = optionsOf(setup);
  const lives = schedules(specs, faults, Object.keys(events)).filter(({ length }) => length > 1);
  return { setup, schedule: draw(lives, 1, seed)[0]! };
}

const podsFaults = (parts: Setup["parts"]): FaultName[] => [
  ...lawsAndFaults(blueprintWorld(parts), false).faults,
  ...IN_MEMORY_FAULTS,
];

/** With fewer parts and faults, those meet far more often. */
export interface Focus {
  readonly parts?: Setup["parts"];
  /** The faults and events of the variations. */
  readonly faults?: readonly string[] | undefined;
  readonly variations: number;
}

export function batchOf(world: Setup["world"], seed: number, { parts, faults: only, variations }: Focus): Batch {
  const { setup, schedule } = caseOf(world, seed, parts);
  const {
    specs,
    faults = podsFaults(setup.parts),
    events = {},
  } = hasPods(world) ? blueprintWorld(setup.parts) : optionsOf(setup);
  const isChosen = (name: string): boolean => only?.includes(name) ?? true;
  const variety = { specs, faults, troubles: faults.filter(isChosen), events: Object.keys(events).filter(isChosen) };
  // What a whole controller remembers cannot be copied.
  const varied = variationsOf(schedule, variety, setup.mode === "controller" ? 0 : variations, seed);
  const about = {
    all: "of all parts",
    pods: "of a few parts with pods",
    plain: "without pods",
    database: "of the database example",
  }[world];
  const through = setup.mode === "controller" ? " through startController" : "";
  return {
    setup,
    schedules: [schedule, ...varied],
    sortOf: (index) => `${index === 0 ? "whole histories" : "variations"} ${about}${through}`,
  };
}

/** With pods, `replan` is compared with `plan` on every pass of the first schedule. */
export function checkBatch(
  setup: Setup,
  examples: readonly Schedule<any>[],
  { replans = 1, ...more }: Survey & Pick<Trial, "laws" | "replans"> = {},
): Promise<Tally> {
  const { world, mode, kind, parts } = setup;
  if (!hasPods(world)) return checkLaws({ ...optionsOf(setup), examples, runs: 0, ...more });
  const faults = mode === "controller" ? {} : { faults: podsFaults(parts) };
  return checkHostile({ mode, kind, parts, ...faults, examples, runs: 0, replans, ...more });
}
