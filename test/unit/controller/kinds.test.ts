// One controller for several kinds, and for some of a kind's owners.
import { startController, type OwnerKind } from "kubeplan/controller";
import { expect, it } from "vitest";
import { configMap, crd } from "../../support/manifests.js";
import { APP, app, lease, plain, setUp } from "./support.js";

const JOB = { apiVersion: "kubeplan.test/v1", kind: "Chore" };
const JOB_CRD = crd("kubeplan.test", "Chore", { spec: { type: "object", properties: { value: { type: "string" } } } });
const saying = (value: string) => (owner: any) => ({
  manager: "m",
  owner,
  objects: [configMap(owner.metadata.name, { value })],
});

it("serves two kinds with one Lease, and one watch of the members' kind", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  cluster.apply(JOB_CRD);
  const kinds = [
    { kind: APP, render: saying("app") },
    { kind: JOB, render: saying("chore") },
  ];
  const replica = await start({ kinds, lease });
  cluster.apply(app("a"));
  cluster.apply({ ...app("b"), ...JOB });
  await clock.advance(1000);
  for (const name of ["a", "b"]) cluster.delete(configMap(name));
  await clock.advance(1000);
  expect([valueOf("a"), valueOf("b")]).toEqual(["app", "chore"]);
  expect(replica.open().filter((path) => path.includes("configmaps?labelSelector"))).toHaveLength(1);
  expect(cluster.list({ apiVersion: "coordination.k8s.io/v1", kind: "Lease" })).toHaveLength(1);
});

it("leaves alone an owner that lacks the selector's labels, or has lost them", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  const label = (track: string | null) => cluster.patch(app("a"), { metadata: { labels: { track } } });
  cluster.apply(app("a"));
  const replica = await start({ selector: { track: "new" } });
  expect(replica.outcomes).toEqual([]);
  label("new");
  await clock.advance();
  label(null);
  cluster.patch(app("a"), { spec: { value: "2" } });
  await clock.advance(60_000);
  expect([valueOf("a"), replica.open()]).toEqual(["1", ["/apis/kubeplan.test/v1/apps?"]]);
});

it("gives an owner to the first entry whose selector matches", async () => {
  const { cluster, clock, start, valueOf } = setUp();
  for (const name of ["a", "b"]) cluster.apply(app(name));
  await start({
    kinds: [
      { kind: APP, render: saying("new"), selector: { track: "new" } },
      { kind: APP, render: saying("old") },
    ],
  });
  cluster.patch(app("a"), { metadata: { labels: { track: "new" } } });
  await clock.advance();
  expect([valueOf("a"), valueOf("b")]).toEqual(["new", "old"]);
});

it("types each entry's render by its own owner", async () => {
  const { cluster, clock, valueOf } = setUp();
  const typed: OwnerKind<{ spec: { value: string } }> = {
    kind: APP,
    render: (owner) => saying(owner.spec.value)(owner),
  };
  cluster.apply(app("a"));
  const { stop } = await startController({
    kinds: [typed, { kind: { apiVersion: "v1", kind: "Secret" }, render: (owner) => saying(owner.kind)(owner) }],
    send: cluster.send,
    clock,
  });
  await clock.advance();
  await stop();
  expect(valueOf("a")).toBe("1");
});

const entry = { kind: APP, render: plain };
it.each([
  [[], /kinds.*It is empty/s],
  [[entry, { ...entry, selector: { a: "b" } }], /kinds\[1\].*narrower/s],
  [
    [
      { ...entry, selector: { a: "b" } },
      { ...entry, kind: { ...APP, apiVersion: "kubeplan.test/v2" } },
    ],
    /one version/,
  ],
  [[{ ...entry, selecter: {} }], /selecter/],
])("refuses the kinds %j", (kinds, message) => expect(setUp().start({ kinds } as any)).rejects.toThrow(message));
