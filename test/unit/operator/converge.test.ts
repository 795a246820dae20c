import { call, defineKind, hold, refuse, type Render } from "kubeplan";
import { converge, createCluster } from "kubeplan/testing";
import { expect, it } from "vitest";
import { z } from "zod";
import { configMap, deployment, ref, service } from "../../support/manifests.js";

const kind = defineKind({
  apiVersion: "example.com/v1",
  kind: "Site",
  spec: z.object({
    replicas: z.int().default(2),
    exposed: z.boolean().optional(),
    name: z.string().refine(Boolean).optional(),
  }),
});
const render: Render<typeof kind> = (owner) => ({
  manager: "sites",
  owner,
  objects: [
    deployment("web", { spec: { replicas: owner.spec.replicas } }),
    ...(owner.spec.exposed ? [service("web")] : []),
  ],
  standardConditions: true,
});
const site = (spec: object) => ({ metadata: { name: "a", namespace: "shop" }, spec });
const deriving = (derive: any) => (owner: any) => ({ ...render(owner), derive });

it("gives the owner, and then only its members, once they are ready", async () => {
  const cluster = createCluster({ pods: { model: "full" } });
  expect(await converge(site({ exposed: true }), render, { kind, cluster })).toMatchObject([
    { kind: "Site", status: { conditions: [{ type: "Ready", status: "True" }, {}, {}] } },
    { kind: "Deployment", spec: { replicas: 2 }, status: { readyReplicas: 2 } },
    { kind: "Service", metadata: { namespace: "shop" } },
  ]);
  expect((await converge(site({}), render, { kind, cluster })).map((each) => each.kind)).toEqual([
    "Site",
    "Deployment",
  ]);
});

it("needs no options for an owner of a built-in kind", async () => {
  const objects = await converge(configMap("a"), (owner) => ({ manager: "m", owner, objects: [service("web")] }));
  expect(objects.map((each) => each.kind)).toEqual(["ConfigMap", "Service"]);
});

it("makes calls, which get the checked owner", async () => {
  const got: unknown[] = [];
  const calls = { greet: (owner: any, { input }: any) => void got.push([owner.spec.replicas, input]) };
  await converge(
    site({}),
    deriving(() => [call("greet", { input: "hello" })]),
    { kind, calls },
  );
  expect(got).toEqual([[2, "hello"]]);
});

it.each([
  ["the server refuses the owner", site({ replicas: "two" }), render, /spec\.replicas/],
  ["the schema refuses it", site({ name: "" }), render, /spec\.name/],
  ["it is blocked", site({}), deriving(() => [refuse(ref(service("x")), "No", "never this")]), /never this/],
  ["it waits for ever", site({}), deriving(() => [hold(ref(service("x")), "not yet")]), /does not converge[^]*not yet/],
])("rejects with the reason if %s", async (_, owner, given, reason) => {
  await expect(converge(owner, given, { kind })).rejects.toThrow(reason);
});
