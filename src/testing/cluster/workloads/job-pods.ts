// How a Job makes its Pods, and counts each of them once.
import { withMetadata } from "../../../model/json/copy.js";
import { numberAt, stringAt } from "../../../model/json/json.js";
import { isTerminating, type ApiObject } from "../../../model/object.js";
import { RefusedError } from "../client.js";
import { dropFinalizer } from "../controllers/builtin.js";
import { stopRequestedMs } from "../grace.js";
import { hasFinished, isActive, phaseOf, timeAt } from "../pod-state.js";
import type { Client } from "../types.js";
import { podFrom, templateOf, tryCreate } from "./dependents.js";

/** A Pod has this finalizer until its Job has counted it. */
const TRACKING = "batch.kubernetes.io/job-tracking";
const INDEX = "batch.kubernetes.io/job-completion-index";
const [FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS] = [10_000, 600_000];

export interface Tally {
  readonly succeeded: number;
  readonly failed: number;
  /** For an Indexed Job, in the form "0,2-4". */
  readonly completedIndexes: string | undefined;
  /** The Pods that are in these counts and not yet in the Job's status. */
  readonly newlyCounted: readonly ApiObject[];
}

export const isTracked = (pod: ApiObject): boolean => pod.metadata.finalizers?.includes(TRACKING) === true;
export const releasePod = (client: Client, pod: ApiObject): void => dropFinalizer(client, pod, TRACKING);

const isIndexed = (job: ApiObject): boolean => stringAt(job, "spec", "completionMode") === "Indexed";
const indexOf = (pod: ApiObject): number => Number(pod.metadata.annotations?.[INDEX]);
const hasSucceeded = (pod: ApiObject): boolean => phaseOf(pod) === "Succeeded";

/** By default a Pod counts as failed, and is replaced, as soon as it is deleted and while it still runs. */
function isOver(job: ApiObject, pod: ApiObject): boolean {
  return stringAt(job, "spec", "podReplacementPolicy") === "Failed" ? hasFinished(pod) : !isActive(pod);
}

export function tallyOf(job: ApiObject, pods: readonly ApiObject[]): Tally {
  // A Job that is being deleted does not fail for the Pods that go with it.
  const counts = (pod: ApiObject): boolean => (isTerminating(job) ? hasFinished(pod) : isOver(job, pod));
  const newlyCounted = pods.filter((pod) => isTracked(pod) && counts(pod));
  const successes = newlyCounted.filter(hasSucceeded);
  const known = parseIndexes(stringAt(job, "status", "completedIndexes"));
  const indexes = isIndexed(job) ? new Set([...known, ...successes.map(indexOf)]) : undefined;
  return {
    succeeded: indexes?.size ?? (numberAt(job, "status", "succeeded") ?? 0) + successes.length,
    failed: (numberAt(job, "status", "failed") ?? 0) + newlyCounted.length - successes.length,
    completedIndexes: (indexes && formatIndexes(indexes)) || undefined,
    newlyCounted,
  };
}

/** The wait before the next Pod doubles with each failure since the last success. */
export function retryAtMs(pods: readonly ApiObject[]): number {
  const endedMs = (pod: ApiObject): number =>
    timeAt(pod, "status", "containerStatuses", 0, "state", "terminated", "finishedAt") ||
    (isTerminating(pod) ? stopRequestedMs(pod) : timeAt(pod, "metadata", "creationTimestamp"));
  const lastSuccessMs = Math.max(0, ...pods.filter(hasSucceeded).map(endedMs));
  const failed = pods.filter((pod) => phaseOf(pod) === "Failed" || (isTerminating(pod) && isTracked(pod)));
  const failures = failed.map(endedMs).filter((atMs) => atMs > lastSuccessMs);
  if (failures.length === 0) return 0;
  return Math.max(...failures) + Math.min(LONGEST_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (failures.length - 1));
}

export function createJobPods(
  client: Client,
  job: ApiObject,
  pods: readonly ApiObject[],
  tally: Tally,
  wanted: number,
): void {
  const running = pods.filter((pod) => !isOver(job, pod));
  const taken = new Set([...parseIndexes(tally.completedIndexes), ...running.map(indexOf)]);
  for (let count = running.length, index = 0; count < wanted; count++, index++) {
    while (taken.has(index)) index++;
    const indexed = isIndexed(job) ? { [INDEX]: String(index) } : undefined;
    const blank = podFrom(job, templateOf(job), indexed);
    const { finalizers = [], annotations } = blank.metadata;
    const pod = withMetadata(blank, {
      finalizers: [...finalizers, TRACKING],
      ...(indexed && { annotations: { ...annotations, ...indexed }, generateName: `${job.metadata.name}-${index}-` }),
    });
    if (tryCreate(client, pod) instanceof RefusedError) return;
  }
}

function parseIndexes(text: string | undefined): number[] {
  return (text ? text.split(",") : []).flatMap((range) => {
    const [first = 0, last = first] = range.split("-").map(Number);
    return Array.from({ length: last - first + 1 }, (_, offset) => first + offset);
  });
}

function formatIndexes(indexes: ReadonlySet<number>): string {
  const firsts = [...indexes].filter((index) => !indexes.has(index - 1)).toSorted((a, b) => a - b);
  const ranges = firsts.map((first) => {
    let last = first;
    while (indexes.has(last + 1)) last++;
    return last === first ? `${first}` : `${first}${last === first + 1 ? "," : "-"}${last}`;
  });
  return ranges.join(",");
}
