import { ownedFields } from "kubeplan";
import { expect } from "vitest";
import { configMap, deployment, ref } from "../support/manifests.js";
import { MANAGER, managersOf, verdict } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const fragment = (parts: any, name = "app") => ({
  apiVersion: "kubeplan.test/v1",
  kind: "App",
  metadata: { name },
  ...parts,
});
const conditions = (owner: any) => Object.fromEntries(owner.status.conditions.map((each: any) => [each.type, each]));

export function status(scenario: Scenario): void {
  scenario("status is written last, whole, and shrinks to nothing", async (world) => {
    await world.converge({
      objects: [configMap("a")],
      status: { names: ["a", "b"], counts: { a: 1, b: 2 }, steps: ["x", "y"] },
    });
    expect(world.writes.at(-1)?.path).toContain("/status");
    for (const [wanted, stored] of [
      [{ names: ["b"], counts: { b: 2 }, steps: ["x"] }, undefined],
      [
        { names: [], counts: {}, steps: [], phase: "Empty" },
        { steps: [], phase: "Empty" },
      ],
    ]) {
      await world.converge({ objects: [configMap("a")], status: wanted });
      expect(world.writes).toHaveLength(1);
      expect((await world.get(world.owner)).status).toEqual(stored ?? wanted);
    }
    await world.converge({ objects: [configMap("a")], status: {} });
    expect((await world.get(world.owner)).status ?? {}).toEqual({});
  });

  scenario("entries that an older writer of our name left go, and others' stay", async (world) => {
    await world.patch(world.owner, { status: { names: ["stale", "wanted"], counts: { stale: 1 } } }, MANAGER, "status");
    await world.apply(fragment({ status: { note: "theirs" } }), "other", "status");
    await world.converge({ status: { names: ["wanted", "new"] } });
    expect((await world.get(world.owner)).status).toEqual({ names: ["wanted", "new"], note: "theirs" });
  });

  scenario("lastTransitionTime moves only on a transition", async (world) => {
    const at = async (now: string, value: string, message: string) => {
      await world.converge({ status: { conditions: [{ type: "Synced", status: value, message }] } }, { now });
      return conditions(await world.get(world.owner)).Synced;
    };
    expect(await at("2030-01-01T00:00:00Z", "False", "a")).toMatchObject({
      lastTransitionTime: "2030-01-01T00:00:00Z",
      observedGeneration: 1,
    });
    expect(await at("2030-01-02T00:00:00Z", "False", "b")).toMatchObject({
      lastTransitionTime: "2030-01-01T00:00:00Z",
      message: "b",
    });
    expect(await at("2030-01-03T00:00:00Z", "True", "b")).toMatchObject({ lastTransitionTime: "2030-01-03T00:00:00Z" });
  });

  scenario("observedGeneration is right when our own write moves the generation", async (world) => {
    const wanted = { observedGeneration: 1, conditions: [{ type: "Synced", status: "True" }] };
    expect((await world.reconcile({ objects: [fragment({ spec: { derived: 1 } })], status: wanted })).state).toBe(
      "converged",
    );
    expect(world.writes).toHaveLength(2);
    expect(await world.get(world.owner)).toMatchObject({
      metadata: { generation: 2 },
      spec: { size: 1, derived: 1 },
      status: { observedGeneration: 2, conditions: [{ observedGeneration: 2 }] },
    });
    await world.converge([]);
    expect((await world.get(world.owner)).spec).toEqual({ size: 1 });
  });

  scenario("status does not wait for a blocked step, and never claims a failed one", async (world) => {
    await world.create(configMap("theirs"));
    await world.reconcile({ objects: [configMap("theirs")], status: ({ blocked }) => ({ phase: blocked[0]?.code }) });
    expect((await world.get(world.owner)).status).toEqual({ phase: "not-ours" });
    expect(verdict(await world.reconcile({ objects: [configMap("BAD")], status: { phase: "Done" } }))).toEqual([
      "blocked",
      "refused BAD",
    ]);
    expect((await world.get(world.owner)).status).toEqual({ phase: "not-ours" });
    await world.reconcile({
      objects: [configMap("BAD")],
      status: ({ blocked }) => ({ phase: blocked[0]?.code ?? "Done" }),
    });
    expect((await world.get(world.owner)).status).toEqual({ phase: "refused" });
  });

  scenario("a status function reads what it asks for", async (world) => {
    await world.create(configMap("outside", { note: "hello" }));
    await world.converge({ status: ({ get }) => ({ note: (get(ref(configMap("outside"))) as any).data.note }) });
    expect((await world.get(world.owner)).status).toEqual({ note: "hello" });
  });

  scenario("the standard conditions follow readiness and problems", async (world) => {
    const states = async (objects: any[]) => {
      await world.reconcile({ objects, standardConditions: true });
      const { Ready, Reconciling, Stalled } = conditions(await world.get(world.owner));
      return [Ready.status, Reconciling.status, Stalled.status, Ready.reason];
    };
    expect(await states([configMap("a")])).toEqual(["True", "False", "False", "Reconciled"]);
    expect(await states([configMap("a"), deployment("web")])).toEqual(["False", "True", "False", "Progressing"]);
    expect(await states([configMap("a"), configMap("BAD")])).toEqual(["False", "False", "True", "Refused"]);
  });

  scenario("a fragment of an owner that the same manager applied as a member is refused", async (world) => {
    await world.converge([fragment({ spec: { size: 3 } }, "nested")]);
    const nested = await world.get(fragment({}, "nested"));
    await world.converge({ owner: nested, objects: [configMap("leaf")], status: { phase: "Done" } });
    await world.converge([fragment({ spec: { size: 4 } }, "nested")]);
    expect(
      verdict(
        await world.reconcile({
          owner: nested,
          objects: [configMap("leaf"), fragment({ spec: { extra: 1 } }, "nested")],
        }),
      ),
    ).toEqual(["blocked", "owner-is-member nested"]);
    expect(await world.get(nested)).toMatchObject({
      spec: { size: 4 },
      metadata: { annotations: { "kubeplan/manager": MANAGER } },
    });
  });
}

export function managers(scenario: Scenario): void {
  scenario("retire and takeOver lose no wanted field at any crash point", async (world) => {
    for (let writes = 0, more = true; more; writes++) {
      const name = `app-${writes}`;
      const [owner, member] = [await world.addOwner(name), configMap(name, { wanted: "1", seeded: "1" })];
      await world.apply(fragment({ spec: { gates: ["a"], stale: 1 } }, name), "old-apply");
      await world.apply(fragment({ status: { phase: "A", note: "stale" } }, name), "old-apply", "status");
      await world.patch(owner, { status: { names: ["kept", "stale"] } }, "old-update", "status");
      await world.apply(fragment({ spec: { seeded: 1, lifecycle: "Draft" } }, name), "seed");
      await world.patch(owner, { status: { counts: { seeded: 1, theirs: 1 } } }, "seed", "status");
      await world.create(configMap(name, { wanted: "1", stale: "1" }), "old-update");
      await world.apply(configMap(name, { seeded: "1", theirs: "1" }), "seed");
      const spec = {
        owner,
        objects: [member, fragment({ spec: { gates: ["a"] } }, name), fragment({ spec: { seeded: 1 } }, name)],
        status: [{ phase: "A" }, { names: ["kept"], counts: { seeded: 1 } }],
        retire: ["old-apply", "old-update"],
        takeOver: ["seed"],
      };
      more = await world.crash(spec, writes);
      expect(await world.get(owner)).toMatchObject({
        spec: { gates: ["a"], seeded: 1, lifecycle: "Draft" },
        status: { phase: "A", names: expect.arrayContaining(["kept"]) },
      });

      await world.converge(spec);
      const live = await world.get(owner);
      expect([live.spec, live.status]).toEqual([
        { size: 1, gates: ["a"], seeded: 1, lifecycle: "Draft", stale: 1 },
        { phase: "A", names: ["kept"], counts: { seeded: 1, theirs: 1 } },
      ]);
      expect(managersOf(live)).toEqual([
        "before-retirement Update",
        "seed Apply",
        "seed Update status",
        "tester Apply",
        "tester Apply status",
        "tester Update",
        "user Update",
      ]);
      expect(managersOf(await world.get(member))).toEqual(["seed Apply", "tester Apply"]);

      // Taken over for real: the seeded fields go when we drop them.
      await world.converge({ ...spec, objects: [configMap(name, { wanted: "1" })], status: { phase: "B" } });
      const after = await world.get(owner);
      expect([after.spec, after.status, (await world.get(member)).data]).toEqual([
        { size: 1, lifecycle: "Draft", stale: 1 },
        { phase: "B", counts: { theirs: 1 } },
        { wanted: "1", theirs: "1" },
      ]);
    }
  });

  scenario("retiring our own name folds its updates, but not the inventory", async (world) => {
    await world.create(configMap("a", { key: "value", stale: "1" }), MANAGER);
    await world.converge({ objects: [configMap("a")], retire: [MANAGER] });
    const live = await world.get(configMap("a"));
    expect([live.data, managersOf(live)]).toEqual([{ key: "value" }, ["tester Apply"]]);
  });

  scenario("a phase that did not run carries its fields forward", async (world) => {
    const rendered = { spec: { gates: ["a"] }, status: { conditions: [{ type: "Rendered", status: "True" }] } };
    await world.apply(fragment({ status: { conditions: [{ type: "Theirs", status: "True" }] } }), "other", "status");
    await world.converge([fragment(rendered)]);
    const carried: any = ownedFields(await world.get(world.owner), MANAGER);
    expect(carried).toMatchObject(rendered);
    expect(carried.metadata).toEqual({ name: "app", namespace: world.ns });
    await world.converge([carried]);
    expect(world.writes).toEqual([]);
  });
}
