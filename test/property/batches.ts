// The batches of the long run. Each is drawn from its seed alone, so that any one can be played again.
import fc from "fast-check";
import { blueprintWorld, checkLaws, FAULTS, schedules } from "kubeplan/testing";
import type { Blueprint, FaultName, LawOptions, OwnerKind, PartName, Round, Schedule, Tally } from "kubeplan/testing";
import { PLAIN_PART_NAMES } from "../../src/testing/arbitraries/blueprints.js";
import { faultyPasses } from "../../src/testing/faults/schedules.js";
import { lawsAndFaults } from "../../src/testing/laws/presets.js";
import type { Survey } from "../../src/testing/laws/types.js";
import { DATABASE_FAULTS, databaseWorld } from "./database.js";
import { checkHostile, type MODES } from "./hostile.js";
import { lawOptions, THEMES, type Subject } from "./subject.js";

/** Blueprints with pods and data, blueprints of a few parts without pods, and the database example. */
export const WORLDS = ["pods", "plain", "database"] as const;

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

export function draw<T>(arbitrary: fc.Arbitrary<T>, numRuns: number, seed: number): T[] {
  return fc.sample(arbitrary, { numRuns, seed, unbiased: true });
}

const subjects: fc.Arbitrary<Subject> = fc.record({
  parts: fc
    .tuple(fc.constantFrom(...Object.values(THEMES)), fc.constantFrom(...PLAIN_PART_NAMES))
    .chain(([theme, guest]) =>
      fc.shuffledSubarray([...new Set([...theme, guest])], { minLength: 2, maxLength: Math.min(4, theme.length) }),
    ),
  kind: fc.constantFrom("App", "App", "Fleet", "ConfigMap"),
  mode: fc.constantFrom("caching", "caching", "caching", "reading"),
});

const drivers = fc.record({
  mode: fc.nat(9).map((tenth): Setup["mode"] => (tenth === 0 ? "controller" : tenth < 4 ? "reading" : "caching")),
  kind: fc.constantFrom<OwnerKind>("App", "App", "App", "Fleet", "ConfigMap"),
});

export interface History extends Pick<Setup, "mode" | "kind"> {
  readonly schedule: Schedule<Blueprint>;
}

/** One history of the whole generator, or of some of its parts. */
export function hostileHistory(seed: number, parts?: readonly PartName[]): History {
  const { mode, kind } = draw(drivers, 1, seed)[0]!;
  const world = blueprintWorld(parts);
  const { faults } = lawsAndFaults(world, mode === "controller");
  const schedule = draw(schedules(world.specs, faults, Object.keys(world.events ?? {})), 1, -seed)[0]!;
  // A controller of ConfigMaps would take its own members for owners.
  return { mode, kind: mode === "controller" && kind === "ConfigMap" ? "App" : kind, schedule };
}

/**
 * Each follows the history up to one of its states of rest, and goes on with other faults: through the history's next
 * change, back to one of its specs, through a deletion, or with no change. It starts from a copy of that state, and needs no
 * new fresh install, so it costs a small part of a whole history.
 */
function variationsOf<Spec>(
  history: Schedule<Spec>,
  faults: readonly FaultName[],
  troubles: { readonly faults: readonly FaultName[]; readonly events: readonly string[] },
): fc.Arbitrary<Schedule<Spec>> {
  const specs = history.flatMap(({ change }) => ("spec" in change ? [change.spec] : []));
  const policies = ["Background", "Foreground", ...(faults.includes("owner-orphaned") ? ["Orphan"] : [])] as const;
  const installed: Round<Spec> = { change: history[0]!.change, passes: [], recovers: true };
  const stems = [[installed], ...history.flatMap(({ recovers }, at) => (recovers ? [history.slice(0, at + 1)] : []))];
  const passes = faultyPasses(fc.constantFrom(...specs), troubles.faults, troubles.events).filter(
    ({ length }) => length > 0,
  );
  const anyChange = fc.oneof(
    { arbitrary: fc.constantFrom(...specs).map((spec) => ({ spec })), weight: 3 },
    { arbitrary: fc.constantFrom(...policies).map((deletion) => ({ deletion }) as Round<Spec>["change"]), weight: 1 },
  );
  return fc
    .tuple(fc.constantFrom(...stems), fc.nat(3), anyChange, passes, anyChange)
    .map(([stem, dice, other, troubled, last]) => {
      const previous = stem.at(-1)!.change;
      const change = [previous, other][dice] ?? history[stem.length]?.change ?? other;
      const isCutShort = troubled.flat().some(({ kind }) => kind === "spec-change" || kind === "late-delivery");
      const round = { change, passes: troubled, recovers: !isCutShort };
      return [...stem, round, ...(isCutShort ? [{ change: last, passes: [], recovers: true }] : [])];
    })
    .filter((rounds) => !rounds.some(({ change }, at) => at > 0 && isLifeless(rounds[at - 1]!, change, faults)));
}

/** Whether a change follows a deletion that leaves no owner to change. */
function isLifeless<Spec>(before: Round<Spec>, change: Round<Spec>["change"], faults: readonly FaultName[]): boolean {
  return "deletion" in before.change && !("spec" in change && before.recovers && faults.includes("owner-recreated"));
}

function optionsOf({ world, mode, kind, parts }: Setup): LawOptions<any, any> {
  const reads = mode === "reading" ? mode : "caching";
  if (world === "database") return { ...databaseWorld(reads), faults: DATABASE_FAULTS };
  return { ...lawOptions({ parts: parts!, kind, mode: reads }), faults: [...FAULTS, ...IN_MEMORY_FAULTS] };
}

function caseOf(world: Setup["world"], seed: number, parts: Setup["parts"]): Case {
  if (world === "pods") {
    const { schedule, ...driver } = hostileHistory(seed, parts);
    return { setup: { world, ...driver, parts }, schedule };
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
  readonly faults?: readonly FaultName[] | undefined;
  readonly variations: number;
}

export function batchOf(world: Setup["world"], seed: number, { parts, faults: only, variations }: Focus): Batch {
  const { setup, schedule } = caseOf(world, seed, parts);
  const { faults = podsFaults(parts), events = {} } = world === "pods" ? blueprintWorld(parts) : optionsOf(setup);
  const troubles = {
    faults: only ?? faults,
    events: Object.keys(events).filter((name) => only?.includes(name as FaultName) ?? true),
  };
  // What a whole controller remembers cannot be copied.
  const count = setup.mode === "controller" ? 0 : variations;
  const varied = count === 0 ? [] : draw(variationsOf(schedule, faults, troubles), count, seed);
  const about = { pods: "with pods", plain: "without pods", database: "of the database example" }[world];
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
  more: Survey & Pick<LawOptions<unknown>, "laws"> = {},
): Promise<Tally> {
  const { world, mode, kind, parts } = setup;
  if (world !== "pods") return checkLaws({ ...optionsOf(setup), examples, runs: 0, ...more });
  const faults = mode === "controller" ? {} : { faults: podsFaults(parts) };
  return checkHostile({ mode, kind, parts, ...faults, examples, runs: 0, replans: 1, ...more });
}
