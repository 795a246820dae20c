import fc from "fast-check";
import { sorted } from "../../model/json/json.js";
import type { KubeObject } from "../../model/object.js";
import { schedules } from "../faults/schedules.js";
import { RefusedError } from "../cluster/client.js";
import { type FaultName, FAULTS, FURTHER_FAULTS, type Schedule } from "../faults/fault.js";
import { explore, type Attempt } from "./explore.js";
import { FreshInstalls } from "./fresh.js";
import { codesOf, isConverged } from "./rest.js";
import { simplify, type Counterexample } from "./simplify.js";
import { runTrial } from "./trial.js";
import { LAWS, type Check, type LawOptions, type Tally } from "./types.js";
import { LawError, Violation } from "./violation.js";

/**
 * Runs a reconciler through random histories of specs and faults on an in-memory cluster. If a law or an invariant
 * breaks, it rejects with a `LawError` that shows the smallest such history it could find.
 */
export async function checkLaws<Spec, Owner extends KubeObject = KubeObject>(
  given: LawOptions<Spec, Owner>,
): Promise<Tally> {
  // The reconciler is only ever called with the live form of the caller's own manifests.
  const options = given as unknown as LawOptions<Spec>;
  const { specs, events = {}, examples = [], exhaustive = false, runs = exhaustive ? 10 : 100, seed } = options;
  checkNames("law", options.laws, LAWS);
  checkNames("fault", options.faults, [...FAULTS, ...FURTHER_FAULTS]);
  if (!Number.isInteger(runs) || runs < 0 || runs + examples.length === 0)
    throw new RangeError(`runs is ${runs}. It must be a whole number, and above 0 unless there are examples.`);

  const check: Check<Spec> = { ...options, counts: { schedules: 0, passes: 0, requests: 0, compared: 0 } };
  const fresh = new FreshInstalls(check);
  const faults = faultsFor(options);
  const histories = exhaustive
    ? schedules(specs, faults.includes("owner-deleted") ? ["owner-deleted"] : [])
    : schedules(specs, faults, Object.keys(events));
  let smallest: Counterexample<Spec> | undefined;
  const attempt: Attempt<Spec> = (schedule) =>
    runTrial(fresh, schedule).catch((violation: unknown) => {
      if (violation instanceof Violation) smallest = { schedule, violation };
      throw violation;
    });
  const property = fc.asyncProperty(histories, async (schedule) => {
    await (exhaustive ? explore(schedule, faults, attempt) : attempt(schedule));
  });
  const result = await fc.check(property, {
    numRuns: runs + examples.length,
    examples: examples.map((each): [Schedule<Spec>] => [each]),
    ...(seed !== undefined && { seed }),
  });
  if (!result.failed) {
    if (runs > 0 && options.events === undefined) checkSomethingConverged(fresh, result.seed);
    return { seed: result.seed, ...check.counts };
  }

  if (smallest !== undefined && result.errorInstance instanceof Violation) {
    const { violation, schedule } = await simplify(fresh, smallest);
    throw new LawError(violation, schedule, result.seed);
  }
  const cause = result.errorInstance;
  const remedy = cause instanceof RefusedError && cause.status === 404 ? `\n${PROVIDE_IT}` : "";
  throw new Error(`The check itself failed, with { seed: ${result.seed} }: ${String(cause)}${remedy}`, { cause });
}

const PROVIDE_IT = "Add the CRDs, Namespaces and other objects that are needed to `objects`.";

/** A reconciler that is blocked for every spec breaks no law, but then the check has tested nothing. */
function checkSomethingConverged<Spec>({ best, bare }: FreshInstalls<Spec>, seed: number): void {
  if (best === undefined || isConverged(best) || !bare.checksLaw("converges")) return;
  const problems = sorted(codesOf(best)).join(", ");
  throw new Error(`No spec converged, with { seed: ${seed} }. The last was held by: ${problems}.\n${PROVIDE_IT}`);
}

function faultsFor<Spec>({ faults, secondOwner }: LawOptions<Spec>): readonly FaultName[] {
  if (secondOwner !== undefined) return faults ?? FAULTS;
  if (faults?.includes("second-owner")) throw new TypeError("The fault second-owner needs the option `secondOwner`.");
  return faults ?? FAULTS.filter((name) => name !== "second-owner");
}

/** A misspelt name would quietly check less. */
function checkNames(what: string, given: readonly string[] = [], known: readonly string[]): void {
  const unknown = given.find((name) => !known.includes(name));
  if (unknown !== undefined) throw new TypeError(`There is no ${what} "${unknown}". There are: ${known.join(", ")}.`);
}
