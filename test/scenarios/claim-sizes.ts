// A claim's size only grows.
import { expect } from "vitest";
import { claim } from "../support/manifests.js";
import type { World } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const disk = (world: World, storage: string, labels: object = {}) =>
  claim("disk", { labels }, { storageClassName: world.ns, volumeName: world.ns, resources: { requests: { storage } } });
const sizeOf = async (world: World) => (await world.get(claim("disk"))).spec.resources.requests.storage;
const request = (storage: string) => ({ spec: { resources: { requests: { storage } } } });

/** A bound claim of 2Gi. No driver runs, so its capacity never follows its request. */
async function install(world: World): Promise<void> {
  const metadata = { name: world.ns };
  const storageClass = { apiVersion: "storage.k8s.io/v1", kind: "StorageClass", metadata, provisioner: "disk.test" };
  await world.create({ ...storageClass, allowVolumeExpansion: true });
  const capacity = { storage: "2Gi" };
  const csi = { driver: "disk.test", volumeHandle: world.ns };
  const spec = { storageClassName: world.ns, accessModes: ["ReadWriteOnce"], capacity, csi };
  await world.create({ apiVersion: "v1", kind: "PersistentVolume", metadata, spec });
  await world.converge([disk(world, "2Gi")]);
  if (!world.backend.isReal)
    await world.patch(claim("disk"), { status: { phase: "Bound", capacity } }, "binder", "status");
  await world.eventually(async () => expect((await world.get(claim("disk"))).status.phase).toBe("Bound"));
}

export function claimSizes(scenario: Scenario): void {
  scenario("a claim that somebody is expanding keeps that size until the spec asks for more", async (world) => {
    await install(world);
    await world.patch(claim("disk"), request("8Gi"), "kubectl-edit");
    for (const [asked, expected] of [
      ["2Gi", "8Gi"],
      ["4096Mi", "8Gi"],
      ["10Gi", "10Gi"],
    ] as const) {
      await world.converge([disk(world, asked, { asked })]);
      const { labels } = (await world.get(claim("disk"))).metadata;
      expect([await sizeOf(world), labels.asked]).toEqual([expected, asked]);
    }
  });

  scenario("an expansion that has not happened is unready, and can be taken back in part", async (world, { skip }) => {
    // Before 1.32, a server refuses every smaller request.
    if (/^1\.(29|30|31)\./.test(process.env.KUBE_VERSION ?? "")) skip();
    await install(world);
    const { unready } = await world.converge([disk(world, "900Ti")]);
    expect(unready).toMatchObject([{ target: { name: "disk" }, message: expect.stringContaining("yet to grow") }]);
    await world.converge([disk(world, "3Gi")]);
    expect(await sizeOf(world)).toBe("3Gi");
  });

  scenario(
    "a spec that returns to the capacity leaves the larger request, which the server insists on",
    async (world) => {
      await install(world);
      await world.converge([disk(world, "5Gi")]);
      await world.converge([disk(world, "2Gi", { round: "last" })]);
      expect(await sizeOf(world)).toBe("5Gi");
    },
  );
}
