import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import type { Checked } from "../model/decode/input-error.js";
import { checkPlanOptions, type PlanOptions } from "../model/plan-options.js";
import { checkSnapshot, nothingKnown, type Knowledge, type Snapshot } from "../snapshot/snapshot.js";

/** Checks the options of an analysis that can take a snapshot. Without one, nothing is known. */
export function knowledgeIn(options: PlanOptions & { readonly snapshot?: Snapshot }): Checked<Knowledge> {
  return pipe(
    checkPlanOptions(options),
    E.flatMap(() =>
      options.snapshot === undefined ? E.right(nothingKnown()) : checkSnapshot(options.snapshot, "options.snapshot"),
    ),
  );
}
