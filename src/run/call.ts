// The step that calls one of the caller's functions.
import { isLeft } from "fp-ts/lib/Either.js";
import { asStorable, describeCall, encodePart, textsOf } from "../model/calls.js";
import { NONE } from "../model/json/json.js";
import type { HoldCode, Problem } from "../model/problem.js";
import {
  decodedParts,
  encodingsOf,
  mayBeEscaped,
  shortened,
  withoutEncoded,
  withoutRandomWords,
  withoutTexts,
  withoutWhole,
} from "../model/redact.js";
import { type CallStep, type Plan } from "../model/step.js";
import { lackingFunction } from "../plan/progress.js";
import type { CallAnswer, Machine } from "./machine.js";
import type { RunOptions } from "./options.js";
import { subjectOf } from "./running-calls.js";
import type { StepResult } from "./step-result.js";

/** `keepsResult` says whether a later step stores what the function returns. */
export function* call(step: CallStep, plan: Plan, keepsResult: boolean, { calls }: RunOptions): Machine<StepResult> {
  const { name, target, argument, secretTexts = NONE } = step;
  const failure = (code: HoldCode, cause: string, remedy: string): StepResult => ({
    result: "failed",
    edits: [],
    problem: { code, target, cause, remedy },
  });
  const lacking = lackingFunction(step, calls);
  if (lacking !== undefined) return { result: "failed", edits: [], problem: lacking };
  const { id = "", input, value } = argument ?? {};
  const subject = describeCall({ name, id });
  const answer = (yield {
    do: "call",
    name,
    argument: { id, input, value },
    subject: subjectOf(step, plan),
  }) as CallAnswer;
  if (answer === "busy") return { result: "failed", edits: [], problem: busyProblem(step) };
  if (isLeft(answer)) {
    const given = textsOf([input ?? null, value ?? null]).filter((text) => text !== id);
    const secrets = [...given, ...given.flatMap(decodedParts)];
    const text = withoutWhole(withoutEncoded(answer.left, [...secretTexts, ...secrets]), [
      ...secretTexts,
      ...secrets.filter(mayBeEscaped),
      ...secrets.flatMap(encodingsOf),
      ...secretTexts.flatMap(encodingsOf),
    ]);
    // The function may have read a Secret that the plan knows nothing of.
    const message = withoutRandomWords(secrets.length === 0 ? shortened(text) : withoutTexts(text, secrets));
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

/** The calls of a plan that would overtake a function which has not settled, each with its problem. */
export function* busyCalls(plan: Plan): Machine<[string, Problem][]> {
  const busy: [string, Problem][] = [];
  for (const step of plan.steps)
    if (step.action === "call" && (yield { do: "is-busy", subject: subjectOf(step, plan) }))
      busy.push([step.id, busyProblem(step)]);
  return busy;
}

function busyProblem({ name, argument, target }: CallStep): Problem {
  const cause = `${describeCall({ name, id: argument?.id ?? "" })} waits for an earlier call or undo of the same thing, whose function is still running`;
  const remedy = "Wait, or restart the controller. Make each function stop when its `signal` aborts.";
  return { code: "write-pending", target, cause, remedy };
}
