import { expect } from "vitest";
import { annotated, configMap, deployment, inNamespace, job, namespace, secret } from "../support/manifests.js";
import { kindsOf, verdict } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const adopt = { adopt: true };
const hold = { metadata: { finalizers: ["kubeplan.test/hold"] } };
const letGo = { metadata: { finalizers: null } };
const brief = { waitMs: 50 };

export function adoption(scenario: Scenario): void {
  scenario("an object that is not ours is blocked with its holder named, until it is adopted", async (world) => {
    const { metadata } = await world.create(configMap("x", { key: "value", dropped: "1", theirs: "1" }), "older-tool");
    const { problems } = await world.reconcile([configMap("x")]);
    expect(problems).toMatchObject([{ code: "not-ours", cause: expect.stringContaining("older-tool") }]);
    expect(world.writes).toEqual([]);
    await world.converge([annotated(configMap("x", { key: "value", dropped: "1" }), { "kubeplan/adopt": "true" })]);
    await world.converge([configMap("x")]);
    const live = await world.get(configMap("x"));
    expect([live.metadata.uid, live.data]).toEqual([metadata.uid, { key: "value", theirs: "1" }]);
  });

  scenario("an object that another controller controls can be adopted beside it", async (world) => {
    const { metadata } = await world.create(secret("boss"));
    await world.create(
      configMap("x", undefined, {
        ownerReferences: [{ apiVersion: "v1", kind: "Secret", name: "boss", uid: metadata.uid, controller: true }],
      }),
    );
    expect((await world.reconcile([configMap("x")])).problems[0]?.cause).toContain("controlled by Secret boss");
    await world.converge({ objects: [configMap("x")], policy: adopt });
  });

  scenario("an object moves between two owners without being deleted", async (world) => {
    const second = { owner: await world.addOwner("second"), objects: [configMap("baton", { holder: "second" })] };
    await world.converge([configMap("stays"), annotated(configMap("baton"), { "kubeplan/keep": "true" })]);
    const { uid } = (await world.get(configMap("baton"))).metadata;
    expect((await world.reconcile({ ...second, policy: adopt })).problems).toMatchObject([
      { code: "other-set", cause: `it belongs to App ${world.ns}/app` },
    ]);
    await world.converge([configMap("stays")]);
    expect(verdict(await world.reconcile(second))).toEqual(["blocked", "not-ours baton"]);
    await world.converge({ ...second, policy: adopt });
    await world.converge([configMap("stays")]);
    const live = await world.get(configMap("baton"));
    expect([live.metadata.uid, live.data, live.metadata.ownerReferences[0].name]).toEqual([
      uid,
      { holder: "second" },
      "second",
    ]);
  });

  scenario("a kept object of a deleted owner can be adopted", async (world) => {
    const kept = annotated(configMap("x"), { "kubeplan/keep": "true" });
    await world.converge([kept]);
    await world.delete(world.owner);
    const heir = { owner: await world.addOwner("heir"), objects: [kept] };
    expect(verdict(await world.reconcile(heir))).toEqual(["blocked", "other-set x"]);
    await world.converge({ ...heir, policy: adopt });
  });
}

export function terminating(scenario: Scenario): void {
  scenario(
    "a member held by a finalizer is deleted once, and stays in the inventory until it is gone",
    async (world) => {
      await world.converge([configMap("a"), secret("held")]);
      await world.patch(secret("held"), hold);
      expect(verdict(await world.reconcile([configMap("a")], brief))).toEqual(["waiting", "terminating held"]);
      expect(world.writes.map(({ method }) => method)).toEqual(["DELETE"]);
      expect(verdict(await world.reconcile([configMap("a")], brief))).toEqual(["waiting", "terminating held"]);
      expect([world.writes, kindsOf(await world.get(world.owner))]).toEqual([[], "ConfigMap,Secret"]);
      await world.patch(secret("held"), letGo);
      await world.converge([configMap("a")]);
      expect(kindsOf(await world.get(world.owner))).toBe("ConfigMap");
    },
  );

  scenario("a terminating member that is wanted is awaited and created", async (world) => {
    await world.converge([configMap("x")]);
    const { uid } = (await world.patch(configMap("x"), hold)).metadata;
    await world.delete(configMap("x"));
    expect(verdict(await world.reconcile([configMap("x")], brief))).toEqual(["waiting", "terminating x"]);
    expect(world.writes).toEqual([]);
    await world.converge([configMap("x")], { sleep: async () => void (await world.patch(configMap("x"), letGo)) });
    expect((await world.get(configMap("x"))).metadata.uid).not.toBe(uid);
  });

  scenario("a terminating or missing namespace is waited for", async (world) => {
    const dying = await world.addNamespace("dying");
    await world.create(inNamespace(dying, configMap("anchor", {}, hold.metadata)));
    await world.delete(namespace(dying));
    await world.backend.sleep(200);
    const outcome = await world.reconcile([
      inNamespace(dying, configMap("x")),
      inNamespace(`${world.ns}-none`, configMap("y")),
      configMap("z"),
    ]);
    expect(verdict(outcome)).toEqual(["waiting", "terminating x", "reference-missing y"]);
    expect(await world.get(configMap("z"))).toBeDefined();
  });
}

export function readiness(scenario: Scenario): void {
  scenario("depends-on waits until the other is ready, with a deadline", async (world) => {
    const after = annotated(configMap("after"), {
      "config.kubernetes.io/depends-on": `apps/namespaces/${world.ns}/Deployment/web`,
    });
    const objects = [after, deployment("web")];
    const created = Date.parse(world.owner.metadata.creationTimestamp);
    const outcome = await world.reconcile(objects, { ...brief, now: created });
    expect(verdict(outcome)).toEqual(["waiting", "not-ready web"]);
    expect(outcome.unready?.map(({ target, state }) => `${target.name} ${state}`)).toEqual([
      "after not-found",
      "web in-progress",
    ]);
    expect(verdict(await world.reconcile(objects, { ...brief, now: created + 3_600_000 }))).toEqual([
      "blocked",
      "deadline-exceeded web",
    ]);

    await world.patch(deployment("web"), { metadata: { labels: { healthy: "yes" } } });
    const byLabel = ({ metadata }: any) =>
      metadata.labels?.healthy ? { state: "current" as const, message: "it says so" } : undefined;
    expect((await world.converge(objects, { readiness: [byLabel] })).unready).toEqual([]);
  });

  scenario("converged does not mean ready, and a Job that would rerun is noted", async (world) => {
    const outcome = await world.converge([
      deployment("web"),
      job("once", { spec: { ttlSecondsAfterFinished: 0, suspend: true } }),
    ]);
    expect(outcome.unready?.map(({ target }) => target.name)).toEqual(["web", "once"]);
    expect(outcome.notes).toMatchObject([{ code: "job-reruns", target: { name: "once" } }]);
  });
}
