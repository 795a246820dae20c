// The controller on the in-memory cluster and a virtual clock.
import type { Request } from "kubeplan";
import { expect, it } from "vitest";
import { configMap, job, ref } from "../../support/manifests.js";
import { app, APP, lease, plain, setUp } from "./support.js";

const refusal = { status: 403, body: '{"kind":"Status","message":"User cannot watch resource"}' };

it("follows specs, repairs members, and at rest only watches", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  cluster.apply(app("a"));
  const replica = await start();
  cluster.apply(app("a", { value: "2" }));
  await clock.advance();
  cluster.delete(configMap("a"));
  await clock.advance();
  expect([valueOf("a"), replica.health()]).toEqual(["2", { ready: true, leading: true, problems: [] }]);
  const [sent, passes] = [replica.sent.length, replica.outcomes.length];
  await clock.advance(600_000);
  expect([replica.sent.length, replica.outcomes.length]).toEqual([sent, passes]);
  expect(replica.open()).toEqual(
    expect.arrayContaining(["/api/v1/configmaps?labelSelector=applyset.kubernetes.io/part-of"]),
  );
  await replica.stop();
  expect([replica.open(), clock.pending]).toEqual([[], 0]);
});

it.each<[string, (request: Request) => any, RegExp | undefined]>([
  [
    "has gone silent",
    ({ signal }) => ({
      status: 200,
      body: {
        [Symbol.asyncIterator]: () => ({
          next: () => new Promise((_, reject) => signal!.addEventListener("abort", reject)),
        }),
      },
    }),
    undefined,
  ],
  ["has expired", () => ({ status: 200, body: ['{"type":"ERROR","object":{"code":410}}\n'] }), undefined],
  ["is forbidden", () => ({ ...refusal, body: [refusal.body] }), /may not be watched, so it is polled/],
  ["fails", () => Promise.reject(new Error("no route")), /is failing: no route/],
])("catches up when a watch %s", async (_, mangle, said) => {
  const { cluster, clock, start, valueOf } = setUp();
  const replica = await start();
  replica.mangle = mangle;
  await clock.advance(80_000);
  cluster.apply(app("a"));
  if (said)
    expect([replica.log[0], replica.health().problems[0]]).toEqual([
      expect.stringMatching(said),
      expect.stringMatching(said),
    ]);
  if (!said?.source.includes("polled")) replica.mangle = undefined;
  await clock.advance(80_000);
  expect(valueOf("a")).toBe("1");
  expect(replica.watches.length).toBeLessThan(25);
});

it("shows a render that throws on its owner alone, backs off, and clears that afterwards", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  for (const each of [app("bad", {}), app("good")]) cluster.apply(each);
  const render = (owner: any) => ({
    ...plain(owner),
    standardConditions: false,
    namespace: owner.spec.value.slice(0, 0),
  });
  const replica = await start({ render });
  const conditions = () => (cluster.get(app("bad")) as any).status?.conditions ?? [];
  await clock.advance(60_000);
  expect([valueOf("good"), conditions()]).toEqual([
    "1",
    expect.arrayContaining([
      expect.objectContaining({ type: "Stalled", status: "True", message: expect.stringContaining("slice") }),
    ]),
  ]);
  expect(replica.outcomes.filter(({ state }) => state === "invalid").length).toBeLessThan(10);
  expect(
    cluster
      .list({ apiVersion: "v1", kind: "Event" })
      .map(({ type, reason }: any) => `${type} ${reason}`)
      .toSorted(),
  ).toEqual(["Normal Created", "Warning InvalidSpec"]);
  cluster.apply(app("bad"));
  await clock.advance();
  expect([valueOf("bad"), conditions()]).toEqual(["1", []]);
});

it("lets a deleted owner go without a render, unless that would skip its finalize", async () => {
  const { cluster, clock, start } = setUp();
  const [finalize, made] = [{ objects: [job("backup")], calls: ["leave"] }, [] as string[]];
  let isBroken = false;
  const render = (owner: any) =>
    isBroken
      ? JSON.parse("{")
      : {
          ...plain(owner),
          ...(owner.spec.last
            ? { finalize }
            : { objects: [{ ...configMap("far"), metadata: { name: "far", namespace: "kube-system" } }] }),
        };
  await start({ render, calls: { leave: ({ metadata }) => made.push(metadata.name) } });
  for (const each of [app("plain"), app("last", { value: "1", last: true })]) cluster.apply(each);
  await clock.advance();
  isBroken = true;
  for (const name of ["plain", "last"]) cluster.delete(app(name));
  await clock.advance(20_000);
  expect(cluster.list(APP).map(({ metadata }) => metadata.name)).toEqual(["last"]);
  isBroken = false;
  await clock.advance(120_000);
  expect([cluster.list(APP), made]).toEqual([[], ["last"]]);
});

it("wakes for a time that derive asked about, and slows down one that never settles", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  const expiry = clock.now() + 3_600_000;
  const derive = (live: any) => [
    configMap(live.owner.metadata.name, {
      value: live.owner.spec.restless
        ? (live.get(ref(configMap("restless")))?.metadata.resourceVersion ?? "")
        : `${live.passed(expiry)}`,
    }),
  ];
  const replica = await start({ render: (owner) => ({ manager: "m", owner, objects: [], derive }) });
  cluster.apply(app("restless", { restless: true }));
  await clock.advance(120_000);
  expect(replica.outcomes.length).toBeLessThan(30);
  cluster.delete(app("restless"));
  cluster.apply(app("timed"));
  await clock.advance(3_479_000);
  expect(valueOf("timed")).toBe("false");
  await clock.advance(1000);
  expect(valueOf("timed")).toBe("true");
});

it("has one leader, which stops before the next starts, and hands over at once when it is stopped", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  const [first, second, third] = [await start({ lease }), await start({ lease }), await start({ lease })];
  const leaders = () => [first, second, third].filter((each) => each.health().leading);
  cluster.apply(app("a"));
  await clock.advance(5000);
  expect([leaders(), second.outcomes, second.watches, second.health().ready]).toEqual([[first], [], [], true]);
  first.isCutOff = true;
  const counts = [];
  for (let seconds = 0; seconds < 25; seconds++) counts.push(await clock.advance(1000).then(() => leaders().length));
  expect(counts.join("")).toMatch(/^1{8,10}0{5,}1+$/);
  const [next] = leaders();
  await next!.stop();
  cluster.apply(app("a", { value: "2" }));
  await clock.advance(4500);
  expect([
    leaders().length,
    valueOf("a"),
    cluster.get({ apiVersion: "coordination.k8s.io/v1", kind: "Lease", ...lease }),
  ]).toMatchObject([1, "2", { spec: { leaseTransitions: 2 } }]);
});

it("gives each owner to one shard, and keeps to its namespaces", async () => {
  const { cluster, clock, start } = setUp();
  const served: string[][] = [[], [], []];
  for (let index = 0; index < 30; index++) cluster.apply(app(`app-${index}`));
  cluster.apply({ ...app("far"), metadata: { name: "far", namespace: "kube-system" } });
  for (const [index, names] of served.entries()) {
    const replica = await start({
      lease,
      namespaces: ["default"],
      shard: { index, count: 3 },
      onOutcome: (_, { metadata }) => names.push(metadata.name),
    });
    expect(replica.open().filter((path) => !path.includes("/namespaces/default/"))).toEqual([]);
  }
  await clock.advance();
  const shares = served.map((names) => new Set(names).size);
  expect([shares.reduce((sum, each) => sum + each), Math.min(...shares) > 0, served.flat().includes("far")]).toEqual([
    30,
    true,
    false,
  ]);
});

it.each([
  [{ send: async () => refusal }, /cannot stream a watch/],
  [{ kind: { apiVersion: "example.com/v1", kind: "Nothing" } }, /Install its CRD/],
  [{ shard: { index: 3, count: 3 } }, /shard.index/],
  [{ leese: lease }, /leese/],
])("refuses %j", (options, message) => expect(setUp().start(options as any)).rejects.toThrow(message));
