// Run-once Jobs, rollouts, pause, and the last work of an owner.
import { expect } from "vitest";
import { hold, snapshot } from "kubeplan";
import { account, inNamespace, annotated, configMap, crd, job, OPEN, ref, secret } from "../support/manifests.js";
import { verdict, type World } from "../support/world.js";
import { containerOf, type Scenario } from "./scenario.js";
import { rightOf } from "../support/planning.js";
import { BRIEFLY, dependingOn, endJob } from "../support/situations.js";

const once = (image: string) =>
  annotated(job("migrate", { container: { image }, spec: { ttlSecondsAfterFinished: 0, backoffLimit: 0 } }), {
    "kubeplan/run-once": "true",
  });
const created = (world: World) => world.writes.filter(({ status }) => status === 201).length;

/** Custom resources whose readiness the test sets. */
async function nodes(world: World) {
  await world.define(crd(`${world.ns}.test`, "Node", { spec: OPEN, status: OPEN }));
  const node = (name: string, version = "") => ({
    apiVersion: `${world.ns}.test/v1`,
    kind: "Node",
    metadata: { name },
    spec: { version },
  });
  const report = async (name: string, status = "True") =>
    world.patch(
      node(name),
      {
        status: {
          observedGeneration: (await world.get(node(name))).metadata.generation,
          conditions: [{ type: "Ready", status }],
        },
      },
      "operator",
      "status",
    );
  const spec = (version: string, names = "abc", maxUnavailable?: number) => ({
    objects: names.split("").map((name) => node(name, version)),
    rollouts: [{ members: "cba".split("").map((name) => ref(node(name))), maxUnavailable }],
  });
  const versions = async () => (await world.list(node(""))).map((each) => each.spec.version).join("");
  await world.converge(spec("1"));
  for (const name of "abc") await report(name);
  return { node, report, spec, versions };
}

const finalize = {
  objects: [job("backup", { spec: { backoffLimit: 0, ttlSecondsAfterFinished: 0 } })],
  calls: ["first", "second"],
};
const leaving = { objects: [configMap("data")], finalize, standardConditions: true };

export function lifecycle(scenario: Scenario): void {
  scenario("a run-once Job is not made again once it has expired, unless its template changes", async (world) => {
    const spec = (image: string) => [once(image), dependingOn(once(image), world.ns, configMap("app", { image }))];
    await world.reconcile(spec("one"), BRIEFLY);
    expect((await world.get(once(""))).spec.ttlSecondsAfterFinished).toBeUndefined();
    await endJob(world, "migrate", "Succeeded");
    await world.backend.sleep(300);
    expect((await world.reconcile(spec("one"))).state).toBe("converged");
    if (!world.backend.isReal) await world.delete(once(""));
    await world.expectGone(once(""));
    expect([await world.converge(spec("one")), created(world)]).toMatchObject([{ unready: [], notes: [] }, 0]);
    for (const image of ["two", "three"]) {
      expect(verdict(await world.reconcile(spec(image), BRIEFLY))).toEqual(["waiting", "not-ready migrate"]);
      expect(containerOf(await world.get(once(""))).image).toBe(image);
    }
    await world.converge([configMap("app")]);
    expect((await world.get(world.owner)).metadata.annotations["kubeplan/completed"]).toBeUndefined();
  });

  scenario("members roll one at a time, in the order given", async (world) => {
    const { report, spec, versions } = await nodes(world);
    for (const [name, expected] of [
      ["c", "112"],
      ["b", "122"],
    ] as const) {
      for (let pass = 0; pass < 2; pass++)
        expect(verdict(await world.reconcile(spec("2")))).toEqual(["waiting", `not-ready ${name}`]);
      expect(await versions()).toBe(expected);
      await report(name);
    }
    await world.converge(spec("2"));
  });

  scenario("a broken member goes first, and uses up the budget", async (world) => {
    const { report, spec, versions } = await nodes(world);
    await report("a", "False");
    await world.reconcile(spec("2"));
    expect(await versions()).toBe("211");
    await world.reconcile(spec("2", "abc", 2));
    expect(await versions()).toBe("212");
  });

  scenario(
    "a member goes after one that it depends on, and a source is not held by a workload that waits for the rollout",
    async (world) => {
      const { node, report, spec, versions } = await nodes(world);
      const at = (version: string) => ({
        ...spec(version),
        objects: [
          configMap("settings", { version }),
          node("a"),
          node("b"),
          dependingOn(node("b"), world.ns, node("c")),
          dependingOn(node("a"), world.ns, secret("app")),
        ],
        stamps: [node("a"), node("b"), node("c"), secret("app")].map((to) => ({
          from: [ref(configMap("settings"))],
          to: ref(to),
          key: "example.com/settings",
          at: ["annotation" as const],
        })),
      });
      for (const version of ["1", "2"]) {
        for (let pass = 0; pass < 4; pass++) {
          await world.reconcile(at(version), BRIEFLY);
          for (const name of "abc") await report(name);
        }
        await world.converge(at(version));
      }
      expect([await versions(), (await world.get(configMap("settings"))).data.version]).toEqual(["", "2"]);
    },
  );

  scenario("a prune waits its turn, also when a cache shows a broken member as ready", async (world) => {
    const { node, report, spec, versions } = await nodes(world);
    const all = await Promise.all(
      [world.owner, ..."abc".split("").map((name) => node(name))].map((each) => world.get(each)),
    );
    await report("a", "False");
    expect(verdict(await world.reconcile(spec("1", "a"), { snapshot: rightOf(snapshot(all)) }))).toEqual([
      "waiting",
      "not-ready a",
    ]);
    expect(await versions()).toBe("111");
    await report("a");
    await world.converge(spec("1", "a"));
    expect(world.writes.filter(({ method }) => method === "DELETE").map(({ path }) => path.at(-1))).toEqual(["c", "b"]);
  });

  scenario("a paused owner gets its status and nothing else, also once it is deleted", async (world) => {
    await world.converge(leaving);
    await world.converge({ ...leaving, paused: true });
    const paused = { ...leaving, objects: [secret("other")], paused: true };
    expect(verdict(await world.reconcile(paused))).toEqual(["waiting", "paused app"]);
    expect(
      world.sent.filter(({ method }) => method !== "GET").map(({ path }) => path.split("?")[0]!.split("/").at(-1)),
    ).toEqual(["status"]);
    await world.delete(world.owner);
    expect((await world.reconcile(paused)).state).toBe("waiting");
    expect([await world.get(job("backup")), (await world.get(world.owner)).metadata.finalizers]).toEqual([
      undefined,
      ["kubeplan/teardown"],
    ]);
  });

  for (const policy of ["Background", "Foreground", "Orphan"]) {
    scenario(`a backup and the calls come before any member goes: ${policy}`, async (world) => {
      const made: string[] = [];
      const calls = {
        first: async () => made.push("first"),
        second: async () => (made.push("second") === 2 ? Promise.reject(new Error("the registry is down")) : undefined),
      };
      await world.converge(leaving);
      await world.delete(world.owner, policy);
      await world.eventually(async () =>
        expect((await world.get(world.owner)).metadata.finalizers).not.toContain("orphan"),
      );
      expect(verdict(await world.reconcile(leaving, { calls }))).toEqual([
        "waiting",
        "not-ready backup",
        "finalizing app",
      ]);
      expect((await world.get(world.owner)).status.conditions).toContainEqual(
        expect.objectContaining({ type: "Ready", status: "False", message: expect.stringContaining("backup") }),
      );
      await endJob(world, "backup", "Succeeded");
      expect(await world.reconcile(leaving, { calls })).toMatchObject({
        state: "retry",
        cause: expect.stringContaining("registry is down"),
      });
      expect((await world.get(configMap("data"))).metadata.deletionTimestamp).toBeUndefined();
      expect([verdict(await world.reconcile(leaving, { calls })), made]).toEqual([
        ["converged"],
        ["first", "second", "second"],
      ]);
      await world.expectGone(world.owner, ...(policy === "Orphan" ? [] : [configMap("data"), job("backup")]));
      if (policy === "Orphan") expect(await world.get(configMap("data"))).toBeDefined();
    });
  }

  scenario("when finalize is added, a held member loses its ownerReference too", async (world) => {
    await world.converge([configMap("data")]);
    await world.reconcile({ ...leaving, derive: () => [hold(ref(configMap("data")), "it is busy")] }, BRIEFLY);
    expect((await world.get(configMap("data"))).metadata.ownerReferences).toBeUndefined();
    await world.converge(leaving);
  });

  scenario("a failed backup or a missing call blocks, and there is a way out", async (world) => {
    await world.converge(leaving);
    await world.delete(world.owner);
    await world.reconcile(leaving);
    await endJob(world, "backup", "Failed");
    const { state, problems } = await world.reconcile(leaving);
    expect([state, problems[0]]).toMatchObject([
      "blocked",
      { code: "dependency-failed", remedy: expect.stringContaining("kubeplan/skip-finalize") },
    ]);
    expect(verdict(await world.reconcile({ ...leaving, finalize: { calls: ["first"] } }))).toContain(
      "cannot-finalize app",
    );
    await world.patch(world.owner, { metadata: { annotations: { "kubeplan/skip-finalize": "true" } } });
    await world.reconcile(leaving);
    await world.expectGone(world.owner, configMap("data"));
  });

  scenario("a terminating namespace gets the calls without the backup, and data elsewhere stays", async (world) => {
    const made: string[] = [];
    const calls = { first: async () => made.push("first"), second: async () => made.push("second") };
    const far = await world.addNamespace("far");
    const [data, robot] = [configMap("data"), account("robot")].map((each) => inNamespace(far, each));
    const spec = { ...leaving, objects: [configMap("near"), data, robot] };
    await world.converge(spec);
    await world.delete({ apiVersion: "v1", kind: "Namespace", metadata: { name: world.ns } });
    await world.eventually(async () => expect((await world.get(world.owner)).metadata.deletionTimestamp).toBeDefined());
    const { state, notes } = await world.reconcile(spec, { calls });
    expect([state, made]).toEqual(["converged", ["first", "second"]]);
    expect(notes.map(({ code }) => code)).toContain("finalize-skipped");
    await world.expectGone(world.owner, robot);
    expect(await world.get(data)).toBeDefined();
  });
}
