// What the controller watches and reads for objects that are not members, and how few requests it needs.
import type { Request } from "kubeplan";
import { expect, it } from "vitest";
import { annotated, configMap, crd, deployment, ref, secret } from "../../support/manifests.js";
import { app, plain, setUp } from "./support.js";

const deriving = (read: (live: any, name: string) => string) => (owner: any) => ({
  manager: "m",
  owner,
  objects: [],
  derive: (live: any) => [configMap(owner.metadata.name, { value: read(live, owner.metadata.name) })],
});
const ownSecret = deriving((live, name) => atob(live.get(ref(secret(name)))?.data.value ?? ""));
const labelled = (object: any, labels: object) => ({ ...object, metadata: { ...object.metadata, labels } });
const names = (count: number) => Array.from({ length: count }, (_, index) => `o${index}`);
const lines = (requests: readonly Request[]) => requests.map(({ method, path }) => `${method} ${path.split("?")[0]}`);

it("follows a Secret for each owner with one watch, and is sent no other Secret's values", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  for (const name of [...names(20), "stranger"]) cluster.apply(secret(name, { value: name }));
  for (const name of names(20)) cluster.apply(app(name));
  const replica = await start({ render: ownSecret });
  await clock.advance(2000);
  const before = replica.sent.length;
  for (const name of ["o7", "stranger"]) cluster.apply(secret(name, { value: "new" }));
  cluster.delete(secret("o8"));
  await clock.advance();
  expect([valueOf("o6"), valueOf("o7"), valueOf("o8"), replica.open().length]).toEqual(["o6", "new", "", 4]);
  expect(lines(replica.sent.slice(before)).filter((line) => /secrets/.test(line) && !/o[78]$/.test(line))).toEqual([]);
  const ofMany = [...replica.sent, ...replica.watches].filter(({ path }) => /secrets\?/.test(path));
  expect(ofMany.map(({ headers }) => /as=PartialObjectMetadata/.test(headers.accept!))).toEqual([true, true]);
  for (const name of names(20)) cluster.delete(app(name));
  await clock.advance();
  expect(replica.open()).toEqual(["/apis/kubeplan.test/v1/apps?"]);
});

it("keeps a Secret that it has read until that changes", async () => {
  const { cluster, clock, start } = setUp();
  cluster.apply(secret("a", { value: "1" }));
  cluster.apply(app("a"));
  const replica = await start({ render: ownSecret });
  await clock.advance(2000);
  const [sent, passes] = [replica.sent.length, replica.outcomes.length];
  cluster.patch(app("a"), { metadata: { labels: { touched: "1" } } });
  await clock.advance(600_000);
  expect([replica.sent.length - sent, replica.outcomes.length - passes]).toEqual([0, 1]);
});

it("follows a selection for each owner with one watch, and reads only what has changed", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  const render = deriving((live, name) =>
    live
      .list({ apiVersion: "v1", kind: "Secret", matchLabels: { for: name } })
      .map(({ data }: any) => atob(data.value))
      .join(),
  );
  for (const name of names(10)) cluster.apply(app(name));
  const replica = await start({ render });
  const seen = [];
  for (const change of [
    () => ["1", "2", "3"].map((value) => cluster.apply(labelled(secret(`s${value}`, { value }), { for: "o1" }))),
    () => cluster.patch(secret("s2"), { stringData: { value: "two" } }),
    () => cluster.patch(secret("s1"), { metadata: { labels: { for: "o2" } } }),
    () => cluster.delete(secret("s3")),
  ]) {
    change();
    await clock.advance(2000);
    seen.push([valueOf("o1"), valueOf("o2")].join(" "));
  }
  expect([seen, replica.open().length]).toEqual([["1,2,3 ", "1,two,3 ", "two,3 1", "two 1"], 4]);
});

it("installs with writes alone, and never reads a Secret that a pod only names", async () => {
  const { cluster, clock, start } = setUp();
  const render = (owner: any) => {
    const workload = deployment(owner.metadata.name);
    workload.spec.template.spec.containers[0].envFrom = [{ secretRef: { name: owner.metadata.name } }];
    return { manager: "m", owner, objects: [workload] };
  };
  cluster.apply(app("first"));
  const replica = await start({ render, events: false });
  await clock.advance(2000);
  const before = replica.sent.length;
  cluster.apply(app("a"));
  await clock.advance(2000);
  const notes = () => replica.outcomes.at(-1)!.notes.map(({ code }) => code);
  expect(notes()).toContain("reference-absent");
  cluster.apply(secret("a"));
  await clock.advance(2000);
  expect(notes()).not.toContain("reference-absent");
  expect(lines(replica.sent.slice(before))).toEqual([
    "PATCH /apis/kubeplan.test/v1/namespaces/default/apps/a",
    "PATCH /apis/apps/v1/namespaces/default/deployments/a",
  ]);
});

it("starts again without a request for each owner", async () => {
  const { cluster, clock, start } = setUp();
  for (const name of names(40)) cluster.apply(app(name));
  const first = await start();
  await clock.advance(2000);
  await first.stop();
  const second = await start();
  await clock.advance(2000);
  expect(second.outcomes.length).toBeGreaterThanOrEqual(40);
  expect(second.sent.length).toBeLessThan(10);
});

it("does not overwrite an object that the metadata watch has yet to show", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  cluster.apply(app("first"));
  const replica = await start();
  replica.mangle = ({ headers }) => (headers.accept!.includes("Partial") ? new Promise(() => {}) : undefined);
  await clock.advance(70_000);
  cluster.create(configMap("a", { value: "theirs" }));
  cluster.apply(app("a"));
  await clock.advance();
  expect([valueOf("a"), replica.outcomes.at(-1)!.problems[0]?.code]).toEqual(["theirs", "not-ours"]);
});

it("follows a member that lacks the set's label", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  cluster.create(configMap("a", { value: "theirs" }));
  cluster.apply(app("a"));
  await start({
    render: (owner) => ({
      ...plain(owner),
      objects: [annotated(configMap("a", { value: "ours" }), { "kubeplan/create-only": "true" })],
    }),
  });
  await clock.advance(2000);
  expect(valueOf("a")).toBe("theirs");
  cluster.delete(configMap("a"));
  await clock.advance();
  expect(valueOf("a")).toBe("ours");
});

const WIDGET = { apiVersion: "late.test/v1", kind: "Widget", metadata: { name: "w", labels: { a: "b" } } };
const WIDGETS = crd("late.test", "Widget", { spec: { type: "object" } });

it.each<[string, (owner: any) => any]>([
  ["derive reads", deriving((live) => live.get(ref(WIDGET))?.kind ?? "none")],
  [
    "derive lists",
    deriving(
      (live) =>
        live.list({ apiVersion: WIDGET.apiVersion, kind: "Widget", matchLabels: { a: "b" } })[0]?.kind ?? "none",
    ),
  ],
])("notices a kind that only %s, each time that it is installed", async (_, render) => {
  const { cluster, clock, start, valueOf } = setUp();
  cluster.apply(app("a"));
  const replica = await start({ render });
  const seen = [];
  for (let round = 0; round < 2; round++) {
    await clock.advance(600_000);
    seen.push(valueOf("a"));
    cluster.apply(WIDGETS);
    cluster.apply(WIDGET);
    await clock.advance(31_000);
    seen.push(valueOf("a"));
    cluster.delete(WIDGETS);
  }
  expect([seen, replica.health().problems]).toEqual([["none", "Widget", "none", "Widget"], []]);
  expect(replica.outcomes.length).toBeLessThan(25);
});

it("makes an optional member once its kind is installed", async () => {
  const { cluster, clock, start } = setUp();
  cluster.apply(app("a"));
  await start({
    render: (owner) => ({ manager: "m", owner, objects: [annotated(WIDGET, { "kubeplan/optional": "true" })] }),
  });
  await clock.advance(600_000);
  cluster.apply(WIDGETS);
  await clock.advance(31_000);
  expect(cluster.get(WIDGET)).toBeDefined();
});

it("serves its other kinds while it waits for one that is not installed", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  const render = (owner: any) => ({ manager: "m", owner, objects: [configMap(owner.metadata.name, { value: "1" })] });
  const replica = await start({
    kinds: [app("a"), WIDGET].map(({ apiVersion, kind }) => ({ kind: { apiVersion, kind }, render })),
  });
  expect(replica.health()).toMatchObject({ ready: true, problems: [expect.stringMatching(/Widget.*not served/)] });
  cluster.apply(WIDGETS);
  cluster.apply(WIDGET);
  await clock.advance(31_000);
  expect([valueOf("w"), replica.health().problems]).toEqual(["1", []]);
});
