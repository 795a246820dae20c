// New code for a fleet of owners: its preview, and the turns in which it restarts them.
import * as t from "io-ts";
import { call, defineKind, explainPreview, hold, type Request } from "kubeplan";
import { previewController } from "kubeplan/controller";
import { expect, it } from "vitest";
import { annotated, configMap, deployment, ref } from "../../support/manifests.js";
import { APP, app, lease, plain, setUp, status } from "./support.js";

const NAMES = ["a", "b", "c", "d", "e", "f", "g"];
const version = (image: string) => (owner: any) => {
  const workload = deployment(owner.metadata.name, { spec: { replicas: 1 } });
  workload.spec.template.spec.containers[0].image = owner.spec.image ?? image;
  return { ...plain(owner), objects: [workload] };
};

async function fleet() {
  const world = setUp({
    fate: (workload: any) => (workload.spec.template.spec.containers[0].image === "bad" ? "stalls" : "succeeds"),
  });
  const { cluster, clock, start } = world;
  for (const name of NAMES) cluster.apply(app(name));
  const old = await start({ render: version("old"), maxRestarting: 2 });
  await clock.advance(30_000);
  await old.stop();
  const workloads = (): any[] => cluster.list({ apiVersion: "apps/v1", kind: "Deployment" });
  const images = () => workloads().map(({ spec }) => spec.template.spec.containers[0].image);
  const rolling = () =>
    workloads().filter(({ status }) => status.updatedReplicas !== status.replicas || !status.availableReplicas).length;
  return { ...world, workloads, images, rolling };
}

const gauge = ({ metrics }: any, name: string) => metrics().find((each: any) => each.name === name).values[0].value;

it("rolls through all owners within the limit, although the leader changes", async () => {
  const { clock, start, images, rolling } = await fleet();
  const options = {
    render: version("new"),
    maxRestarting: 2,
    lease: { ...lease, durationMs: 3000, renewDeadlineMs: 2000, retryMs: 500 },
  };
  const [first] = [await start(options), await start(options)];
  const counts = [];
  for (let seconds = 0; seconds < 70; seconds++) {
    first.isCutOff = seconds > 2;
    await clock.advance(1000);
    counts.push(rolling());
  }
  expect([Math.max(...counts), images()]).toEqual([2, NAMES.map(() => "new")]);
});

it("stops a bad version at the limit, lets those that wait cost nothing, and repairs only the first few", async () => {
  const { cluster, clock, start, images, workloads } = await fleet();
  const bad = await start({ render: version("bad"), maxRestarting: 2 });
  await clock.advance(30_000);
  const passes = bad.outcomes.length;
  await clock.advance(120_000);
  expect([images().filter((each) => each === "bad").length, bad.outcomes.length]).toEqual([2, passes]);
  expect([gauge(bad, "kubeplan_owners_restarting"), gauge(bad, "kubeplan_owners_awaiting_turn")]).toEqual([2, 5]);
  expect(JSON.stringify(cluster.get(app("g")))).toContain("AwaitingTurn");
  await bad.stop();

  const back = await start({ render: version("old"), maxRestarting: 2 });
  await clock.advance(60_000);
  expect(
    workloads()
      .map(({ metadata }) => metadata.generation)
      .toSorted((a, b) => a - b),
  ).toEqual([1, 1, 1, 1, 1, 3, 3]);
  expect(gauge(back, "kubeplan_owners_restarting")).toBe(0);
});

it("lets a change of spec through at once, and passes on the turn of an owner that is deleted", async () => {
  const { cluster, clock, start, images } = await fleet();
  await start({ render: version("bad"), maxRestarting: 1 });
  await clock.advance(5000);
  const holder = NAMES[images().indexOf("bad")]!;
  cluster.apply(app("g", { image: "own" }));
  cluster.delete(app(holder));
  await clock.advance(5000);
  expect(images().map(String).toSorted()).toEqual(["bad", "old", "old", "old", "old", "own"]);
});

it("brings back the replicas of a waiting owner without the new template", async () => {
  const { cluster, clock, start, images, workloads } = await fleet();
  await start({ render: version("bad"), maxRestarting: 1 });
  await clock.advance(5000);
  const waiting = workloads()[images().indexOf("old")];
  cluster.patch(waiting, { spec: { replicas: 0 } });
  await clock.advance(5000);
  expect([images().filter((each) => each === "bad"), cluster.get(waiting)!.spec]).toMatchObject([
    ["bad"],
    { replicas: 1 },
  ]);
});

it("frees what must outlive a waiting owner from garbage collection at once", async () => {
  const { cluster, clock, start, images } = await fleet();
  const kept = (owner: any) => {
    const spec = version("bad")(owner);
    return { ...spec, objects: [annotated(spec.objects[0], { "kubeplan/keep": "true" })] };
  };
  await start({ render: kept, maxRestarting: 1 });
  await clock.advance(5000);
  cluster.delete(app(NAMES[images().indexOf("old")]!), { propagationPolicy: "Foreground" });
  await clock.advance(60_000);
  expect(images()).toHaveLength(NAMES.length);
});

it.each([
  ["beside a new image", "bad", false],
  ["whose result is stamped", "old", true],
])("holds a waiting owner's call with a new input, %s", async (_, image, isRead) => {
  const { clock, start } = await fleet();
  const made: string[] = [];
  const calls = { issue: (owner: any, { input }: any) => (made.push(`${owner.metadata.name} ${input}`), input) };
  const issuing = (tag: string, input: string) => (owner: any) => {
    const [spec, issue] = [version(tag)(owner), call("issue", { input })];
    const token = (value: unknown) => configMap(`${owner.metadata.name}-token`, { value });
    const stamps = [{ from: [ref(token(""))], to: ref(spec.objects[0]), key: "example.com/token" }];
    const derive = (live: any) => [
      issue,
      live.result(issue) ? token(live.result(issue).value) : hold(ref(token("")), "no token"),
    ];
    return isRead ? { ...spec, stamps, derive } : { ...spec, derive: () => [issue] };
  };
  const old = await start({ render: issuing("old", "one"), calls });
  await clock.advance(60_000);
  await old.stop();
  await start({ render: issuing(image, "two"), calls, maxRestarting: 1 });
  await clock.advance(1000);
  expect(made.filter((each) => each.endsWith("two"))).toHaveLength(1);
});

it("names in a preview the fields that its CRD would erase", async () => {
  const { cluster, clock } = await fleet();
  cluster.apply(app("a", { value: "1", users: [{ name: "ann", role: "admin" }] }));
  const kind = defineKind({ ...APP, spec: t.partial({ value: t.string, users: t.array(t.type({ name: t.string })) }) });
  const preview = await previewController<any>({ kind, render: version("old"), send: cluster.send, clock });
  expect(explainPreview(preview)).toMatch(/would erase its spec.users\[\].role\n[^]*1 blocked/);
});

it("limits the restarts of owners whose pods became ready while no controller ran", async () => {
  const { cluster, clock, start, images } = await fleet();
  const generating = (tag: string) => (owner: any) => ({
    ...version(tag)(owner),
    derive: (live: any) => (live.generated({ secret: owner.metadata.name, key: "password" }), []),
  });
  const first = await start({ render: generating("next"), maxRestarting: 1 });
  for (const name of NAMES) cluster.apply(app(name, { value: "2" }));
  await clock.advance(1000);
  await first.stop();
  await clock.advance(60_000);
  await start({ render: generating("bad"), maxRestarting: 1 });
  await clock.advance(30_000);
  expect(images().map(String).toSorted()).toEqual(["bad", ...NAMES.slice(1).map(() => "next")]);
});

it("gives no preview of a namespace that does not exist", async () => {
  const { cluster, clock } = await fleet();
  const options = { kind: APP, render: version("new"), send: cluster.send, clock, namespaces: ["default", "typo"] };
  await expect(previewController<any>(options)).rejects.toThrow("the namespace typo does not exist");
});

it("keeps the turn of a deleted owner taken until that owner is gone", async () => {
  const { cluster, clock, start, images } = await fleet();
  const render = (owner: any) => ({ ...version("bad")(owner), finalize: { calls: ["backup"] } });
  let canBackUp = false;
  await start({ render, calls: { backup: () => canBackUp || JSON.parse("{") }, maxRestarting: 1 });
  await clock.advance(5000);
  const holder = NAMES[images().indexOf("bad")]!;
  const bad = () => images().filter((each) => each === "bad").length;
  cluster.delete(app(holder));
  await clock.advance(10_000);
  expect([images().length, bad()]).toEqual([7, 1]);
  canBackUp = true;
  await clock.advance(120_000);
  expect([cluster.get(app(holder)), images().length, bad()]).toEqual([undefined, 6, 1]);
});

it.each([false, true])(
  "counts the turn of an owner that has left the selector (after a restart: %s)",
  async (restarts) => {
    const { cluster, clock, start, images } = await fleet();
    const labels = { served: "true" };
    for (const name of NAMES) cluster.apply({ ...app(name), metadata: { name, labels } });
    const options = { render: version("bad"), selector: labels, maxRestarting: 1 };
    let replica = await start(options);
    await clock.advance(5000);
    const holder = app(NAMES[images().indexOf("bad")]!);
    const bad = () => images().filter((each) => each === "bad").length;
    if (restarts) await replica.stop();
    cluster.apply(holder);
    if (restarts) replica = await start(options);
    await clock.advance(60_000);
    expect([bad(), gauge(replica, "kubeplan_owners_restarting")]).toEqual([1, 1]);
    expect(replica.log.filter((line) => line.includes("matches no selector"))).toHaveLength(1);
    cluster.patch(holder, { metadata: { annotations: { "kubeplan/restart-turn": null } } });
    await clock.advance(5000);
    expect(bad()).toBe(2);
  },
);

it("gives no turn while it may not list some owners, and says so", async () => {
  const { cluster, clock, start, images } = await fleet();
  let isRefused = true;
  const answer = ({ path }: Request) => (isRefused && path.includes("/kube-system/apps") ? status(403) : undefined);
  await start({ render: version("bad"), maxRestarting: 1, namespaces: ["default", "kube-system"] }, { answer });
  const seen = () => [
    images().filter((each) => each === "bad").length,
    JSON.stringify(cluster.get(app("g"))).includes("cannot list"),
  ];
  await clock.advance(10_000);
  expect(seen()).toEqual([0, true]);
  isRefused = false;
  await clock.advance(40_000);
  expect(seen()).toEqual([1, false]);
});

it("gives turns, and names the kind in a preview, while another kind is not installed", async () => {
  const { cluster, clock, start, images } = await fleet();
  const kinds = [APP, { ...APP, kind: "Other" }].map((kind) => ({ kind, render: version("bad") }));
  const previewed = await previewController({ kinds, send: cluster.send, clock });
  expect(explainPreview(previewed)).toContain("Other in kubeplan.test/v1 is not served");
  await start({ kinds, maxRestarting: 1 });
  await clock.advance(10_000);
  expect(images().filter((each) => each === "bad")).toHaveLength(1);
});

it("stalls an owner whose manager has been renamed, until the old one is retired", async () => {
  const { cluster, clock, start } = await fleet();
  const reasons = [];
  for (const more of [{}, { retire: ["m"] }]) {
    const replica = await start({ render: (owner) => ({ ...version("old")(owner), manager: "renamed", ...more }) });
    await clock.advance(10_000);
    await replica.stop();
    reasons.push(
      (cluster.get(app("a")) as any).status.conditions.map(({ status, reason }: any) => `${status} ${reason}`),
    );
  }
  expect(reasons).toEqual([
    ["False OtherManager", "False OtherManager", "True OtherManager"],
    ["True Reconciled", "False Reconciled", "False Reconciled"],
  ]);
});

it("leaves the status to the owner's manager while that one runs", async () => {
  const { cluster, clock, start } = setUp();
  cluster.apply(app("a"));
  await start();
  const other = await start({ render: (owner) => ({ ...plain(owner), manager: "other" }) });
  await clock.advance(300_000);
  expect(other.outcomes.flatMap(({ writes }) => writes).length).toBeLessThanOrEqual(2);
  expect((cluster.get(app("a")) as any).status.conditions[0].status).toBe("True");
});

it("makes owners take turns when a label moves them to another render function", async () => {
  const { cluster, clock, start, images } = await fleet();
  const labels = { track: "new" };
  const kinds = [
    { kind: APP, selector: labels, render: version("bad") },
    { kind: APP, render: version("old") },
  ];
  await start({ kinds, maxRestarting: 2 });
  await clock.advance(5000);
  for (const name of NAMES) cluster.apply({ ...app(name), metadata: { name, labels } });
  await clock.advance(10_000);
  expect(images().filter((each) => each === "bad")).toHaveLength(2);
});

it("makes owners take turns when a new default in their CRD changes their pods", async () => {
  const { cluster, clock, start, images } = await fleet();
  const replica = await start({ render: version("old"), maxRestarting: 2 });
  await clock.advance(5000);
  replica.answer = async (request) => {
    const reply = await cluster.send(request);
    return { ...reply, body: reply.body.replaceAll('"spec":{"value"', '"spec":{"image":"bad","value"') };
  };
  replica.mangle = ({ path }) => (path.includes("/apps?") ? { status: 403, body: [] } : undefined);
  await clock.advance(150_000);
  expect(images().filter((each) => each === "bad")).toHaveLength(2);
});

it("previews every owner that it would serve, with reads alone", async () => {
  const { cluster, clock } = await fleet();
  cluster.apply(app("c", { image: "old" }));
  cluster.apply(app("d", { throws: true }));
  const [methods, calls] = [new Set<string>(), [] as string[]];
  const { owners } = await previewController<any>({
    kind: APP,
    render: (owner: any) =>
      owner.spec.throws ? JSON.parse("{") : { ...version("new")(owner), derive: () => [call("tell")] },
    calls: { tell: () => calls.push("tell") },
    send: (request) => (methods.add(request.method), cluster.send(request)),
    clock,
    maxRestarting: 1,
  });
  const told = owners.map(
    ({ owner, outcome, plan }) =>
      `${owner.metadata.name} ${plan?.steps.some((step) => "restarts" in step) ?? outcome.state}`,
  );
  expect(told).toEqual(["a true", "b true", "c false", "d invalid", "e true", "f true", "g true"]);
  expect([[...methods], calls]).toEqual([["GET"], []]);
});

it("gives no preview unless it can list all owners", async () => {
  const { cluster } = setUp();
  const send = async (request: Request) =>
    request.path.includes("/kube-system/") ? status(403) : cluster.send(request);
  const previewed = previewController({ kind: APP, render: plain, send, namespaces: ["default", "kube-system"] });
  await expect(previewed).rejects.toThrow(/App in kube-system cannot be listed/);
});

it("renders an owner as its kind's check returns it, and prunes nothing of one that fails the check", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  const { check } = defineKind({
    ...APP,
    spec: t.partial({ value: t.string }),
    fields: { "spec.value": { default: "unset" } },
  });
  cluster.apply(app("a", {}));
  await start({ kind: { ...APP, check } });
  cluster.apply(app("a", { value: 1 }));
  await clock.advance(2000);
  expect([valueOf("a"), cluster.get(configMap("a")) !== undefined]).toEqual(["unset", true]);
  expect(JSON.stringify((cluster.get(app("a")) as any).status)).toMatch(
    /spec\.value.*InvalidSpec|InvalidSpec.*spec\.value/,
  );
});
