// The subresource `binding`, through which a scheduler gives a Pod its node. No ordinary write may set the node.
import type { Refusal } from "../../apiserver/index.js";
import { refuse } from "../../apiserver/refusal.js";
import { withKeys, withMetadata } from "../../model/json/copy.js";
import { objectAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { isScheduled } from "./pod-state.js";
import type { Server } from "./server.js";
import { condition, conditionsWith } from "./sync.js";

export function bindingRefusal(pod: ApiObject): Refusal | undefined {
  const why = isTerminating(pod) ? "is being deleted" : isScheduled(pod) ? "is already assigned to a node" : undefined;
  return why && refuse(409, "Conflict", `pod ${pod.metadata.name} ${why}`);
}

export function bindPod(server: Server, pod: ApiObject, nodeName: string): void {
  const PodScheduled = condition(pod, server.state.clockMs, "PodScheduled", true);
  const bound = withKeys(pod, {
    spec: { ...objectAt(pod, "spec"), nodeName },
    status: { ...objectAt(pod, "status"), conditions: conditionsWith(pod, { PodScheduled }) },
  });
  server.commit(withMetadata(bound, { resourceVersion: server.nextVersion() }), "stored");
}
