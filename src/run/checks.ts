// The steps that only read: confirm, wait and verify.
import { isLeft } from "fp-ts/lib/Either.js";
import { stringAt } from "../model/json/json.js";
import { isTerminating, type ApiObject } from "../model/object.js";
import type { Readiness, StatusExpectation } from "../model/readiness.js";
import { withoutTexts } from "../model/redact.js";
import { identityOfRef, refOf } from "../model/ref.js";
import type { ConfirmStep, VerifyStep, WaitStep } from "../model/step.js";
import { messageOf } from "../model/thrown.js";
import { passesFence } from "../plan/owner/fence.js";
import { unaccounted } from "../plan/preconditions.js";
import { readinessOf } from "../plan/readiness/index.js";
import { notReadyProblem, terminatingProblem } from "../plan/tasks/problems.js";
import type { Edit } from "../snapshot/store.js";
import { GroupDiscovery } from "./discover.js";
import { fetchObject } from "./fetch.js";
import { poll, type Machine } from "./machine.js";
import type { RunOptions } from "./options.js";
import { unlessPodStops, untilStopped } from "./pods.js";
import { failed, type StepResult } from "./step-result.js";

const DEFINITION_WAIT_MS = 10_000;
export const WAIT_MS = 2000;

export function* confirm(step: ConfirmStep, resource: string): Machine<StepResult> {
  const fetched = yield* fetchObject(step.target, resource);
  if (isLeft(fetched)) return failed(step, fetched.left);
  const [owner] = fetched.right;
  return { result: passesFence(owner, step.fence) ? "done" : "stale", edits: [[identityOfRef(step.target), owner]] };
}

export function* wait(step: WaitStep, resource: string, { waitMs, readiness: rules }: RunOptions): Machine<StepResult> {
  const { until, target, uid, expectsStatus } = step;
  if (step.pods !== undefined) return yield* untilStopped(step, waitMs ?? WAIT_MS);
  const judge = ([object]: readonly ApiObject[]): Readiness["state"] => {
    if (until === "gone")
      return object === undefined ? "current" : object.metadata.uid === uid ? "in-progress" : "not-found";
    return object === undefined ? "not-found" : judged(object, until === "ready" ? rules : [], expectsStatus).state;
  };
  const limit = waitMs ?? (until === "established" ? DEFINITION_WAIT_MS : WAIT_MS);
  const fetched = yield* poll(
    limit,
    () => fetchObject(target, resource),
    (each) => isLeft(each) || judge(each.right) !== "in-progress",
  );
  if (isLeft(fetched)) return failed(step, fetched.left, "a read");

  const [object] = fetched.right;
  const edits: Edit[] = [[identityOfRef(target), object]];
  const state = judge(fetched.right);
  if (state === "current") return { ...(yield* unlessPodStops(step, object)), edits };
  if (state === "not-found" || object === undefined) return { result: "stale", edits };
  if (until === "gone") return { result: "failed", edits, problem: terminatingProblem(target, object) };
  const readiness = judged(object, rules, expectsStatus);
  const copied = (step.secretPaths ?? []).flatMap((path) => stringAt(object, ...path) ?? []);
  return {
    result: "failed",
    edits,
    problem: notReadyProblem(target, { ...readiness, message: withoutTexts(readiness.message, copied) }),
  };
}

/** If a rule throws, the object does not count as ready. */
function judged(object: ApiObject, rules: RunOptions["readiness"], expectsStatus?: StatusExpectation): Readiness {
  try {
    return readinessOf(object, rules, expectsStatus);
  } catch (error) {
    return { state: "unknown", message: `a readiness rule threw: ${messageOf(error)}` };
  }
}

export function* verify(step: VerifyStep, resource: string): Machine<StepResult> {
  const { scope } = step;
  const { fetched } = yield* new GroupDiscovery().fetch(scope, resource, scope.namespace !== undefined);
  if (isLeft(fetched)) return failed(step, fetched.left, `a read of ${scope.kind}`);
  const edits = unaccounted(step, fetched.right);
  const terminating =
    !step.exact && edits.every(([, object]) => object && isTerminating(object)) ? edits[0]?.[1] : undefined;
  if (terminating !== undefined)
    return { result: "failed", edits, problem: terminatingProblem(refOf(terminating), terminating) };
  return { result: edits.length === 0 ? "done" : "stale", edits };
}
