// Ways in which a plausible mistake, or an unusual mix of features, could cost an object or a field.
import { expect } from "vitest";
import {
  account,
  annotated,
  claim,
  clusterRole,
  configMap,
  deployment,
  inNamespace,
  namespace,
  ref,
  secret,
  service,
  statefulSet,
} from "../support/manifests.js";
import { MANAGER, managersOf, PART_OF, verdict } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const keep = (object: any, value = "true") => annotated(object, { "kubeplan/keep": value });
const once = (object: any) => annotated(object, { "kubeplan/create-only": "true" });
const ignoring = (paths: string, object: any) => annotated(object, { "kubeplan/ignore": paths });
const fragment = (parts: any) => ({
  apiVersion: "kubeplan.test/v1",
  kind: "App",
  ...parts,
  metadata: { name: "app", ...parts.metadata },
});
const pulls = (name: string, entries: any[]) => ({ target: ref(account(name)), path: ["imagePullSecrets"], entries });
const recreate = { recreate: true };

export function deletes(scenario: Scenario): void {
  scenario("a misspelt kind or group does not get the live object pruned", async (world) => {
    await world.converge([deployment("web"), configMap("stale")]);
    for (const typo of [{ kind: "Deploymnet" }, { apiVersion: "app/v1" }]) {
      expect(verdict(await world.reconcile([{ ...deployment("web"), ...typo }]))).toEqual([
        "blocked",
        "unknown-kind web",
      ]);
    }
    expect([(await world.get(deployment("web"))).kind, await world.get(configMap("stale"))]).toEqual([
      "Deployment",
      undefined,
    ]);
  });

  scenario("orphan deletion deletes nothing, whatever the crash point", async (world) => {
    for (let writes = 0, more = true; more; writes++) {
      const spec = {
        owner: await world.addOwner(`o${writes}`),
        objects: [configMap(`near${writes}`), inNamespace("default", secret(`${world.ns}-${writes}`))],
      };
      await world.converge(spec);
      await world.delete(spec.owner, "Orphan");
      await world.eventually(async () =>
        expect((await world.get(spec.owner)).metadata.finalizers).toEqual(["kubeplan/teardown"]),
      );
      more = await world.crash(spec, writes);
      await world.reconcile(spec);
      await world.expectGone(spec.owner);
      for (const object of spec.objects) expect(await world.get(object)).toBeDefined();
    }
  });

  scenario("recreating an owner does not take its claim along", async (world) => {
    const data = claim("data", { ownerReferences: [ref(secret("boss"))] });
    await world.converge([secret("boss"), data]);
    expect(
      verdict(await world.reconcile({ objects: [{ ...secret("boss"), type: "a.test/b" }, data], policy: recreate })),
    ).toEqual(["blocked", "in-use boss"]);
    expect(world.writes).toEqual([]);
  });

  scenario("`keep` on the live object stops a recreate", async (world) => {
    await world.converge([secret("s")]);
    await world.patch(secret("s"), keep({ metadata: {} }));
    expect(
      verdict(await world.reconcile({ objects: [{ ...secret("s"), type: "a.test/b" }], policy: recreate })),
    ).toEqual(["blocked", "immutable s"]);
  });

  scenario("a Service is recreated on its own node port, but not on another's", async (world, { skip }) => {
    skip(!world.backend.isReal, "the in-memory cluster does not track allocations");
    const portOf = (live: any): number => live.spec.ports[0].nodePort;
    const pinned = (nodePort: number, clusterIP: string) =>
      service("x", { type: "NodePort", clusterIP, ports: [{ port: 80, nodePort }] });
    const taken = portOf(await world.create(service("other", { type: "NodePort" })));
    await world.converge([service("x", { type: "NodePort" })]);
    const ours = portOf(await world.get(service("x")));
    expect(verdict(await world.reconcile({ objects: [pinned(taken, "127.77.0.77")], policy: recreate }))).toEqual([
      "blocked",
      "refused x",
    ]);
    expect(portOf(await world.get(service("x")))).toBe(ours);
    await world.converge({ objects: [pinned(ours, "127.77.0.77")], policy: recreate });
  });

  scenario("a Namespace is not pruned from under what is marked to be kept", async (world) => {
    const home = keep(namespace(`${world.ns}-x`), "false");
    await world.converge([configMap("a"), home, inNamespace(home.metadata.name, keep(claim("data")))]);
    for (const _ of [1, 2])
      expect(verdict(await world.reconcile([configMap("a")]))).toEqual(["blocked", `in-use ${home.metadata.name}`]);
  });

  scenario(
    "a sweep spares a wanted StatefulSet's claims and other sets' owners, and ends with the owner",
    async (world) => {
      const labels = { app: "db" };
      await world.create(claim("data-db-0", { labels }));
      await world.converge({
        owner: await world.create(configMap("parent", {}, { labels })),
        objects: [secret("theirs")],
      });
      const sweep = ["PersistentVolumeClaim", "ConfigMap"].map((kind) => ({
        apiVersion: "v1",
        kind,
        matchLabels: labels,
      }));
      const db = statefulSet("db", {
        spec: { replicas: 0, volumeClaimTemplates: [{ metadata: { name: "data" }, spec: claim("").spec }] },
      });
      const spec = { objects: [db, clusterRole(world.ns)], sweep };
      await world.converge(spec);
      await world.delete(world.owner);
      await world.reconcile(spec);
      expect([
        (await world.get(claim("data-db-0"))).metadata.deletionTimestamp,
        (await world.get(configMap("parent"))).kind,
      ]).toEqual([undefined, "ConfigMap"]);
    },
  );

  scenario("a create-only object keeps its content, but follows its choices and managers", async (world) => {
    await world.converge({ manager: "old", objects: [once(secret("s", { password: "first" }))] });
    await world.converge({ objects: [keep(once(secret("s", { password: "second" })))], retire: ["old"] });
    const live = await world.get(secret("s"));
    expect([live.data, live.metadata.ownerReferences, managersOf(live)]).toEqual([
      { password: btoa("first") },
      undefined,
      ["tester Apply"],
    ]);
    await world.converge([configMap("a")]);
    expect((await world.get(secret("s"))).metadata.labels?.[PART_OF]).toBeUndefined();
  });

  scenario("teardown leaves the owner's fragment, and takes off only the finalizers that it drops", async (world) => {
    const stamps = [{ from: [ref(configMap("c"))], to: ref(deployment("web")), key: "a.test/v" }];
    const spec = (finalizers?: string[]) => ({
      objects: [clusterRole(world.ns), deployment("web"), fragment({ metadata: { finalizers }, spec: { derived: 1 } })],
      stamps,
    });
    await world.converge(spec(["a.test/mine"]));
    await world.delete(world.owner);
    await world.converge(spec(["a.test/mine"]));
    expect(await world.get(world.owner)).toMatchObject({
      metadata: { finalizers: ["a.test/mine"] },
      spec: { derived: 1 },
    });
    expect((await world.reconcile(spec())).state).toBe("converged");
    await world.expectGone(world.owner, clusterRole(world.ns));
  });

  scenario("a fragment's finalizer and ours can go in one plan", async (world) => {
    await world.converge([
      configMap("a"),
      clusterRole(world.ns),
      fragment({ metadata: { finalizers: ["a.test/mine"] } }),
    ]);
    await world.converge([configMap("a")], { maxPlans: 1 });
    expect((await world.get(world.owner)).metadata.finalizers).toBeUndefined();
  });
}

export function fields(scenario: Scenario): void {
  scenario("a status that the server refuses is a problem", async (world) => {
    expect(verdict(await world.reconcile({ status: { phse: "Done" } }))).toEqual(["blocked", "refused app"]);
  });

  scenario("an ignored value survives inside an atomic list, and under the name stringData", async (world) => {
    const spec = (value: string) => [
      ignoring(
        "spec.template.spec.tolerations[key=k].value",
        deployment("web", { pod: { tolerations: [{ key: "k", value }] } }),
      ),
      ignoring("stringData.password", secret("s", { password: value })),
    ];
    await world.converge(spec("first"));
    await world.patch(deployment("web"), {
      spec: { template: { spec: { tolerations: [{ key: "k", value: "theirs" }] } } },
    });
    await world.converge(spec("second"));
    expect((await world.get(deployment("web"))).spec.template.spec.tolerations).toEqual([
      { key: "k", value: "theirs" },
    ]);
    expect((await world.get(secret("s"))).data).toEqual({ password: btoa("first") });
  });

  scenario("a content stamp follows an ignored value as it is stored, and the owner's spec", async (world) => {
    const stampOf = async (password: string) => {
      const objects = [
        deployment("web"),
        ignoring("data.password", secret("s", { password })),
        fragment({ metadata: { labels: { a: "b" } } }),
      ];
      await world.converge({
        objects,
        stamps: [{ from: [ref(secret("s")), ref(world.owner)], to: ref(deployment("web")), key: "a.test/v" }],
      });
      return (await world.get(deployment("web"))).spec.template.metadata.annotations["a.test/v"];
    };
    const first = await stampOf("generated");
    expect(await stampOf("generated again")).toBe(first);
    await world.patch(secret("s"), { stringData: { password: "rotated" } });
    const second = await stampOf("generated");
    await world.patch(world.owner, { spec: { size: 2 } });
    expect(new Set([first, second, await stampOf("generated")]).size).toBe(3);
  });

  scenario("a misspelt entry is refused, not added again and again", async (world) => {
    await world.create(account("shared"));
    expect(verdict(await world.reconcile({ contributions: [pulls("shared", [{ nme: "a" }])] }))).toEqual([
      "blocked",
      "refused shared",
    ]);
    expect((await world.get(account("shared"))).imagePullSecrets).toBeUndefined();
  });

  scenario("retiring a manager leaves the entries that ledgers describe", async (world) => {
    await world.converge({
      objects: [account("a")],
      contributions: [pulls("a", [{ name: "ours" }])],
      retire: [MANAGER],
    });
    await world.converge({
      manager: "old",
      owner: await world.addOwner("second"),
      contributions: [pulls("a", [{ name: "theirs" }])],
    });
    await world.converge({ objects: [account("a")], contributions: [pulls("a", [{ name: "ours" }])], retire: ["old"] });
    expect((await world.get(account("a"))).imagePullSecrets).toEqual([{ name: "ours" }, { name: "theirs" }]);
  });

  scenario("an empty placeholder does not erase what the cluster filled in", async (world) => {
    const hook = {
      name: "a.b.test",
      admissionReviewVersions: ["v1"],
      sideEffects: "None",
      clientConfig: { url: "https://127.0.0.1:1/", caBundle: "" },
    };
    const webhook = {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      metadata: { name: world.ns },
      webhooks: [hook],
    };
    const objects = [
      webhook,
      claim("data", {}, { volumeName: "" }),
      service("web", { clusterIP: "", ports: [{ port: 80, protocol: "" }] }),
    ];
    await world.converge(objects);
    await world.patch(webhook, [{ op: "add", path: "/webhooks/0/clientConfig/caBundle", value: btoa("injected") }]);
    await world.patch(claim("data"), { spec: { volumeName: "bound" } });
    expect((await world.converge(objects.map((object) => annotated(object, { touched: "yes" })))).notes).toEqual([]);
    expect((await world.get(webhook)).webhooks[0].clientConfig.caBundle).toBe(btoa("injected"));
  });

  scenario("an exported Deployment does not fight over its revision", async (world) => {
    await world.converge([annotated(deployment("web"), { "deployment.kubernetes.io/revision": "7" })]);
    await world.patch(deployment("web"), annotated({ metadata: {} }, { "deployment.kubernetes.io/revision": "8" }));
    await world.converge([annotated(deployment("web"), { "deployment.kubernetes.io/revision": "7" })]);
    expect(world.writes).toEqual([]);
  });

  scenario("a Service that stops being headless is blocked, or recreated", async (world) => {
    await world.converge([service("x", { clusterIP: "None" })]);
    expect(verdict(await world.reconcile([service("x")]))).toEqual(["blocked", "immutable x"]);
    await world.converge({ objects: [service("x")], policy: recreate });
    expect((await world.get(service("x"))).spec.clusterIP).not.toBe("None");
  });
}
