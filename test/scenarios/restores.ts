// Members that have come back from a backup, without their managedFields.
import { expect } from "vitest";
import { annotated, claim, configMap, deployment, inNamespace, secret, service } from "../support/manifests.js";
import { notesOf, verdict, type World } from "../support/world.js";
import { containerOf, type Scenario } from "./scenario.js";
import { exported, restore } from "../support/situations.js";

const privileged = deployment("web", { container: { securityContext: { privileged: true } } });
const keys = async (world: World) => Object.keys((await world.get(secret("keys"))).data);

export function restores(scenario: Scenario): void {
  for (const how of ["created again", "reset"]) {
    scenario(
      `what we declare on a member that was ${how} is ours again, and goes when it is dropped`,
      async (world) => {
        const spec = [secret("keys", { a: "1", b: "2" }), privileged, service("stale")];
        await world.converge(spec);
        if (how === "reset") for (const each of spec) await world.patch(each, { metadata: { managedFields: [{}] } });
        else await restore(world, ...spec);
        expect(notesOf(await world.converge(spec))).toEqual([]);
        await world.converge([secret("keys", { a: "1" }), deployment("web")]);
        expect([await keys(world), containerOf(await world.get(privileged)).securityContext?.privileged]).toEqual([
          ["a"],
          undefined,
        ]);
        await world.expectGone(service("stale"));
      },
    );
  }

  scenario(
    "what leaves the spec before the first pass goes if the digest proves it ours, and else gets a note",
    async (world) => {
      const spec = [
        secret("keys", { a: "1", b: "2" }),
        privileged,
        configMap("stale"),
        service("vague"),
        configMap("edited"),
      ];
      await world.converge(spec);
      await restore(world, ...spec);
      await world.patch(configMap("edited"), { data: { more: "theirs" } }, "restorer");
      const outcome = await world.converge([
        secret("keys", { a: "1" }),
        deployment("web"),
        configMap("edited", { key: "next" }),
      ]);
      expect([await keys(world), containerOf(await world.get(privileged)).securityContext?.privileged]).toEqual([
        ["a"],
        undefined,
      ]);
      await world.expectGone(configMap("stale"));
      expect(notesOf(outcome)).toEqual(["unproven vague"]);
      expect((await world.get(configMap("edited"))).data).toEqual({ key: "next", more: "theirs" });
    },
  );

  scenario("a field that the digest cannot account for stays, with a note", async (world) => {
    await world.converge([configMap("x", { a: "1", b: "2" })]);
    await restore(world, configMap("x"));
    await world.patch(configMap("x"), { data: { b: "3" } }, "restorer");
    const { notes } = await world.converge([configMap("x", { a: "1" })]);
    expect(notes).toMatchObject([{ code: "unproven", cause: expect.stringContaining("data.b") }]);
  });

  scenario("a create-only Secret keeps its content", async (world) => {
    const spec = [annotated(secret("keys", { a: "1" }), { "kubeplan/create-only": "true" })];
    await world.converge(spec);
    await restore(world, ...spec);
    await world.converge(spec);
    expect(await keys(world)).toEqual(["a"]);
  });

  scenario("a copy under another name is no member", async (world) => {
    await world.converge([configMap("x")]);
    const backup = exported(await world.get(configMap("x")));
    await world.create({ ...backup, metadata: { ...backup.metadata, name: "copy" } });
    expect(notesOf(await world.converge([configMap("x")]))).toEqual(["unproven copy"]);
    expect(await world.get(configMap("copy"))).toBeDefined();
  });

  scenario("a set that is restored into another namespace can be adopted", async (world) => {
    const objects = [configMap("x"), claim("data")];
    await world.converge(objects);
    const place = await world.addNamespace("restored");
    const owner = await world.create(inNamespace(place, exported(await world.get(world.owner))));
    for (const each of objects) await world.create(inNamespace(place, exported(await world.get(each))));
    expect(verdict(await world.reconcile({ owner, objects }))).toEqual(["blocked", "other-set x", "other-set data"]);
    await world.converge({ owner, objects, policy: { adopt: true } });
    expect((await world.get(inNamespace(place, configMap("x")))).metadata.ownerReferences).toMatchObject([
      { uid: owner.metadata.uid },
    ]);
    await world.converge(objects);
    expect(world.writes).toEqual([]);
  });
}
