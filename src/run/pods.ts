// The waits for pods. Without the right to list pods, there is no wait.
import { isLeft } from "fp-ts/lib/Either.js";
import { NONE, objectAt } from "../model/json/json.js";
import { isTerminating, type ApiObject, type Labels } from "../model/object.js";
import type { Problem } from "../model/problem.js";
import { identityOfRef, sameIdentity } from "../model/ref.js";
import type { DeleteStep, Step, WaitStep } from "../model/step.js";
import { hasNotEnded } from "../plan/input/well-known.js";
import { POD_IS_STOPPING, podsInDoubt } from "../plan/readiness/stopping-pods.js";
import { notReadyProblem } from "../plan/tasks/problems.js";
import { podReferences } from "../plan/references/pods.js";
import { fetchScope } from "./fetch.js";
import { poll, type Machine } from "./machine.js";
import { failed, type StepResult } from "./step-result.js";

export function* untilStopped(step: WaitStep, limitMs: number): Machine<StepResult> {
  return yield* untilNone(step, step.pods, hasNotEnded, limitMs, ({ metadata }) => ({
    code: "terminating",
    target: step.target,
    cause: `its earlier pod ${metadata.name} has yet to stop`,
    remedy: WAIT_FOR_POD,
  }));
}

/** Ends a wait for an object whose status says that it is ready. */
export function* unlessPodStops(step: WaitStep, ready: ApiObject | undefined): Machine<StepResult> {
  const labels = ready && podsInDoubt(ready);
  const problem = (): Problem => notReadyProblem(step.target, POD_IS_STOPPING);
  return labels === undefined ? DONE : yield* untilNone(step, labels, isTerminating, 0, problem);
}

/** Lists each namespace's pods once for all the deletes of a plan, and again only for a delete that has to wait. */
export class StoppingPods {
  readonly #byNamespace = new Map<string | undefined, readonly ApiObject[]>();

  *untilNoneNames(step: DeleteStep, limitMs: number): Machine<StepResult> {
    const { namespace = "" } = step.target;
    const isInTheWay = (pod: ApiObject): boolean =>
      (step.afterPods === "any" ||
        isTerminating(pod) ||
        (step.afterPods === "ownerless" && !pod.metadata.ownerReferences?.length)) &&
      hasNotEnded(pod) &&
      podReferences(objectAt(pod, "spec") ?? {}, namespace, false).some((each) =>
        sameIdentity(each, identityOfRef(step.target)),
      );
    if (this.#byNamespace.get(namespace)?.some(isInTheWay) === false) return DONE;
    const problem = (pod: ApiObject): Problem => ({
      code: "still-needed",
      target: step.target,
      cause: `the pod ${pod.metadata.name} names it, and has yet to stop`,
      remedy: isTerminating(pod)
        ? WAIT_FOR_POD
        : "Delete the pod or its workload, or put this object back in the spec.",
    });
    return yield* untilNone(step, undefined, isInTheWay, limitMs, problem, (pods) =>
      this.#byNamespace.set(namespace, pods),
    );
  }
}

const DONE: StepResult = { result: "done", edits: [] };
const WAIT_FOR_POD = "Wait. If the pod stays, look at its node and its finalizers, or delete it.";

function* untilNone(
  step: Step,
  matchLabels: Labels | undefined,
  isInTheWay: (pod: ApiObject) => boolean,
  limitMs: number,
  problemOf: (pod: ApiObject) => Problem,
  onList?: (pods: readonly ApiObject[]) => void,
): Machine<StepResult> {
  const { target } = step;
  const fetched = yield* poll(
    limitMs,
    () => fetchScope({ apiVersion: "v1", kind: "Pod", namespace: target.namespace, matchLabels }, "pods", true),
    (each) => isLeft(each) || !each.right.some(isInTheWay),
  );
  if (isLeft(fetched) && fetched.left.rejection.code !== "forbidden")
    return failed(step, fetched.left, "a read of the pods");
  const pods = isLeft(fetched) ? NONE : fetched.right;
  onList?.(pods);
  const pod = pods.find(isInTheWay);
  return pod === undefined ? DONE : { result: "failed", edits: [], problem: problemOf(pod) };
}
