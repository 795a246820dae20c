// The owner's spec is the user's, and kubeplan's marks on the owner stay there.
import { expect } from "vitest";
import { configMap, crd, deployment, job, secret, statefulSet } from "../support/manifests.js";
import { claimTemplate } from "../support/pods.js";
import { managersOf } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const app = (parts: object) => ({ apiVersion: "kubeplan.test/v1", kind: "App", metadata: { name: "app" }, ...parts });

/** Each copies `inherited` into its own metadata and into its templates. */
function heirs(group: string, inherited: { labels: object; annotations: object }): any[] {
  const inheriting = (object: any) => ({
    ...object,
    metadata: { ...object.metadata, ...inherited, labels: { ...inherited.labels, ...object.metadata?.labels } },
  });
  const workload = ({ spec, ...rest }: any) =>
    inheriting({ ...rest, spec: { ...spec, template: inheriting(spec.template) } });
  const volumeClaimTemplates = claimTemplate("1Gi").volumeClaimTemplates.map(inheriting);
  const jobTemplate = inheriting({ spec: workload(job("nightly")).spec });
  return [
    workload(deployment("web")),
    workload(statefulSet("db", { spec: { volumeClaimTemplates } })),
    inheriting({ ...job("nightly"), kind: "CronJob", spec: { schedule: "0 0 1 1 *", jobTemplate } }),
    { apiVersion: `${group}/v1`, kind: "Pool", metadata: { name: "pool" }, spec: { nodes: [inheriting({})] } },
  ];
}

export function ownerMarks(scenario: Scenario): void {
  scenario("inherited marks change no template, however the set changes", async (world) => {
    const group = `${world.ns}.test`;
    await world.define(crd(group, "Pool"));
    await world.patch(world.owner, { metadata: { labels: { team: "blue" }, annotations: { contact: "ops" } } });
    const specs = [];
    for (const more of [{}, { finalize: { calls: ["goodbye"] } }, { objects: [secret("extra")] }, {}]) {
      const { labels, annotations } = (await world.get(world.owner)).metadata;
      const objects = heirs(group, { labels, annotations });
      await world.converge({ ...more, objects: [...objects, ...(more.objects ?? [])] });
      specs.push(await Promise.all(objects.map(async (each) => (await world.get(each)).spec)));
    }
    expect(specs.slice(1)).toEqual([specs[0], specs[0], specs[0]]);
    const { labels, annotations } = specs[0]![0].template.metadata;
    expect([labels, annotations]).toEqual([{ app: "web", team: "blue" }, { contact: "ops" }]);
  });

  scenario("a retired manager's applied defaults stay in the owner's spec, and its finalizer goes", async (world) => {
    const defaults = { tls: { enabled: true }, zones: ["a", "b"] };
    const metadata = { name: "app", finalizers: ["example.com/legacy"] };
    await world.apply(app({ metadata, spec: defaults }), "legacy");
    await world.converge({ objects: [configMap("base")], retire: ["legacy"] });
    const owner = await world.get(world.owner);
    expect([owner.spec, owner.metadata.finalizers]).toEqual([{ size: 1, ...defaults }, undefined]);
    expect(managersOf(owner).join()).not.toContain("legacy");
  });

  scenario("an owner that is deleted before the takeover loses a retired finalizer after `finalize`", async (world) => {
    await world.patch(world.owner, { metadata: { finalizers: ["example.com/legacy"] } }, "legacy");
    await world.delete(world.owner);
    const spec = { objects: [configMap("base")], retire: ["legacy"], finalize: { calls: ["leave"] } };
    await world.reconcile(spec, { calls: { leave: () => Promise.reject(new Error("not yet")) } });
    expect((await world.get(world.owner)).metadata.finalizers).toEqual(["example.com/legacy"]);
    await world.reconcile(spec, { calls: { leave: () => {} } });
    await world.expectGone(world.owner);
  });

  scenario("a key that a retired manager adds to a Secret with generated values stays", async (world) => {
    const derive = (live: any) => (live.generated({ secret: "admin", key: "password" }), []);
    const spec = { objects: [configMap("base")], retire: ["legacy"], derive };
    await world.converge(spec);
    await world.patch(secret("admin"), { data: { other: btoa("theirs") } }, "legacy");
    await world.converge(spec);
    expect((await world.get(secret("admin"))).data.other).toBe(btoa("theirs"));
  });

  for (const [name, manager, isFirst] of [
    ["a retired manager", "legacy", true],
    ["the user", "user", false],
  ] as const) {
    scenario(`a field of ${name} stays in the owner's spec when a fragment beside it goes`, async (world) => {
      const tls = (fields: object) => ({ spec: { tls: fields } });
      const converge = (...more: any[]) =>
        world.converge({ objects: [configMap("base"), ...more], retire: ["legacy"] });
      if (!isFirst) await converge(app(tls({ port: 443 })));
      await world.patch(world.owner, tls({ issuer: "corporate" }), manager);
      await converge(app(tls({ port: 443 })));
      await converge();
      expect((await world.get(world.owner)).spec).toEqual({ size: 1, tls: { issuer: "corporate" } });
    });
  }
}
