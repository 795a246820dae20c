import { call, ownersFor, watchesFor, withEvent, withInterests, withList } from "kubeplan";
import type { Desired, Seen, Snapshot, Watch } from "kubeplan";
import { describe, expect, it } from "vitest";
import { certificate, clusterRole, configMap, deployment, secret } from "../../support/manifests.js";
import { memoryBackend } from "../../support/memory.js";
import { PART_OF, World } from "../../support/world.js";
import { app, APP, blank, errorsOf, live, valid } from "./support.js";

const ACCOUNT = { apiVersion: "v1", kind: "ServiceAccount" };
const pullSecret = (target: object): any => ({ target, path: ["imagePullSecrets"], entries: [{ name: "registry" }] });
const wanting = (parts: Partial<Desired>, owner = app()): Desired => ({ manager: "m", owner, objects: [], ...parts });

function reading(secretName: string): any {
  const web = deployment("web");
  web.spec.template.spec.containers[0].envFrom = [{ secretRef: { name: secretName } }];
  return web;
}

describe("watchesFor", () => {
  const watched = (desired: Desired, snapshot: Snapshot | undefined = blank()): string[] =>
    valid(watchesFor(desired, { snapshot })).map(({ kind, resource, namespace, labelSelector }) =>
      [resource ?? kind, namespace ?? "*", labelSelector?.replace(PART_OF, "members") ?? "all"].join(" "),
    );

  it("narrows members to their label, and selections to theirs", () => {
    const objects = [configMap("a"), configMap("b", {}, { namespace: "zoo" }), clusterRole("c")];
    const sweep = [{ apiVersion: "v1", kind: "Service", matchLabels: { old: "yes" } }];
    expect(watched(wanting({ objects, sweep }))).toEqual([
      "configmaps shop members",
      "configmaps zoo members",
      "services shop old=yes",
      "apps shop all",
      "clusterroles * members",
    ]);
  });

  it("takes in the whole kind for a referenced object or a named target", () => {
    const contributions = [pullSecret({ ...ACCOUNT, name: "default" })];
    expect(watched(wanting({ objects: [secret("ours"), reading("theirs")], contributions }))).toEqual([
      "secrets shop all",
      "serviceaccounts shop all",
      "deployments shop members",
      "apps shop all",
    ]);
  });

  it("includes kinds that only the inventory still names", () => {
    const owner = app();
    owner.metadata.annotations = { "applyset.kubernetes.io/contains-group-kinds": "Job.batch" };
    expect(watched(wanting({}, owner))).toContain("jobs shop members");
  });

  it("does not filter out an owner that is of its members' kind, or among its own objects", () => {
    const owner = live("ConfigMap", "owner");
    expect(watched(wanting({ objects: [configMap("owner"), configMap("a")] }, owner))).toEqual(["configmaps shop all"]);
  });

  it("covers calls, what follows from their results, and a status that lists", () => {
    const user = call("make", { after: [{ apiVersion: "v1", kind: "Service", name: "theirs" }] });
    const derive: Desired["derive"] = (seen) => (seen.result(user) ? [user, configMap("made")] : [user]);
    const status = ({ list }: Seen) => ({
      note: `${list({ apiVersion: "v1", kind: "Pod", matchLabels: { app: "db" } }).length}`,
    });
    expect(watched(wanting({ derive, status }))).toEqual([
      "configmaps shop members",
      "pods shop app=db",
      "secrets shop members",
      "services shop all",
      "apps shop all",
    ]);
  });

  it("guesses neither plural nor scope of a kind that nothing defines", () => {
    expect(valid(watchesFor(wanting({ objects: [certificate("tls")] })))).toEqual([
      { apiVersion: "cert-manager.io/v1", kind: "Certificate", labelSelector: PART_OF },
      APP,
    ]);
  });

  it("reports bad input", () => {
    expect(errorsOf(watchesFor(wanting({ objects: [{ kind: "ConfigMap" }] })))).not.toEqual([]);
    expect(errorsOf(watchesFor(wanting({}), { snapshot: [] as any }))).toMatchObject([{ at: ["options.snapshot"] }]);
  });

  it("names enough that a pass at rest sends nothing", async () => {
    const backend = memoryBackend();
    const world = await World.start(backend);
    await world.create(secret("theirs"));
    await world.create({ ...ACCOUNT, metadata: { name: "builder", labels: { pulls: "yes" } } });
    const spec = {
      objects: [configMap("a"), clusterRole("c"), reading("theirs")],
      contributions: [pullSecret({ ...ACCOUNT, matchLabels: { pulls: "yes" } })],
      sweep: [{ apiVersion: "v1", kind: "Service", matchLabels: { old: "yes" } }],
      standardConditions: true,
    };
    const watches = valid(watchesFor(await world.desired(spec), { snapshot: blank() }));
    await world.converge(spec);
    let snapshot = blank();
    for (const watch of watches) {
      const path = `${await world.collection(watch)}?labelSelector=${encodeURIComponent(watch.labelSelector ?? "")}`;
      snapshot = valid(withList(snapshot, watch, (await world.call("GET", path)).json));
    }
    expect(await world.reconcile(spec, { snapshot })).toMatchObject({ state: "converged" });
    expect(world.sent).toEqual([]);
  });
});

describe("ownersFor", () => {
  const woken = (state: Snapshot, object: unknown, watch?: Watch): string[] =>
    ownersFor(state, APP, { type: "MODIFIED", object }, watch).map(({ name }) => name);
  const interested = (...all: Desired[]): Snapshot =>
    all.reduce((state, desired) => valid(withInterests(state, desired)), blank());

  it("finds owners from what the objects themselves say, with no interests", async () => {
    const world = await World.start(memoryBackend());
    const contributions = [pullSecret({ ...ACCOUNT, name: "default" })];
    await world.converge({ objects: [configMap("near"), clusterRole("far")], contributions });
    await world.converge({ owner: await world.addOwner("second"), contributions });
    const near = await world.get(configMap("near"));

    expect(ownersFor(blank(), APP, { type: "DELETED", object: near })).toEqual([
      { ...APP, namespace: world.ns, name: "app" },
    ]);
    expect(woken(blank(), await world.get(clusterRole("far")))).toEqual(["app"]);
    expect(woken(blank(), await world.get({ ...ACCOUNT, name: "default" }))).toEqual(["app", "second"]);
    expect(woken(blank(), world.owner)).toEqual(["app"]);
    expect(woken(blank(), { metadata: near.metadata }, { apiVersion: "v1", kind: "ConfigMap" })).toEqual(["app"]);
    expect(ownersFor(blank(), { ...APP, apiVersion: "other.test/v1" }, { type: "ADDED", object: near })).toEqual([]);

    const stripped = { ...near, metadata: { ...near.metadata, labels: {} } };
    expect(woken(blank(), stripped)).toEqual([]);
    expect(woken(valid(withEvent(blank(), { type: "ADDED", object: near })), stripped)).toEqual(["app"]);
  });

  it("finds the owner that refers to an object, or wants its name", () => {
    const state = interested(wanting({ objects: [reading("theirs"), configMap("taken")] }));
    expect(woken(state, live("Secret", "theirs"))).toEqual(["app"]);
    expect(woken(state, live("ConfigMap", "taken"))).toEqual(["app"]);
    expect(woken(state, live("ConfigMap", "theirs"))).toEqual([]);
    expect(woken(state, live("Secret", "theirs", 1, { namespace: "zoo" }))).toEqual([]);
  });

  it("matches every label of a selector, and notices an object that leaves it", () => {
    const desired = wanting({ contributions: [pullSecret({ ...ACCOUNT, matchLabels: { a: "1", b: "2" } })] });
    const account = (labels: object): any => live("ServiceAccount", "builder", 1, { labels });
    expect(woken(interested(desired), account({ a: "1", b: "2", c: "3" }))).toEqual(["app"]);
    expect(woken(interested(desired), account({ a: "1", b: "3" }))).toEqual([]);

    const matched = valid(withInterests(valid(withList(blank(), ACCOUNT, [account({ a: "1", b: "2" })])), desired));
    expect(woken(valid(withList(matched, ACCOUNT, [account({})])), account({}))).toEqual(["app"]);
  });

  it("follows a status function from one object to the next, even if it throws", () => {
    const status = ({ get }: Seen): object => {
      const name = (get({ apiVersion: "v1", kind: "ConfigMap", name: "pointer" })!.data as any).to;
      return { note: get({ apiVersion: "v1", kind: "Secret", name })?.metadata.uid };
    };
    const pointer = { ...live("ConfigMap", "pointer"), data: { to: "target" } };
    expect(woken(interested(wanting({ status })), pointer)).toEqual(["app"]);
    const state = valid(withEvent(blank(), { type: "ADDED", object: pointer }));
    expect(woken(valid(withInterests(state, wanting({ status }))), live("Secret", "target"))).toEqual(["app"]);
  });

  it("replaces an owner's interests, and forgets them with the owner", () => {
    const first = interested(wanting({ objects: [reading("old")] }));
    const second = valid(withInterests(first, wanting({ objects: [reading("new")] })));
    expect([woken(second, live("Secret", "old")), woken(second, live("Secret", "new"))]).toEqual([[], ["app"]]);
    expect(woken(first, live("Secret", "old"))).toEqual(["app"]);
    expect(woken(valid(withEvent(second, { type: "DELETED", object: app() })), live("Secret", "new"))).toEqual([]);
    const relisted = valid(withList(valid(withList(second, APP, [app()])), APP, []));
    expect(woken(relisted, live("Secret", "new"))).toEqual([]);
  });

  it("tells hundreds of owners apart", () => {
    const owners = Array.from({ length: 400 }, (_, index) => `app-${index}`);
    const state = interested(
      ...owners.map((name, index) => wanting({ objects: [reading(index % 2 ? "shared" : name)] }, app(name))),
    );
    expect(woken(state, live("Secret", "app-314"))).toEqual(["app-314"]);
    expect(woken(state, live("Secret", "shared"))).toEqual(owners.filter((_, index) => index % 2).toSorted());
  });
});
