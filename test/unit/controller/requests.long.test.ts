// What a controller sends for each owner, where bench/controller has the figures.
import { describe, expect, it } from "vitest";
import { watchesFor } from "kubeplan";
import { reconcile } from "kubeplan/run";
import { configMap, deployment, ref, secret, statefulSet } from "../../support/manifests.js";
import { rightOf } from "../../support/planning.js";
import { app, plain, setUp } from "./support.js";

it("writes a status that is only reworded at most every ten seconds, and any other at once", async () => {
  const { cluster, clock, start } = setUp({}, ["workloads"]);
  cluster.apply(app("a"));
  const { sent } = await start({
    render: (owner) => ({ ...plain(owner), objects: [deployment("a", { spec: { replicas: 9 } })] }),
  });
  const report = async (ready: number) => {
    const counts = { replicas: 9, updatedReplicas: 9, readyReplicas: ready, availableReplicas: ready };
    const conditions = [
      { type: "Available", status: "True" },
      { type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" },
    ];
    cluster.patch(
      deployment("a"),
      { status: { observedGeneration: 1, ...counts, conditions } },
      { subresource: "status" },
    );
    await clock.advance(2000);
  };
  const seen = () => [
    sent.filter(({ path }) => path.includes("/status")).length,
    (cluster.get(app("a")) as any).status.conditions[0].message,
  ];
  for (const ready of [1, 2, 3, 4]) await report(ready);
  expect(seen()[0]).toBe(1);
  await clock.advance(3000);
  expect(seen()).toEqual([2, expect.stringContaining("4 of 9")]);
  await report(9);
  expect(seen()).toEqual([3, "everything is in place and ready"]);
});

it("watches no pods for a StatefulSet that is yet to be created", async () => {
  const { cluster, clock, start } = setUp({ fate: () => "stalls" });
  const annotations = { "config.kubernetes.io/depends-on": "apps/Deployment/first" };
  const objects = [deployment("first"), statefulSet("db", { metadata: { annotations }, spec: { replicas: 1 } })];
  const render = (owner: any) => ({ ...plain(owner), objects });
  const kinds = rightOf(watchesFor(render(cluster.apply(app("a"))))).map(({ kind }) => kind);
  const { open } = await start({ render, maxRestarting: 1 });
  await clock.advance(10_000);
  expect([cluster.get(statefulSet("db")), kinds.includes("Pod"), open().join()]).toEqual([
    undefined,
    false,
    expect.not.stringContaining("pods"),
  ]);
});

describe.each([{}, { assumeCurrent: true }, { keys: ["password", "value"] }])(
  "a stamp %j of a user's Secret",
  (more) => {
    const NAMES = ["a", "b", "c", "d"];
    const users = (name: string, password = "hunter2") => secret(name, { password });
    const unstamped = (owner: any) => ({
      ...plain(owner),
      objects: [...plain(owner).objects, deployment(owner.metadata.name)],
    });
    const render = (owner: any) => {
      const { name } = owner.metadata;
      const stamp = {
        from: [ref(configMap(name)), ref(users(name))],
        to: ref(deployment(name)),
        key: "stamp",
        ...more,
      };
      return { ...unstamped(owner), stamps: [stamp] };
    };

    async function stopped() {
      const world = setUp();
      const { cluster, clock, start } = world;
      for (const name of NAMES) for (const each of [users(name), app(name)]) cluster.apply(each);
      for (const each of "assumeCurrent" in more ? [unstamped, render] : [render]) {
        const replica = await start({ render: each });
        await clock.advance(30_000);
        await replica.stop();
      }
      const live = (name = "d"): any => cluster.get(deployment(name));
      return {
        ...world,
        live,
        /** What a pass that reads everything would still write. */
        owed: async () =>
          (await reconcile(render(cluster.get(app("d"))), cluster.send)).writes.filter(
            ({ action }) => action !== "status",
          ),
        restart: async () => {
          const replica = await start({ render });
          await clock.advance(30_000);
          return replica;
        },
      };
    }

    it("is not read again when the controller starts, and is followed all the same", async () => {
      const { cluster, clock, restart, live, owed } = await stopped();
      const { sent } = await restart();
      // The very first pass comes before any watch.
      expect(sent.filter(({ method, path }) => method !== "GET" || /secrets\/[bcd]/.test(path))).toEqual([]);
      const before = live().spec.template;
      cluster.apply(users("d", "changed"));
      await clock.advance(5000);
      expect(live().spec.template).not.toEqual(before);
      expect(await owed()).toEqual([]);
    });

    it.each<[string, boolean, (cluster: any) => unknown]>([
      ["changed", true, (cluster) => cluster.apply(users("d", "changed"))],
      ["deleted", true, (cluster) => cluster.delete(users("d"))],
      ["made anew", true, (cluster) => (cluster.delete(users("d")), cluster.apply(users("d", "changed")))],
      ["joined by a changed member", true, (cluster) => cluster.apply(app("d", { value: "2" }))],
      ["labelled", false, (cluster) => cluster.patch(users("d"), { metadata: { labels: { a: "b" } } })],
    ])("is right if it was %s meanwhile", async (_, rolls, change) => {
      const { cluster, restart, live, owed } = await stopped();
      const { generation } = live().metadata;
      change(cluster);
      await restart();
      expect([live().metadata.generation > generation, await owed()]).toEqual([rolls, []]);
    });

    it.each(["forged", null])("is right if somebody has set it to %s meanwhile", async (stamp) => {
      const { cluster, restart, owed } = await stopped();
      cluster.patch(deployment("d"), { spec: { template: { metadata: { annotations: { stamp } } } } });
      await restart();
      expect(await owed()).toEqual([]);
    });
  },
);

it("notes the versions of a stamp's sources in a form that does not depend on a user's Secret's values", async () => {
  const notes = [];
  for (const password of ["one", "other"]) {
    const { cluster, start } = setUp();
    for (const each of [secret("user", { password }), app("a")]) cluster.apply(each);
    const stamps = [{ from: [ref(secret("user"))], to: ref(deployment("a")), key: "checksum" }];
    await start({ render: (owner) => ({ ...plain(owner), objects: [deployment("a")], stamps }) });
    notes.push(cluster.get(deployment("a"))!.metadata.annotations!["kubeplan/source-versions.96fa8f226d38"]);
  }
  expect(notes[0]).toMatch(/^[\da-f]{32}$/);
  expect(notes[1]).toBe(notes[0]);
});
