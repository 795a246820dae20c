// A snapshot takes objects that look like a server's on trust, since walking them all is slow. One that a program has
// changed since, to hold a cycle or a bigint, is found here: when it is about to be edited, or has made planning throw.
import { isNonEmpty } from "fp-ts/lib/Array.js";
import * as E from "fp-ts/lib/Either.js";
import { pipe } from "fp-ts/lib/function.js";
import { unlessErrors, type Checked, type InputError } from "../model/decode/input-error.js";
import { jsonErrors } from "../model/decode/read-objects.js";
import type { ApiObject } from "../model/object.js";
import { concatMap, filterMap } from "../model/order.js";
import { identityOfRef } from "../model/ref.js";
import type { Plan } from "../model/step.js";
import type { Knowledge } from "./snapshot.js";

export function checkingLiveObjects<T extends { readonly plan: Plan }>(
  knowledge: Knowledge,
  planning: () => Checked<T>,
): Checked<T> {
  const { store } = knowledge;
  const errorsIn = (objects: readonly ApiObject[]): InputError[] =>
    concatMap([...new Set(objects)], (object) => jsonErrors(object, "snapshot"));
  // Only these carry live values.
  const edited = ({ steps }: Plan): ApiObject[] =>
    filterMap(steps, ({ action, target }) =>
      action === "update" || action === "patch" || action === "status" || action === "confirm"
        ? store.get(identityOfRef(target))
        : undefined,
    );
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
