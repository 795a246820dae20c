// Which restarts need a turn under `maxRestarting`, for one owner.
import type { Outcome } from "kubeplan";
import { describe, expect, it } from "vitest";
import { configMap, deployment, ref, secret, service, statefulSet } from "../../support/manifests.js";
import { BROKEN, image, withPods } from "../../support/pods.js";
import { dependingOn } from "../../support/situations.js";
import { verdict } from "../../support/world.js";

const web = (tag: string, parts: any = {}) => deployment("web", { container: image(tag), ...parts });
const WAITS = ["waiting", "awaiting-turn app"];

async function running(first: any) {
  const { world, cluster, live, pods } = await withPods();
  const pass = (spec: any, turn?: "granted" | "unneeded"): Promise<Outcome> =>
    world.reconcile({ standardConditions: true, ...spec }, { now: cluster.now, waitMs: 0, maxRestarting: 2, turn });
  const settle = async (spec: any, turn?: "granted"): Promise<Outcome> => {
    for (let round = 0; round < 12; round++) {
      await pass(spec, turn);
      cluster.advance(20_000);
    }
    return pass(spec);
  };
  await settle(first);
  const uids = () => pods().map(({ metadata }) => metadata.uid);
  const annotations = () => live(world.owner).metadata.annotations;
  const changeSpec = () => world.patch(world.owner, { spec: { size: live(world.owner).spec.size + 1 } });
  const hasTurn = () => "kubeplan/restart-turn" in annotations();
  return { world, cluster, live, pass, settle, uids, annotations, changeSpec, hasTurn };
}

describe("new code", () => {
  it.each([
    ["changes a template", [web("2")]],
    ["scales down", [web("1", { spec: { replicas: 0 } })]],
    ["drops a workload", [configMap("other")]],
  ])("that %s waits, and says why", async (_, objects) => {
    const { world, live, settle, uids, hasTurn } = await running({ objects: [web("1")] });
    const before = uids();
    expect(verdict(await settle({ objects }))).toEqual(WAITS);
    expect([uids(), hasTurn(), world.writes]).toEqual([before, false, []]);
    expect(live(world.owner).status.conditions[0]).toMatchObject({
      type: "Ready",
      reason: "AwaitingTurn",
      message: expect.stringMatching(/stops pods of Deployment \w+\/web, and at most 2 owners restart at a time/),
    });
  });

  it("takes no turn for a restart that something else holds", async () => {
    const { world, settle, hasTurn } = await running({ objects: [web("1")] });
    const objects = [dependingOn(configMap("absent"), world.ns, web("2"))];
    expect(verdict(await settle({ objects })).slice(1)).toEqual(["reference-missing web"]);
    await settle({ objects }, "granted");
    expect(hasTurn()).toBe(false);
  });

  it("records its turn before the restart, and gives it back once the owner is ready", async () => {
    const { pass, settle, hasTurn } = await running({ objects: [web("1")] });
    const { writes } = await pass({ objects: [web("2")] }, "granted");
    expect(writes.slice(0, 2).map(({ step }) => step.split(":")[0])).toEqual(["widen", "update"]);
    expect(hasTurn()).toBe(true);
    expect(verdict(await settle({ objects: [web("2")] }))).toEqual(["converged"]);
    expect(hasTurn()).toBe(false);
    expect(verdict(await pass({ objects: [web("3")] }))).toEqual(WAITS);
  });

  it("keeps the turn until its pods are ready, although the owner has no conditions", async () => {
    const { world, cluster, pass, settle, hasTurn } = await running({ objects: [web("1")], standardConditions: false });
    const spec = { objects: [web("2")], standardConditions: false };
    await pass(spec, "granted");
    await pass(spec);
    expect([cluster.get(world.owner)?.status, hasTurn()]).toEqual([undefined, true]);
    await settle(spec);
    expect(hasTurn()).toBe(false);
  });

  it("keeps the turn while its pods fail, and goes back on the same turn", async () => {
    const { settle, hasTurn } = await running({ objects: [web("1")] });
    await settle(
      { objects: [deployment("web", { container: { image: BROKEN } })], standardConditions: false },
      "granted",
    );
    expect(hasTurn()).toBe(true);
    expect(await settle({ objects: [web("1")] })).toMatchObject({ state: "converged", unready: [] });
    expect(hasTurn()).toBe(false);
  });

  it("keeps the turn while a Ready condition of the controller's own is false", async () => {
    const { settle, hasTurn } = await running({ objects: [web("1")] });
    const status = { conditions: [{ type: "Ready", status: "False", reason: "Lagging", message: "" }] };
    await settle({ objects: [web("2")], status }, "granted");
    expect(hasTurn()).toBe(true);
  });

  it("goes through a whole rollout on one turn", async () => {
    const spec = (tag: string) => {
      const objects = ["a", "b"].map((name) => statefulSet(name, { container: image(tag) }));
      return { objects, rollouts: [{ members: objects.map(ref) }] };
    };
    const { pass, settle } = await running(spec("1"));
    await pass(spec("2"), "granted");
    expect(verdict(await settle(spec("2")))).toEqual(["converged"]);
  });

  it("neither asks for a turn nor takes one while something else holds the restart", async () => {
    const { pass, hasTurn, annotations } = await running({ objects: [web("1")] });
    const before = annotations();
    expect(verdict(await pass({ objects: [web("2")], paused: true }))).toEqual(["waiting", "paused app"]);
    await pass({ objects: [web("2")], paused: true }, "granted");
    expect([hasTurn(), annotations()]).toEqual([false, before]);
  });

  it("is not taken for a change of the spec when it writes to the owner's spec itself", async () => {
    const { world, settle } = await running({ objects: [web("1")] });
    const { apiVersion, kind } = world.owner;
    const fragment = { apiVersion, kind, metadata: { name: "app" }, spec: { added: true } };
    expect(verdict(await settle({ objects: [web("2"), fragment] }))).toEqual(WAITS);
  });

  it("waits on an owner that has no record, as after a release without the limit", async () => {
    const { world, cluster, pass, annotations } = await running({ objects: [web("1")] });
    await world.reconcile({ objects: [web("1")] }, { now: cluster.now });
    expect(annotations()).not.toHaveProperty(["kubeplan/rolled-out"]);
    expect(verdict(await pass({ objects: [web("2")] }))).toEqual(WAITS);
  });
});

describe("no turn is needed", () => {
  it("for a change to the owner's spec, to the end of its rollout", async () => {
    const spec = (tag: string) => {
      const objects = ["a", "b", "c"].map((name) => deployment(name, { container: image(tag) }));
      return { objects, rollouts: [{ members: objects.map(ref) }] };
    };
    const { pass, settle, changeSpec, hasTurn } = await running(spec("1"));
    await changeSpec();
    await pass(spec("2"));
    expect(hasTurn()).toBe(false);
    expect(verdict(await settle(spec("2")))).toEqual(["converged"]);
    expect(verdict(await pass(spec("3")))).toContain("awaiting-turn app");
  });

  it("for the later steps that `derive` takes after a change of the spec", async () => {
    const spec = (tag: string) => ({
      objects: [web(tag)],
      derive: (live: any) => {
        const isFirstDone = live.readiness(ref(web(tag))).state === "current";
        return [deployment("second", { container: image(isFirstDone ? tag : "1") })];
      },
    });
    const { settle, changeSpec, live } = await running(spec("1"));
    await changeSpec();
    expect(verdict(await settle(spec("2")))).toEqual(["converged"]);
    expect(live(deployment("second")).spec.template.spec.containers[0]).toMatchObject(image("2"));
  });

  it("for drift", async () => {
    const { world, pass, hasTurn } = await running({ objects: [web("1")] });
    await world.patch(web("1"), [{ op: "replace", path: "/spec/template/spec/containers/0/image", value: "other" }]);
    expect([verdict(await pass({ objects: [web("1")] })), hasTurn()]).toEqual([["converged"], false]);
  });

  it("once this code has brought the owner up to date, as when a Secret changes", async () => {
    const spec = { objects: [web("1")], stamps: [{ from: [ref(secret("theirs"))], to: ref(web("1")), key: "v" }] };
    const { world, pass, hasTurn } = await running(spec);
    await world.create(secret("theirs"));
    expect([verdict(await pass(spec, "unneeded")), hasTurn()]).toEqual([["converged"], false]);
  });
});

describe("a waiting owner", () => {
  const spec = (tag: string, text = "1") => ({
    objects: [web(tag), service("web"), configMap("settings", { text }), secret("keys", { text })],
    stamps: [{ from: [ref(configMap("settings")), ref(secret("keys"))], to: ref(web(tag)), key: "v" }],
  });

  it("gets the repairs that restart nothing", async () => {
    const { world, live, settle, uids } = await running(spec("1"));
    const before = uids();
    await world.delete(service("web"));
    await world.patch(configMap("settings"), { data: { text: "meddled" } });
    await world.patch(secret("keys"), { stringData: { text: "meddled" } });
    expect(verdict(await settle(spec("2")))).toEqual(WAITS);
    expect([live(configMap("settings")).data.text, atob(live(secret("keys")).data.text)]).toEqual(["1", "1"]);
    expect([live(service("web")).kind, uids()]).toEqual(["Service", before]);
  });

  it("gets back the replicas that somebody has taken, with the old template", async () => {
    const sized = (tag: string, replicas: number) => ({ objects: [web(tag, { spec: { replicas } })] });
    const { world, live, settle } = await running(sized("1", 3));
    await world.patch(web("1"), { spec: { replicas: 1 } });
    expect([verdict(await settle(sized("2", 3))), world.writes]).toEqual([WAITS, []]);
    expect(live(web("1")).spec).toMatchObject(web("1", { spec: { replicas: 3 } }).spec);
    expect([verdict(await settle(sized("2", 2), "granted")), world.writes]).toEqual([["converged"], []]);
    expect(live(web("2")).spec).toMatchObject(web("2", { spec: { replicas: 2 } }).spec);
  });

  it("keeps the sources of its stamp as its pods know them", async () => {
    const { live, settle } = await running(spec("1"));
    expect(verdict(await settle(spec("1", "2")))).toEqual(WAITS);
    expect([live(configMap("settings")).data.text, atob(live(secret("keys")).data.text)]).toEqual(["1", "1"]);
  });
});

it.each([
  ["a ConfigMap", configMap("parent"), { data: { key: "other" } }],
  ["a Deployment, whose generation our own annotations raise", deployment("parent"), { spec: { replicas: 2 } }],
])("tells new code from a new spec for an owner that is %s", async (_, manifest, change) => {
  const { world, cluster } = await withPods();
  const owner = await world.create(manifest);
  const pass = async (tag: string): Promise<string[]> =>
    verdict(await world.reconcile({ owner, objects: [web(tag)] }, { now: cluster.now, waitMs: 0, maxRestarting: 1 }));
  await pass("1");
  expect([await pass("1"), world.writes]).toEqual([["converged"], []]);
  expect(await pass("2")).toEqual(["waiting", "awaiting-turn parent"]);
  await world.patch(owner, change);
  expect([await pass("2"), await pass("3")]).toEqual([["converged"], ["waiting", "awaiting-turn parent"]]);
});
