// A rollout's budget and its cost.
import { expect, it } from "vitest";
import { annotated, deployment, ref, statefulSet } from "../../support/manifests.js";
import { image, withPods } from "../../support/pods.js";
import { app, setUp } from "../controller/support.js";

const finalize = { calls: ["goodbye"] };
const shards = (tag: string) =>
  ["a", "b", "c", "d"].map((name) =>
    deployment(name, { container: image(tag), spec: { strategy: { type: "Recreate" } } }),
  );
const rollouts = [{ members: shards("").map(ref), maxUnavailable: 2 }];

it.each([
  ["finalize is added", {}, { finalize }],
  ["finalize is removed", { finalize }, {}],
  [
    "each member becomes kept",
    {},
    { objects: shards("2").map((each) => annotated(each, { "kubeplan/keep": "true" })) },
  ],
])("keeps a budget of two when %s with a new image", async (_, first, second) => {
  const { runFor, pods } = await withPods();
  await runFor(20, { objects: shards("1"), rollouts, ...first });
  const isUp = ({ metadata, status }: any) =>
    !metadata.deletionTimestamp &&
    status.conditions?.some((each: any) => each.type === "Ready" && each.status === "True");
  const up = new Set<number>();
  await runFor(120, { objects: shards("2"), rollouts, ...second }, () => void up.add(pods().filter(isUp).length));
  expect(Math.min(...up)).toBe(2);
  expect(pods().map(({ spec }) => spec.containers[0].image.at(-1))).toEqual(["2", "2", "2", "2"]);
});

it("keeps the budget while a write to annotations makes every member look unready", async () => {
  const { cluster, pass, runFor, live } = await withPods({ delaysMs: { workloads: 2000 } });
  await runFor(40, { objects: shards("1"), rollouts });
  for (const each of shards("1")) cluster.patch(live(each), { metadata: { annotations: { audited: "yes" } } });
  await pass({ objects: shards("2"), rollouts });
  const changed = shards("").filter((each) => live(each).spec.template.spec.containers[0].image.endsWith("2"));
  expect(changed.length).toBeLessThanOrEqual(2);
});

it("makes as many reads for each member of a large rollout as of a small one", async () => {
  const readsPerMember = async (size: number): Promise<number> => {
    const { cluster, clock, start } = setUp();
    const members = (tag: string) =>
      Array.from({ length: size }, (_, index) => statefulSet(`s${index}`, { container: image(tag) }));
    cluster.apply(app("a"));
    const render = (owner: any) => {
      const objects = members(owner.spec.value);
      return { manager: "m", owner, objects, rollouts: [{ members: objects.map(ref) }] };
    };
    const replica = await start({ render });
    await clock.advance(20_000);
    replica.sent.length = 0;
    cluster.apply(app("a", { value: "2" }));
    await clock.advance((size + 1) * 11_000);
    expect(members("2").map((each) => cluster.get(each)?.spec)).toMatchObject(members("2").map(({ spec }) => spec));
    return replica.sent.filter(({ method }) => method === "GET").length / size;
  };
  expect(await readsPerMember(24)).toBeLessThan(1.5 * (await readsPerMember(4)));
});

it("a member that is short of a pod waits for a later one that is still rolling", async () => {
  const { cluster, pass, runFor, live, pods } = await withPods();
  const at = (tag: string) => {
    const objects = ["a", "b"].map((name) => statefulSet(name, { container: image(tag), spec: { replicas: 2 } }));
    return { objects, rollouts: [{ members: objects.map(ref) }] };
  };
  const tags = () => at("").objects.map((each) => live(each).spec.template.spec.containers[0].image.at(-1));
  await runFor(40, at("1"));
  while (tags()[1] === "1") await runFor(5, at("2"));
  cluster.delete(pods("a")[0], { gracePeriodSeconds: 0 });
  await pass(at("3"));
  expect(tags()).toEqual(["2", "3"]);
  expect([(await runFor(300, at("3"))).state, tags()]).toEqual(["converged", ["3", "3"]]);
});

it("a member that is short of a pod waits for one that is between the two steps of its replacement", async () => {
  const { world, cluster, runFor, live, pods } = await withPods();
  const at = (tag: string) => {
    const objects = ["a", "b"].map((name) =>
      statefulSet(name, { container: image(tag), spec: { replicas: 2, serviceName: `v${tag}` } }),
    );
    return { objects, rollouts: [{ members: objects.map(ref) }], policy: { recreate: true } };
  };
  await runFor(40, at("1"));
  for (const name of ["a", "b"]) cluster.delete(pods(name)[0], { gracePeriodSeconds: 0 });
  const failsToCreate = (request: any) =>
    request.method === "PATCH" && request.path.includes("statefulsets/a?") && !live(statefulSet("a"))
      ? Promise.reject(new Error("reset"))
      : cluster.send(request);
  for (let pass = 0; pass < 3; pass++) await world.reconcile(at("2"), { now: cluster.now, waitMs: 0 }, failsToCreate);
  expect([live(statefulSet("a")), live(statefulSet("b")).spec.serviceName]).toEqual([undefined, "v1"]);
});
