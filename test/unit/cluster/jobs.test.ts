import { expect, test } from "vitest";
import type { JsonObject } from "../../../src/model/json/json.js";
import { parseSchedule } from "../../../src/testing/cluster/workloads/schedule.js";
import { manifest } from "./manifests.js";
import { A_WHILE, conditionIn, fullCluster, jobSpec, listOf, podsIn, SECOND, statusOf } from "./workloads.js";

const MINUTE = 60 * SECOND;
const job = (...spec: Parameters<typeof jobSpec>) => manifest("batch/v1 Job", "app", { spec: jobSpec(...spec) });
const cronJob = (image: string, spec: JsonObject = {}) =>
  manifest("batch/v1 CronJob", "app", {
    spec: { schedule: "* * * * *", jobTemplate: { spec: jobSpec(image) }, ...spec },
  });
const JOB = job("v1");

test("a Job that is deleted in the background is gone while its Pod runs on, beside the Pod of its successor", () => {
  const cluster = fullCluster({}, { objects: [job("stalls")] });
  cluster.delete(JOB, { propagationPolicy: "Background" });
  cluster.apply(JOB);
  expect(podsIn(cluster)).toEqual(["stalls stopping", "v1 ready"]);
  cluster.advance(30 * SECOND);
  expect(podsIn(cluster)).toEqual(["v1 succeeded"]);
});

test("a Job waits twice as long after each failure, and gives up past its backoffLimit", () => {
  const cluster = fullCluster({}, { objects: [job("fails", { backoffLimit: 2 })] });
  cluster.advance(A_WHILE);
  const starts = listOf(cluster, "v1 Pod").map(({ metadata }) => metadata.creationTimestamp.slice(14, 19));
  expect(starts).toEqual(["00:00", "00:20", "00:50"]);
  expect(statusOf(cluster, JOB).failed).toBe(3);
  expect(conditionIn(statusOf(cluster, JOB), "Failed").reason).toBe("BackoffLimitExceeded");
});

test.for([
  [job("stalls", { activeDeadlineSeconds: 10 }), "DeadlineExceeded"],
  [job("fails", {}, "OnFailure"), "BackoffLimitExceeded"],
] as const)("a Job is Failed only once its Pod has stopped: %#", ([failing, reason]) => {
  const cluster = fullCluster({}, { objects: [failing] });
  const reasons = () => ["FailureTarget", "Failed"].map((type) => conditionIn(statusOf(cluster, JOB), type)?.reason);
  cluster.advance(10 * SECOND);
  expect(reasons()).toEqual([reason, undefined]);
  cluster.advance(30 * SECOND);
  expect(reasons()).toEqual([reason, reason]);
});

test("an Indexed Job runs each index once, and expires with its Pods", () => {
  const spec = { completionMode: "Indexed", completions: 3, parallelism: 2, ttlSecondsAfterFinished: 5 };
  const cluster = fullCluster({}, { objects: [job("v1", spec)] });
  cluster.advance(24 * SECOND);
  expect(statusOf(cluster, JOB)).toMatchObject({ succeeded: 3, completedIndexes: "0-2" });
  expect(podsIn(cluster)).toHaveLength(3);
  cluster.advance(SECOND);
  expect([cluster.get(JOB), podsIn(cluster)]).toEqual([undefined, []]);
});

test.for([
  ["Allow", ["stalls ready", "v2 ready"]],
  ["Forbid", ["stalls ready"]],
  ["Replace", ["stalls stopping", "v2 ready"]],
] as const)("a CronJob's active Job keeps its template, under the policy %s", ([concurrencyPolicy, pods]) => {
  const cluster = fullCluster({}, { objects: [cronJob("stalls", { concurrencyPolicy })] });
  cluster.advance(MINUTE);
  cluster.apply(cronJob("v2", { concurrencyPolicy }));
  cluster.advance(MINUTE);
  expect(podsIn(cluster)).toEqual(pods);
});

test("a CronJob keeps its last three Jobs, and leaves the cluster at rest between them", () => {
  const cluster = fullCluster({}, { objects: [cronJob("v1")] });
  cluster.advance(5.5 * MINUTE);
  const minutes = listOf(cluster, "batch/v1 Job").map(({ metadata }) => metadata.creationTimestamp.slice(14, 16));
  expect(minutes).toEqual(["03", "04", "05"]);
  expect(cluster.checkpoint().reactions).toBeUndefined();
});

test.for([
  [{}, 1],
  [{ startingDeadlineSeconds: 20 }, 0],
  [{ suspend: true }, 0],
] as const)("after missing many times, a CronJob with %j starts %i Jobs", ([spec, count]) => {
  const cluster = fullCluster({}, { objects: [cronJob("v1", spec)], settle: "manual" });
  cluster.advance(90.5 * MINUTE);
  cluster.settle();
  expect(listOf(cluster, "batch/v1 Job")).toHaveLength(count);
});

test.for([
  ["*/15 * * * *", "2026-01-01T00:15"],
  ["5/20 3,7 * * *", "2026-01-01T03:05"],
  ["0 9-17/4 * * MON-fri", "2026-01-01T09:00"],
  ["0 0 13 * 5", "2026-01-02T00:00"],
  ["0 0 29 feb ?", "2028-02-29T00:00"],
  ["@weekly", "2026-01-04T00:00"],
  ["@every 1h30m", "2026-01-01T01:30"],
  ["0 0 30 2 *", undefined],
  ["61 * * * *", undefined],
  ["*/0 * * * *", undefined],
  ["nonsense", undefined],
] as const)("the schedule %s next fires at %s", ([text, next]) => {
  expect(parseSchedule(text)(Date.UTC(2026, 0, 1))).toBe(next === undefined ? Infinity : Date.parse(`${next}Z`));
});
