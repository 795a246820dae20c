import { expect } from "vitest";
import {
  account,
  annotated,
  claim,
  configMap,
  crd,
  deployment,
  job,
  role,
  roleBinding,
  secret,
  service,
  statefulSet,
} from "../support/manifests.js";
import { verdict } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const recreate = { recreate: true };
const relabelled = (workload: any) => {
  const labels = { app: "renamed" };
  return {
    ...workload,
    spec: {
      ...workload.spec,
      selector: { matchLabels: labels },
      template: { ...workload.spec.template, metadata: { labels } },
    },
  };
};
const claims = (storage: string) => ({
  spec: {
    volumeClaimTemplates: [
      { metadata: { name: "data" }, spec: claim("", {}, { resources: { requests: { storage } } }).spec },
    ],
  },
});

export function immutable(scenario: Scenario): void {
  const changes: Record<string, [field: string, before: any, after: any]> = {
    "a Deployment's selector": ["spec.selector", deployment("x"), relabelled(deployment("x"))],
    "a Job's template": ["spec.template", job("x"), job("x", { container: { args: ["again"] } })],
    "a field dropped from a Job's template": ["spec.template", job("x", { container: { workingDir: "/a" } }), job("x")],
    "a binding's role": ["roleRef", roleBinding("x", "a"), roleBinding("x", "b")],
    "a Secret's type": ["type", secret("x"), { ...secret("x"), type: "example.test/other" }],
    "an immutable Secret's data": [
      "data",
      { ...secret("x"), immutable: true },
      { ...secret("x", { password: "new" }), immutable: true },
    ],
    "an immutable ConfigMap's data": [
      "data",
      { ...configMap("x"), immutable: true },
      { ...configMap("x", { a: "b" }), immutable: true },
    ],
    "a Service that turns headless": ["spec.clusterIP", service("x"), service("x", { clusterIP: "None" })],
    "a StatefulSet's claim templates": ["spec", statefulSet("x", claims("1Gi")), statefulSet("x", claims("2Gi"))],
  };
  for (const [name, [field, before, after]] of Object.entries(changes)) {
    scenario(`${name} is blocked before the write, or recreated`, async (world) => {
      const roles = [role("a"), role("b")];
      await world.converge([before, ...roles]);
      const { uid } = (await world.get(before)).metadata;
      const outcome = await world.reconcile([after, ...roles]);
      expect(verdict(outcome)).toEqual(["blocked", "immutable x"]);
      expect(outcome.problems[0]?.cause).toContain(field);
      expect(world.writes).toEqual([]);
      await world.converge({ objects: [after, ...roles], policy: recreate });
      expect((await world.get(after)).metadata.uid).not.toBe(uid);
    });
  }

  const harmless: Record<string, [before: any, after: any]> = {
    "spelling out a Job's defaults": [
      job("x"),
      job("x", { container: { imagePullPolicy: "IfNotPresent" }, pod: { dnsPolicy: "ClusterFirst" } }),
    ],
    "labelling a Job": [job("x"), job("x", { metadata: { labels: { a: "b" } } })],
    "respelling a claim template's size": [
      statefulSet("x", claims("1Gi")),
      statefulSet("x", { ...claims("1024Mi"), container: { args: ["a"] } }),
    ],
    "dropping a value that is the default": [
      statefulSet("x", { spec: { podManagementPolicy: "OrderedReady" } }),
      statefulSet("x"),
    ],
    "spelling out a Secret's type": [secret("x"), { ...secret("x"), type: "Opaque" }],
    "dropping a binding's apiGroup": [
      roleBinding("x", "a"),
      { ...roleBinding("x", "a"), roleRef: { kind: "Role", name: "a" } },
    ],
  };
  for (const [name, [before, after]] of Object.entries(harmless)) {
    scenario(`${name} is no immutable change`, async (world) => {
      await world.converge([before, role("a")]);
      await world.converge({ objects: [after, role("a")], policy: recreate });
      expect(world.writes.map(({ method }) => method)).not.toContain("DELETE");
    });
  }

  scenario("a CRD's self == oldSelf is known before the write", async (world) => {
    const fixed = {
      type: "string",
      "x-kubernetes-validations": [{ rule: "self == oldSelf", message: "stays as it is" }],
    };
    await world.define(crd(`${world.ns}.test`, "Disk", { spec: { type: "object", properties: { zone: fixed } } }));
    const disk = (zone: string) => ({
      apiVersion: `${world.ns}.test/v1`,
      kind: "Disk",
      metadata: { name: "x" },
      spec: { zone },
    });
    await world.converge([disk("a")]);
    expect((await world.reconcile([disk("b")])).problems).toMatchObject([
      { code: "immutable", cause: expect.stringContaining("spec.zone") },
    ]);
    expect(world.writes).toEqual([]);
    await world.converge([annotated(disk("b"), { "kubeplan/recreate": "true" })]);
  });

  scenario("what holds data needs its own annotation", async (world) => {
    const changed = claim("x", {}, { accessModes: ["ReadWriteMany"] });
    await world.converge([claim("x")]);
    expect(verdict(await world.reconcile({ objects: [changed], policy: recreate }))).toEqual([
      "blocked",
      "immutable x",
    ]);
    await world.converge([annotated(changed, { "kubeplan/recreate": "true" })]);
  });

  scenario("an object is not deleted for a replacement that the server would refuse", async (world) => {
    await world.converge([job("x")]);
    const outcome = await world.reconcile({
      objects: [job("x", { container: { image: "" } })],
      policy: recreate,
    });
    expect(verdict(outcome)).toEqual(["blocked", "refused x"]);
    expect(world.writes).toEqual([]);
  });

  scenario("a recreated StatefulSet leaves its pods", async (world) => {
    await world.converge([statefulSet("x", claims("1Gi"))]);
    const owner = {
      apiVersion: "apps/v1",
      kind: "StatefulSet",
      name: "x",
      uid: (await world.get(statefulSet("x"))).metadata.uid,
    };
    await world.create(account("runner"));
    const pod = await world.create({
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "stand-in", ownerReferences: [owner] },
      spec: { ...deployment("").spec.template.spec, serviceAccountName: "runner" },
    });
    await world.backend.sleep(500);
    await world.converge({ objects: [statefulSet("x", claims("2Gi"))], policy: recreate });
    await world.backend.sleep(500);
    expect((await world.get(pod)).metadata.uid).toBe(pod.metadata.uid);
  });

  scenario("what depends on a recreated object follows it", async (world) => {
    const child = configMap("child", {}, { ownerReferences: [{ apiVersion: "batch/v1", kind: "Job", name: "x" }] });
    await world.converge([job("x"), child]);
    await world.eventually(() =>
      world.converge({ objects: [job("x", { container: { args: ["b"] } }), child], policy: recreate }),
    );
    expect((await world.get(child)).metadata.ownerReferences).toMatchObject([
      { uid: (await world.get(job("x"))).metadata.uid },
    ]);
  });
}
