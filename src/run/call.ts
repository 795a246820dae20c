// The step that calls one of the caller's functions.
import { isLeft, type Either } from "fp-ts/lib/Either.js";
import { asStorable, describeCall, encodePart, textsOf } from "../model/calls.js";
import { NONE, own } from "../model/json/json.js";
import type { HoldCode } from "../model/problem.js";
import {
  decodedParts,
  encodingsOf,
  mayBeEscaped,
  shortened,
  withoutEncoded,
  withoutTexts,
  withoutWhole,
} from "../model/redact.js";
import type { CallStep } from "../model/step.js";
import type { Machine } from "./machine.js";
import type { RunOptions } from "./options.js";
import type { StepResult } from "./step-result.js";

/** `keepsResult` says whether a later step stores what the function returns. */
export function* call(
  { name, target, argument, undo, secretTexts = NONE }: CallStep,
  keepsResult: boolean,
  { calls }: RunOptions,
): Machine<StepResult> {
  const failure = (code: HoldCode, cause: string, remedy: string): StepResult => ({
    result: "failed",
    edits: [],
    problem: { code, target, cause, remedy },
  });
  const missing = [name, undo ?? name].find((each) => own(calls, each) === undefined);
  if (missing !== undefined) {
    const [code, naming] = argument ? (["cannot-call", "derive"] as const) : (["cannot-finalize", "finalize"] as const);
    return failure(
      code,
      `\`${naming}\` names the call ${missing}, and the option \`calls\` lacks it`,
      "Pass a function of that name.",
    );
  }
  const { id = "", input, value } = argument ?? {};
  const subject = describeCall({ name, id });
  const answer = (yield { do: "call", name, argument: { id, input, value } }) as Either<string, unknown>;
  if (isLeft(answer)) {
    const given = textsOf([input ?? null, value ?? null]).filter((text) => text !== id);
    const secrets = [...given, ...given.flatMap(decodedParts)];
    const text = withoutWhole(withoutEncoded(answer.left, [...secretTexts, ...secrets]), [
      ...secretTexts,
      ...secrets.filter(mayBeEscaped),
      ...secrets.flatMap(encodingsOf),
      ...secretTexts.flatMap(encodingsOf),
    ]);
    const message = secrets.length === 0 ? shortened(text) : withoutTexts(text, secrets);
    return failure("call-failed", `${subject} failed: ${message}`, "It is made again after a pause.");
  }

  const returned = asStorable(keepsResult ? answer.right : undefined);
  return isLeft(returned)
    ? failure(
        "cannot-call",
        `the result of ${subject} cannot be stored: ${returned.left}`,
        "Return a small JSON value, or nothing.",
      )
    : { result: "done", edits: [], returned: encodePart({ value: returned.right }) };
}
