// Graceful deletion: a Pod that is on a node stays until its kubelet has stopped it.
import type { Write, WriteResult } from "../../apiserver/index.js";
import { withMetadata } from "../../model/json/copy.js";
import { equal, numberAt, stringAt } from "../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../model/object.js";
import { timestamp } from "../../model/time.js";
import { hasFinished, isScheduled } from "./pod-state.js";

type Accepted = Exclude<WriteResult, { outcome: "refused" }>;

const graceOf = ({ metadata }: ApiObject): number => numberAt(metadata, "deletionGracePeriodSeconds") ?? 0;

/** When a terminating Pod was told to stop. Its `deletionTimestamp` is the end of its grace period. */
export function stopRequestedMs(pod: ApiObject): number {
  return Date.parse(stringAt(pod.metadata, "deletionTimestamp") ?? "") - graceOf(pod) * 1000;
}

/** A second delete can shorten the grace period, and cannot lengthen it. */
function graceAfter(request: Write, live: ApiObject): number {
  if (request.verb !== "delete") return graceOf(live);
  const given = numberAt(request.options, "gracePeriodSeconds");
  const asked = given !== undefined && given < 0 ? 1 : given;
  if (isTerminating(live)) return Math.min(asked ?? Infinity, graceOf(live));
  if (!isScheduled(live) || hasFinished(live)) return 0;
  return asked ?? numberAt(live, "spec", "terminationGracePeriodSeconds") ?? 30;
}

/** Corrects the result of a write to a Pod, which was worked out as if there were no grace period. */
export function withGrace(
  result: Accepted,
  live: ApiObject,
  request: Write,
  nowMs: number,
  resourceVersion: string,
): Accepted {
  const grace = graceAfter(request, live);
  if (grace === 0) return result;
  // A delete that would have removed the Pod at once reports the finalizers that it dropped.
  const dropsFinalizers = request.verb === "delete" && result.outcome === "removed";
  const endMs = (isTerminating(live) ? stopRequestedMs(live) : nowMs) + grace * 1000;
  // A period that is shortened to less than has passed ends now. It is not 0, which would not wait for the kubelet.
  const hasPassed = grace !== graceOf(live) && endMs < nowMs;
  const object = withMetadata(result.object, {
    deletionTimestamp: timestamp(hasPassed ? nowMs : endMs),
    deletionGracePeriodSeconds: hasPassed ? 1 : grace,
    resourceVersion: live.metadata.resourceVersion,
    ...(dropsFinalizers && { finalizers: undefined }),
  });
  const stored = equal(object, live) ? live : withMetadata(object, { resourceVersion });
  return { outcome: "stored", object: stored, created: false };
}
