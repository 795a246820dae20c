// Plays a schedule. Schedules that begin with the same rounds carry on from a copy of the state that those left.
import type { Round, Schedule } from "../faults/fault.js";
import type { FreshInstalls } from "./fresh.js";
import type { PassResult } from "./pass.js";
import { needsInstalls } from "./judgement.js";
import { Trial } from "./trial.js";
import { World } from "./world.js";

/** What is known of the schedules that begin with certain rounds. Rounds are told apart by identity. */
interface Beginning<Spec> {
  readonly next: WeakMap<Round<Spec>, Beginning<Spec>>;
  atRest?: { readonly trial: Trial<Spec>; readonly results: readonly PassResult[] };
}

const ROOTS = new WeakMap<object, unknown>();

function beginningsOf<Spec>(fresh: FreshInstalls<Spec>, schedule: Schedule<Spec>): Beginning<Spec>[] {
  if (!ROOTS.has(fresh)) ROOTS.set(fresh, { next: new WeakMap() });
  let last = ROOTS.get(fresh) as Beginning<Spec>;
  return schedule.map((round) => {
    const beginning = last.next.get(round) ?? { next: new WeakMap() };
    last.next.set(round, beginning);
    return (last = beginning);
  });
}

/** Whether the state after this round is one of rest, and does not depend on the round that follows. */
function standsAlone<Spec>({ recovers, passes }: Round<Spec>): boolean {
  return recovers && !passes.flat().some(({ kind }) => kind === "spec-change");
}

/** Throws a `Violation`, or returns how each faulty pass ended. */
export async function runTrial<Spec>(fresh: FreshInstalls<Spec>, schedule: Schedule<Spec>): Promise<PassResult[]> {
  fresh.bare.check.counts.schedules++;
  const beginnings = beginningsOf(fresh, schedule);
  const known = beginnings.findLastIndex(({ atRest }) => atRest !== undefined);
  const { atRest } = beginnings[known] ?? {};
  const [trial, start] = atRest ? [atRest.trial.copy(), known + 1] : await begin(fresh, schedule);
  const results = [...(atRest?.results ?? [])];
  for (const [index, beginning] of [...beginnings.entries()].slice(start)) {
    results.push(...(await trial.play(schedule, index)));
    // What a whole controller remembers cannot be copied.
    if (!fresh.controller && standsAlone(schedule[index] as Round<Spec>))
      beginning.atRest = { trial: trial.copy(), results: [...results] };
  }
  await trial.end();
  return results;
}

/** A trial whose owner has been created, and the first round that it has yet to play. */
async function begin<Spec>(fresh: FreshInstalls<Spec>, schedule: Schedule<Spec>): Promise<[Trial<Spec>, number]> {
  const [first, ...later] = schedule;
  if (first === undefined || !("spec" in first.change)) throw new TypeError("A schedule starts with a spec.");
  const { spec } = first.change;
  const { controller } = fresh;
  // Only one controller runs at a time.
  if (controller && needsInstalls(fresh)) for (const each of specsIn(later, schedule)) await fresh.of(each);
  const install = await fresh.of(spec);
  const isUneventful = !controller && first.passes.length === 0 && (first.recovers || later.length === 0);
  const world = isUneventful ? new World(install.world.check, install.world) : fresh.begin(spec, install.objects);
  if (isUneventful && !world.check.render) world.witness?.installs(install.objects);
  return [new Trial(fresh, world, spec, install), Number(isUneventful)];
}

/** The specs of the later rounds, and those of a second owner. */
function specsIn<Spec>(later: Schedule<Spec>, all: Schedule<Spec>): Spec[] {
  const sources = [...later.map(({ change }) => change), ...all.flatMap(({ passes }) => passes.flat())];
  return sources.flatMap((each) => ("spec" in each ? [each.spec] : []));
}
