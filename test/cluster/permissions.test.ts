import { afterAll, expect, it } from "vitest";
import {
  account,
  annotated,
  APP_CRD,
  claim,
  clusterRole,
  configMap,
  deployment,
  inNamespace,
  job,
  role,
  roleBinding,
  statefulSet,
  token,
} from "../support/manifests.js";
import { claimTemplate } from "../support/pods.js";
import { runOnce } from "../support/situations.js";
import { summary, World } from "../support/world.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane } from "./support/control-plane.js";
import { sendWithLeastPrivilege } from "./support/least-privilege.js";

const plane = await startControlPlane({
  apiServerFlags: ["--enable-admission-plugins=OwnerReferencesPermissionEnforcement"],
});
afterAll(plane.stop);

it("installs, recreates, prunes and tears down with only what `permissions` returns", async () => {
  const world = await World.start(realBackend(plane));
  const far = await world.addNamespace("far");
  await world.create(role("theirs", ["delete"]));
  const lasting = [
    clusterRole(world.ns),
    roleBinding("external", "theirs"),
    claim("data"),
    deployment("web", { pod: { serviceAccountName: "runner" } }),
  ];
  const pruned = [
    token("t", "runner"),
    account("runner"),
    roleBinding("readers", "reader"),
    role("reader", ["watch"]),
    inNamespace(far, configMap("far")),
  ];
  // The conditions are a keyed list, and this account can learn that only from OpenAPI.
  const status = { conditions: [{ type: "Installed", status: "True" }] };
  const first = { objects: [...lasting, ...pruned, job("once")], status };
  const second = {
    objects: [...lasting, job("once", { container: { args: ["again"] } })],
    status,
    policy: { recreate: true },
  };
  const send = await sendWithLeastPrivilege(plane, world, [await world.desired(first)], [APP_CRD]);
  await world.apply(
    {
      apiVersion: "kubeplan.test/v1",
      kind: "App",
      metadata: { name: "app" },
      status: { conditions: [{ type: "Theirs", status: "True" }] },
    },
    "other",
    "status",
  );

  const converge = async (spec: any) =>
    expect(summary(await world.reconcile(spec, {}, send))).toEqual({ state: "converged", problems: [] });
  await converge(first);
  await converge(first);
  expect(world.writes).toEqual([]);
  expect(
    world.sent.filter(({ path }) => /openapi|customresourcedefinitions/.test(path)).map((request) => request.status),
  ).toEqual([403, 200]);

  await converge(second);
  await world.expectGone(...pruned);
  await world.delete(world.owner);
  await converge(second);
  await world.expectGone(world.owner, lasting[0]);
});

it("changes owner references and waits for pods with only what `permissions` returns", async () => {
  const world = await World.start(realBackend(plane));
  const parent = await world.create(account("parent"));
  const ownerReferences = [
    { apiVersion: "v1", kind: "ServiceAccount", name: "parent", uid: parent.metadata.uid, blockOwnerDeletion: true },
  ];
  const policy = { persistentVolumeClaimRetentionPolicy: { whenDeleted: "Delete" } };
  const others = [
    configMap("child", undefined, { ownerReferences }),
    statefulSet("db", { spec: { ...claimTemplate("1Gi"), ...policy } }),
    runOnce(job("seed")),
  ];
  const kept = (keep: string) => [annotated(claim("data"), { "kubeplan/keep": keep }), ...others];
  for (const spec of [
    { objects: kept("false") },
    { objects: kept("true") },
    { objects: kept("false"), finalize: { calls: ["c"] } },
  ]) {
    const send = await sendWithLeastPrivilege(plane, world, [await world.desired(spec)], [APP_CRD]);
    expect(summary(await world.reconcile(spec, {}, send))).toEqual({ state: "converged", problems: [] });
    expect(
      world.sent.filter(({ status, path }) => status === 403 && !path.includes("customresourcedefinitions")),
    ).toEqual([]);
  }
});

it("takes a StatefulSet's reference off a retained claim with only what `permissions` returns", async () => {
  const world = await World.start(realBackend(plane));
  const db = (whenDeleted: string) => [
    statefulSet("db", { spec: { ...claimTemplate("1Gi"), persistentVolumeClaimRetentionPolicy: { whenDeleted } } }),
  ];
  await world.converge(db("Delete"));
  const { uid } = (await world.get(statefulSet("db"))).metadata;
  // As a replica that was scaled away leaves it.
  const ownerReferences = [{ apiVersion: "apps/v1", kind: "StatefulSet", name: "db", uid }];
  const left = await world.create(claim("disk-db-4", { labels: { app: "db" }, ownerReferences }));
  const send = await sendWithLeastPrivilege(plane, world, [await world.desired(db("Retain"))], [APP_CRD]);
  await world.eventually(async () => {
    expect(summary(await world.reconcile(db("Retain"), {}, send))).toEqual({ state: "converged", problems: [] });
    expect((await world.get(left)).metadata.ownerReferences).toBeUndefined();
  }, 2000);
});

it("binds a ClusterRole with nonResourceURLs in a namespace with only what `permissions` returns", async () => {
  const world = await World.start(realBackend(plane));
  const prober = clusterRole(world.ns);
  prober.rules.push({ nonResourceURLs: ["/debug/*"], verbs: ["get"] });
  const binding = roleBinding("probers", world.ns);
  binding.roleRef.kind = "ClusterRole";
  const send = await sendWithLeastPrivilege(plane, world, [await world.desired([prober, binding])], [APP_CRD]);
  expect(summary(await world.reconcile([prober, binding], {}, send))).toEqual({ state: "converged", problems: [] });
});
