// A Lease that others edit, an owner that two controllers serve, and workers that slow functions hold.
import { call } from "kubeplan";
import { expect, it } from "vitest";
import { app, lease, plain, setUp } from "./support.js";

const LEASE = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", ...lease };

it("goes on leading, keeps the edit, and still releases, when somebody labels the Lease", async () => {
  const { cluster, clock, start } = setUp();
  const replica = await start({ lease });
  for (let edits = 0; edits < 12; edits++) {
    await clock.advance(1900);
    cluster.patch(LEASE, { metadata: { labels: { edits: `${edits}` } } });
  }
  await replica.stop();
  expect(cluster.get(LEASE)).toMatchObject({ metadata: { labels: { edits: "11" } }, spec: { holderIdentity: "" } });
  expect(replica.log.filter((line) => line.includes("lost"))).toEqual([]);
});

it("stops at its next renewal when somebody gives the Lease to another, and does not release theirs", async () => {
  const { cluster, clock, start } = setUp();
  const [first, second] = [await start({ lease }), await start({ lease: { ...lease, name: "other" } })];
  for (const name of [lease.name, "other"]) cluster.patch({ ...LEASE, name }, { spec: { holderIdentity: "them" } });
  await second.stop();
  await clock.advance(2000);
  expect([first.health().leading, cluster.get({ ...LEASE, name: "other" })]).toMatchObject([
    false,
    { spec: { holderIdentity: "them" } },
  ]);
});

it("makes the Lease again at once when somebody deletes it", async () => {
  const { cluster, clock, start } = setUp();
  const [first, second] = [await start({ lease }), await start({ lease })];
  cluster.delete(LEASE);
  await clock.advance(60_000);
  expect([first.log.length, first.health().leading, second.health().leading]).toEqual([1, true, false]);
});

it("takes over within the times that it is given", async () => {
  const { cluster, clock, start } = setUp();
  const quick = { ...lease, durationMs: 3000, renewDeadlineMs: 2000, retryMs: 500 };
  const [first, second] = [await start({ lease: quick }), await start({ lease: quick })];
  first.isCutOff = true;
  await clock.advance(2000);
  expect([first.health().leading, second.health().leading]).toEqual([false, false]);
  await clock.advance(2200);
  expect([second.health().leading, cluster.get(LEASE)]).toMatchObject([true, { spec: { leaseDurationSeconds: 3 } }]);
});

it.each([
  [{ durationMs: 10_000 }, /renewDeadlineMs/],
  [{ retryMs: 9000 }, /retryMs/],
  [{ retryMs: 0 }, /retryMs/],
])("refuses the times %j", (times, message) =>
  expect(setUp().start({ lease: { ...lease, ...times } })).rejects.toThrow(message),
);

const saying = (message: string) => (owner: any) => ({
  ...plain(owner),
  standardConditions: false,
  status: { conditions: [{ type: "Ready", status: "True", reason: "Fine", message }] },
});
const failing = (message: string) => (): any => {
  throw new Error(message);
};
const readyOf = (cluster: any) => cluster.get(app("a")).status?.conditions.find(({ type }: any) => type === "Ready");

it.each<[string, (owner: any) => any, (owner: any) => any, string | undefined]>([
  ["the second cannot render", plain, failing("no"), "True"],
  ["the first cannot render", failing("no"), plain, "True"],
  ["neither can render", failing("no"), failing("never"), "False"],
  ["they want different statuses", saying("old"), saying("new"), "True"],
])("two controllers stop writing one status when %s", async (_, one, other, ready) => {
  const { cluster, clock, start } = setUp();
  cluster.apply(app("a"));
  const replicas = [await start({ render: one }), await start({ render: other })];
  const writes = () => replicas.flatMap(({ sent }) => sent.filter(({ method }) => method !== "GET")).length;
  await clock.advance(300_000);
  const before = writes();
  await clock.advance(1_200_000);
  expect([writes() - before, readyOf(cluster).status]).toEqual([0, ready]);
});

it.each([0, 1])("writes its own status soon after controller %i has stopped", async (index) => {
  const { cluster, clock, start } = setUp();
  cluster.apply(app("a"));
  const replicas = [await start({ render: saying("0") }), await start({ render: saying("1") })];
  await clock.advance(20_000);
  await replicas[index]!.stop();
  await clock.advance(120_000);
  expect(readyOf(cluster).message).toBe(`${1 - index}`);
});

it("repairs a status that is edited now and then, however often", async () => {
  const { cluster, clock, start } = setUp();
  cluster.apply(app("a"));
  await start({ render: saying("ours") });
  for (let edits = 0; edits < 12; edits++) {
    await clock.advance(61_000);
    const path = "/apis/kubeplan.test/v1/namespaces/default/apps/a/status";
    const headers = { "content-type": "application/merge-patch+json" };
    await cluster.send({ method: "PATCH", path, headers, body: '{"status":{"conditions":[]}}' });
    await clock.advance();
    expect(readyOf(cluster)?.message).toBe("ours");
  }
});

it("serves other owners while calls hang", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  const render = (owner: any) => ({ ...plain(owner), derive: () => (owner.spec.hangs ? [call("hang")] : []) });
  await start({ render, workers: 1, calls: { hang: () => new Promise(() => {}) } });
  cluster.apply(app("hung", { value: "1", hangs: true }));
  await clock.advance();
  cluster.apply(app("a"));
  await clock.advance(5000);
  expect(valueOf("a")).toBe("1");
});

it("repeats a failing call after the call's own pause", async () => {
  const { cluster, clock, start } = setUp();
  const times: number[] = [];
  const fail = () => Promise.reject(new Error(`${times.push(clock.now())}`));
  cluster.apply(app("a"));
  await start({ render: (owner: any) => ({ ...plain(owner), derive: () => [call("fail")] }), calls: { fail } });
  await clock.advance(32_000);
  expect(times.map((each) => (each - times[0]!) / 1000)).toEqual([0, 1, 3, 7, 15, 31]);
});

it("takes an owner that has changed before those that only the first list has shown", async () => {
  const { cluster, clock, start } = setUp();
  const order: string[] = [];
  for (const name of ["a", "b", "c", "d", "e"]) cluster.apply(app(name));
  const render = async (owner: any) => (
    order.push(owner.metadata.name),
    await new Promise<void>((resolve) => clock.after(100, resolve)),
    plain(owner)
  );
  await start({ render, workers: 1 });
  cluster.apply(app("e", { value: "2" }));
  await clock.advance(5000);
  expect(order.slice(0, 2)).toEqual(["a", "e"]);
});
