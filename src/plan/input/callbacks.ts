// Calls the caller's functions. One that throws is an input error, and does not crash the controller.
import * as E from "fp-ts/lib/Either.js";
import * as RA from "fp-ts/lib/ReadonlyArray.js";
import { pipe } from "fp-ts/lib/function.js";
import type * as t from "io-ts";
import { decode, labelOf, Validation, type Checked, type InputErrors } from "../../model/decode/input-error.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import type { Readiness } from "../../model/readiness.js";
import { messageOf } from "../../model/thrown.js";
import { expectedStatus, readinessOf } from "../readiness/index.js";
import { POD_IS_STOPPING, POD_MAY_BE_STOPPING, podsInDoubt } from "../readiness/stopping-pods.js";
import { identityOf, keyOf } from "../../model/ref.js";
import { stepId } from "../tasks/step-id.js";
import type { Context } from "./context.js";
import { POD } from "./well-known.js";

export function attempt<T>(at: string, object: ApiObject, call: () => T): Checked<T> {
  return E.tryCatch(call, (error): InputErrors => {
    const cause = `the function threw: ${messageOf(error)}`;
    return [{ code: "callback", at: [at], object: labelOf(object), cause, remedy: "Make it return for every input." }];
  });
}

/** All that the functions of one option return for an object. */
export function callEach<T>(
  option: "dependencies" | "byProducts",
  codec: t.Type<readonly T[]>,
  object: ApiObject,
  { options }: Context,
): Checked<readonly T[]> {
  const call = (index: number, callback: (object: ApiObject) => unknown): Checked<readonly T[]> => {
    const at = `options.${option}[${index}]`;
    return pipe(
      attempt(at, object, () => callback(object)),
      E.flatMap((found) => decode(codec, found ?? [], at, labelOf(object))),
    );
  };
  return pipe(options[option] ?? [], RA.traverseWithIndex(Validation)(call), E.map(RA.flatten));
}

export function judgeReadiness(
  object: ApiObject,
  { options, view, sent }: Context,
  expectsStatus = expectedStatus(view.catalog.of(object)),
): Checked<Readiness> {
  const judged = attempt("options.readiness", object, () => readinessOf(object, options.readiness, expectsStatus));
  const labels = E.isRight(judged) && judged.right.state === "current" ? podsInDoubt(object) : undefined;
  if (labels === undefined) return judged;
  // The pods that this pass has listed may be from before its own update.
  if (sent.get(stepId("update", { key: keyOf(identityOf(object)) })) === "stored") return E.right(POD_MAY_BE_STOPPING);
  const { namespace = "" } = object.metadata;
  // This asks for the list. Without the right to make it, the status has to do.
  view.unlisted(POD, "v1", namespace, labels);
  return view.select(POD, namespace, labels).some(isTerminating) ? E.right(POD_IS_STOPPING) : judged;
}
