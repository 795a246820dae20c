import { expect } from "vitest";
import {
  clusterRole,
  configMap,
  crd,
  deployment,
  OPEN,
  role,
  roleBinding,
  secret,
  service,
  statefulSet,
} from "../support/manifests.js";
import { MANAGER, PART_OF, verdict } from "../support/world.js";
import { containerOf, type Scenario } from "./scenario.js";

const env = ["A", "B", "C"].map((name) => ({ name, value: name }));
const CONTAINER = "/spec/template/spec/containers/0";

export function drift(scenario: Scenario): void {
  const tamperings: Record<string, any> = {
    "a changed value": [{ op: "replace", path: `${CONTAINER}/image`, value: "registry.invalid/other:2" }],
    "a removed field": [{ op: "remove", path: `${CONTAINER}/workingDir` }],
    "a removed list item": [{ op: "remove", path: `${CONTAINER}/env/1` }],
    "a reordered keyed list": [{ op: "replace", path: `${CONTAINER}/env`, value: env.toReversed() }],
    "an edit inside an atomic list": [{ op: "remove", path: `${CONTAINER}/args/0` }],
    "a removed empty struct": [{ op: "remove", path: `${CONTAINER}/securityContext` }],
    "a removed set label": { metadata: { labels: { [PART_OF]: null } } },
    "a removed ownerReference": { metadata: { ownerReferences: null } },
    "a removed digest": { metadata: { annotations: { "kubeplan/digest": null } } },
    "reset managedFields": { metadata: { managedFields: [{}] } },
  };
  for (const [name, patch] of Object.entries(tamperings)) {
    scenario(`${name} is repaired`, async (world) => {
      const web = deployment("web", {
        container: { env, args: ["-a", "-b"], workingDir: "/srv", securityContext: {} },
      });
      await world.converge([web]);
      const before = await world.get(web);
      await world.patch(web, patch);
      await world.converge([web]);
      const after = await world.get(web);
      expect(world.writes).not.toEqual([]);
      expect(after.spec).toEqual(before.spec);
      expect([after.metadata.labels, after.metadata.ownerReferences]).toEqual([
        before.metadata.labels,
        before.metadata.ownerReferences,
      ]);
    });
  }

  scenario("what others add is left alone, now and through a later update", async (world) => {
    await world.converge([deployment("web", { container: { env } })]);
    await world.patch(deployment("web"), [
      { op: "add", path: `${CONTAINER}/env/1`, value: { name: "THEIRS", value: "1" } },
      { op: "add", path: "/spec/minReadySeconds", value: 7 },
      { op: "add", path: "/metadata/labels/theirs", value: "yes" },
    ]);
    await world.converge([deployment("web", { container: { env } })]);
    expect(world.writes).toEqual([]);
    await world.converge([deployment("web", { container: { env: env.slice(1) } })]);
    const live = await world.get(deployment("web"));
    expect(
      containerOf(live)
        .env.map(({ name }: any) => name)
        .toSorted(),
    ).toEqual(["B", "C", "THEIRS"]);
    expect([live.spec.minReadySeconds, live.metadata.labels.theirs]).toEqual([7, "yes"]);
  });

  scenario("the manager that took a field is named", async (world) => {
    await world.converge([configMap("settings")]);
    await world.patch(configMap("settings"), { data: { key: "theirs" } }, "meddler");
    const { notes } = await world.converge([configMap("settings")]);
    expect(notes).toMatchObject([{ code: "field-contested", cause: "the manager meddler took data.key from us" }]);
  });

  scenario("a Secret's values are compared, however they were changed", async (world) => {
    await world.converge([secret("login", { user: "ü", password: "one" })]);
    await world.apply(secret("login", { password: "theirs" }));
    await world.converge([secret("login", { user: "ü", password: "one" })]);
    expect((await world.get(secret("login"))).data).toEqual({ user: "w7w=", password: btoa("one") });
    await world.converge([secret("login", { password: "two", empty: "" })]);
    expect((await world.get(secret("login"))).data).toEqual({ password: btoa("two"), empty: "" });
  });

  scenario("defaults, respelled values and empty collections cause no write", async (world) => {
    const container = {
      resources: { requests: { cpu: 0.25, memory: "0.5Gi" }, limits: { cpu: "3000m" } },
      env: [
        { name: "NODE", valueFrom: { fieldRef: { fieldPath: "spec.nodeName" } } },
        { name: "EMPTY", value: "" },
      ],
      ports: [{ containerPort: 53 }, { containerPort: 53, protocol: "UDP" }],
      volumeMounts: [{ name: "scratch", mountPath: "/a <b> & \u2028 é", readOnly: false }],
      args: [],
      envFrom: null,
    };
    const claims = [
      {
        metadata: { name: "data", creationTimestamp: null },
        spec: { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1024Mi" } } },
        status: {},
      },
    ];
    const pod = { volumes: [{ name: "scratch", emptyDir: {} }], nodeSelector: {}, initContainers: [] };
    const { notes } = await world.converge([
      {
        ...deployment("web", {
          container,
          pod,
          metadata: { labels: null, annotations: {}, finalizers: [] },
          spec: { strategy: {} },
        }),
        status: { replicas: 9 },
      },
      statefulSet("db", { spec: { volumeClaimTemplates: claims } }),
      service("web"),
      role("reader"),
      roleBinding("readers", "reader", []),
      configMap("odd", { control: "\u007f\u0085\u2029\ufeff 😀", none: null, constructor: "x" }),
      { ...secret("wrapped", undefined), stringData: undefined, data: { text: "aGVsbG8g\nd29ybGQ=" } },
    ]);
    expect(notes).toEqual([]);
    expect((await world.get(configMap("odd"))).data).toEqual({
      control: "\u007f\u0085\u2029\ufeff 😀",
      none: "",
      constructor: "x",
    });
  });

  scenario("a removal inside an atomic list takes effect", async (world) => {
    await world.converge([role("reader", ["get", "list"])]);
    await world.converge([role("reader", ["get"])]);
    expect((await world.get(role("reader"))).rules[0].verbs).toEqual(["get"]);
  });

  scenario("an aggregated role keeps the rules that the control plane gives it", async (world) => {
    const labels = { feeds: world.ns };
    await world.create({ ...clusterRole(""), metadata: { name: `${world.ns}-part`, labels } });
    const sum = {
      ...clusterRole(`${world.ns}-sum`),
      rules: [],
      aggregationRule: { clusterRoleSelectors: [{ matchLabels: labels }] },
    };
    await world.converge([sum]);
    await world.eventually(async () => expect((await world.get(sum)).rules).toHaveLength(1));
    await world.converge([sum]);
    expect(world.writes).toEqual([]);
  });

  scenario("a custom resource drifts and rests like any other", async (world) => {
    const keyed = { type: "array", "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["id", "zone"] };
    const item = {
      type: "object",
      required: ["id"],
      properties: { id: { type: "integer" }, zone: { type: "string", default: "a" }, note: { type: "string" } },
    };
    await world.define(
      crd(`${world.ns}.test`, "Rack", {
        spec: {
          type: "object",
          properties: { slots: { ...keyed, items: item }, spare: { ...keyed, items: item }, free: OPEN },
        },
      }),
    );
    const spec = { slots: [{ id: 1, note: "x" }, { id: 2 }], spare: [], free: { deep: { list: [1], empty: {} } } };
    const rack = { apiVersion: `${world.ns}.test/v1`, kind: "Rack", metadata: { name: "one", labels: {} }, spec };
    await world.converge([rack]);
    const before = (await world.get(rack)).spec;
    for (const patch of [
      { slots: before.slots.toReversed() },
      { free: { deep: { list: [2] } } },
      { free: { deep: { empty: null } } },
      { free: null },
    ]) {
      await world.patch(rack, { spec: patch });
      await world.converge([rack]);
      expect((await world.get(rack)).spec).toEqual(before);
    }
  });

  scenario("an update under our own manager name is drift too", async (world) => {
    await world.converge([configMap("settings")]);
    await world.patch(configMap("settings"), { data: { key: "changed" } }, MANAGER);
    await world.converge([configMap("settings")]);
    expect((await world.get(configMap("settings"))).data).toEqual({ key: "value" });
  });

  scenario("a body that can never be stored is blocked, and the rest goes ahead", async (world) => {
    const outcome = await world.reconcile([
      { ...configMap("undeclared"), colour: "red" },
      configMap("Bad_Name"),
      configMap("mistyped", { port: 80 }),
      deployment("twice", {
        container: {
          env: [
            { name: "A", value: "1" },
            { name: "A", value: "$(A)2" },
          ],
        },
      }),
      deployment("user", { pod: { volumes: [{ name: "v", configMap: { name: "undeclared" } }] } }),
      configMap("fine"),
    ]);
    expect(verdict(outcome)).toEqual([
      "blocked",
      "refused Bad_Name",
      "malformed mistyped",
      "refused undeclared",
      "malformed twice",
    ]);
    expect(outcome.problems[2]).toMatchObject({ cause: expect.stringContaining("colour"), holds: [{ name: "user" }] });
    expect(await world.get(configMap("fine"))).toBeDefined();
    expect(await world.get(deployment("user"))).toBeUndefined();
  });
}
