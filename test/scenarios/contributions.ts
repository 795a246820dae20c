import { expect } from "vitest";
import { account, configMap, ref, role, roleBinding } from "../support/manifests.js";
import { verdict, type World } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const entries = (...names: string[]) => names.map((name) => ({ name }));
const pulls = (target: string, ...names: string[]) => ({
  target: ref(account(target)),
  path: ["imagePullSecrets"],
  entries: entries(...names),
});
const listOf = async (world: World, name: string) =>
  ((await world.get(account(name))).imagePullSecrets ?? []).map((each: any) => each.name);

export function contributions(scenario: Scenario): void {
  scenario("an entry stays while any owner wants it, or if it was there before", async (world) => {
    const second = await world.addOwner("second");
    const before = await world.create({ ...account("shared"), imagePullSecrets: entries("theirs") });
    await world.converge({ contributions: [pulls("shared", "theirs", "both", "mine")] });
    await world.converge({ owner: second, contributions: [pulls("shared", "both")] });
    expect(await listOf(world, "shared")).toEqual(["theirs", "both", "mine"]);
    await world.converge({});
    expect(await listOf(world, "shared")).toEqual(["theirs", "both"]);
    await world.delete(second);
    expect((await world.reconcile({ owner: second, contributions: [pulls("shared", "both")] })).state).toBe(
      "converged",
    );
    await world.expectGone(second);
    const after = await world.get(before);
    expect([
      after.imagePullSecrets,
      after.metadata.annotations,
      (await world.get(world.owner)).metadata.finalizers,
    ]).toEqual([entries("theirs"), undefined, undefined]);
  });

  scenario("racing owners lose no entry", async (world) => {
    await world.create(account("shared"));
    const owners = await Promise.all(["a", "b", "c", "d"].map((name) => world.addOwner(name)));
    const pass = (owner: any, round: number) =>
      world.eventually(async () =>
        expect(
          (await world.reconcile({ owner, contributions: [pulls("shared", "all", `${owner.metadata.name}${round}`)] }))
            .state,
        ).toBe("converged"),
      );
    for (const round of [1, 2, 3]) await Promise.all(owners.map((owner) => pass(owner, round)));
    expect((await listOf(world, "shared")).toSorted()).toEqual(["a3", "all", "b3", "c3", "d3"]);
  });

  scenario("targets chosen by label are cleaned when they stop matching", async (world) => {
    const labels = { tool: "helm" };
    for (const name of ["one", "two"]) await world.create(account(name, { labels }));
    const spec = {
      objects: [account("member", { labels })],
      contributions: [
        { ...pulls("", "pull"), target: { apiVersion: "v1", kind: "ServiceAccount", matchLabels: labels } },
      ],
    };
    await world.converge(spec, { maxPlans: 1 });
    await world.patch(account("two"), { metadata: { labels: null } });
    await world.converge(spec);
    expect(await Promise.all(["one", "two", "member"].map((name) => listOf(world, name)))).toEqual([
      ["pull"],
      [],
      ["pull"],
    ]);
  });

  scenario("a crash at any point leaves no entry behind", async (world) => {
    for (const name of ["a", "b", "c"]) await world.create(account(name));
    for (let writes = 0, more = true; more; writes++) {
      await world.converge({ contributions: [pulls("a", "x"), pulls("c", "stays")] });
      more = await world.crash({ contributions: [pulls("b", "x"), pulls("c", "stays", "x")] }, writes);
      expect(await listOf(world, "c")).toContain("stays");
      await world.converge({ contributions: [pulls("c", "stays")] });
      expect(await Promise.all(["a", "b", "c"].map((name) => listOf(world, name)))).toEqual([[], [], ["stays"]]);
    }
  });

  scenario("an earlier version's entries can be declared ours", async (world) => {
    await world.create({ ...account("shared"), imagePullSecrets: entries("theirs", "stale", "wanted") });
    await world.converge({
      contributions: [{ ...pulls("shared", "wanted"), formerEntries: entries("stale", "wanted") }],
    });
    expect(await listOf(world, "shared")).toEqual(["theirs", "wanted"]);
    await world.converge({});
    expect(await listOf(world, "shared")).toEqual(["theirs"]);
  });

  scenario("an entry that the server defaults is added once, and found again", async (world) => {
    await world.create(role("reader"));
    const binding = await world.create(roleBinding("readers", "reader"));
    await world.converge({
      contributions: [{ target: ref(binding), path: ["subjects"], entries: [{ kind: "Group", name: "team" }] }],
    });
    expect((await world.get(binding)).subjects).toHaveLength(2);
    await world.converge({});
    expect((await world.get(binding)).subjects).toEqual(binding.subjects);
  });

  scenario("an absent target is waited for, and a path that is no list is refused", async (world) => {
    await world.create(configMap("plain"));
    const wrong = { target: ref(configMap("plain")), path: ["data"], entries: ["x"] };
    const outcome = await world.reconcile(
      { contributions: [pulls("later", "x"), wrong] },
      { now: world.owner.metadata.creationTimestamp },
    );
    expect(verdict(outcome)).toEqual(["blocked", "not-a-list plain", "reference-missing later"]);
    expect(world.writes).toEqual([]);
  });
}
