// A snapshot takes objects that look like a server's on trust, since walking them all is slow. One that a program has
// changed since, to hold a cycle or a bigint, is found here: when it is about to be edited, or has made planning throw.
import { isNonEmpty } from "fp-ts/lib/Array.js";
import { left, type Either } from "fp-ts/lib/Either.js";
import type { InputErrors } from "../model/decode/input-error.js";
import type { ApiObject } from "../model/object.js";
import { jsonErrors } from "../model/decode/read-objects.js";
import { identityOfRef } from "../model/ref.js";
import type { Knowledge } from "../snapshot/snapshot.js";
import type { Plan } from "../model/step.js";

export function checkingLiveObjects<T extends { readonly plan: Plan }>(
  { store }: Knowledge,
  planning: () => Either<InputErrors, T>,
): Either<InputErrors, T> {
  const refusal = (objects: readonly ApiObject[]): Either<InputErrors, T> | undefined => {
    const errors = [...new Set(objects)].flatMap((object) => jsonErrors(object, "snapshot"));
    return isNonEmpty(errors) ? left(errors) : undefined;
  };
  try {
    const planned = planning();
    const steps = planned._tag === "Right" ? planned.right.plan.steps : [];
    // A create or a delete carries no live value.
    const onLiveValues = steps.filter(({ action }) => action !== "create" && action !== "delete");
    return refusal(onLiveValues.flatMap(({ target }) => store.get(identityOfRef(target)) ?? [])) ?? planned;
  } catch (error) {
    const explanation = refusal(store.all());
    if (explanation === undefined) throw error;
    return explanation;
  }
}
