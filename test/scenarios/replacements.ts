// What a replacement keeps, and when it does not begin.
import { expect } from "vitest";
import { deployment, ref, secret, service } from "../support/manifests.js";
import { recreating, valuesOf } from "../support/situations.js";
import { verdict, type World } from "../support/world.js";
import { containerOf, type Scenario } from "./scenario.js";

const RESTARTED = "kubectl.kubernetes.io/restartedAt";

/** Each `track` has another selector, which cannot change in place. */
function api(track: string, container: object = {}, spec: object = {}): any {
  const labels = { app: "api", track };
  const { template } = deployment("api", { container }).spec;
  const selected = { selector: { matchLabels: labels }, template: { ...template, metadata: { labels } } };
  return recreating(deployment("api", { spec: { ...selected, ...spec } }));
}

async function meddle(world: World, replicas: number): Promise<void> {
  await world.patch(api(""), { spec: { replicas } }, "autoscaler", "scale");
  const template = { metadata: { annotations: { [RESTARTED]: "2030-01-01T00:00:00Z" } } };
  await world.patch(api(""), { metadata: { labels: { team: "blue" } }, spec: { template } }, "kubectl-rollout");
}

async function theirs(world: World) {
  const { metadata, spec } = await world.get(api(""));
  return [spec.replicas, spec.template.metadata.annotations?.[RESTARTED], metadata.labels.team];
}

export function replacements(scenario: Scenario): void {
  scenario("a Secret is not replaced while it has keys of others", async (world) => {
    const typed = (type: string) => [recreating({ ...secret("keys", { ours: "1" }), type })];
    await world.converge(typed("example.com/a"));
    await world.patch(secret("keys"), { stringData: { theirs: "2" } });
    expect(verdict(await world.reconcile(typed("example.com/b")))).toEqual(["blocked", "immutable keys"]);
    await world.patch(secret("keys"), { data: { theirs: null } });
    await world.converge(typed("example.com/b"));
  });

  for (const replicas of [0, 4]) {
    scenario(`a restart, a label and ${replicas} replicas outlast replacements and updates`, async (world) => {
      await world.converge([api("a")]);
      await meddle(world, replicas);
      for (const next of [api("b"), api("c"), api("c", { args: ["-v"] }), api("d")]) {
        await world.converge([next]);
        expect(await theirs(world)).toEqual([replicas, "2030-01-01T00:00:00Z", "blue"]);
      }
    });
  }

  scenario("what others have set outlasts a crash and an empty render before the create", async (world) => {
    await world.converge([api("a")]);
    await meddle(world, 3);
    await world.reconcile([api("b")], {}, (request) =>
      request.body?.includes('"track":"b"') && !request.path.includes("dryRun")
        ? Promise.reject(new Error("crashed"))
        : world.backend.send(request),
    );
    await world.expectGone(api(""));
    await world.reconcile([]);
    await world.converge([api("b")]);
    expect(await theirs(world)).toEqual([3, "2030-01-01T00:00:00Z", "blue"]);
    expect((await world.get(world.owner)).metadata.annotations).not.toHaveProperty(["kubeplan/replacing"]);
  });

  scenario("a replacement has the replicas that its manifest declares, whoever has scaled it", async (world) => {
    await world.converge([api("a")]);
    await meddle(world, 3);
    await world.converge([api("b", {}, { replicas: 2 })]);
    expect(await theirs(world)).toEqual([2, "2030-01-01T00:00:00Z", "blue"]);
  });

  scenario("a Service that becomes headless keeps another manager's annotation", async (world) => {
    await world.converge([service("db")]);
    await world.patch(service("db"), { metadata: { annotations: { "example.com/dns": "db.example.com" } } });
    await world.converge([recreating(service("db", { clusterIP: "None" }))]);
    expect(await world.get(service("db"))).toMatchObject({
      metadata: { annotations: { "example.com/dns": "db.example.com" } },
      spec: { clusterIP: "None" },
    });
  });

  for (const [name, refused] of [
    ["update", api("a", {}, { replicas: -1 })],
    ["replacement", api("b", {}, { replicas: -1 })],
  ]) {
    scenario(`an immutable Secret is not replaced if its stamped workload's ${name} is refused`, async (world) => {
      const licence = (key: string) => recreating({ ...secret("licence", { key }), immutable: true });
      const stamps = [{ from: [ref(licence(""))], to: ref(api("")), key: "example.com/licence" }];
      await world.converge({ objects: [licence("first"), api("a")], stamps });
      const outcome = await world.reconcile({ objects: [licence("second"), refused], stamps });
      expect([verdict(outcome), valuesOf(await world.get(licence("")))]).toEqual([
        ["blocked", "refused api"],
        { key: "first" },
      ]);
      await world.converge({ objects: [licence("second"), api("a", { args: ["mended"] })], stamps });
      expect(containerOf(await world.get(api(""))).args).toEqual(["mended"]);
    });
  }
}
