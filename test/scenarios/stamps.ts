import { snapshot } from "kubeplan";
import { expect } from "vitest";
import { annotated, configMap, deployment, ref, secret } from "../support/manifests.js";
import { rightOf } from "../support/planning.js";
import { verdict } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const KEY = "kubeplan.test/version";
const web = deployment("web");
const podStamp = (live: any): string => live.spec.template.metadata.annotations[KEY];

export function stamps(scenario: Scenario): void {
  scenario("a resourceVersion stamp is right after the one plan that writes its source", async (world) => {
    const stamp = {
      from: [ref(configMap("c"))],
      to: ref(web),
      key: KEY,
      value: "resourceVersion",
      at: ["annotation", "podLabel"],
    } as const;
    for (const value of ["1", "2"]) {
      await world.converge({ objects: [web, configMap("c", { value })], stamps: [stamp] }, { maxPlans: 1 });
      const [live, source] = [await world.get(web), await world.get(configMap("c"))];
      expect([live.metadata.annotations[KEY], live.spec.template.metadata.labels[KEY]]).toEqual([
        source.metadata.resourceVersion,
        source.metadata.resourceVersion,
      ]);
    }
  });

  scenario("a content stamp follows content, inside and outside the set, and not metadata", async (world) => {
    await world.create(secret("outside"));
    const stampOf = async (source: any) => {
      await world.converge({
        objects: [web, source],
        stamps: [{ from: [ref(source), ref(secret("outside"))], to: ref(web), key: KEY }],
      });
      return podStamp(await world.get(web));
    };
    const first = await stampOf(configMap("c"));
    await world.patch(secret("outside"), { metadata: { labels: { a: "b" } } });
    expect(await stampOf(annotated(configMap("c"), { a: "b" }))).toBe(first);
    const second = await stampOf(configMap("c", { key: "other" }));
    await world.patch(secret("outside"), { stringData: { password: "rotated" } });
    expect(new Set([first, second, await stampOf(configMap("c", { key: "other" }))]).size).toBe(3);
  });

  const needy = deployment("web", {
    pod: {
      volumes: [
        { name: "pull", secret: { secretName: "pull" } },
        { name: "extra", configMap: { name: "extra", optional: true } },
      ],
    },
  });
  const spec = (value: string, whenMissing?: "hold") => ({
    objects: [needy, configMap("c", { value }), configMap("bystander", { value })],
    stamps: [{ from: [ref(configMap("c"))], to: ref(web), key: KEY, value: "resourceVersion" as const }],
    policy: { whenMissing },
  });

  scenario("by default, a missing reference is reported and everything is written", async (world) => {
    const { notes } = await world.converge(spec("1"));
    expect(notes).toMatchObject([
      { code: "reference-absent", cause: `it refers to Secret ${world.ns}/pull, which does not exist` },
    ]);
    expect(podStamp(await world.get(web))).toBe((await world.get(configMap("c"))).metadata.resourceVersion);
  });

  scenario("with hold, the workload and its stamped source wait together", async (world) => {
    await world.create(secret("pull"));
    await world.converge(spec("1", "hold"));
    await world.delete(secret("pull"));
    const outcome = await world.reconcile(spec("2", "hold"), { now: world.owner.metadata.creationTimestamp });
    expect(verdict(outcome)).toEqual(["waiting", "reference-missing web"]);
    expect(outcome.writes.map(({ target }) => target.name)).toEqual(["bystander"]);
    await world.create(secret("pull"));
    await world.converge(spec("2", "hold"));
    expect((await world.get(configMap("c"))).data).toEqual({ value: "2" });
  });

  for (const value of ["content", "resourceVersion"] as const)
    scenario(`a cache that lags behind a source does not put an old ${value} stamp back`, async (world) => {
      const old = await world.create(configMap("outside", { value: "1" }));
      const spec = { objects: [web], stamps: [{ from: [ref(old)], to: ref(web), key: KEY, value }] };
      await world.converge(spec);
      await world.patch(old, { data: { value: "2" } });
      await world.converge(spec);
      const current = await world.get(web);
      const cache = rightOf(snapshot([await world.get(world.owner), current, old]));
      expect(verdict(await world.reconcile(spec, { snapshot: cache }))).toEqual(["converged"]);
      expect(podStamp(await world.get(web))).toBe(podStamp(current));
    });
}
