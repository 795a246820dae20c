// Refusals, optional objects, stamps that restart less, and lists in a status.
import { hold, refuse, type Stamp } from "kubeplan";
import { expect } from "vitest";
import { annotated, configMap, crd, deployment, OPEN, ref, secret } from "../support/manifests.js";
import { notesOf, verdict, type World } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const app = deployment("app");
const templateOf = async (world: World) => (await world.get(app)).spec.template;
const stamped = (source: any, more: Partial<Stamp>) => ({
  objects: [source, app],
  stamps: [{ from: [ref(source)], to: ref(app), key: "checksum", ...more }],
});

export function choices(scenario: Scenario): void {
  scenario("a refused object stays as it is, and the owner is Stalled under the author's reason", async (world) => {
    const [version, other] = [configMap("version", { at: "2" }), configMap("other")];
    await world.converge([version]);
    const derive = () => [refuse(ref(version), "Downgrade", "1 is older than 2"), hold(ref(version), "not yet")];
    const outcome = await world.reconcile({
      objects: [configMap("version", { at: "1" }), other],
      derive,
      standardConditions: true,
    });
    expect([verdict(outcome), (await world.get(version)).data, (await world.get(other)).data]).toEqual([
      ["blocked", "declined version"],
      { at: "2" },
      other.data,
    ]);
    expect((await world.get(world.owner)).status.conditions).toContainEqual(
      expect.objectContaining({
        type: "Stalled",
        status: "True",
        reason: "Downgrade",
        message: expect.stringContaining("1 is older than 2"),
      }),
    );
    const wrong: any = await world.reconcile({
      objects: [version],
      derive: () => [refuse(ref(version), "two words", "")],
    });
    expect(wrong.errors).toMatchObject([{ field: "reason", remedy: expect.stringContaining("one word") }]);
  });

  scenario("an optional object is left out until its kind is served", async (world) => {
    const monitor = {
      apiVersion: `${world.ns}.test/v1`,
      kind: "Monitor",
      metadata: { name: "app" },
      spec: { port: 1 },
    };
    const spec = [configMap("settings"), annotated({ ...monitor, spec: {} }, { "kubeplan/optional": "true" }), monitor];
    expect(notesOf(await world.converge(spec))).toEqual(["left-out app"]);
    await world.define(crd(`${world.ns}.test`, "Monitor", { spec: OPEN }));
    expect(notesOf(await world.converge(spec))).toEqual([]);
    const misspelt = await world.reconcile([spec[0], { ...spec[1], apiVersion: `${world.ns}.test/v2` }]);
    expect([verdict(misspelt), (await world.get(monitor)).spec]).toEqual([
      ["blocked", "unknown-kind app"],
      { port: 1 },
    ]);
  });

  for (const source of [configMap, secret])
    scenario(
      `only the named keys of a ${source("").kind} roll a workload, also when they are named later`,
      async (world) => {
        await world.converge(stamped(source("config", { a: "1", b: "1" }), {}));
        const before = await templateOf(world);
        for (const b of "12") await world.converge(stamped(source("config", { a: "1", b }), { keys: ["a"] }));
        expect(await templateOf(world)).toEqual(before);
        await world.converge(stamped(source("config", { a: "2", b: "2" }), { keys: ["a"] }));
        const after = await templateOf(world);
        await world.converge(stamped(source("config", { a: "2" }), { keys: ["a"] }));
        expect([after, await templateOf(world)]).toEqual([expect.not.objectContaining(before), after]);
      },
    );

  scenario("editing a stamp's keys restarts pods only for a key that they may have missed", async (world) => {
    const restarts = async (b: string, options: object) => {
      const before = await templateOf(world);
      await world.converge(stamped(secret("config", { a: "1", b }), options));
      return JSON.stringify(await templateOf(world)) !== JSON.stringify(before);
    };
    await world.converge(stamped(secret("config", { a: "1", b: "1" }), { keys: ["b", "a"] }));
    const { annotations } = (await world.get(app)).metadata;
    expect(Object.entries(annotations)).toContainEqual([
      expect.stringMatching(/^kubeplan\/stamped-keys\.\w{12}$/),
      "a,b",
    ]);
    expect([
      await restarts("1", { keys: ["a"] }),
      await restarts("2", { keys: ["a"] }),
      await restarts("2", { keys: ["a", "b"] }),
      await restarts("2", { keys: ["b"] }),
      await restarts("2", { assumeCurrent: true }),
      await restarts("3", { assumeCurrent: true }),
    ]).toEqual([false, false, true, false, false, true]);
  });

  for (const annotations of [undefined, { checksum: "by-older-code" }])
    scenario(
      `stamping begins without a restart (${annotations ? "over another checksum" : "on a bare template"})`,
      async (world) => {
        const template = { ...app.spec.template, metadata: { ...app.spec.template.metadata, annotations } };
        await world.create({ ...app, spec: { ...app.spec, template } }, "older-code");
        await world.create(secret("config", { a: "1" }), "older-code");
        const at = (a: string) => ({
          ...stamped(secret("config", { a }), { assumeCurrent: true }),
          retire: ["older-code"],
        });
        const before = await templateOf(world);
        for (let writes = 0; await world.crash(at("1"), 1); writes++) expect(writes).toBeLessThan(20);
        await world.converge(at("1"));
        expect(await templateOf(world)).toEqual(before);
        const stamps = new Set([annotations?.checksum]);
        for (const a of "213") {
          await world.converge(at(a));
          stamps.add((await templateOf(world)).metadata.annotations.checksum);
        }
        expect(stamps.size).toBe(4);
      },
    );

  scenario("a source that changes as stamping begins rolls the workload, wherever the pass stops", async (world) => {
    const records = new Set();
    for (let writes = 0, more = true; more; writes++) {
      await world.converge([configMap("config", { a: "before" }), app]);
      const spec = stamped(configMap("config", { a: "after" }), { assumeCurrent: true });
      more = await world.crash(spec, writes);
      records.add((await world.get(world.owner)).metadata.annotations["kubeplan/assumed"]);
      await world.converge(spec);
      expect((await templateOf(world)).metadata.annotations?.checksum).toBeDefined();
    }
    const stored = `{"v":1,"items":[["Deployment.apps/${world.owner.metadata.namespace}/app","checksum",""]]}`;
    expect(records).toEqual(new Set([undefined, stored]));
  });

  for (const keys of [undefined, ["a", "b"]])
    scenario(
      `a key that changes as it stops counting restarts nothing, wherever the pass stops (${keys?.join() ?? "all"})`,
      async (world) => {
        for (let writes = 0, more = true; more; writes++) {
          await world.converge(stamped(secret("config", { a: "1", b: "1" }), { keys }));
          const before = await templateOf(world);
          const spec = stamped(secret("config", { a: "1", b: "2" }), { keys: ["a"] });
          more = await world.crash(spec, writes);
          await world.converge(spec);
          expect(await templateOf(world)).toEqual(before);
        }
      },
    );

  scenario("once stamping has begun, every change that somebody else makes rolls the workload", async (world) => {
    const source = await world.create(configMap("config", { a: "1" }));
    const spec = { ...stamped(source, { assumeCurrent: true }), objects: [app] };
    const stamps = new Set();
    for (const a of "1234") {
      await world.patch(source, { data: { a } });
      await world.converge(spec);
      stamps.add((await templateOf(world)).metadata.annotations.checksum);
    }
    expect(stamps.size).toBe(4);
  });

  scenario("a source that changes as stamping begins still rolls the workload", async (world) => {
    await world.converge([configMap("config", { a: "1" }), app]);
    await world.converge(stamped(configMap("config", { a: "2" }), { assumeCurrent: true }));
    expect((await templateOf(world)).metadata.annotations).toEqual({ checksum: expect.any(String) });
  });

  scenario("a status can list objects", async (world) => {
    for (const name of "ba") await world.create(configMap(name, {}, { labels: { tier: "db" } }));
    const selection = { apiVersion: "v1", kind: "ConfigMap", matchLabels: { tier: "db" } };
    await world.converge({
      objects: [secret("key")],
      status: ({ list }) => ({ steps: list(selection).map(({ metadata }) => metadata.name) }),
    });
    expect((await world.get(world.owner)).status.steps).toEqual(["a", "b"]);
  });

  scenario("a status whose list fails stays as it was, and the owner is not Ready", async (world) => {
    await world.create(configMap("a", {}, { labels: { tier: "db" } }));
    const selection = { apiVersion: "v1", kind: "ConfigMap", matchLabels: { tier: "db" } };
    const status = ({ list }: any) => ({ steps: list(selection).map(({ metadata }: any) => metadata.name) });
    const spec = { objects: [secret("key")], status, standardConditions: true };
    await world.converge(spec);
    const outcome = await world.reconcile(spec, {}, (request) =>
      request.path.includes("tier") ? Promise.reject(new Error("ECONNRESET")) : world.backend.send(request),
    );
    expect(verdict(outcome)).toEqual(["retry", "unread app"]);
    const { steps, conditions } = (await world.get(world.owner)).status;
    expect([steps, conditions.find(({ type }: any) => type === "Ready").status]).toEqual([["a"], "False"]);
  });
}
