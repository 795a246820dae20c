// `prepare` and `replan`.
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { sequenceT } from "fp-ts/lib/Apply.js";
import { type InputErrors, unlessErrors, Validation } from "../../model/decode/input-error.js";
import type { DesiredArgument, PlanOptions } from "../../model/desired.js";
import { isObject } from "../../model/json/json.js";
import { type KubeObject, isTerminating } from "../../model/object.js";
import type { Plan } from "../../model/step.js";
import type { AnyStatus } from "../../model/typed.js";
import { type Snapshot, checkSnapshot, type Knowledge } from "../../snapshot/snapshot.js";
import { checkInput, withOptions, type CheckedInput } from "../input/check.js";
import { broughtUpTo, replanPass, type Memo } from "./memo.js";

const PREPARED = Symbol("kubeplan.prepared");

export interface Preparation {
  readonly input: CheckedInput;
  readonly memo: Memo | undefined;
}

/** A checked spec, with what the last plan of it found out. It is immutable, and its content is private. */
export interface Prepared {
  readonly [PREPARED]: Preparation;
}

export function preparedFrom(preparation: Preparation): Prepared {
  return { [PREPARED]: preparation };
}

export function preparationOf(value: unknown): Preparation | undefined {
  return (value as Partial<Prepared> | null | undefined)?.[PREPARED];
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
  const { input, memo } = preparation;
  return pipe(
    sequenceT(Validation)(checkSnapshot(snapshot, "snapshot"), withOptions(input, options)),
    E.flatMap(([knowledge, current]) => replanPass(knowledge, current, memo)),
    E.map((next) => ({ plan: next.planned.plan, prepared: preparedFrom({ input, memo: next.memo }) })),
  );
}

/** The next state, if the last plan had nothing to do and a new one would be the same. It plans nothing. */
export function ifStillQuiet(prepared: Prepared, knowledge: Knowledge, options: PlanOptions): Prepared | undefined {
  const { input, memo } = prepared[PREPARED];
  const next = memo?.quiet && broughtUpTo(knowledge, { ...input, options: { ...input.options, ...options } }, memo);
  return next?.quiet && preparedFrom({ input, memo: next });
}
