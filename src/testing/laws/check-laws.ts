import * as fc from "fast-check";
import { sorted } from "../../model/json/json.js";
import type { KubeObject } from "../../model/object.js";
import { RefusedError } from "../cluster/client.js";
import { isEditable, type Schedule } from "../faults/fault.js";
import { schedules } from "../faults/schedules.js";
import { findIneffective } from "./effective.js";
import { explore, type Attempt } from "./explore.js";
import { FreshInstalls } from "./fresh.js";
import { lawsAndFaults } from "./presets.js";
import { codesOf, isConverged } from "./rest.js";
import { simplify, type Counterexample } from "./simplify.js";
import { runTrial } from "./run-trial.js";
import type { Check, LawOptions, Reconciler, Tally } from "./types.js";
import { LawError, Violation } from "./violation.js";
import type { WholeController } from "./whole/controller.js";

/**
 * Runs a reconciler through random histories of specs and faults on an in-memory cluster. If a law or an invariant
 * breaks, it rejects with a `LawError` that shows the smallest such history it could find.
 */
export async function checkLaws<Spec, Owner extends KubeObject = KubeObject>(
  given: LawOptions<Spec, Owner>,
): Promise<Tally> {
  // The reconciler is only ever called with the live form of the caller's own manifests.
  const options = given as unknown as LawOptions<Spec>;
  return runCheck(options, options.reconcile);
}

export async function runCheck<Spec>(
  options: Omit<Check<Spec>, "laws" | "faults" | "reconcile" | "counts" | "unmodelled" | "varying"> &
    Partial<Pick<Check<Spec>, "laws" | "faults">>,
  subject: Reconciler | WholeController,
): Promise<Tally> {
  if (typeof options.specs?.generate !== "function" || typeof options.owner !== "function")
    throw new TypeError("Give `specs`, a fast-check arbitrary, and `owner`, a function. `fromCrd` makes both.");
  const { examples = [], exhaustive = false, runs = exhaustive ? 10 : 100 } = options;
  const chosen = lawsAndFaults(options, typeof subject !== "function");
  if (!Number.isInteger(runs) || runs < 0 || runs + examples.length === 0)
    throw new RangeError(`runs is ${runs}. It must be a whole number, and above 0 unless there are examples.`);
  const counts = { schedules: 0, passes: 0, requests: 0, compared: 0 };
  const check: Check<Spec> = {
    ...options,
    ...chosen,
    runs,
    reconcile: typeof subject === "function" ? subject : undefined,
    counts,
    unmodelled: new Set(),
    varying: new Set(),
  };
  const { seed, failure } = await search(new FreshInstalls(check, typeof subject === "function" ? undefined : subject));
  const unmodelled = sorted(check.unmodelled);
  if (failure === undefined) return { seed, ...counts, ...(unmodelled.length > 0 && { unmodelled }) };
  if (unmodelled.length === 0) throw failure;
  const lines = ["The check has met a limit of the harness, and so cannot judge the controller:", ...unmodelled];
  throw new Error(`${lines.join("\n  ")}\nLeave that part out for the check. \`cause\` has what followed.`, {
    cause: failure,
  });
}

async function search<Spec>(
  fresh: FreshInstalls<Spec>,
): Promise<{ readonly seed: number; readonly failure: Error | undefined }> {
  const { check } = fresh.bare;
  const { specs, faults, events = {}, examples = [], exhaustive, runs = 0 } = check;
  const histories = exhaustive
    ? schedules(specs, faults.includes("owner-deleted") ? ["owner-deleted"] : [])
    : schedules(specs, faults, Object.keys(events));

  let smallest: Counterexample<Spec> | undefined;
  const attempt: Attempt<Spec> = async (schedule) => {
    try {
      return await runTrial(fresh, schedule);
    } catch (violation) {
      if (violation instanceof Violation) smallest = { schedule, violation };
      throw violation;
    }
  };
  const property = fc.asyncProperty(histories, async (schedule) => {
    await (exhaustive ? explore(schedule, faults, attempt) : attempt(schedule));
  });
  const {
    seed,
    failed,
    errorInstance: cause,
  } = await fc.check(property, {
    numRuns: runs + examples.length,
    examples: examples.map((each): [Schedule<Spec>] => [each]),
    // `simplify` shrinks editable specs in far fewer runs than fast-check would.
    endOnFailure: isEditable(specs),
    ...(check.seed !== undefined && { seed: check.seed }),
  });
  const broken = ({ violation, schedule }: Counterexample<Spec>): LawError => new LawError(violation, schedule, seed);

  if (!failed) {
    const idle = runs > 0 && check.events === undefined ? nothingConverged(fresh, seed) : undefined;
    const ineffective = idle ? undefined : await findIneffective(fresh, seed);
    return { seed, failure: ineffective ? broken(ineffective) : idle };
  }
  if (smallest !== undefined && cause instanceof Violation)
    return { seed, failure: broken(await simplify(fresh, smallest)) };
  const remedy = cause instanceof RefusedError && cause.status === 404 ? `\n${PROVIDE_IT}` : "";
  return {
    seed,
    failure: new Error(`The check itself failed, with { seed: ${seed} }: ${String(cause)}${remedy}`, { cause }),
  };
}

const PROVIDE_IT = "Add the CRDs, Namespaces and other objects that are needed to `objects`.";

/** A reconciler that is blocked for every spec breaks no law, but then the check has tested nothing. */
function nothingConverged<Spec>({ best, bare, hasWritten }: FreshInstalls<Spec>, seed: number): Error | undefined {
  if (bare.hasWholeController && !hasWritten)
    return new Error(
      "The controller changed nothing for any spec. Check that it watches the owner's kind and namespace.",
    );
  if (best === undefined || isConverged(best) || !bare.checksLaw("converges")) return undefined;
  const problems = sorted(codesOf(best)).join(", ");
  return new Error(
    `No spec converged, with { seed: ${seed} }. The last was held by: ${problems}.${bare.hasWholeController ? ` That is, ${best.unfinished[0]?.summary}.` : ""}\n${PROVIDE_IT}`,
  );
}
