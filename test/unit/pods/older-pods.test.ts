// What a pod names stays while that pod runs, or could be created again.
import { explain, plan, snapshot } from "kubeplan";
import { expect, it } from "vitest";
import { REFUSALS } from "../../../src/testing/faults/refusals.js";
import {
  annotated,
  claim,
  configMap,
  deployment,
  job,
  ref,
  secret,
  service,
  statefulSet,
} from "../../support/manifests.js";
import { codesOf, edited, installed, planOf, rightOf } from "../../support/planning.js";
import { BROKEN, withPods } from "../../support/pods.js";
import { recreating } from "../../support/situations.js";
import { verdict } from "../../support/world.js";

const mounting = (name: string) => ({ volumes: [{ name: "tls", secret: { secretName: name } }] });
const naming = (pods: any[], name: string) => pods.filter(({ spec }) => spec.volumes[0].secret.secretName === name);

it("keeps a Secret for a CronJob's earlier Job while later Jobs come and go", async () => {
  const { cluster, runFor, pods, live } = await withPods({
    pods: { fate: (pod) => (naming([pod], "old").length > 0 ? "stalls" : "succeeds") },
  });
  const spec = (name: string) => {
    const jobTemplate = { spec: job("report", { pod: mounting(name) }).spec };
    return [secret(name), { ...job("report"), kind: "CronJob", spec: { schedule: "* * * * *", jobTemplate } }];
  };
  await runFor(70, spec("old"));
  expect(verdict(await runFor(200, spec("new")))).toEqual(["waiting", "still-needed old"]);
  const [earlier] = naming(pods(), "old");
  cluster.patch(earlier, { status: { phase: "Succeeded" } }, { subresource: "status" });
  await runFor(20, spec("new"));
  expect(live(secret("old"))).toBeUndefined();
});

it("keeps a Secret for a pod below the partition while that pod is missing, and until the partition goes", async () => {
  let isOverQuota = false;
  const quota = ({ kind }: any, stored: unknown): undefined => {
    if (isOverQuota && kind === "Pod" && stored === undefined) throw new Error("exceeded quota");
  };
  const { cluster, runFor, pods, live } = await withPods({ admission: [quota] });
  const spec = (name: string, partition: number) => [
    secret(name),
    statefulSet("db", { pod: mounting(name), spec: { replicas: 3, updateStrategy: { rollingUpdate: { partition } } } }),
  ];
  await runFor(40, spec("old", 0));
  await runFor(120, spec("new", 1));
  isOverQuota = true;
  cluster.delete(naming(pods(), "old")[0]);
  const outcome = await runFor(60, spec("new", 1));
  expect([naming(pods(), "old"), verdict(outcome)]).toEqual([[], ["waiting", "still-needed old"]]);
  isOverQuota = false;
  await runFor(120, spec("new", 0));
  expect([naming(pods(), "new").length, live(secret("old"))]).toEqual([3, undefined]);
});

it("keeps a Secret for a Deployment's old pods while they stop, although its status no longer counts them", async () => {
  const { runFor, pods, live } = await withPods();
  const spec = (name: string) => [secret(name), deployment("web", { pod: mounting(name), spec: { replicas: 2 } })];
  await runFor(20, spec("old"));
  await runFor(90, spec("new"), () =>
    expect(naming(pods(), "old").length === 0 || live(secret("old")) !== undefined).toBe(true),
  );
  expect(live(secret("old"))).toBeUndefined();
});

it("keeps a Secret while a Deployment's status counts terminatingReplicas, as from Kubernetes 1.35", () => {
  const spec = (name: string) => [secret(name), deployment("web", { pod: mounting(name) })];
  const reporting = (state: any, terminatingReplicas: number) =>
    edited(state, (object) => {
      const counts = { replicas: 1, updatedReplicas: 1, terminatingReplicas };
      const status = { observedGeneration: object.metadata.generation, ...counts };
      return object.kind === "Deployment" ? { ...object, status } : object;
    });
  const updated = installed(spec("new"), reporting(installed(spec("old")), 0));
  expect([2, 0].map((count) => codesOf(planOf(spec("new"), reporting(updated, count))))).toEqual([
    ["still-needed old"],
    [],
  ]);
});

it("records what older pods name, although the list that would show it to be a member is refused", async () => {
  const { world, cluster, runFor, live } = await withPods();
  await runFor(20, [secret("old"), deployment("web", { pod: mounting("old") })]);
  const send = (request: any) =>
    request.path.includes("/secrets") ? Promise.resolve(REFUSALS.forbidden) : cluster.send(request);
  await world.reconcile([deployment("web")], { now: cluster.now, waitMs: 0 }, send);
  expect(live(world.owner).metadata.annotations["kubeplan/still-used"]).toContain(`Secret/${world.ns}/old`);
});

it("masks a key that came from a Secret when it goes at last, after the pods that needed it", async () => {
  const { world, cluster, runFor, live } = await withPods();
  await world.create(secret("login", { password: "Hunter2-Value" }));
  const using = (key: string) =>
    deployment("web", {
      container: { env: [{ name: "URL", valueFrom: { configMapKeyRef: { name: "links", key } } }] },
    });
  const quoting = (asked: any) => [configMap("links", { old: atob(asked.get(ref(secret("login"))).data.password) })];
  await runFor(20, { objects: [using("old")], derive: quoting });
  const next = [configMap("links", { next: "plain" }), using("next")];
  await runFor(5, next);
  expect(live(configMap("links")).data.old).toBeDefined();
  cluster.advance(60_000);
  const owner = live(world.owner);
  const desired = { manager: owner.metadata.annotations["kubeplan/manager"], owner, objects: next };
  const text = explain(rightOf(plan(rightOf(snapshot(cluster.list())), desired)));
  expect([text.includes("data.old"), text.includes("Hunter2")]).toEqual([true, false]);
});

it("keeps a claim that is to be deleted until the pods that mount it have gone", async () => {
  const { runFor, live } = await withPods();
  const at = (claimName: string, container = {}) => [
    annotated(claim(claimName), { "kubeplan/keep": "false" }),
    deployment("web", { container, pod: { volumes: [{ name: "disk", persistentVolumeClaim: { claimName } }] } }),
  ];
  await runFor(20, at("old"));
  expect(verdict(await runFor(20, at("new", { image: BROKEN })))).toEqual(["waiting", "still-needed old"]);
  expect(live(claim("old")).metadata.deletionTimestamp).toBeUndefined();
  expect([(await runFor(120, at("new"))).state, live(claim("old"))]).toEqual(["converged", undefined]);
});

it("keeps a StatefulSet's earlier Service until no pod has its DNS name under it", async () => {
  const { cluster, runFor, live, pods } = await withPods();
  const at = (serviceName: string) => [service(serviceName), recreating(statefulSet("db", { spec: { serviceName } }))];
  await runFor(20, at("old"));
  expect(verdict(await runFor(20, at("new")))).toEqual(["waiting", "still-needed old"]);
  cluster.delete(pods()[0]);
  expect([(await runFor(60, at("new"))).state, live(service("old"))]).toEqual(["converged", undefined]);
});

it("keeps a key for a CronJob's earlier Job", async () => {
  const { runFor, live, pods } = await withPods({ pods: { startMs: 600_000 } });
  const at = (key: string) => {
    const container = { env: [{ name: "VALUE", valueFrom: { configMapKeyRef: { name: "settings", key } } }] };
    const spec = {
      schedule: "* * * * *",
      concurrencyPolicy: "Forbid",
      jobTemplate: { spec: job("", { container }).spec },
    };
    return [
      configMap("settings", { [key]: "text" }),
      { apiVersion: "batch/v1", kind: "CronJob", metadata: { name: "report" }, spec },
    ];
  };
  await runFor(70, at("before"));
  expect([verdict(await runFor(20, at("after"))), pods().length]).toEqual([["waiting", "still-needed settings"], 1]);
  expect(Object.keys(live(configMap("settings")).data).toSorted()).toEqual(["after", "before"]);
});

it("keeps a ConfigMap for a Job that somebody has started from a CronJob by hand", async () => {
  const { world, runFor, live } = await withPods({ pods: { startMs: 60_000 } });
  const reading = (name: string) => job("by-hand", { container: { envFrom: [{ configMapRef: { name } }] } });
  const at = (name: string) => {
    const spec = { schedule: "0 0 1 6 *", jobTemplate: { spec: reading(name).spec } };
    return [configMap(name), { apiVersion: "batch/v1", kind: "CronJob", metadata: { name: "backup" }, spec }];
  };
  await runFor(5, at("old"));
  await world.create(reading("old"));
  expect(verdict(await runFor(20, at("new")))).toEqual(["waiting", "still-needed old"]);
  expect([(await runFor(120, at("new"))).state, live(configMap("old"))]).toEqual(["converged", undefined]);
});
