// Sends one guarded write, and finds out what a conflict means.
import { isLeft } from "fp-ts/lib/Either.js";
import { readinessOf } from "../analysis/readiness.js";
import { fingerprint } from "../diff/digest.js";
import { withValues } from "../model/json/edit.js";
import { numberAt, stringAt, type JsonObject } from "../model/json/json.js";
import { builtinKind } from "../model/kinds/builtin.js";
import { kindsOfDefinition } from "../model/kinds/custom.js";
import { isSecret, isTerminating, type ApiObject } from "../model/object.js";
import { groupOf, identityOfRef, type Ref } from "../model/ref.js";
import type { Rejection } from "../model/rejection.js";
import type { DeleteStep, WriteStep } from "../model/step.js";
import { boundBody } from "../plan/preconditions.js";
import { notReadyProblem } from "../plan/tasks/problems.js";
import { fetchDefinition } from "./discover.js";
import { exchange } from "./exchange.js";
import { fetchObject, objectIn, type Fetched } from "./fetch.js";
import { poll, type Answer, type Machine } from "./machine.js";
import { notesOnReply } from "./notes.js";
import { tryReplacement } from "./replacement.js";
import { failureOf, isNotFound, isStatus, isSuccess, malformedReply, type Failure } from "./replies.js";
import { writeRequest } from "./requests.js";
import { failed, withoutSecret, type StepResult } from "./step-result.js";

interface WriteContext {
  readonly manager: string;
  readonly resource: string;
  readonly replies: ReadonlyMap<string, ApiObject>;
  /** What each call has returned, by the id of its step. */
  readonly results: ReadonlyMap<string, { readonly result: string }>;
  /** How long the server may still answer from an older CRD. */
  readonly definitionLagMs: number;
  /** How long to watch a deleted object that finalizers hold. */
  readonly deletionWaitMs: number;
  /** Whether the write still stands if only the target's status has changed. */
  readonly mayResend: boolean;
}

const MAX_RESENDS = 5;

export function* performWrite(step: WriteStep, context: WriteContext): Machine<StepResult> {
  const { manager, resource, replies, definitionLagMs } = context;
  const refusal = step.action === "delete" ? yield* tryReplacement(step, resource, manager) : undefined;
  if (refusal !== undefined) return refusal;

  const guard = step.action === "delete" ? "preconditions" : "metadata";
  let body = boundBody(step, (id) => replies.get(id)?.metadata ?? context.results.get(id));
  for (let resends = 0; ; resends++) {
    const request = writeRequest(step, resource, body, manager);
    const answer = yield* poll(
      definitionLagMs,
      () => exchange(request),
      (each) => isSuccess(each) || !suggestsOldDefinition(failureOf(each).rejection),
    );
    const version = stringAt(body, guard, "resourceVersion");
    if (isSuccess(answer) || (step.action === "delete" && isNotFound(answer))) {
      const result = accepted(step, answer, version);
      return step.action === "delete" ? yield* awaitDeletion(step, result, context) : result;
    }
    const failure = failureOf(answer);
    const notServed = failure.rejection.isUnserved ? yield* notServedYet(step, failure, resource) : undefined;
    if (notServed !== undefined) return notServed;
    if (!suggestsStaleness(failure))
      return failed(
        step,
        step.action === "create" ? failure : yield* withoutStoredValues(step.target, failure, resource),
      );

    const reread = yield* fetchObject(step.target, resource);
    if (isLeft(reread)) return failed(step, reread.left, "a read after a conflict");
    const [live] = reread.right;
    const edits = [[identityOfRef(step.target), live] as const];
    const isDeleted = live === undefined || (isTerminating(live) && live.metadata.uid === stringAt(body, guard, "uid"));
    if (step.action === "delete" && isDeleted) return { result: "done", edits };
    // The object is as the plan saw it, so the answer was about something else, such as a missing namespace.
    const isAsSeen =
      step.action === "create" ? live === undefined : live !== undefined && live.metadata.resourceVersion === version;
    if (isAsSeen && failure.status !== 409) return failed(step, failure);
    const resendsLeft = context.mayResend ? MAX_RESENDS - resends : 0;
    if (live === undefined || resendsLeft === 0 || !hasFingerprint(live, baseline(step, replies)))
      return { result: "stale", edits };
    // From the text that was sent, because `body` shares values with a manifest that may have changed meanwhile.
    const sent = JSON.parse(request.body as string) as JsonObject;
    body = withValues(sent, [[[guard, "resourceVersion"], live.metadata.resourceVersion]]);
  }
}

/** Whether the object may have changed, so that reading it again could explain the failure. */
function suggestsStaleness({ status, structured, rejection }: Failure): boolean {
  return (
    status === 409 || (status === 404 && structured) || (status === 422 && rejection.fields.includes("metadata.uid"))
  );
}

/** Right after a CRD's write, the server may still answer from the definition before it. */
function suggestsOldDefinition({ isUnserved, lacksField }: Rejection): boolean {
  return isUnserved || lacksField;
}

/** An admission webhook may quote the Secret as it is stored, whose values the plan does not know. */
export function* withoutStoredValues(target: Ref, failure: Failure, resource: string): Machine<Failure> {
  if (!isSecret(target) || failure.status === 0) return failure;
  const stored = yield* fetchObject(target, resource);
  if (isLeft(stored)) return { ...failure, message: "its message is withheld, since it may quote the Secret" };
  return { ...failure, message: withoutSecret(failure, stored.right[0] ?? {}) };
}

function hasFingerprint(live: ApiObject, seen: string | undefined): boolean {
  return fingerprint(live) === seen || fingerprint(live, "with field sets") === seen;
}

/** What the target looked like, status aside, when this write's guard was taken from it. */
function baseline({ seen, bindings }: WriteStep, replies: WriteContext["replies"]): string | undefined {
  const source = bindings?.findLast(({ path }) => path.length === 2 && path[1] === "resourceVersion")?.parts[0];
  const previous = typeof source === "object" ? replies.get(source.step) : undefined;
  return seen === undefined || previous === undefined ? seen : fingerprint(previous);
}

function accepted(step: WriteStep, answer: Answer, version: string | undefined): StepResult {
  const reply = objectIn(answer, step.target);
  const isUnderstood = reply !== undefined || (step.action === "delete" && (isStatus(answer) || isNotFound(answer)));
  if (!isUnderstood) return failed(step, malformedReply(answer));
  const isGone = reply === undefined || ((step.action === "delete" || isTerminating(reply)) && !isStillThere(reply));
  const changed = step.action !== "create" && (isGone || reply.metadata.resourceVersion !== version);
  const edits = [[identityOfRef(step.target), isGone ? undefined : reply] as const];
  const notes = notesOnReply(step, answer, reply);
  return { result: "done", reply, replaced: changed ? version : undefined, edits, notes };
}

/** A kind whose CRD exists is served within moments. */
function* notServedYet({ target }: WriteStep, failure: Failure, resource: string): Machine<StepResult | undefined> {
  const group = groupOf(target.apiVersion);
  if (failure.unconfirmed || builtinKind(target.apiVersion, target.kind)) return undefined;
  const fetched = yield* fetchDefinition(`${resource}.${group}`);
  const [definition] = isLeft(fetched) ? [] : fetched.right;
  if (definition === undefined || readinessOf(definition).state === "failed") return undefined;
  if (!kindsOfDefinition(definition).some(({ apiVersion }) => apiVersion === target.apiVersion)) return undefined;
  const problem = notReadyProblem(target, { state: "in-progress", message: "its CRD is not served yet" });
  return { result: "failed", edits: [], problem };
}

/** Waits briefly for a deleted object, since the control plane removes its own finalizers within moments. */
function* awaitDeletion(
  { target }: DeleteStep,
  result: StepResult,
  { resource, deletionWaitMs }: WriteContext,
): Machine<StepResult> {
  const terminating = result.edits[0]?.[1];
  if (terminating === undefined || deletionWaitMs === 0) return result;
  const isOver = (fetched: Fetched): boolean =>
    isLeft(fetched) || fetched.right[0]?.metadata.uid !== terminating.metadata.uid;
  const fetched = yield* poll(deletionWaitMs, () => fetchObject(target, resource), isOver);
  return isLeft(fetched) ? result : { ...result, edits: [[identityOfRef(target), fetched.right[0]]] };
}

/** A delete can answer with the object whether or not it is gone. */
function isStillThere(object: ApiObject): boolean {
  const held =
    (object.metadata.finalizers?.length ?? 0) > 0 ||
    (numberAt(object, "metadata", "deletionGracePeriodSeconds") ?? 0) > 0;
  return isTerminating(object) && (held || (object.kind === "Namespace" && object.apiVersion === "v1"));
}
