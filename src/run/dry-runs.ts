// Makes the dry runs that a plan asked for.
import { left, right } from "fp-ts/lib/Either.js";
import { withMetadata } from "../model/json/copy.js";
import { objectAt, parseJson } from "../model/json/json.js";
import type { ApiObject } from "../model/object.js";
import { refOf } from "../model/ref.js";
import type { Step } from "../model/step.js";
import { dryRunKey, type DryRun, type DryRunAnswer } from "../snapshot/dry-runs.js";
import { exchange } from "./exchange.js";
import type { Machine } from "./machine.js";
import { failureOf, isSuccess, malformedReply } from "./replies.js";
import { dryPatchRequest, dryRunRequest } from "./requests.js";
import { problemOf } from "./step-result.js";
import { withoutStoredValues } from "./write.js";

/** Leaves room for the server's suffix within the 52 characters that a CronJob's name may have. */
const MAX_NAME_PREFIX = 40;

export function* tryAll(questions: readonly DryRun[], manager: string): Machine<[string, DryRunAnswer][]> {
  const answers: [string, DryRunAnswer][] = [];
  function* ask(question: DryRun): Machine<void> {
    answers.push([dryRunKey(question), yield* answerTo(question, manager)]);
  }
  const queue = questions.map(ask).values();
  yield { do: "all", next: () => queue.next().value };
  return answers;
}

function* answerTo({ verb, resource, body }: DryRun, manager: string): Machine<DryRunAnswer> {
  const target = refOf(body);
  const unnamed = withMetadata(body, { name: undefined, generateName: target.name.slice(0, MAX_NAME_PREFIX) });
  const answer = yield* exchange(
    verb === "create" || verb === "recreate"
      ? dryRunRequest(target, resource, verb === "create" ? unnamed : body, manager)
      : dryPatchRequest(verb, target, resource, body, manager),
  );
  if (verb === "recreate" && answer.status === 409) return right(body);
  const stored = parseJson(answer.body);
  if (isSuccess(answer) && objectAt(stored, "metadata") !== undefined) return right(stored as ApiObject);
  const refusal = isSuccess(answer) ? malformedReply(answer) : failureOf(answer);
  const failure = yield* withoutStoredValues(target, refusal, resource);
  return left({ problem: problemOf(target, failure, "a dry run", body), rejection: failure.rejection });
}

/** The reply to an apply is also the answer to a dry run of that apply on the object that it left. */
export function asDryRun(step: Step, reply: ApiObject | undefined): [string, DryRunAnswer][] {
  if (reply === undefined || (step.action !== "create" && step.action !== "update")) return [];
  const { resourceVersion = "" } = reply.metadata;
  return [[dryRunKey({ verb: "apply", body: { ...reply, data: step.body.data }, resourceVersion }), right(reply)]];
}
