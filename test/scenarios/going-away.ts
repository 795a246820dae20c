// What an object depends on stays until that object is gone.
import { expect } from "vitest";
import { account, configMap, crd, deployment, role, roleBinding } from "../support/manifests.js";
import { verdict, type World } from "../support/world.js";
import type { Scenario } from "./scenario.js";
import type { Send } from "kubeplan";
import { BRIEFLY, dependingOn, HOLD, reading, setRollout, UNHOLD } from "../support/situations.js";

export function goingAway(scenario: Scenario): void {
  scenario("a pruned workload that a finalizer holds keeps its account, binding and role", async (world) => {
    const subjects = [{ kind: "ServiceAccount", name: "runner", namespace: world.ns }];
    const rights = [account("runner"), role("runner"), roleBinding("runner", "runner", subjects)];
    await world.converge([...rights, deployment("web", { pod: { serviceAccountName: "runner" } })]);
    await world.patch(deployment("web"), HOLD);
    expect(verdict(await world.reconcile([configMap("stay")], BRIEFLY))).toEqual(["waiting", "terminating web"]);
    for (const each of rights) expect(await world.get(each)).toBeDefined();
    const impatient = { objects: [configMap("stay")], policy: { deadlineMs: 1000 } };
    const now = Date.parse((await world.get(deployment("web"))).metadata.deletionTimestamp) + 2000;
    expect(verdict(await world.reconcile(impatient, { now }))).toEqual(["blocked", "deadline-exceeded web"]);
    await world.patch(deployment("web"), UNHOLD);
    await world.converge([configMap("stay")]);
    await world.expectGone(...rights);
  });

  for (const how of ["depends-on", "its role"]) {
    scenario(
      `an operator outlasts its resource when the owner goes, known by ${how} and with no render`,
      async (world) => {
        const group = `${world.ns}.test`;
        await world.define(crd(group, "Kite"));
        const [kite, operator] = [
          { apiVersion: `${group}/v1`, kind: "Kite", metadata: { name: "red" }, spec: {} },
          deployment("operator"),
        ];
        const rights = [
          { ...role("kites"), rules: [{ apiGroups: [group], resources: ["kites"], verbs: ["update"] }] },
          roleBinding("kites", "kites", [{ kind: "ServiceAccount", name: "default", namespace: world.ns }]),
        ];
        const spec = how === "its role" ? [kite, ...rights] : [dependingOn(operator, world.ns, kite)];
        if (how === "depends-on") await world.converge([operator]).then(() => markAvailable(world, operator));
        await world.converge([...spec, operator]);
        await world.patch(kite, HOLD);
        await world.delete(world.owner);
        expect(verdict(await world.reconcile([], BRIEFLY))).toEqual(["waiting", "terminating red"]);
        await world.backend.sleep(500);
        expect((await world.get(operator)).metadata.deletionTimestamp).toBeUndefined();
        await world.patch(kite, UNHOLD);
        expect(verdict(await world.reconcile([]))).toEqual(["converged"]);
        await world.expectGone(world.owner, operator);
      },
    );
  }

  scenario("a teardown does not wait for a finalizer that waits for another member", async (world) => {
    await world.converge([
      configMap("a"),
      dependingOn(configMap("a"), world.ns, configMap("b")),
      configMap("unrelated"),
    ]);
    await world.patch(configMap("b"), HOLD);
    await world.delete(world.owner);
    expect(verdict(await world.reconcile([], BRIEFLY))).toEqual(["waiting", "terminating b"]);
    expect([await world.get(configMap("unrelated")), (await world.get(configMap("a"))).kind]).toEqual([
      undefined,
      "ConfigMap",
    ]);
  });

  scenario("an account that stays for older pods keeps its rights", async (world) => {
    const as = (name: string) => [
      account(name),
      role(name),
      roleBinding(name, name, [{ kind: "ServiceAccount", name, namespace: world.ns }]),
      deployment("web", { pod: { serviceAccountName: name } }),
    ];
    await world.converge(as("old"));
    await setRollout(world, deployment("web"));
    expect((await world.reconcile(as("new"))).state).toBe("waiting");
    for (const each of as("old")) expect(await world.get(each)).toBeDefined();
  });

  scenario("a teardown that may not delete leaves the order to garbage collection", async (world) => {
    await world.converge([configMap("a"), dependingOn(configMap("a"), world.ns, configMap("b"))]);
    await world.delete(world.owner);
    const body = '{"kind":"Status","message":"User cannot delete resource"}';
    const send: Send = async (request) =>
      request.method === "DELETE" ? { status: 403, body } : world.backend.send(request);
    expect(verdict(await world.reconcile([], {}, send))).toEqual(["converged"]);
    await world.expectGone(world.owner, configMap("a"), configMap("b"));
  });

  scenario("a ConfigMap stays while older pods name it, and no longer, and no other does", async (world) => {
    await world.converge([configMap("one"), configMap("unrelated"), reading("web", "one")]);
    await setRollout(world, deployment("web"));
    const next = [configMap("two"), reading("web", "two")];
    for (let pass = 0; pass < 2; pass++)
      expect(verdict(await world.reconcile(next))).toEqual(["waiting", "still-needed one"]);
    expect(world.writes).toEqual([]);
    await world.expectGone(configMap("unrelated"));
    await setRollout(world, deployment("web"));
    await world.converge(next);
    await world.expectGone(configMap("one"));
    expect((await world.get(world.owner)).metadata.annotations["kubeplan/still-used"]).toBeUndefined();
  });

  scenario("that holds too when it leaves the spec later than the workload, wherever a pass stops", async (world) => {
    await world.converge([configMap("one"), configMap("two"), reading("web", "one")]);
    await setRollout(world, deployment("web"));
    const both = [configMap("one"), configMap("two"), reading("web", "two")];
    for (let writes = 0; await world.crash(both, writes);) writes++;
    expect(verdict(await world.reconcile(both.slice(1)))).toEqual(["waiting", "still-needed one"]);
  });
}

async function markAvailable(world: World, workload: any): Promise<void> {
  await setRollout(world, workload);
  const conditions = [
    { type: "Available", status: "True" },
    { type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" },
  ];
  if (!world.backend.isReal)
    await world.patch(workload, { status: { availableReplicas: 1, conditions } }, "controller", "status");
}
