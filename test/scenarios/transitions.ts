import { expect } from "vitest";
import { annotated, configMap, crd, deployment, OPEN, service, statefulSet } from "../support/manifests.js";
import { containerOf, type Scenario } from "./scenario.js";

const autoscaler = (apiVersion: string, spec: any = {}) => ({
  apiVersion,
  kind: "HorizontalPodAutoscaler",
  metadata: { name: "x" },
  spec: { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "x" }, maxReplicas: 9, ...spec },
});
const volume = (source: any) => deployment("x", { pod: { volumes: [{ name: "v", ...source }] } });
const probe = (handler: any) => deployment("x", { container: { livenessProbe: handler } });
const PROBE = "/spec/template/spec/containers/0/livenessProbe";

export function transitions(scenario: Scenario): void {
  const switches: Record<
    string,
    { before: any; meddle?: any; after: any; look: (live: any) => unknown; expected: unknown }
  > = {
    "a defaulted strategy": {
      before: deployment("x"),
      after: deployment("x", { spec: { strategy: { type: "Recreate" } } }),
      look: ({ spec }) => spec.strategy,
      expected: { type: "Recreate" },
    },
    "a StatefulSet's defaulted strategy": {
      before: statefulSet("x"),
      after: statefulSet("x", { spec: { updateStrategy: { type: "OnDelete" } } }),
      look: ({ spec }) => spec.updateStrategy,
      expected: { type: "OnDelete" },
    },
    "a defaulted volume source": {
      before: volume({}),
      after: volume({ secret: { secretName: "s" } }),
      look: ({ spec }) => Object.keys(spec.template.spec.volumes[0]).toSorted(),
      expected: ["name", "secret"],
    },
    "our own probe handler": {
      before: probe({ httpGet: { port: 80 } }),
      after: probe({ tcpSocket: { port: 80 } }),
      look: (live) => containerOf(live).livenessProbe.httpGet,
      expected: undefined,
    },
    "another manager's probe handler": {
      before: deployment("x"),
      meddle: [{ op: "add", path: PROBE, value: { httpGet: { port: 80 }, periodSeconds: 3 } }],
      after: probe({ exec: { command: ["true"] } }),
      look: (live) => [containerOf(live).livenessProbe.httpGet, containerOf(live).livenessProbe.periodSeconds],
      expected: [undefined, 3],
    },
    "an env value that another manager turned into a reference": {
      before: deployment("x", { container: { env: [{ name: "A", value: "1" }] } }),
      meddle: [
        {
          op: "replace",
          path: "/spec/template/spec/containers/0/env/0",
          value: { name: "A", valueFrom: { fieldRef: { fieldPath: "metadata.name" } } },
        },
      ],
      after: deployment("x", { container: { env: [{ name: "A", value: "1" }] } }),
      look: (live) => containerOf(live).env,
      expected: [{ name: "A", value: "1" }],
    },
    NodePort: {
      before: service("x", { type: "NodePort" }),
      after: service("x"),
      look: ({ spec }) => [spec.type, spec.ports[0].nodePort],
      expected: ["ClusterIP", undefined],
    },
    "a LoadBalancer with another manager's ranges": {
      before: service("x", { type: "LoadBalancer" }),
      meddle: { spec: { loadBalancerSourceRanges: ["127.0.0.0/8"] } },
      after: service("x"),
      look: ({ spec }) => [spec.type, spec.loadBalancerSourceRanges],
      expected: ["ClusterIP", undefined],
    },
    ClusterIP: {
      before: service("x"),
      after: service("x", { type: "ExternalName", externalName: "example.invalid" }),
      look: ({ spec }) => spec.clusterIP,
      expected: undefined,
    },
  };
  for (const [name, { before, meddle, after, look, expected }] of Object.entries(switches)) {
    scenario(`switching away from ${name} works in place`, async (world) => {
      await world.converge([before]);
      const { uid } = (meddle ? await world.patch(before, meddle) : await world.get(before)).metadata;
      await world.converge([after]);
      expect(world.writes.filter(({ status }) => status === 422)).toEqual([]);
      const live = await world.get(after);
      expect([look(live), live.metadata.uid]).toEqual([expected, uid]);
    });
  }

  const replicas = (count?: number) => deployment("x", { spec: { replicas: count } });
  scenario("replicas go to a wanted autoscaler without a dip", async (world) => {
    await world.converge([replicas(4)]);
    await world.converge([replicas(), autoscaler("autoscaling/v2")]);
    expect((await world.get(replicas())).spec.replicas).toBe(4);
  });

  scenario("replicas go to somebody else's autoscaler without a dip, and otherwise to their default", async (world) => {
    await world.converge([replicas(4)]);
    await world.converge([replicas()]);
    expect((await world.get(replicas())).spec.replicas).toBe(1);
    await world.converge([replicas(4)]);
    await world.create(autoscaler("autoscaling/v2"));
    await world.converge([replicas()]);
    expect((await world.get(replicas())).spec.replicas).toBe(4);
  });

  scenario("a custom resource's maps shrink to nothing", async (world) => {
    const strings = { type: "object", additionalProperties: { type: "string" } };
    const item = { type: "object", required: ["name"], properties: { name: { type: "string" }, tags: strings } };
    const items = {
      type: "array",
      items: item,
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["name"],
    };
    await world.define(
      crd(`${world.ns}.test`, "Box", { spec: { type: "object", properties: { tags: strings, items, free: OPEN } } }),
    );
    const box = (spec: any) => ({ apiVersion: `${world.ns}.test/v1`, kind: "Box", metadata: { name: "x" }, spec });
    const tags = { a: "1" };
    for (const spec of [
      { tags, items: [{ name: "i", tags }], free: { tags } },
      { tags: {}, items: [{ name: "i", tags: {} }], free: { tags: {} } },
      { tags, items: [] },
      { items: [] },
    ]) {
      await world.converge([box(spec)]);
      expect((await world.get(box({}))).spec).toEqual(spec);
    }
    const other = (spec: any) => ({ ...box(spec), metadata: { name: "y" } });
    for (const spec of [{ tags }, {}]) await world.converge([other(spec)]);
    expect((await world.get(other({}))).spec).toEqual({});
  });

  scenario("an object moves to another API version in place", async (world, { skip }) => {
    skip(!world.backend.isReal, "the in-memory cluster does not convert autoscalers");
    await world.converge([autoscaler("autoscaling/v1", { targetCPUUtilizationPercentage: 50, minReplicas: 2 })]);
    const { uid } = (await world.get(autoscaler("autoscaling/v1"))).metadata;
    const metrics = [
      { type: "Resource", resource: { name: "memory", target: { type: "Utilization", averageUtilization: 70 } } },
    ];
    await world.converge([autoscaler("autoscaling/v2", { metrics })]);
    expect(await world.get(autoscaler("autoscaling/v2"))).toMatchObject({
      metadata: { uid },
      spec: { metrics, minReplicas: 1 },
    });
  });

  scenario("a custom resource moves to a version that the same plan adds", async (world) => {
    const group = `${world.ns}.test`;
    const box = (version: string, name: string) => ({
      apiVersion: `${group}/${version}`,
      kind: "Box",
      metadata: { name },
      spec: { version },
    });
    await world.converge([crd(group, "Box"), box("v1", "x"), box("v1", "stale")]);
    const { uid } = (await world.get(box("v1", "x"))).metadata;
    await world.converge([crd(group, "Box", undefined, { versions: ["v1", "v2"] }), box("v2", "x")]);
    expect(await world.list(box("v2", ""))).toMatchObject([{ metadata: { uid }, spec: { version: "v2" } }]);
  });

  scenario("a create-only object is never updated, but comes back and is pruned", async (world) => {
    const once = (key: string) => annotated(configMap("x", { key }), { "kubeplan/create-only": "true" });
    await world.converge([once("first")]);
    await world.converge([once("second")]);
    expect(world.writes).toEqual([]);
    await world.delete(once(""));
    await world.converge([once("third")]);
    expect((await world.get(once(""))).data).toEqual({ key: "third" });
    await world.converge([configMap("other")]);
    await world.expectGone(once(""));
  });

  scenario("an ignored path is set at creation, and then belongs to others", async (world) => {
    const ignore = { "kubeplan/ignore": "spec.replicas, spec.template.spec.containers[name=main].image" };
    const web = (count: number, args: string[]) =>
      annotated(deployment("x", { spec: { replicas: count }, container: { args } }), ignore);
    await world.converge([web(2, ["a"])]);
    await world.patch(web(0, []), [
      { op: "replace", path: "/spec/template/spec/containers/0/image", value: "registry.invalid/pinned:9" },
    ]);
    await world.converge([web(7, ["a"])]);
    expect(world.writes).toEqual([]);
    await world.converge([web(7, ["b"])]);
    const live = await world.get(web(0, []));
    expect([live.spec.replicas, containerOf(live).image, containerOf(live).args]).toEqual([
      2,
      "registry.invalid/pinned:9",
      ["b"],
    ]);
  });
}
