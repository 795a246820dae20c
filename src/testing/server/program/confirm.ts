// A broken law is only a suspicion until it shows again, with new baselines and much more patience.
import type { Schedule } from "../../faults/fault.js";
import { runTrial } from "../../laws/run-trial.js";
import { simplify, type Counterexample } from "../../laws/simplify.js";
import { Violation } from "../../laws/violation.js";
import { Baselines } from "./baselines.js";
import { HICCUP_MS } from "./pace.js";
import type { Study } from "./study.js";

export interface Finding extends Counterexample<unknown> {
  /** The field that has no effect. */
  readonly field?: string;
}

const SHRINKING_MS = 4000;
const MORE_INSTALLS = 2;
/** An operator may wait long before it repeats a request that failed, and remember that across a restart. */
const FAILS_A_REQUEST = /^(?:server-error|lost-reply|forbidden|throttled|late-delivery|lying-proxy|watch-drop)$/;

/** Returns the violation, if there is one. */
export async function play(study: Study, schedule: Schedule<unknown>): Promise<Violation | undefined> {
  try {
    await runTrial(study.baselines, schedule);
    return undefined;
  } catch (error) {
    if (error instanceof Violation) return error;
    throw error;
  }
}

/** The shortest form of a suspicion that a replay confirms. */
export async function confirm(study: Study, suspicion: Finding, onlyLaw?: string): Promise<Finding | undefined> {
  const { pace, deadlineMs } = study;
  try {
    pace.mood = "hasty";
    study.deadlineMs = Infinity;
    const schedule = suspicion.schedule.map((round) =>
      round.recovers ? { ...round, passes: round.passes.filter((faults) => faults.length > 0) } : round,
    );
    const whole = { ...suspicion, schedule };
    const plain = await withoutFaults(study, whole);
    study.deadlineMs = performance.now() + SHRINKING_MS + 2 * pace.patience.wrongMs;
    const shorter = await simplify(study.baselines, plain ?? whole);
    study.deadlineMs = Infinity;
    const found = (await replay(study, shorter)) ?? (shorter === whole ? undefined : await replay(study, whole));
    return found && study.counts(found.violation, onlyLaw) ? found : undefined;
  } finally {
    [pace.mood, study.deadlineMs] = ["routine", deadlineMs];
  }
}

/** If the history goes wrong even without its faults, they must not name the law. */
async function withoutFaults(study: Study, { schedule }: Finding): Promise<Finding | undefined> {
  if (schedule.every(({ passes }) => passes.flat().length === 0)) return undefined;
  const plain = schedule.map((round) => ({ ...round, passes: [], recovers: true }));
  const violation = await play(study, plain);
  return violation && { schedule: plain, violation };
}

async function replay(study: Study, suspicion: Finding): Promise<Finding | undefined> {
  const { pace, controller } = study;
  const { schedule, violation: suspected } = suspicion;
  const faults = schedule.flatMap(({ passes }) => passes.flat());
  // A timer would do what a restart does. What a restart does not mend, waiting seldom will.
  const mayHaveTimer = suspected.law === "wakes" && study.options.silenceMs === undefined;
  const isMendable = mayHaveTimer || faults.some(({ kind }) => FAILS_A_REQUEST.test(kind));
  const wrongMs = isMendable ? pace.longestMs : pace.longMs;
  pace.mood = { wrongMs };
  const [quietMs, earlier] = [pace.quietMs, study.baselines];
  const specs = schedule.flatMap(({ change }) => ("spec" in change ? [change.spec] : []));
  study.baselines = new Baselines(study, earlier);
  let violation: Violation | undefined;
  try {
    // An install that broke a law by itself may just have been cut short.
    const unfinished = specs.find((spec) => earlier.known(spec) === undefined);
    if (unfinished !== undefined) {
      controller.next = { isMet: () => true, quietMs: wrongMs };
      await study.baselines.of(unfinished);
    }
    for (const spec of specs) await study.baselines.repeat(spec);
    // What is chosen from a few values may be the same twice by chance.
    const last = specs.at(-1);
    const { world } = await study.baselines.of(last);
    for (let count = 0; count < MORE_INSTALLS; count++) await study.baselines.learnFromAnother(world, last);
    violation = await play(study, schedule);
  } catch (error) {
    if (!(error instanceof Violation)) throw error;
    violation = error;
  }
  // The program turned out slower than was thought, so the baselines of this replay may be short of something too.
  if (violation && pace.quietMs > Math.max(2 * quietMs, HICCUP_MS)) return replay(study, suspicion);
  return violation && { schedule, violation };
}
