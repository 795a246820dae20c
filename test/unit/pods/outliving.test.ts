// What must outlive the owner does, with the password that opens it, however the deletion is timed.
import type { Live } from "kubeplan";
import { expect, it } from "vitest";
import {
  annotated,
  claim,
  clusterRole,
  configMap,
  crd,
  deployment,
  job,
  secret,
  statefulSet,
} from "../../support/manifests.js";
import { BROKEN, claimTemplate, withPods } from "../../support/pods.js";
import { dependingOn, recreating, runOnce } from "../../support/situations.js";

import { verdict } from "../../support/world.js";

const KEEP = { "kubeplan/keep": "true" };
const derive = (live: Live) => (live.generated({ secret: "admin", key: "password" }), []);
const db = statefulSet("db", {
  spec: { ...claimTemplate("1Gi"), persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" } },
});

async function lasts(spec: any, meanwhile?: (world: any) => Promise<unknown>): Promise<boolean> {
  const { world, cluster, runFor, live } = await withPods();
  await world.define(crd("example.com", "Vault"));
  await runFor(20, spec);
  await meanwhile?.(world);
  await runFor(5, spec);
  await world.delete(world.owner);
  cluster.advance(1000);
  if (cluster.get(world.owner)) await runFor(90, spec);
  expect(cluster.get(world.owner)).toBeUndefined();
  return live(secret("admin")) !== undefined;
}

it("lets a password go with the claims that go", async () => {
  expect(await lasts({ objects: [db], derive })).toBe(false);
});

it.for<[string, object]>([
  ["a StatefulSet that may be replaced", { objects: [recreating(db)] }],
  ["a claim of finalize", { objects: [db], finalize: { objects: [claim("backup")] } }],
  [
    "a kept custom resource",
    { objects: [annotated({ apiVersion: "example.com/v1", kind: "Vault", metadata: { name: "v" } }, KEEP)] },
  ],
])("keeps a password for %s", async ([, spec]) => {
  expect(await lasts({ ...spec, derive })).toBe(true);
});

it("keeps a password for a StatefulSet that somebody has marked to be kept", async () => {
  expect(await lasts({ objects: [db], derive }, (world) => world.patch(db, { metadata: { annotations: KEEP } }))).toBe(
    true,
  );
});

it("keeps a claim to which an earlier operator gave a reference to the owner", async () => {
  const { world, cluster, runFor, live } = await withPods();
  const { apiVersion, kind, metadata } = world.owner;
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
  await world.create(claim("data", { ownerReferences }), "earlier");
  await runFor(5, [claim("data"), configMap("witness")]);
  await world.delete(world.owner);
  cluster.advance(5000);
  expect([live(configMap("witness")), live(claim("data"))?.kind]).toEqual([undefined, "PersistentVolumeClaim"]);
});

it("keeps a member whose mark arrives while its update waits, and lets it go once the mark is dropped", async () => {
  for (const isDropped of [false, true]) {
    const { world, runFor, live } = await withPods();
    const spec = (container: object, marks: object) => [
      runOnce(job("migrate", { container })),
      dependingOn(job("migrate"), world.ns, annotated(db, marks)),
    ];
    await runFor(30, spec({}, {}));
    await runFor(10, spec({ image: BROKEN }, KEEP));
    if (isDropped) await runFor(90, spec({}, {}));
    await world.delete(world.owner);
    await runFor(90, []);
    expect(live(db) === undefined).toBe(isDropped);
  }
});

it.for<[string, any[], object]>([
  ["is wanted", [claim("disk-db-0")], {}],
  ["is marked to be kept", [configMap("base")], KEEP],
  [
    "another workload mounts",
    [deployment("web", { pod: { volumes: [{ name: "v", persistentVolumeClaim: { claimName: "disk-db-0" } }] } })],
    {},
  ],
])("does not prune a StatefulSet that would take a claim which %s", async ([, others, annotations]) => {
  const { world, runFor, data } = await withPods();
  await runFor(20, [...others, db]);
  await world.patch(claim("disk-db-0"), { metadata: { annotations } });
  const before = data();
  expect([verdict(await runFor(60, others)), data()]).toEqual([["blocked", "in-use db"], before]);
  await world.patch(db, { spec: { persistentVolumeClaimRetentionPolicy: { whenDeleted: "Retain" } } });
  expect([verdict(await runFor(60, others)), data()]).toEqual([["converged"], before]);
});

it.for(["Orphan", "Background"])(
  "keeps a password exactly if claims are left when somebody deletes their StatefulSet: %s",
  async (policy) => {
    const { world, cluster, runFor, live, data } = await withPods();
    const db = statefulSet("db", {
      spec: { ...claimTemplate("1Gi"), persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" } },
    });

    const spec = { objects: [db], derive, finalize: { objects: [job("backup")] } };
    await runFor(20, spec);
    await world.delete(world.owner);
    await world.delete(db, policy);
    cluster.advance(1000);
    await runFor(120, spec);
    expect([cluster.get(world.owner), Object.keys(data()).length > 0, live(secret("admin")) !== undefined]).toEqual([
      undefined,
      policy === "Orphan",
      policy === "Orphan",
    ]);
  },
);

it("takes a member that was already being deleted as a sign of an orphan deletion", async () => {
  const { world, cluster, pass, live } = await withPods();
  const objects = [configMap("held", {}, { finalizers: ["example.com/hold"] }), clusterRole("far")];
  await pass(objects);
  // An owner of an earlier release has no witness in its managedFields.
  await world.patch(world.owner, { metadata: { managedFields: [{}] } });
  await world.delete(objects[0]);
  await world.delete(world.owner, "Orphan");
  await pass(objects);
  expect([cluster.get(world.owner), cluster.get(objects[1])?.kind]).toEqual([undefined, "ClusterRole"]);
  expect(live(objects[0]).metadata.ownerReferences).toBeUndefined();
});

it.for<[string, any, object]>([
  ["Retain", statefulSet("db", { spec: claimTemplate("1Gi") }), {}],
  ["keep", annotated(db, KEEP), {}],
  ["finalize", db, { finalize: { objects: [job("backup", { container: { image: BROKEN } })] } }],
])("%s saves the claims of a StatefulSet whose takeover has to wait", async ([, wanted, more]) => {
  const { world, cluster, runFor, live, data } = await withPods();
  const migration = job("migrate", { container: { image: BROKEN } });
  await runFor(0, [configMap("first")]);
  const { apiVersion, kind, metadata } = live(world.owner);
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }];
  cluster.create({ ...db, metadata: { name: "db", namespace: world.ns, ownerReferences } }, { manager: "earlier" });
  cluster.advance(20_000);
  const before = data();
  await runFor(10, { objects: [migration, dependingOn(migration, world.ns, wanted)], retire: ["earlier"], ...more });
  await world.delete(world.owner, "Foreground");
  cluster.advance(120_000);
  expect([Object.keys(before), data()]).toEqual([["disk-db-0"], before]);
});

it("keeps a template's claim that a retired operator has tied to the owner", async () => {
  const { world, cluster, runFor, data } = await withPods();
  const { apiVersion, kind, metadata } = world.owner;
  const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
  const retaining = statefulSet("db", { spec: claimTemplate("1Gi") });
  await world.create(retaining, "earlier");
  cluster.advance(20_000);
  await world.patch(claim("disk-db-0"), { metadata: { ownerReferences } }, "earlier");
  const before = data();
  await runFor(10, { objects: [retaining], retire: ["earlier"] });
  await world.delete(world.owner);
  cluster.advance(120_000);
  expect([Object.keys(before), data()]).toEqual([["disk-db-0"], before]);
});

it("adopts a password that earlier code has tied to the owner with a plain reference", async () => {
  const { world, cluster, runFor, live } = await withPods();
  const { apiVersion, kind, metadata } = world.owner;
  await world.create(secret("admin", { password: "from-before" }), "earlier");
  await world.patch(
    secret("admin"),
    { metadata: { ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }] } },
    "earlier",
  );
  await runFor(20, { objects: [statefulSet("db", { spec: claimTemplate("1Gi") })], derive, policy: { adopt: true } });
  await world.delete(world.owner);
  cluster.advance(120_000);
  expect(live(secret("admin"))?.data).toEqual({ password: btoa("from-before") });
});

it("does not run a completed Job again for an immutable field outside its template", async () => {
  const { runFor, live } = await withPods();
  const at = (spec: object) => ({ objects: [runOnce(job("migrate", { spec }))], policy: { recreate: true } });
  await runFor(60, at({}));
  const { uid } = live(job("migrate")).metadata;
  const { notes } = await runFor(60, at({ completionMode: "Indexed", completions: 1 }));
  expect([live(job("migrate")).metadata.uid, notes.map(({ code }) => code)]).toEqual([uid, ["not-applied"]]);
});
