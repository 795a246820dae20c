import { afterAll, expect, it } from "vitest";
import {
  account,
  APP_CRD,
  claim,
  clusterRole,
  configMap,
  deployment,
  inNamespace,
  job,
  role,
  roleBinding,
  token,
} from "../support/manifests.js";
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
