// `prepare` and `replan`.
import { sequenceT } from "fp-ts/lib/Apply.js";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { unlessErrors, Validation, type InputErrors } from "../../model/decode/input-error.js";
import type { DesiredArgument } from "../../model/desired.js";
import { isObject } from "../../model/json/json.js";
import { isTerminating, type KubeObject } from "../../model/object.js";
import type { PlanOptions } from "../../model/plan-options.js";
import type { Plan } from "../../model/step.js";
import type { AnyStatus } from "../../model/typed.js";
import { checkSnapshot, type Knowledge, type Snapshot } from "../../snapshot/snapshot.js";
import { checkInput, withOptions, type CheckedInput } from "../input/check.js";
import { Memo } from "./memo.js";

const PREPARED = Symbol("kubeplan.prepared");

export interface Preparation {
  readonly input: CheckedInput;
  /** None before the first plan, so that two users of one `prepare` do not share it. */
  readonly memo: Memo | undefined;
}

/** A checked spec, with what the last plan of it found out. Its content is private, and it can be used any number of times. */
export interface Prepared {
  /** A function, so that inspecting an outcome prints no manifest of a Secret. */
  readonly [PREPARED]: () => Preparation;
}

export function preparedFrom(preparation: Preparation): Prepared {
  return { [PREPARED]: () => preparation };
}

export function preparationOf(value: unknown): Preparation | undefined {
  return (value as Partial<Prepared> | null | undefined)?.[PREPARED]?.();
}

/** Checks a spec once, for `replan`. The manifests are neither copied nor frozen, so do not change them afterwards. */
export function prepare<Owner extends KubeObject = KubeObject, Status extends AnyStatus = AnyStatus>(
  desired: DesiredArgument<Owner, Status>,
  options: PlanOptions = {},
): E.Either<InputErrors, Prepared> {
  return pipe(
    checkInput(desired, isObject(options) ? ({ ...options, now: options.now ?? 0 } as PlanOptions) : options),
    // No mistake in the members may hold up an owner's deletion.
    E.flatMap((input) => unlessErrors(isTerminating(input.owner) ? [] : input.errors, input)),
    E.map((input) => preparedFrom({ input: { ...input, options }, memo: undefined })),
  );
}

/** The plan that `plan` gives, at a cost that follows what has changed since `prepared` was returned. `options` add to those of `prepare`. */
export function replan(
  prepared: Prepared,
  snapshot: Snapshot,
  options: PlanOptions = {},
): E.Either<InputErrors, { readonly plan: Plan; readonly prepared: Prepared }> {
  const preparation = preparationOf(prepared);
  if (preparation === undefined) {
    const remedy = "Pass the `right` of what `prepare()` returns, or the `prepared` of an earlier `replan()`.";
    return E.left([{ code: "invalid", at: ["prepared"], cause: "it is not a prepared spec", remedy }]);
  }
  const { input, memo = new Memo() } = preparation;
  return pipe(
    sequenceT(Validation)(checkSnapshot(snapshot, "snapshot"), withOptions(input, options)),
    E.flatMap(([knowledge, current]) => memo.plan(knowledge, current)),
    E.map(({ plan }) => ({ plan, prepared: preparedFrom({ input, memo }) })),
  );
}

/** Whether the last plan had nothing to do, and a new one would be the same. */
export function isStillIdle(prepared: Prepared, knowledge: Knowledge, options: PlanOptions): boolean {
  const { input, memo } = prepared[PREPARED]();
  return memo?.idlePlan(knowledge, { ...input, options: { ...input.options, ...options } }) !== undefined;
}
