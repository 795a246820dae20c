// A StatefulSet's claims outlast it, so replacing it is not enough.
import { expect } from "vitest";
import { claim, statefulSet } from "../support/manifests.js";
import { verdict, type World } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const policy = { recreate: true };

const vault = (world: World, storage: string, spec: any = {}) =>
  statefulSet("vault", {
    spec: {
      volumeClaimTemplates: [
        {
          metadata: { name: "data" },
          spec: claim("", {}, { storageClassName: world.ns, resources: { requests: { storage } } }).spec,
        },
      ],
      ...spec,
    },
  });

const sizes = async (world: World) => (await world.list(claim(""))).map(({ spec }) => spec.resources.requests.storage);

/** With bound claims of these sizes, as a set that was once larger leaves them. */
async function install(world: World, size: string, claims: string[], allowVolumeExpansion = true): Promise<void> {
  await world.create({
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name: world.ns },
    provisioner: "disk.test",
    allowVolumeExpansion,
  });
  for (const [index, storage] of claims.entries()) {
    const volumeName = `${world.ns}-${index}`;
    const common = { storageClassName: world.ns, accessModes: ["ReadWriteOnce"] };
    await world.create({
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name: volumeName },
      spec: { ...common, capacity: { storage }, csi: { driver: "disk.test", volumeHandle: volumeName } },
    });
    const made = await world.create(
      claim(
        `data-vault-${index}`,
        { labels: { app: "vault" } },
        { ...common, volumeName, resources: { requests: { storage } } },
      ),
    );
    if (!world.backend.isReal)
      await world.patch(made, { status: { phase: "Bound", capacity: { storage } } }, "binder", "status");
    await world.eventually(async () => expect((await world.get(made)).status.phase).toBe("Bound"));
  }
  await world.converge([vault(world, size)]);
}

export function claimTemplates(scenario: Scenario): void {
  scenario("the claims grow first, each from its live size, wherever a pass stops", async (world) => {
    await install(world, "1Gi", ["1Gi", "5Gi", "1Gi"]);
    const { problems } = await world.reconcile([vault(world, "2Gi")]);
    expect(problems).toMatchObject([
      { code: "immutable", remedy: expect.stringContaining("grows the existing claims") },
    ]);
    const spec = { objects: [vault(world, "2Gi")], policy };
    while (await world.crash(spec, 1)) {
      if ((await world.get(vault(world, ""))) === undefined) expect(await sizes(world)).toEqual(["2Gi", "5Gi", "2Gi"]);
    }
    await world.converge(spec);
    expect(await sizes(world)).toEqual(["2Gi", "5Gi", "2Gi"]);
  });

  scenario("no claim grows for a replacement that the server would refuse", async (world) => {
    await install(world, "1Gi", ["1Gi"]);
    const outcome = await world.reconcile({ objects: [vault(world, "2Gi", { replicas: -1 })], policy });
    expect([verdict(outcome), world.writes]).toEqual([["blocked", "refused vault"], []]);
  });

  scenario("a shrink is blocked", async (world) => {
    await install(world, "2Gi", ["2Gi"]);
    const outcome = await world.reconcile({ objects: [vault(world, "1Gi")], policy });
    expect([verdict(outcome), world.writes]).toEqual([["blocked", "immutable vault"], []]);
  });

  scenario("the StatefulSet stays if a claim cannot grow", async (world, { skip }) => {
    if (!world.backend.isReal) skip();
    await install(world, "1Gi", ["1Gi"], false);
    expect(verdict(await world.reconcile({ objects: [vault(world, "2Gi")], policy }))).toEqual([
      "blocked",
      "refused data-vault-0",
    ]);
    expect(world.writes.filter(({ method }) => method === "DELETE")).toEqual([]);
  });

  scenario("a new selector does not cost the claims that go with the old StatefulSet", async (world) => {
    const retention = { persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" } };
    await world.converge([vault(world, "1Gi", retention)]);
    const { selector, template } = statefulSet("other").spec;
    const outcome = await world.reconcile({
      objects: [vault(world, "1Gi", { ...retention, selector, template })],
      policy,
    });
    expect([verdict(outcome), world.writes]).toEqual([["blocked", "in-use vault"], []]);
  });
}
