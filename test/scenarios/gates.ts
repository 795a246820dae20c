// What waits for something goes ahead only once that is done.
import { expect } from "vitest";
import { configMap, crd, deployment, job, OPEN, ref } from "../support/manifests.js";
import { verdict } from "../support/world.js";
import type { Scenario } from "./scenario.js";
import { BRIEFLY, dependingOn, endJob, reading, setPodPhase } from "../support/situations.js";

const migration = job("migrate", { spec: { backoffLimit: 0 } });
const stamps = [{ key: "example.com/settings", to: ref(deployment("web")), from: [ref(configMap("settings"))] }];

export function gates(scenario: Scenario): void {
  scenario("a Deployment waits until its migration is complete", async (world) => {
    const spec = {
      objects: [migration, dependingOn(migration, world.ns, deployment("web"))],
      standardConditions: true,
    };
    await world.reconcile(spec, BRIEFLY);
    await world
      .patch(migration, { status: { startTime: "2026-01-01T00:00:00Z" } }, "controller", "status")
      .catch(() => undefined);
    expect(verdict(await world.reconcile(spec, BRIEFLY))).toEqual(["waiting", "not-ready migrate"]);
    expect(await world.get(deployment("web"))).toBeUndefined();
    expect((await world.get(world.owner)).status.conditions).toContainEqual(
      expect.objectContaining({ type: "Ready", status: "False" }),
    );
    await endJob(world, "migrate", "Succeeded");
    expect((await world.reconcile(spec)).state).toBe("converged");
    expect(await world.get(deployment("web"))).toBeDefined();
  });

  scenario("a failed migration blocks", async (world) => {
    const spec = [migration, dependingOn(migration, world.ns, deployment("web"))];
    await world.reconcile(spec, BRIEFLY);
    await endJob(world, "migrate", "Failed");
    expect(verdict(await world.reconcile(spec))).toEqual(["blocked", "dependency-failed migrate"]);
  });

  scenario("a migration Pod that has failed blocks too", async (world) => {
    const pod = {
      ...deployment("migrate").spec.template,
      apiVersion: "v1",
      kind: "Pod",
      metadata: { name: "migrate", labels: { app: "migrate" } },
    };
    const spec = [pod, dependingOn(pod, world.ns, configMap("user"))];
    await world.eventually(async () =>
      expect(verdict(await world.reconcile(spec, BRIEFLY))).toEqual(["waiting", "not-ready migrate"]),
    );
    await setPodPhase(world, "migrate", "Failed");
    expect(verdict(await world.reconcile(spec))).toEqual(["blocked", "dependency-failed migrate"]);
  });

  scenario("a stamp's source waits with its workload", async (world) => {
    await world.converge({ objects: [configMap("settings"), reading("web", "settings")], stamps });
    const objects = [
      configMap("settings", { key: "next" }),
      migration,
      dependingOn(migration, world.ns, reading("web", "settings")),
    ];
    expect((await world.reconcile({ objects, stamps }, BRIEFLY)).state).toBe("waiting");
    expect((await world.get(configMap("settings"))).data.key).toBe("value");
    await endJob(world, "migrate", "Succeeded");
    await world.converge({ objects, stamps });
    expect((await world.get(configMap("settings"))).data.key).toBe("next");
  });

  scenario("a source that the awaited Job reads too goes before that Job", async (world) => {
    await world.converge({ objects: [configMap("settings"), reading("web", "settings")], stamps });
    const reader = job("migrate", { container: { envFrom: [{ configMapRef: { name: "settings" } }] } });
    const objects = [
      configMap("settings", { key: "next" }),
      reader,
      dependingOn(reader, world.ns, reading("web", "settings")),
    ];
    await world.reconcile({ objects, stamps }, BRIEFLY);
    expect(world.writes.map(({ path }) => /(\w+)\?/.exec(path)?.[1]).filter((name) => name !== "app")).toEqual([
      "settings",
      "migrate",
    ]);
  });

  scenario("a source does not move when the server would refuse its workload", async (world) => {
    await world.converge({ objects: [configMap("settings"), deployment("web")], stamps });
    const objects = [configMap("settings", { key: "next" }), deployment("web", { container: { image: "" } })];
    expect([verdict(await world.reconcile({ objects, stamps })), world.writes]).toEqual([
      ["blocked", "refused web"],
      [],
    ]);
  });

  scenario("a custom resource that the same plan creates is awaited until its controller reports", async (world) => {
    const status = {
      type: "object",
      properties: { observedGeneration: { type: "integer" }, phase: { type: "string" } },
    };
    await world.define(crd(`${world.ns}.test`, "Base", { spec: OPEN, status }));
    const base = { apiVersion: `${world.ns}.test/v1`, kind: "Base", metadata: { name: "db" }, spec: {} };
    const spec = [base, dependingOn(base, world.ns, configMap("user"))];
    expect(verdict(await world.reconcile(spec, BRIEFLY))).toEqual(["waiting", "not-ready db"]);
    await world.patch(base, { status: { observedGeneration: 1, phase: "Provisioning" } }, "operator", "status");
    expect(verdict(await world.reconcile(spec, BRIEFLY))).toEqual(["waiting", "not-ready db"]);
    await world.patch(base, { status: { phase: "Running" } }, "operator", "status");
    await world.converge(spec);
  });
}
