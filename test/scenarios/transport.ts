// Replies that are not the whole truth: from a proxy, too late, or about one API version only.
import { expect } from "vitest";
import { configMap, crd, secret } from "../support/manifests.js";
import { isWrite, kindsOf, verdict, type World } from "../support/world.js";
import type { Scenario } from "./scenario.js";
import type { Send } from "kubeplan";

const HTML = { status: 404, body: "<html><h1>404 Not Found</h1></html>" };
const GO = { status: 404, body: "404 page not found\n" };
const lying =
  (world: World, pattern: RegExp, reply: typeof HTML): Send =>
  async (request) =>
    pattern.test(`${request.method} ${request.path}`) ? reply : world.backend.send(request);

export function transport(scenario: Scenario): void {
  for (const [name, reply] of Object.entries({ HTML, GO })) {
    scenario(`a proxy's 404 proves no absence: ${name}`, async (world) => {
      await world.define(crd(`${world.ns}.test`, "Kite"));
      const kite = { apiVersion: `${world.ns}.test/v1`, kind: "Kite", metadata: { name: "red" } };
      await world.converge([configMap("stay"), kite]);
      for (const pattern of [/kites/, /DELETE/, new RegExp(`${world.ns}.test`), /./]) {
        expect(
          (await world.reconcile([configMap("stay")], {}, lying(world, pattern, reply))).state,
          String(pattern),
        ).toBe("retry");
        expect(kindsOf(await world.get(world.owner))).toContain("Kite");
      }
      await world.converge([configMap("stay")]);
      await world.expectGone(kite);
    });
  }

  scenario("a kind whose CRD is gone is forgotten", async (world) => {
    const definition = crd(`${world.ns}.test`, "Kite");
    await world.define(definition);
    await world.converge([
      configMap("stay"),
      { apiVersion: `${world.ns}.test/v1`, kind: "Kite", metadata: { name: "red" } },
    ]);
    await world.delete(definition);
    await world.expectGone(definition);
    await world.converge([configMap("stay")]);
    expect(kindsOf(await world.get(world.owner))).toBe("ConfigMap");
  });

  scenario("a CRD that discovery does not show yet is waited for", async (world) => {
    const group = `${world.ns}.test`;
    await world.define(crd(group, "Kite"));
    const early: Send = async (request) => {
      if (request.path.startsWith(`/apis/${group}`)) return GO;
      const reply = await world.backend.send(request);
      return request.path === "/apis" ? { ...reply, body: reply.body.replaceAll(`"${group}`, '"other.test') } : reply;
    };
    const spec = [{ apiVersion: `${group}/v1`, kind: "Kite", metadata: { name: "red" } }];
    expect(verdict(await world.reconcile(spec, {}, early))).toEqual(["waiting", "not-ready red"]);
    await world.converge(spec);
  });

  scenario(
    "a create that timed out is aborted, and is found if it lands after the spec has dropped it",
    async (world) => {
      await world.converge([configMap("stay")]);
      let late: Parameters<Send>[0] | undefined;
      const slow: Send = (request) =>
        isWrite(request) && request.path.includes("secrets")
          ? new Promise(() => (late = request))
          : world.backend.send(request);
      expect((await world.reconcile([configMap("stay"), secret("late")], { requestTimeoutMs: 1000 }, slow)).state).toBe(
        "retry",
      );
      expect(late!.signal!.aborted).toBe(true);
      expect(verdict(await world.reconcile([configMap("stay")]))).toEqual(["waiting", "write-pending late"]);
      await world.backend.send({ ...late!, signal: undefined });
      await world.converge([configMap("stay")]);
      await world.expectGone(secret("late"));
      expect(kindsOf(await world.get(world.owner))).toBe("ConfigMap");
    },
  );

  scenario("one that never lands is forgotten after two minutes", async (world) => {
    const gateway: Send = async (request) =>
      isWrite(request) && request.path.includes("secrets") ? { status: 504, body: "" } : world.backend.send(request);
    await world.reconcile([configMap("stay"), secret("late")], { now: 0 }, gateway);
    expect((await world.reconcile([configMap("stay")], { now: 119_000 })).state).toBe("waiting");
    await world.converge([configMap("stay")], { now: 121_000 });
    expect(kindsOf(await world.get(world.owner))).toBe("ConfigMap");
  });

  scenario("reads are bounded by what is wanted", async (world) => {
    const many = (make: any, prefix: string, length: number) =>
      Array.from({ length }, (_, index) => make(`${prefix}-${index}`));
    for (const each of [...many(secret, "foreign", 3), ...many(configMap, "foreign", 100)]) await world.create(each);
    const seen: string[] = [];
    const watching: Send = async (request) => {
      const reply = await world.backend.send(request);
      for (const _ of reply.body.matchAll(/"name":"foreign-/g)) seen.push(/secrets|configmaps/.exec(request.path)![0]);
      return reply;
    };
    const outcome = await world.reconcile([...many(secret, "ours", 32), ...many(configMap, "ours", 32)], {}, watching);
    expect([outcome.state, new Set(seen)]).toEqual(["converged", new Set(["configmaps"])]);
    expect(seen.length).toBeLessThanOrEqual(32);
  });

  scenario("an unknown option is refused before any request, with the nearest name", async (world) => {
    for (const [field, advice] of Object.entries({
      dryRun: "preview",
      waitMS: "waitMs",
      timeout: "requestTimeoutMs",
    })) {
      const outcome = await world.reconcile([configMap("x")], { [field]: 1 });
      const errors = [{ field, remedy: expect.stringContaining(`\`${advice}\``) }];
      expect([outcome, world.sent]).toMatchObject([{ state: "invalid", errors }, []]);
    }
  });
}
