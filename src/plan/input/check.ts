// Checks what the caller gave, once for all the plans of a pass.
import { sequenceS } from "fp-ts/lib/Apply.js";
import * as E from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { pipe } from "fp-ts/lib/function.js";
import { normalise } from "../../diff/normalise.js";
import {
  decode,
  unlessErrors,
  Validation,
  type Checked,
  type InputError,
  type InputErrors,
} from "../../model/decode/input-error.js";
import { readObject, readObjects, tryWalk, type Placed } from "../../model/decode/read-objects.js";
import { toWire } from "../../model/decode/wire.js";
import { DesiredCodec, type Desired } from "../../model/desired.js";
import { isObject } from "../../model/json/json.js";
import { builtinKind } from "../../model/kinds/builtin.js";
import { isDefinition } from "../../model/kinds/custom.js";
import { ANY } from "../../model/kinds/schema.js";
import type { ApiObject } from "../../model/object.js";
import { checkPlanOptions, type PlanOptions } from "../../model/plan-options.js";

export interface CheckedInput {
  readonly desired: Desired;
  readonly options: PlanOptions;
  readonly owner: ApiObject;
  readonly manifests: readonly Placed[];
  /** The objects of `finalize`. */
  readonly finalObjects: readonly Placed[];
  /** The CRDs among the manifests, in wire form. */
  readonly definitions: readonly ApiObject[];
  /** What is wrong with the other manifests. It is reported together with whatever planning finds. */
  readonly errors: readonly InputError[];
}

export function checkInput(desired: Desired, options: PlanOptions): Checked<CheckedInput> {
  const given = desired as Partial<Desired> | null | undefined;
  const { objects: manifests, errors } = readObjects(
    Array.isArray(given?.objects) ? given.objects : [],
    "objects",
    "manifest",
  );
  const final = readObjects(
    Array.isArray(given?.finalize?.objects) ? given.finalize.objects : [],
    "finalize.objects",
    "manifest",
  );
  return pipe(
    sequenceS(Validation)({
      desired: decode(DesiredCodec, desired, "desired"),
      options: checkPlanOptions(options),
      // Without an owner, the check of `desired` fails.
      owner: isObject(given?.owner) ? readOwner(given.owner) : E.right(undefined as never),
    }),
    E.filterOrElse(
      () => desired.standardConditions !== true || options.now !== undefined,
      (): InputErrors => [NEEDS_TIME],
    ),
    E.flatMap((checked) => unlessErrors(final.errors, checked)),
    E.bimap(
      (fatal): InputErrors => [...fatal, ...errors] as InputErrors,
      ({ owner }) => ({
        desired,
        options,
        owner,
        manifests,
        finalObjects: final.objects,
        definitions: definitionsAmong(manifests),
        errors,
      }),
    ),
  );
}

/** The same input, with further options. */
export function withOptions(input: CheckedInput, more: PlanOptions): Checked<CheckedInput> {
  return pipe(
    checkPlanOptions(more),
    E.map(() => ({ ...input, options: { ...input.options, ...more } })),
    E.filterOrElse(
      ({ desired, options }) => desired.standardConditions !== true || options.now !== undefined,
      (): InputErrors => [NEEDS_TIME],
    ),
  );
}

const NEEDS_TIME: InputError = {
  code: "invalid",
  at: ["options"],
  field: "now",
  cause: "standard conditions need the time",
  remedy: "Pass `now`.",
};

/** The owner goes into the plan, so it is copied in wire form even when it looks plain. */
function readOwner(value: unknown): Checked<ApiObject> {
  return pipe(
    readObject(value, "owner", "live"),
    E.flatMap((owner) => tryWalk("owner", owner, () => toWire(owner, ANY) as ApiObject)),
  );
}

/** A CRD that cannot be normalised defines nothing here, and is reported when it is planned. */
export function definitionsAmong(manifests: readonly Placed[]): readonly ApiObject[] {
  const normalised = manifests
    .filter(({ object }) => isDefinition(object))
    .flatMap(({ object, place }) => {
      const kind = builtinKind(object.apiVersion, object.kind);
      return kind === undefined ? [] : tryWalk(place, object, () => normalise(object, kind, "").value);
    });
  return RA.rights(normalised);
}
