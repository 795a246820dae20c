// Schedules that cost a small part of a whole history, because each starts from a copy of a state that another has reached.
import fc from "fast-check";
import type { FaultName, Round, Schedule } from "kubeplan/testing";
import { isEditable } from "../../src/testing/faults/fault.js";
import { canFollow, deletionsAmong, faultyPasses } from "../../src/testing/faults/schedules.js";

export function draw<T>(arbitrary: fc.Arbitrary<T>, numRuns: number, seed: number): T[] {
  return fc.sample(arbitrary, { numRuns, seed, unbiased: true });
}

export interface Variety<Spec> {
  readonly specs: fc.Arbitrary<Spec>;
  /** These say how the owner may be deleted. */
  readonly faults: readonly FaultName[];
  /** What goes wrong in a pass. */
  readonly troubles: readonly FaultName[];
  readonly events: readonly string[];
}

const MAX_ROUNDS = 7;
/** A spec that is new needs a fresh install, which costs as much as several variations. */
const VARIATIONS_PER_SPEC = 10;

/**
 * Each takes the history, or an earlier variation, at one of its states of rest. It adds a change of spec, a deletion or
 * nothing, with up to two faulty passes. One in three cuts that work short with a second change.
 */
export function variationsOf<Spec>(
  history: Schedule<Spec>,
  { specs, faults, troubles, events }: Variety<Spec>,
  count: number,
  seed: number,
): Schedule<Spec>[] {
  if (count === 0) return [];
  const known = history.flatMap(({ change }) => ("spec" in change ? [change.spec] : []));
  const edits = isEditable(specs) ? specs.edits : specs.map((spec) => () => spec);
  for (const [index, edit] of draw(edits, Math.ceil(count / VARIATIONS_PER_SPEC), seed).entries())
    known.push(edit(known[index]!));
  const changes = fc.oneof(
    { arbitrary: fc.constantFrom(...known).map((spec) => ({ spec })), weight: 3 },
    { arbitrary: fc.constantFrom(...deletionsAmong(faults)).map((deletion) => ({ deletion })), weight: 1 },
  );
  const steps = fc.record({
    stem: fc.nat(),
    change: fc.option(changes, { freq: 5 }),
    passes: faultyPasses(fc.constantFrom(...known), troubles, events),
    next: changes,
    isCutShort: fc.constantFrom(false, false, true),
  });
  const stems = history.flatMap(({ recovers }, index) => (recovers ? [history.slice(0, index + 1)] : []));
  stems.push([{ change: history[0]!.change, passes: [], recovers: true }]);
  const variations = new Map<string, Schedule<Spec>>();
  for (const { stem, change: drawn, passes, next, isCutShort } of draw(steps, 2 * count, seed)) {
    const rounds = stems[stem % stems.length]!;
    const last = rounds.at(-1)!.change;
    const change = drawn ?? last;
    const isIdle = change === last && passes.length === 0;
    if (isIdle || !canFollow(last, change, faults) || variations.size === count) continue;
    const awaitsChange = passes.flat().some(({ kind }) => kind === "spec-change" || kind === "late-delivery");
    const added: Round<Spec>[] =
      "spec" in change && passes.length > 0 && (isCutShort || awaitsChange)
        ? [
            { change, passes, recovers: false },
            { change: next, passes: [], recovers: true },
          ]
        : [{ change, passes, recovers: true }];
    const [key, variation] = [`${stem % stems.length} ${JSON.stringify(added)}`, [...rounds, ...added]];
    // No schedule is counted twice.
    if (variations.has(key)) continue;
    variations.set(key, variation);
    if (variation.length < MAX_ROUNDS) stems.push(variation);
  }
  return [...variations.values()];
}
