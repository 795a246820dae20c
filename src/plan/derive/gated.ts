// `derive` may read a workload's status itself, and return a Job or a call only while the pods are ready. A restart of a pod
// must not then count as their leaving the spec.
import { callKey } from "../../model/calls.js";
import { extended } from "../../model/json/copy.js";
import { withValues } from "../../model/json/edit.js";
import { numberAt, objectAt } from "../../model/json/json.js";
import type { Live } from "../../model/live.js";
import type { ApiObject } from "../../model/object.js";
import { keyOf, refOf } from "../../model/ref.js";
import type { Context } from "../input/context.js";
import { resolveRef } from "../input/refs.js";
import { readinessOf } from "../readiness/index.js";
import { Questions } from "./questions.js";
import { callDerive, type Returned } from "./returned.js";

const COUNTS = ["replicas", "readyReplicas", "availableReplicas", "updatedReplicas", "currentReplicas"];

const lacksPods = (object: ApiObject): boolean =>
  /^(Deployment|StatefulSet|Pod)$/.test(object.kind) && readinessOf(object).state !== "current";

function asIfReady(object: ApiObject): ApiObject {
  if (!lacksPods(object)) return object;
  const conditions = [{ type: object.kind === "Pod" ? "Ready" : "Available", status: "True" }];
  const counts = COUNTS.map((field) => [field, numberAt(object, "spec", "replicas") ?? 1] as const);
  const rest =
    object.kind === "Pod"
      ? { phase: "Running" }
      : { ...Object.fromEntries(counts), observedGeneration: object.metadata.generation };
  return withValues(object, [[["status"], { ...objectAt(object, "status"), ...rest, conditions }]]);
}

/** Whether `derive` would return a further object or call if the workloads and pods that it has read were ready. */
export function awaitsPods(returned: Returned, { observed, assumed, results }: Questions, context: Context): boolean {
  if (!observed.some(({ found }) => found.some(lacksPods))) return false;
  const aside = extended(context, { view: context.view.aside() });
  const probe = new Questions(aside, { ...assumed, results, entropy: "unused" });
  const live: Live = {
    ...probe.live,
    get: (ref) => {
      const object = probe.live.get(ref);
      return (object && asIfReady(object)) as never;
    },
    list: (selection) => probe.live.list(selection).map(asIfReady) as never,
  };
  const keysOf = ({ objects, calls }: Returned): string[] => [
    ...objects.map(({ object }) => keyOf(resolveRef(refOf(object), context))),
    ...calls.map(callKey),
  ];
  const present = new Set(keysOf(returned));
  return keysOf(callDerive(probe, aside, live)).some((key) => !present.has(key));
}
