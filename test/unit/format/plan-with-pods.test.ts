// A stored plan with a hashed binding and with waits for pods. The fixture is never regenerated.
import { readFileSync } from "node:fs";
import { applyPlan, objectsOf, snapshot } from "kubeplan";
import { run } from "kubeplan/run";
import { createCluster } from "kubeplan/testing";
import { createHash } from "node:crypto";
import { expect, it } from "vitest";
import { job, secret } from "../../support/manifests.js";
import { rightOf } from "../../support/planning.js";

const { before, plan } = JSON.parse(readFileSync(new URL("version-1/plan-with-pods.json", import.meta.url), "utf8"));

function expectSaltedStamp(objects: readonly any[]): void {
  const named = (name: string) => objects.find(({ metadata }) => metadata.name === name);
  const salted = createHash("sha256").update(`d02323ceb4dadc29af0b97d6a84c2855${named("pin").metadata.uid}`);
  expect(named("migrate").spec.template.metadata.annotations).toEqual({
    "example.com/pin": salted.digest("hex").slice(0, 32),
  });
}

const pod = (name: string, labels: object) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name, labels, finalizers: ["example.com/hold"] },
  spec: job("", { container: { envFrom: [{ secretRef: { name: "old" } }] } }).spec.template.spec,
});

it("simulates the hashed binding", () => {
  expectSaltedStamp(objectsOf(applyPlan(rightOf(snapshot(before)), plan)));
});

it("runs the hashed binding, and does not wait for a pod that stays", async () => {
  const cluster = createCluster({ objects: [...before, pod("current", { app: "web" })], without: ["workloads"] });
  expect((await run(plan, cluster.send, { waitMs: 0 })).problems).toEqual([]);
  expectSaltedStamp(cluster.list());
  expect(cluster.get(secret("old"))).toBeUndefined();
});

it("waits for a Job's pod that runs, and for a Deployment's pod that is stopping", async () => {
  const pods = [pod("earlier", { "job-name": "migrate" }), pod("stopping", { app: "web" })];
  const cluster = createCluster({ objects: [...before, ...pods], without: ["workloads"] });
  cluster.delete(pods[1]!);
  const { state, problems } = await run(plan, cluster.send, { waitMs: 0 });
  expect([state, problems.length]).toEqual(["waiting", 2]);
  expect([cluster.get(job("migrate")), cluster.get(secret("old"))?.kind]).toEqual([undefined, "Secret"]);
});
