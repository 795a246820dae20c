// A generated value is data: it lasts as long as anything that it may open.
import { expect } from "vitest";
import { call, type Live } from "kubeplan";
import { annotated, claim, configMap, deployment, ref, secret, statefulSet } from "../support/manifests.js";
import { claimTemplate } from "../support/pods.js";
import { BRIEFLY, deleteOwner, drain, isAlive, recreating, valuesOf } from "../support/situations.js";
import { notesOf, verdict, type World } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const keys = secret("keys", {});
const base = configMap("base");
const stored = async (world: World) => valuesOf(await world.get(keys));

const asking = (names: string[], objects: any[] = [base], options: object = {}) => ({
  objects,
  derive: (live: Live) => (names.forEach((key) => live.generated({ secret: "keys", key, ...options })), []),
});

export function generatedValues(scenario: Scenario): void {
  scenario("a value stays in its Secret while only another key is asked for", async (world) => {
    await world.converge(asking(["admin", "replica"]));
    const before = await stored(world);
    for (const names of [["replica"], ["admin", "replica"]]) {
      await world.converge(asking(names));
      expect(await stored(world)).toEqual(before);
    }
    expect(Object.keys(before)).toEqual(["admin", "replica"]);
  });

  scenario("a value stays when the spec lists its Secret and has no derive", async (world) => {
    const declared = secret("keys", { user: "root" });
    await world.converge(asking(["admin"], [declared]));
    const before = await stored(world);
    await world.converge([declared]);
    expect(await stored(world)).toEqual({ user: "root", admin: before.admin });
  });

  scenario("a rotated value outlasts a spec without its Secret, and is not rotated again", async (world) => {
    await world.converge(asking(["admin"], [base], { rotate: "march" }));
    const before = await stored(world);
    expect(notesOf(await world.converge([base]))).toEqual(["kept keys"]);
    await world.converge(asking(["admin"], [base], { rotate: "march" }));
    expect(await stored(world)).toEqual(before);
  });

  scenario("a Secret with a generated value is not replaced for a new type", async (world) => {
    const typed = (type: string) => [recreating({ ...keys, type })];
    await world.converge(asking(["admin"], typed("Opaque")));
    const outcome = await world.reconcile(asking(["admin"], typed("example.com/keys")));
    expect([verdict(outcome), world.writes]).toEqual([["blocked", "immutable keys"], []]);
  });

  const vault = statefulSet("vault", { spec: claimTemplate("1Gi") });
  for (const [name, first, last] of [
    ["the claims of a StatefulSet", [vault], [vault]],
    ["a claim that has left the spec", [claim("disk")], [base]],
    ["a claim that came after it", [base], [claim("disk")]],
  ] as const) {
    scenario(`a value outlives its owner with ${name}, and a namesake uses it`, async (world) => {
      const spec = (objects: readonly any[]) => asking(["admin"], [configMap("witness"), ...objects]);
      await world.converge(spec(first));
      await world.converge(spec(last));
      const before = await stored(world);
      await deleteOwner(world);
      await drain(world, spec(last));
      await world.expectGone(configMap("witness"));
      world.owner = await world.addOwner("app");
      await world.converge(spec(last));
      expect(await stored(world)).toEqual(before);
    });
  }

  scenario("a value outlives its owner with a claim of the user's that a workload mounts", async (world) => {
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "disk" } }];
    const spec = asking(["admin"], [deployment("db", { pod: { volumes }, spec: { replicas: 0 } })]);
    await world.create(claim("disk"), "user");
    await world.converge(spec);
    await deleteOwner(world);
    await drain(world, spec);
    expect((await world.get(keys)).metadata.ownerReferences).toBeUndefined();
  });

  scenario("a value outlives its owner with a claim, though both left the spec together", async (world) => {
    await world.converge(asking(["admin"], [base, claim("disk")]));
    await world.converge([base]);
    await deleteOwner(world);
    await drain(world, [base]);
    await world.expectGone(base);
    expect([await isAlive(world, claim("disk")), await isAlive(world, keys)]).toEqual([true, true]);
  });

  scenario("a value outlives its owner with a claim that came after the value had left the spec", async (world) => {
    await world.converge(asking(["admin"]));
    await world.converge([base, claim("disk")]);
    await deleteOwner(world);
    await drain(world, [base, claim("disk")]);
    await world.expectGone(base);
    expect(await isAlive(world, keys)).toBe(true);
  });

  scenario("a value goes with its owner if no claim stays", async (world) => {
    const spec = asking(["admin"], [annotated(claim("scratch"), { "kubeplan/keep": "false" })]);
    await world.converge(spec);
    expect(await stored(world)).toHaveProperty("admin");
    await deleteOwner(world);
    await drain(world, spec);
    await world.expectGone(keys);
  });

  scenario("a value with keep: false goes when nothing asks for it, even beside a claim", async (world) => {
    const spec = (names: string[]) => asking(names, [claim("disk")], { keep: false });
    await world.converge(spec(["cookie", "nonce"]));
    await world.converge(spec(["nonce"]));
    expect(Object.keys(await stored(world))).toEqual(["nonce"]);
    await world.converge(spec([]));
    await world.expectGone(keys);
  });

  scenario("a value with keep: false stays while derive may only have returned early", async (world) => {
    const starting = await world.create(deployment("starting"));
    const gated = (isOpen: (live: Live) => unknown, first: any[] = []) => ({
      objects: [base],
      derive: (live: Live) => (isOpen(live) && live.generated({ secret: "keys", key: "cookie", keep: false }), first),
    });
    await world.converge(gated(() => true));
    const before = await stored(world);
    await world.reconcile(gated((live) => live.readiness(ref(starting)).state === "current"));
    const calls = { open: () => Promise.reject(new Error("no")) };
    await world.reconcile(
      gated((live) => live.result(call("open")), [call("open")]),
      { calls },
    );
    expect(await stored(world)).toEqual(before);
  });

  scenario("a key that somebody has added to a generated Secret outlasts the values", async (world) => {
    await world.converge(asking(["cookie"], [base], { keep: false }));
    await world.patch(keys, { stringData: { theirs: "precious" } });
    expect(notesOf(await world.converge([base]))).toEqual(["kept keys"]);
    expect(await stored(world)).toHaveProperty("theirs");
  });

  scenario("neither a generated Secret nor the anchor of finalize hides an empty render", async (world) => {
    const finalize = { calls: ["goodbye"] };
    await world.converge({ ...asking(["admin"]), finalize });
    const outcome = await world.reconcile({ ...asking(["admin"], []), finalize }, BRIEFLY);
    expect([verdict(outcome), await isAlive(world, base)]).toEqual([["blocked", "empty-set app"], true]);
  });
}
