// A delete needs proof that the object is ours, that it is unwanted, and that its successor stands.
import { expect } from "vitest";
import {
  annotated,
  certificate,
  CERTIFICATE_CRD,
  claim,
  configMap,
  crd,
  deployment,
  inNamespace,
  namespace,
  secret,
  service,
  statefulSet,
} from "../support/manifests.js";
import { isWrite, MANAGER, managersOf, notesOf, PART_OF, verdict, type World } from "../support/world.js";
import type { Scenario } from "./scenario.js";
import { snapshot, type Send } from "kubeplan";
import { rightOf } from "../support/planning.js";
import { exported } from "../support/situations.js";

const refusing =
  (world: World, pattern: RegExp): Send =>
  (request) =>
    isWrite(request) && pattern.test(request.path)
      ? Promise.resolve({ status: 500, body: '{"kind":"Status","message":"failed calling webhook"}' })
      : world.backend.send(request);
const quota = (hard: any) => ({
  apiVersion: "v1",
  kind: "ResourceQuota",
  metadata: { name: Object.keys(hard)[0]!.replace("/", ".") },
  spec: { hard },
});
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }: any) => ({ apiVersion, kind, name, uid });

async function setQuota(world: World, hard: any, used: any): Promise<void> {
  await world.create(quota(hard));
  await world.eventually(async () => expect((await world.get(quota(hard))).status?.used).toEqual(used));
}

export function proof(scenario: Scenario): void {
  scenario("a copy outside the inventory is not pruned, be the list cluster-wide or the snapshot", async (world) => {
    const places = await Promise.all(["a", "b", "c", "d", "e", "copy"].map((each) => world.addNamespace(each)));
    const spec = places.slice(0, 5).map((place) => inNamespace(place, configMap("x")));
    await world.converge(spec);
    const live = await world.get(spec[0]);
    const copy = inNamespace(places[5]!, exported(live));
    await world.create(copy);
    const stored = await world.patch(copy, { metadata: { managedFields: live.metadata.managedFields } });
    expect(managersOf(stored)).toEqual([`${MANAGER} Apply`]);
    await world.converge(spec);
    const all = await Promise.all([world.owner, copy, ...spec].map((each) => world.get(each)));
    await world.converge(spec, { snapshot: rightOf(snapshot(all)) });
    expect(await world.get(copy)).toBeDefined();
  });

  scenario(
    "a replacement that a quota refuses costs nothing, unless the old object is all that is in its way",
    async (world, { skip }) => {
      if (!world.backend.isReal) skip();
      const policy = { recreate: true };
      await world.converge([service("x", { clusterIP: "None" })]);
      await setQuota(
        world,
        { "services.loadbalancers": "0", services: "1" },
        { "services.loadbalancers": "0", services: "1" },
      );
      expect(verdict(await world.reconcile({ objects: [service("x", { type: "LoadBalancer" })], policy }))).toEqual([
        "blocked",
        "refused x",
      ]);
      expect((await world.get(service("x"))).spec.clusterIP).toBe("None");
      await world.eventually(async () =>
        expect((await world.reconcile({ objects: [service("x")], policy })).state).toBe("converged"),
      );
      expect((await world.get(service("x"))).spec.clusterIP).not.toBe("None");
    },
  );

  scenario("a replacement that asks for a taken cluster IP costs nothing", async (world, { skip }) => {
    const { status } = await world.call("GET", "/apis/networking.k8s.io/v1/ipaddresses");
    if (!world.backend.isReal || status !== 200) skip();
    const { clusterIP } = (await world.create(service("other"))).spec;
    await world.converge([service("x")]);
    const outcome = await world.reconcile({ objects: [service("x", { clusterIP })], policy: { recreate: true } });
    expect([verdict(outcome), world.writes]).toEqual([["blocked", "refused x"], []]);
  });

  scenario("a failed create holds the prunes of its kind, and no others", async (world) => {
    await world.converge([deployment("old"), configMap("stale")]);
    const outcome = await world.reconcile([deployment("new")], {}, refusing(world, /deployments\/new/));
    expect(outcome.problems).toMatchObject([{ target: { name: "new" }, holds: [{ name: "old" }] }]);
    expect(await world.get(deployment("old"))).toBeDefined();
    await world.expectGone(configMap("stale"));
    await world.converge([deployment("new")]);
    await world.expectGone(deployment("old"));
  });

  scenario("an object that changes its kind and keeps its name stays until its successor stands", async (world) => {
    await world.converge([deployment("db")]);
    await world.reconcile([statefulSet("db")], {}, refusing(world, /statefulsets/));
    expect(await world.get(deployment("db"))).toBeDefined();
  });

  scenario("a member stays whose other owner is itself released", async (world) => {
    await world.converge([configMap("stay"), configMap("x"), configMap("y")]);
    await world.apply({
      ...configMap("y", {}),
      metadata: { name: "y", ownerReferences: [ownedBy(await world.create(secret("outside")))] },
    });
    await world.apply({
      ...configMap("x", {}),
      metadata: { name: "x", ownerReferences: [ownedBy(await world.get(configMap("y")))] },
    });
    expect(notesOf(await world.converge([configMap("stay")]))).toEqual(["kept x", "kept y"]);
  });

  scenario("one failed create among many holds all the prunes of its kind", async (world) => {
    const many = (prefix: string) => Array.from({ length: 12 }, (_, index) => configMap(`${prefix}${index}`));
    await world.converge(many("old"));
    await world.reconcile(many("new"), {}, refusing(world, /configmaps\/new7/));
    expect(world.writes.filter(({ method }) => method === "DELETE")).toEqual([]);
    await world.converge(many("new"));
    await world.expectGone(...many("old"));
  });

  scenario("an old Service gives up its node port in the same pass, but only to a valid successor", async (world) => {
    const nodePort = 30_000 + Number(world.ns.slice(1));
    const pinned = (name: string, more = {}) =>
      service(name, { type: "NodePort", ports: [{ port: 80, nodePort, ...more }] });
    await world.converge([pinned("old")]);
    expect(verdict(await world.reconcile([pinned("new", { port: 0 })]))).toEqual(["blocked", "refused new"]);
    expect(await world.get(pinned("old"))).toBeDefined();
    await world.converge([pinned("new")]);
    expect((await world.get(pinned("new"))).spec.ports[0].nodePort).toBe(nodePort);
  });

  scenario("a rename under a full quota ends with the new object", async (world, { skip }) => {
    if (!world.backend.isReal) skip();
    await world.converge([secret("old")]);
    await setQuota(world, { secrets: "1" }, { secrets: "1" });
    await world.eventually(async () => expect((await world.reconcile([secret("new")])).state).toBe("converged"));
    await world.expectGone(secret("old"));
  });

  scenario("nothing is deleted for room in one quota while another would still refuse", async (world, { skip }) => {
    if (!world.backend.isReal) skip();
    const fixed = (value: string) => ({ ...secret("fixed", { value }), immutable: true });
    await world.converge([service("old"), fixed("one")]);
    for (const [name, hard, used] of [
      ["services", "1", "1"],
      ["services.nodeports", "0", "0"],
      ["secrets", "1", "1"],
      ["count/secrets", "0", "1"],
    ] as const)
      await setQuota(world, { [name]: hard }, { [name]: used });
    // The server names any one of the quotas that refuse.
    for (let tries = 0; tries < 6; tries++)
      await world.reconcile({
        objects: [service("new", { type: "NodePort" }), fixed("two")],
        policy: { recreate: true },
      });
    expect([(await world.get(service("old")))?.kind, (await world.get(fixed("")))?.data]).toEqual([
      "Service",
      { value: btoa("one") },
    ]);
  });

  scenario(
    "a pruned member with another living owner is released, and one whose other owner is gone is deleted",
    async (world) => {
      await world.converge([configMap("stay"), configMap("shared"), configMap("widowed")]);
      const [alive, dead] = [await world.create(secret("alive")), await world.create(secret("dead"))];
      await world.delete(dead);
      for (const [name, other] of [
        ["shared", alive],
        ["widowed", dead],
      ])
        await world.apply({ ...configMap(name, {}), metadata: { name, ownerReferences: [ownedBy(other)] } });
      expect(notesOf(await world.converge([configMap("stay")]))).toEqual(["kept shared"]);
      const { metadata } = await world.get(configMap("shared"));
      expect([metadata.labels?.[PART_OF], metadata.ownerReferences]).toEqual([undefined, [ownedBy(alive)]]);
      await world.expectGone(configMap("widowed"));
    },
  );

  scenario("Helm's keep policy survives adoption, however it is spelt", async (world) => {
    const policy = (value: string, name: string) => annotated(secret(name), { "helm.sh/resource-policy": value });
    await world.create(policy("keep", "adopted"), "helm");
    await world.converge({ objects: [secret("adopted"), policy(" Keep", "spelt")], policy: { adopt: true } });
    expect((await world.get(secret("adopted"))).metadata.ownerReferences).toBeUndefined();
    expect(notesOf(await world.converge([configMap("stay")]))).toEqual(["kept adopted", "kept spelt"]);
  });

  scenario("a dropped Certificate's Secret stays while a resource in another namespace names it", async (world) => {
    const definition = crd(`${world.ns}.test`, "Gateway");
    await Promise.all([world.define(CERTIFICATE_CRD), world.define(definition)]);
    const gateway = (certificateRefs: any[]) => ({
      apiVersion: `${world.ns}.test/v1`,
      kind: "Gateway",
      metadata: { name: "edge", namespace: elsewhere },
      spec: { listeners: [{ tls: { certificateRefs } }] },
    });
    const elsewhere = await world.addNamespace("edge");
    const naming = gateway([{ name: "cert-a", namespace: world.ns }]);
    await world.converge([certificate("a"), naming]);
    await world.create(annotated(secret("cert-a"), { "cert-manager.io/certificate-name": "a" }));
    await world.converge([naming]);
    expect(await world.get(secret("cert-a"))).toBeDefined();
    await world.converge([gateway([])]);
    await world.expectGone(secret("cert-a"));
  });

  scenario("a Namespace is not deleted around a claim that is kept", async (world) => {
    const place = annotated(namespace(`${world.ns}-data`), { "kubeplan/keep": "false" });
    await world.converge([place, inNamespace(place.metadata.name, claim("data"))]);
    expect(verdict(await world.reconcile([configMap("stay")]))).toEqual(["blocked", `in-use ${place.metadata.name}`]);
  });

  scenario("a field that only our table calls immutable is updated in place", async (world, { skip }) => {
    if (!world.backend.isReal) skip();
    const volume = (csi: any) => ({
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name: world.ns, annotations: { "kubeplan/recreate": "true" } },
      spec: {
        capacity: { storage: "1Gi" },
        accessModes: ["ReadWriteOnce"],
        csi: { driver: "disk.test", volumeHandle: "h", ...csi },
      },
    });
    await world.converge([volume({})]);
    const { uid } = (await world.get(volume({}))).metadata;
    await world.converge([volume({ controllerExpandSecretRef: { name: "key", namespace: world.ns } })]);
    expect(await world.get(volume({}))).toMatchObject({
      metadata: { uid },
      spec: { csi: { controllerExpandSecretRef: { name: "key" } } },
    });
  });
}
