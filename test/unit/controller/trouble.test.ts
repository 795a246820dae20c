// The controller with renders, watches and rights that go wrong.
import { snapshot, type Request } from "kubeplan";
import { controllerPermissions } from "kubeplan/controller";
import { expect, it } from "vitest";
import { APP_CRD, configMap, crd, ref, secret } from "../../support/manifests.js";
import { APP, app, plain, setUp } from "./support.js";

const silent = ({ signal }: Request) => ({
  status: 200,
  body: {
    [Symbol.asyncIterator]: () => ({
      next: () => new Promise((_, reject) => signal!.addEventListener("abort", reject)),
    }),
  },
});
const said = (cluster: any) => JSON.stringify([cluster.list(APP), cluster.list({ apiVersion: "v1", kind: "Event" })]);
const far = { ...configMap("far"), metadata: { name: "far", namespace: "kube-system" } };

it("a Lease in a namespace that does not exist says so once", async () => {
  const { clock, start } = setUp();
  const replica = await start({ lease: { namespace: "bots", name: "x" } });
  await clock.advance(10_000);
  expect(replica.log.length).toBe(1);
});

it("keeps a member current after a second, lagging watch of it stops", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  const render = (owner: any) =>
    owner.spec.value
      ? plain(owner)
      : { ...plain({ ...owner }), objects: [], derive: (live: any) => (live.get(ref(configMap("a"))), []) };
  cluster.apply(app("a"));
  const replica = await start({ render });
  replica.mangle = (request: Request) => (request.path.includes("fieldSelector") ? silent(request) : undefined);
  cluster.apply(app("reader", {}));
  await clock.advance();
  cluster.delete(configMap("a"));
  await clock.advance(100);
  cluster.delete(app("reader"));
  await clock.advance(3_600_000);
  cluster.patch(app("a"), { metadata: { annotations: { poke: "1" } } });
  await clock.advance(1000);
  expect([valueOf("a"), replica.outcomes.at(-1)!.state]).toEqual(["1", "converged"]);
});

it.each<[string, (owner: any) => any]>([
  ["objects", (owner) => ({ ...plain(owner), objects: [configMap("Not A Name")] })],
  ["manifest", (owner) => ({ ...plain(owner), objects: [{ kind: "ConfigMap" }] })],
  ["nothing", () => undefined],
  ["derive", (owner) => ({ ...plain(owner), derive: () => JSON.parse("{") })],
])("lets a deleted owner go whose render returns invalid %s", async (_, broken) => {
  const { cluster, clock, start } = setUp();
  cluster.apply(app("a"));
  await start({ render: (owner: any) => (owner.spec.bad ? broken(owner) : { ...plain(owner), objects: [far] }) });
  cluster.apply(app("a", { value: "1", bad: true }));
  await clock.advance();
  cluster.delete(app("a"));
  await clock.advance(3_600_000);
  expect(cluster.list(APP).map(({ metadata }) => metadata.finalizers)).toEqual([]);
});

it("a render that throws does not tear down a paused owner", async () => {
  const { cluster, clock, start } = setUp();
  let isBroken = false;
  cluster.apply(app("a"));
  await start({
    render: (owner: any) =>
      isBroken ? JSON.parse("{") : { ...plain(owner), objects: [far], paused: !!owner.spec.paused },
  });
  cluster.apply(app("a", { value: "1", paused: true }));
  await clock.advance();
  cluster.delete(app("a"));
  await clock.advance(1000);
  expect(cluster.get(far)).toBeDefined();
  isBroken = true;
  await clock.advance(120_000);
  expect(cluster.get(far), "after the render threw once").toBeDefined();
});

it("a render that never settles affects only its owner", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  for (let index = 0; index < 8; index++) cluster.apply(app(`hung-${index}`, { hangs: true }));
  const replica = await start({ render: (owner: any) => (owner.spec.hangs ? new Promise(() => {}) : plain(owner)) });
  for (let index = 0; index < 8; index++) cluster.delete(app(`hung-${index}`));
  cluster.apply(app("good"));
  await clock.advance(3_600_000);
  expect([valueOf("good"), replica.health()]).toEqual(["1", { ready: true, leading: true, problems: [] }]);
});

it.each<[string, (password: string) => any]>([
  ["JSON.parse", (password) => [configMap("c", JSON.parse(password))]],
  ["BigInt", (password) => [configMap("c", { value: String(BigInt(password)) })]],
  [
    "a message of our own",
    (password) => {
      throw new Error(`cannot connect to postgres://app:${password}@db`);
    },
  ],
  ["data that is not base64", (password) => [{ ...secret("out"), stringData: undefined, data: { password } }]],
])("shows no secret value in conditions or Events after %s", async (_, use) => {
  const { cluster, clock, start } = setUp();
  cluster.apply(secret("db", { password: "hunter2-hunter2!" }));
  cluster.apply(app("a"));
  await start({
    render: (owner: any) => ({
      ...plain(owner),
      derive: (live: any) => use(atob(live.get(ref(secret("db"))).data.password)),
    }),
  });
  await clock.advance(1000);
  expect(said(cluster).match(/"message":"(?:[^"\\]|\\.)*hunter2(?:[^"\\]|\\.)*"/g)).toBeNull();
});

it("an owner whose derive threw on a cached Secret wakes when that is mended", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  const render = (owner: any) => ({
    ...plain(owner),
    objects: [],
    derive: (live: any) => {
      const { data } = live.get(ref(secret("shared")));
      return [configMap(owner.metadata.name, { value: atob(data[owner.spec.key].trim()) })];
    },
  });
  cluster.apply(secret("shared", { one: "1" }));
  cluster.apply(app("a", { key: "one" }));
  await start({ render });
  cluster.apply(app("b", { key: "two" }));
  await clock.advance(520_000);
  cluster.apply(secret("shared", { one: "1", two: "2" }));
  await clock.advance(60_000);
  expect(valueOf("b")).toBe("2");
});

it("lets the controller write the condition for a render that throws", () => {
  const state: any = snapshot([APP_CRD]);
  const owner = { ...app("a"), metadata: { name: "a", namespace: "default", uid: "u" } };
  const granted: any = controllerPermissions([{ manager: "m", owner, objects: [configMap("a")] }], {
    snapshot: state.right,
  });
  expect(JSON.stringify(granted.right)).toContain("apps/status");
});

it("lists in place of watches that are always silent, and says so", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  const replica = await start();
  replica.mangle = silent;
  await clock.advance(80_000);
  cluster.apply(app("a"));
  await clock.advance(600_000);
  expect(valueOf("a")).toBe("1");
  expect(replica.health().problems.join()).toMatch(/has gone silent/);
});

it("a bad label key from an owner's spec shows in its conditions", async () => {
  const { cluster, clock, start } = setUp();
  cluster.apply(app("a", { value: "1", selector: { "my app": "web" } }));
  await start({
    render: (owner: any) => ({
      ...plain(owner),
      derive: (live: any) => (live.list({ apiVersion: "v1", kind: "Secret", matchLabels: owner.spec.selector }), []),
    }),
  });
  await clock.advance(1000);
  expect(said(cluster)).toContain("expected label keys");
});

it("writes a field that a member's CRD has gained", async () => {
  const { cluster, clock, start } = setUp();
  const widgets = (...keys: string[]) =>
    crd("kubeplan.test", "Widget", {
      spec: { type: "object", properties: Object.fromEntries(keys.map((key) => [key, { type: "string" }])) },
    });
  const widget = (spec?: any) => ({ apiVersion: "kubeplan.test/v1", kind: "Widget", metadata: { name: "w" }, spec });
  cluster.apply(widgets("a"));
  cluster.apply(app("a", { a: "1" }));
  await start({ render: (owner: any) => ({ manager: "m", owner, objects: [widget(owner.spec)] }) });
  cluster.apply(widgets("a", "b"));
  cluster.apply(app("a", { a: "1", b: "2" }));
  await clock.advance(120_000);
  expect((cluster.get(widget()) as any).spec).toEqual({ a: "1", b: "2" });
});

it("a render that reads another name on each pass is slowed", async () => {
  const { cluster, clock, start } = setUp();
  let count = 0;
  cluster.apply(app("a"));
  const replica = await start({
    render: (owner: any) => {
      const name = `s-${Math.min(count++, 300)}`;
      return { ...plain(owner), derive: (live: any) => (live.get(ref(secret(name))), []) };
    },
  });
  await clock.advance();
  expect(replica.outcomes.length).toBeLessThan(30);
});
