import { expect, test } from "vitest";
import type { JsonObject } from "../../../src/model/json/json.js";
import { createCluster } from "../../../src/testing/index.js";
import { call, configMap, manifest } from "./manifests.js";
import {
  A_WHILE,
  claim,
  fullCluster,
  listOf,
  makeUnready,
  pod,
  podsIn,
  podSpec,
  SECOND,
  statusOf,
  workload,
} from "./workloads.js";

const APP = pod(podSpec("v1"));
const PATH = "/api/v1/namespaces/default/pods/app";

test("a Pod runs at once, is ready after startMs, and stays for its grace period when it is deleted", () => {
  const cluster = fullCluster({}, { objects: [APP] });
  cluster.advance(10 * SECOND - 1);
  expect(podsIn(cluster)).toEqual(["v1 running"]);
  cluster.advance(1);
  expect(podsIn(cluster)).toEqual(["v1 ready"]);
  cluster.delete(APP);
  expect(cluster.get(APP)?.metadata).toMatchObject({
    deletionTimestamp: "2026-01-01T00:00:40Z",
    deletionGracePeriodSeconds: 30,
  });
  cluster.patch(APP, { metadata: { labels: { edited: "yes" } } });
  cluster.advance(30 * SECOND - 1);
  expect(statusOf(cluster, APP).phase).toBe("Running");
  cluster.advance(1);
  expect(podsIn(cluster)).toEqual([]);
});

test.for([
  { stopMs: 4000, graces: [undefined], seconds: 4 },
  { stopMs: 90_000, graces: [undefined], seconds: 30 },
  { stopMs: undefined, graces: [60], seconds: 60 },
  { stopMs: undefined, graces: [60, 5], seconds: 5 },
  { stopMs: undefined, graces: [5, 60], seconds: 5 },
  { stopMs: undefined, graces: [undefined, 0], seconds: 0 },
])("with stopMs $stopMs and the grace periods $graces, a Pod takes $seconds s to go", ({ stopMs, graces, seconds }) => {
  const cluster = fullCluster({ stopMs }, { objects: [APP] });
  for (const grace of graces)
    call(cluster, "DELETE", grace === undefined ? PATH : `${PATH}?gracePeriodSeconds=${grace}`);
  let waited = 0;
  for (; cluster.get(APP) && waited < 100; waited++) cluster.advance(SECOND);
  expect(waited).toBe(seconds);
});

const withKey = (kind: string, key: string) => manifest(`v1 ${kind}`, "needed", { data: { [key]: "dGV4dA==" } });
const volume = (source: JsonObject): JsonObject => podSpec("v1", { volumes: [{ name: "volume", ...source }] });
const container = (more: JsonObject): JsonObject => ({ containers: [{ name: "main", image: "v1", ...more }] });
const keyRef = { name: "needed", key: "key" };

test.for([
  ["a ConfigMap volume", volume({ configMap: { name: "needed" } }), withKey("ConfigMap", "key")],
  ["a Secret volume", volume({ secret: { secretName: "needed" } }), withKey("Secret", "key")],
  ["a projection", volume({ projected: { sources: [{ secret: { name: "needed" } }] } }), withKey("Secret", "key")],
  ["a claim", volume({ persistentVolumeClaim: { claimName: "needed" } }), claim("needed")],
  ["envFrom", container({ envFrom: [{ configMapRef: { name: "needed" } }] }), withKey("ConfigMap", "key")],
  ["a variable", container({ env: [{ name: "A", valueFrom: { secretKeyRef: keyRef } }] }), withKey("Secret", "key")],
] as const)("a Pod waits for %s, and runs on without it", ([, spec, needed]) => {
  const cluster = fullCluster({}, { objects: [pod(spec)] });
  cluster.advance(A_WHILE);
  expect(podsIn(cluster)).toEqual(["v1 pending"]);
  cluster.apply(needed);
  expect(podsIn(cluster)).toEqual(["v1 running"]);
  cluster.delete(needed);
  cluster.advance(10 * SECOND);
  expect(podsIn(cluster)).toEqual(["v1 ready"]);
});

test("a Pod waits for a key, but not for what is optional or for a pull secret", () => {
  const env = [{ name: "A", valueFrom: { configMapKeyRef: keyRef } }];
  const spec = {
    ...container({ env, envFrom: [{ secretRef: { name: "absent", optional: true } }] }),
    imagePullSecrets: [{ name: "absent" }],
  };
  const cluster = fullCluster({}, { objects: [pod(spec), withKey("ConfigMap", "other")] });
  expect(statusOf(cluster, APP).containerStatuses[0].state.waiting).toEqual({
    reason: "CreateContainerConfigError",
    message: "couldn't find key key in ConfigMap needed",
  });
  cluster.apply(withKey("ConfigMap", "key"));
  expect(podsIn(cluster)).toEqual(["v1 running"]);
});

test("a Pod that never started goes at once", () => {
  const cluster = fullCluster({}, { objects: [pod(volume({ configMap: { name: "absent" } }))] });
  cluster.delete(APP);
  expect(podsIn(cluster)).toEqual([]);
});

test("a Pod that a test makes unready stays so, and its workload reports it", () => {
  const set = workload("StatefulSet", "v1");
  const cluster = fullCluster({}, { objects: [set] });
  cluster.advance(A_WHILE);
  makeUnready(cluster, "app-0");
  cluster.advance(A_WHILE);
  expect(podsIn(cluster)).toEqual(["v1 running"]);
  expect(statusOf(cluster, set).availableReplicas).toBe(0);
});

test("a terminating namespace refuses new Pods, and keeps its other objects until the last Pod has stopped", () => {
  const metadata = { name: "app", namespace: "shop" };
  const settings = configMap("settings", { namespace: "shop" });
  const namespace = manifest("v1 Namespace", "shop");
  const cluster = fullCluster({}, { objects: [{ ...workload("Deployment", "v1"), metadata }, settings] });
  cluster.delete(namespace);
  expect(() => cluster.create({ ...APP, metadata })).toThrow("because it is being terminated");
  expect(podsIn(cluster)).toEqual(["v1 stopping"]);
  expect(cluster.get(settings)).toBeDefined();
  cluster.advance(30 * SECOND);
  expect(cluster.get(namespace)).toBeUndefined();
});

test("a Pod is bound once, and has a grace period only in the full model", () => {
  const binding = { target: { name: "elsewhere" } };
  const [full, plain] = [fullCluster({}, { objects: [APP], without: ["kubelet"] }), createCluster({ objects: [APP] })];
  for (const cluster of [full, plain]) {
    const codes = [{}, binding, binding].map((body) => call(cluster, "POST", `${PATH}/binding`, body).status);
    expect(codes).toEqual([400, 201, 409]);
    cluster.delete(APP);
  }
  expect([full, plain].map((cluster) => listOf(cluster, "v1 Pod").length)).toEqual([1, 0]);
});

test("a fork carries on from the timers of its checkpoint", () => {
  const cluster = fullCluster({}, { objects: [workload("Deployment", "v1", { replicas: 2 })] });
  cluster.advance(5 * SECOND);
  const fork = cluster.fork();
  fork.advance(5 * SECOND);
  expect([podsIn(cluster), podsIn(fork)]).toEqual([
    ["v1 running", "v1 running"],
    ["v1 ready", "v1 ready"],
  ]);
  expect(fork.checkpoint().reactions).toBeUndefined();
});

test.for([
  [{ model: "real" }, 'pods.model is "simple" or "full", not "real".'],
  [{ stopMs: 0 }, 'only with model: "full"'],
  [{ model: "full", startMs: Number.NaN }, "pods.startMs must be 0 or more, not NaN."],
] as const)("the option pods refuses %j", ([pods, message]) => {
  expect(() => createCluster({ pods: pods as any })).toThrow(message);
});
