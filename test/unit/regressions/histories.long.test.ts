// Each of these histories broke a law, and is played with the parts that it was found with.
import { expect, test } from "vitest";
import { checkBatch, type Case } from "../../property/batches.js";
import { configMap, deployment } from "../../support/manifests.js";
import { memoryBackend } from "../../support/memory.js";
import { World } from "../../support/world.js";

async function holds({ setup, schedule }: Case): Promise<void> {
  expect((await checkBatch(setup, [schedule])).schedules).toBe(1);
}

test("an empty render does not make the owner forget that claims have yet to grow", () =>
  holds({
    setup: {
      world: "pods",
      mode: "reading",
      kind: "Tenant",
      parts: ["database", "volumes", "rollout", "expiry", "migration", "upkeep", "report", "replicas", "legacy"],
    },
    schedule: [
      { change: { spec: { parts: { database: 2, volumes: 2 } } }, passes: [], recovers: true },
      {
        change: { spec: { parts: { database: 2, volumes: 3 } } },
        passes: [[{ kind: "event", name: "the render is empty", on: "write", at: 0 }]],
        recovers: true,
      },
    ],
  }));

test("a claim that the old StatefulSet makes just before its replacement is grown too", () =>
  holds({
    setup: { world: "pods", mode: "caching", kind: "App", parts: ["database", "volumes"] },
    schedule: [
      { change: { spec: { parts: { database: 2, volumes: 3 } } }, passes: [], recovers: true },
      {
        change: { spec: { parts: { database: 2, volumes: 0 } } },
        passes: [[{ kind: "meddling", on: "read", at: 0, act: "delete", object: 1 }]],
        recovers: true,
      },
      {
        change: { spec: { parts: { database: 0, volumes: 3 } } },
        passes: [[{ kind: "meddling", on: "read", at: 0, act: "scale", object: 2 }]],
        recovers: true,
      },
    ],
  }));

test("a ConfigMap stays while an ignored path names it, and goes once the path is no longer ignored", async () => {
  const world = await World.start(memoryBackend());
  const web = (name: string, annotations = {}) =>
    deployment("web", { metadata: { annotations }, pod: { volumes: [{ name: "v", configMap: { name } }] } });
  await world.converge([configMap("old"), web("old")]);
  const outcome = await world.reconcile([
    configMap("new"),
    web("new", { "kubeplan/ignore": "spec.template.spec.volumes" }),
  ]);
  expect(outcome.problems).toMatchObject([
    { code: "still-needed", target: { name: "old" }, cause: expect.stringContaining("ignored") },
  ]);
  await world.converge([configMap("new"), web("new")]);
  await world.expectGone(configMap("old"));
});

test("a ConfigMap stays while the live template of a create-only Deployment names it", () =>
  holds({
    setup: { world: "plain", parts: ["settings", "web", "stamp", "rbac"], kind: "App", mode: "caching" },
    schedule: [
      {
        change: {
          spec: {
            parts: { settings: 2, web: 2, stamp: 0 },
            choice: ["rbac", "adopt"],
            policy: { recreate: true, deadlineMs: 0 },
          },
        },
        passes: [[{ kind: "event", name: "the pull secret is deleted", on: "write", at: 0 }]],
        recovers: false,
      },
      { change: { spec: { parts: { web: 3, rbac: 1 }, choice: ["web", "create-only"] } }, passes: [], recovers: true },
    ],
  }));

test("calls that derive omits while the database is unready do not restart it for ever", () =>
  holds({
    setup: { world: "all", mode: "reading", kind: "Fleet" },
    schedule: [
      { change: { spec: { parts: { database: 0, config: 0, restarts: 3, users: 4 } } }, passes: [], recovers: false },
    ],
  }));

test("the anchor stays while derive waits for the database", () =>
  holds({
    setup: { world: "pods", mode: "caching", kind: "App", parts: ["users", "connection", "database"] },
    schedule: [
      { change: { spec: { parts: { users: 0, database: 1 } } }, passes: [], recovers: true },
      { change: { deletion: "Orphan" }, passes: [], recovers: true },
      { change: { spec: { parts: { users: 4, database: 2 } } }, passes: [], recovers: true },
    ],
  }));

test("a StatefulSet whose orphaned pods are ready is created only in its turn", () =>
  holds({
    setup: {
      world: "pods",
      mode: "caching",
      kind: "Fleet",
      parts: ["database", "upkeep", "pace", "downgrade", "rollout", "connection", "fragment"],
    },
    schedule: [
      { change: { spec: { parts: { rollout: 1, database: 2 } } }, passes: [], recovers: true },
      {
        change: { spec: { parts: { rollout: 3, database: 1 } } },
        passes: [[{ kind: "meddling", on: "write", at: 3, act: "orphan", object: 2 }]],
        recovers: true,
      },
    ],
  }));

test("a ConfigMap stays while a volume that another manager has added names it", async () => {
  const [world, web] = [await World.start(memoryBackend()), deployment("web")];
  await world.converge([configMap("extra"), web]);
  const withVolumes = (volumes: unknown) => world.patch(web, { spec: { template: { spec: { volumes } } } });
  await withVolumes([{ name: "v", configMap: { name: "extra" } }]);
  expect((await world.reconcile([web])).problems).toMatchObject([{ code: "still-needed", target: { name: "extra" } }]);
  await withVolumes(null);
  await world.converge([web]);
  await world.expectGone(configMap("extra"));
});
