// `finalize` really runs, and no member goes unless the deletion is known to cascade.
import { expect } from "vitest";
import { snapshot } from "kubeplan";
import {
  account,
  annotated,
  claim,
  configMap,
  crd,
  inNamespace,
  job,
  namespace,
  OPEN,
  secret,
  statefulSet,
} from "../support/manifests.js";
import { rightOf } from "../support/planning.js";
import { BRIEFLY, deleteOwner, drain, endJob, isAlive, UNHOLD } from "../support/situations.js";
import { notesOf, verdict, type World } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const ledger = secret("ledger");
const calling = { objects: [ledger, account("clerk")], finalize: { calls: ["goodbye"] } };
/** The owner's managedFields would show an orphan deletion by themselves, without the anchor. */
const WITHOUT_WITNESS = { metadata: { managedFields: [{}] } };
const options = { ...BRIEFLY, calls: { goodbye: () => {} } };

async function anchorOf(world: World): Promise<any> {
  const found = (await world.list(configMap(""))).find(({ metadata }) => metadata.name.startsWith("kubeplan-"));
  return { apiVersion: "v1", kind: "ConfigMap", ...found };
}

/** A kind with a status subresource whose schema declares no conditions. */
async function exportKind(world: World): Promise<any> {
  await world.define(crd(`${world.ns}.test`, "Export", { spec: OPEN, status: OPEN }));
  return { apiVersion: `${world.ns}.test/v1`, kind: "Export", metadata: { name: "last" }, spec: { to: "tape" } };
}

export function lastWork(scenario: Scenario): void {
  for (const policy of ["Orphan", "Background", "Foreground"])
    scenario(`a deletion (${policy}) is recognised although no member has an ownerReference`, async (world) => {
      const remote = inNamespace(await world.addNamespace("remote"), ledger);
      await world.converge([remote]);
      await world.patch(world.owner, { spec: { size: 2 }, metadata: { finalizers: ["kubeplan/teardown"] } }, "user");
      await world.apply({ ...world.owner, metadata: { name: "app", labels: { edited: "true" } } }, "user");
      await world.converge([remote]);
      await world.delete(world.owner, policy);
      await world.eventually(async () =>
        expect((await world.get(world.owner)).metadata.finalizers).toEqual(["kubeplan/teardown"]),
      );
      await drain(world, [remote]);
      expect(await isAlive(world, remote)).toBe(policy === "Orphan");
    });

  scenario("the members stay until a controller has reported on a custom resource of finalize", async (world) => {
    const last = await exportKind(world);
    const spec = { objects: [ledger], finalize: { objects: [last] } };
    await world.converge(spec);
    await deleteOwner(world, "Foreground");
    for (const status of [{}, { phase: "InProgress" }]) {
      expect(verdict(await world.reconcile(spec, BRIEFLY))).toEqual(["waiting", "not-ready last", "finalizing app"]);
      await world.patch(last, { status }, "exporter", "status");
    }
    expect([(await world.reconcile(spec, BRIEFLY)).state, await isAlive(world, ledger)]).toEqual(["waiting", true]);
    await world.patch(last, { status: { phase: "Completed" } }, "exporter", "status");
    await drain(world, spec);
    await world.expectGone(ledger);
  });

  for (const when of ["before", "after"])
    scenario(`an empty render ${when} the deletion does not end finalize`, async (world) => {
      const made: string[] = [];
      const noting = { ...BRIEFLY, calls: { goodbye: () => void made.push("goodbye") } };
      await world.converge(calling, noting);
      if (when === "after") await deleteOwner(world, "Background");
      expect(verdict(await world.reconcile([], noting))).toEqual(expect.arrayContaining(["blocked", "empty-set app"]));
      if (when === "before") await deleteOwner(world, "Foreground");
      expect([(await world.reconcile([], noting)).state, await isAlive(world, ledger)]).toEqual(["blocked", true]);
      await drain(world, calling, noting);
      await world.expectGone(ledger);
      expect(made).toEqual(["goodbye"]);
    });

  scenario("a deleted owner whose spec drops finalize goes without it", async (world) => {
    await world.converge(calling, options);
    await deleteOwner(world, "Background");
    await drain(world, { objects: [], derive: () => calling.objects });
    await world.expectGone(ledger);
  });

  scenario("a kept Job of an earlier owner is run again for this one", async (world) => {
    const dump = annotated(job("dump"), { "kubeplan/keep": "true" });
    const spec = { objects: [ledger], finalize: { objects: [dump] } };
    const runs = new Set<string>();
    for (let round = 0; round < 2; round++) {
      await world.converge(spec);
      await deleteOwner(world);
      await world.reconcile(spec);
      expect(verdict(await world.reconcile(spec, BRIEFLY))).toEqual(["waiting", "not-ready dump", "finalizing app"]);
      runs.add((await world.get(dump)).metadata.uid);
      await world.eventually(async () => {
        const pods = await world.list({ apiVersion: "v1", kind: "Pod" });
        expect(pods.map(({ status }) => status.phase)).toEqual(world.backend.isReal ? ["Pending"] : []);
      });
      await endJob(world, "dump", "Succeeded");
      await drain(world, spec);
      world.owner = await world.addOwner("app");
    }
    expect(runs.size).toBe(2);
  });

  scenario("a finished custom resource of an earlier owner is neither proof nor deleted", async (world) => {
    const last = annotated(await exportKind(world), { "kubeplan/keep": "true" });
    const spec = { objects: [ledger], finalize: { objects: [last] } };
    await world.converge(spec);
    await deleteOwner(world);
    await world.reconcile(spec, BRIEFLY);
    const { metadata } = await world.patch(last, { status: { phase: "Completed" } }, "exporter", "status");
    await drain(world, spec);
    world.owner = await world.addOwner("app");
    await world.converge(spec);
    await deleteOwner(world);
    expect(verdict(await world.reconcile(spec, BRIEFLY))).toContain("cannot-finalize last");
    expect([await isAlive(world, ledger), (await world.get(last)).metadata.uid]).toEqual([true, metadata.uid]);
  });

  scenario("an orphan deletion keeps the members although somebody has removed the anchor", async (world) => {
    await world.converge(calling);
    const anchor = await anchorOf(world);
    await world.patch(anchor, UNHOLD);
    await world.delete(anchor);
    await world.patch(world.owner, WITHOUT_WITNESS);
    await deleteOwner(world, "Orphan");
    await drain(world, calling, options);
    expect(await isAlive(world, ledger)).toBe(true);
  });

  scenario("an orphan deletion keeps the members although a cache shows the anchor's reference", async (world) => {
    await world.converge(calling);
    const cached = await Promise.all([await anchorOf(world), ...calling.objects].map((each) => world.get(each)));
    expect(cached[0].metadata.ownerReferences).toHaveLength(1);
    await world.patch(world.owner, WITHOUT_WITNESS);
    await deleteOwner(world, "Orphan");
    for (let pass = 0; pass < 3 && (await world.get(world.owner)); pass++) {
      const cache = rightOf(snapshot([await world.get(world.owner), ...cached]));
      await world.reconcile(calling, { ...options, snapshot: cache });
    }
    await drain(world, calling, options);
    expect([await isAlive(world, ledger), await isAlive(world, account("clerk"))]).toEqual([true, true]);
  });

  scenario("a cascading deletion takes the members, wherever a pass stops", async (world) => {
    await world.converge(calling);
    await deleteOwner(world, "Foreground");
    await world.reconcile(calling, { ...BRIEFLY, calls: { goodbye: () => Promise.reject(new Error("not yet")) } });
    // The call can no longer be made, so the person lets the owner go.
    await world.patch(world.owner, { metadata: { annotations: { "kubeplan/skip-finalize": "true" } } });
    while ((await world.get(world.owner)) && (await world.crash(calling, 1)));
    await drain(world, calling);
    await world.expectGone(...calling.objects);
  });

  scenario(
    "an owner that comes back after an orphan deletion has the same members, and can take them",
    async (world) => {
      await world.converge(calling);
      const { uid } = (await world.get(ledger)).metadata;
      await deleteOwner(world, "Orphan");
      await drain(world, calling, options);
      world.owner = await world.addOwner("app");
      await world.converge(calling);
      expect((await world.get(ledger)).metadata.uid).toBe(uid);
      await deleteOwner(world);
      await drain(world, calling, options);
      await world.expectGone(...calling.objects);
    },
  );

  scenario("a terminating namespace goes, and a StatefulSet, a claim and a Secret elsewhere stay", async (world) => {
    const far = await world.addNamespace("far");
    const disk = annotated(claim("disk"), { "kubeplan/keep": "false" });
    const data = [statefulSet("db"), disk, ledger].map((each) => inNamespace(far, each));
    const spec = { objects: data, finalize: { objects: [await exportKind(world)] } };
    await world.converge(spec);
    await world.delete(namespace(world.ns));
    await world.eventually(async () => expect(await isAlive(world, world.owner)).toBe(false));
    expect(notesOf(await world.reconcile(spec))).toContain("finalize-skipped app");
    await world.expectGone(namespace(world.ns));
    expect(await Promise.all(data.map((each) => isAlive(world, each)))).toEqual([true, true, true]);
  });
}
