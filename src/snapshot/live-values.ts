// A snapshot takes objects that look like a server's on trust, since walking them all is slow. One that a program has
// changed since, to hold a cycle or a bigint, is found here: when it is about to be edited, or has made planning throw.
import { isNonEmpty } from "fp-ts/lib/Array.js";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { unlessErrors, type Checked, type InputError } from "../model/decode/input-error.js";
import { jsonErrors } from "../model/decode/read-objects.js";
import { IGNORE } from "../model/format.js";
import { stringAt } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { concatMap, filterMap } from "../model/order.js";
import { identityOfRef } from "../model/ref.js";
import type { Plan, Step } from "../model/step.js";
import type { Knowledge } from "./snapshot.js";

export function checkingLiveObjects<T extends { readonly plan: Plan }>(
  knowledge: Knowledge,
  planning: () => Checked<T>,
): Checked<T> {
  const { store } = knowledge;
  const errorsIn = (objects: readonly ApiObject[]): InputError[] =>
    concatMap([...new Set(objects)], (object) => jsonErrors(object, "snapshot"));
  const edited = ({ steps }: Plan): ApiObject[] =>
    filterMap(steps, (step) => (mayCarryLiveValues(step) ? store.get(identityOfRef(step.target)) : undefined));
  try {
    return pipe(
      planning(),
      E.flatMap((planned) => unlessErrors(errorsIn(edited(planned.plan)), planned)),
    );
  } catch (error) {
    const errors = errorsIn(store.all());
    if (isNonEmpty(errors)) return E.left(errors);
    throw error;
  }
}

function mayCarryLiveValues(step: Step): boolean {
  if (step.action !== "update") return step.action === "patch" || step.action === "status" || step.action === "confirm";
  const isOnlyRotated = step.changes.length > 0 && step.changes.every(({ secret }) => secret);
  return !isOnlyRotated || stringAt(step.body, "metadata", "annotations", IGNORE) !== undefined;
}
