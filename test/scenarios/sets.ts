import { createHash } from "node:crypto";
import { reconcile } from "kubeplan/run";
import { expect } from "vitest";
import {
  account,
  annotated,
  claim,
  clusterRole,
  configMap,
  crd,
  deployment,
  inNamespace,
  namespace,
  secret,
  service,
  token,
} from "../support/manifests.js";
import { kindsOf, PART_OF, verdict } from "../support/world.js";
import type { Scenario } from "./scenario.js";

const keep = (object: any, value = "true") => annotated(object, { "kubeplan/keep": value });

export function pruning(scenario: Scenario): void {
  scenario("the owner is an ApplySet parent, and its inventory follows the spec", async (world) => {
    const far = await world.addNamespace("far");
    await world.converge([configMap("a"), inNamespace(far, secret("b")), deployment("c")]);
    const id = `applyset-${createHash("sha256").update(`app.${world.ns}.App.kubeplan.test`).digest("base64url")}-v1`;
    expect((await world.get(world.owner)).metadata).toMatchObject({
      labels: { "applyset.kubernetes.io/id": id },
      annotations: {
        "applyset.kubernetes.io/contains-group-kinds": "ConfigMap,Deployment.apps,Secret",
        "applyset.kubernetes.io/additional-namespaces": far,
      },
      finalizers: ["kubeplan/teardown"],
    });
    expect((await world.get(configMap("a"))).metadata).toMatchObject({
      labels: { [PART_OF]: id },
      ownerReferences: [{ uid: world.owner.metadata.uid, controller: true }],
    });

    await world.converge([configMap("a")]);
    await world.expectGone(inNamespace(far, secret("b")), deployment("c"));
    const owner = await world.get(world.owner);
    expect([
      kindsOf(owner),
      owner.metadata.annotations["applyset.kubernetes.io/additional-namespaces"],
      owner.metadata.finalizers,
    ]).toEqual(["ConfigMap", undefined, undefined]);
  });

  scenario("a crash after any write orphans nothing when the spec then changes", async (world) => {
    const far = await world.addNamespace("far");
    const passing = [secret("s"), inNamespace(far, account("a")), clusterRole(world.ns)];
    for (let writes = 0, more = true; more; writes++) {
      await world.converge([configMap("base"), service("old")]);
      more = await world.crash([configMap("base"), ...passing], writes);
      await world.converge([configMap("base")]);
      for (const object of [...passing, service("old")]) expect(await world.get(object)).toBeUndefined();
    }
  });

  scenario("a copied label proves nothing", async (world) => {
    const endpoints = (name: string) => ({ apiVersion: "v1", kind: "Endpoints", metadata: { name } });
    await world.converge([service("web"), endpoints("ours"), configMap("a")]);
    await world.eventually(async () =>
      expect((await world.get(endpoints("web"))).metadata.labels[PART_OF]).toBeDefined(),
    );
    await world.apply(configMap("copy", {}, { labels: (await world.get(configMap("a"))).metadata.labels }));
    await world.converge([service("web")]);
    expect(
      world.writes
        .filter(({ method }) => method === "DELETE")
        .map(({ path }) => path.split("/").at(-1)!)
        .toSorted(),
    ).toEqual(["a", "ours"]);
    expect(kindsOf(await world.get(world.owner))).toBe("Service");
  });

  scenario("what holds data or is marked is released, and can come back", async (world) => {
    const kept = [
      namespace(`${world.ns}-x`),
      claim("data"),
      crd(`${world.ns}.test`, "Thing"),
      keep(configMap("marked")),
      annotated(secret("helm"), { "helm.sh/resource-policy": "keep" }),
    ];
    await world.converge([configMap("a"), configMap("late"), ...kept]);
    await world.patch(configMap("late"), { metadata: { annotations: { "kubeplan/keep": "true" } } });
    const { notes } = await world.converge([configMap("a")]);
    expect(notes.filter(({ code }) => code === "kept")).toHaveLength(6);
    for (const object of [...kept, configMap("late")]) {
      const { metadata } = await world.get(object);
      expect([metadata.deletionTimestamp, metadata.labels?.[PART_OF], metadata.ownerReferences]).toEqual([
        undefined,
        undefined,
        undefined,
      ]);
    }
    await world.converge([configMap("a"), ...kept]);
    expect((await world.get(claim("data"))).metadata.labels[PART_OF]).toBeDefined();
  });

  scenario("data goes when asked, but not from under a wanted object", async (world) => {
    const home = keep(namespace(`${world.ns}-x`), "false");
    const inside = inNamespace(home.metadata.name, configMap("inside"));
    await world.converge([home, inside, keep(claim("data"), "false")]);
    expect(verdict(await world.reconcile([inside]))).toEqual(["blocked", `in-use ${home.metadata.name}`]);
    await world.expectGone(claim("data"));
    await world.converge([configMap("a")]);
    await world.expectGone(home);
  });

  scenario("an empty set needs allowEmpty", async (world) => {
    await world.converge([configMap("a")]);
    expect(verdict(await world.reconcile([]))).toEqual(["blocked", "empty-set app"]);
    expect(world.writes).toEqual([]);
    await world.converge({ objects: [], policy: { allowEmpty: true } });
    await world.expectGone(configMap("a"));
    expect((await world.get(world.owner)).metadata.annotations).toBeUndefined();
  });

  scenario("a spec rendered from an outdated owner writes nothing", async (world) => {
    for (const [owner, change] of [
      [world.owner, { spec: { size: 2 } }],
      [await world.create(configMap("parent")), { data: { key: "new" } }],
    ]) {
      const desired = await world.desired({ owner, objects: [secret("s")] });
      await world.patch(owner, change);
      expect(await reconcile(desired, world.backend.send)).toMatchObject({ state: "retry", writes: [] });
    }
    expect(await world.get(secret("s"))).toBeUndefined();
  });

  scenario("a CRD and its resources install, change together and go in one pass each", async (world) => {
    const group = `${world.ns}.test`;
    const definition = (properties: any) =>
      keep(crd(group, "Thing", { spec: { type: "object", properties } }), "false");
    const thing = (spec: any) => ({ apiVersion: `${group}/v1`, kind: "Thing", metadata: { name: "one" }, spec });
    await world.converge([thing({ a: 1 }), definition({ a: { type: "integer" } })]);
    await world.converge([thing({ b: 2 }), definition({ a: { type: "integer" }, b: { type: "integer" } })]);
    expect((await world.get(thing({}))).spec).toEqual({ b: 2 });
    await world.converge([configMap("a")]);
    expect(world.writes.filter(({ method }) => method === "DELETE").map(({ path }) => path.split("/").at(-1))).toEqual([
      "one",
      `things.${group}`,
    ]);
  });

  scenario("a kind that nobody serves holds only itself", async (world) => {
    const stray = { apiVersion: "nowhere.test/v1", kind: "Stray", metadata: { name: "s" } };
    const outdated = { ...deployment("old"), apiVersion: "apps/v1beta1" };
    await world.converge([deployment("old")]);
    expect(verdict(await world.reconcile([stray, outdated, configMap("a")]))).toEqual([
      "blocked",
      "unknown-kind old",
      "unknown-kind s",
    ]);
    expect([await world.get(configMap("a")), await world.get(deployment("old"))]).not.toContain(undefined);
  });
}

export function ownership(scenario: Scenario): void {
  const child = (uid?: string) =>
    configMap("child", {}, { ownerReferences: [{ apiVersion: "v1", kind: "ServiceAccount", name: "parent", uid }] });

  scenario("a reference to a sibling gets its current uid, whatever the manifest says", async (world) => {
    for (const uid of [undefined, "00000000-0000-0000-0000-000000000000"]) {
      await world.converge([child(uid), account("parent")]);
      const parent = await world.get(account("parent"));
      expect((await world.get(child())).metadata.ownerReferences).toEqual([
        { apiVersion: "v1", kind: "ServiceAccount", name: "parent", uid: parent.metadata.uid },
      ]);
      await world.delete(parent);
      await world.expectGone(child());
    }
  });

  scenario("a child that leaves its parent is not collected with it", async (world) => {
    await world.converge([child(), account("parent")]);
    const { uid } = (await world.get(child())).metadata;
    await world.converge([configMap("child", {})]);
    await world.backend.sleep(300);
    expect((await world.get(child())).metadata).toMatchObject({
      uid,
      ownerReferences: [{ kind: "App", controller: true }],
    });
  });

  scenario("a token Secret follows its account, and comes back when either is deleted", async (world) => {
    const objects = [token("a-token", "z"), account("z")];
    for (const victim of [undefined, ...objects]) {
      if (victim) await world.delete(victim);
      await world.eventually(async () => expect((await world.reconcile(objects)).state).toBe("converged"));
      const { uid } = (await world.get(account("z"))).metadata;
      await world.eventually(async () =>
        expect((await world.get(objects[0])).metadata.annotations["kubernetes.io/service-account.uid"]).toBe(uid),
      );
    }
    await world.converge(objects);
    expect(world.writes).toEqual([]);
  });

  scenario("an absent external account gives waiting, then blocked, with the rest installed", async (world) => {
    const objects = [token("t", "external"), configMap("a")];
    const created = Date.parse(world.owner.metadata.creationTimestamp);
    expect(verdict(await world.reconcile(objects, { now: created + 1000 }))).toEqual([
      "waiting",
      "reference-missing t",
    ]);
    expect(verdict(await world.reconcile(objects, { now: created + 3_600_000 }))).toEqual([
      "blocked",
      "deadline-exceeded t",
    ]);
    expect([await world.get(objects[0]), (await world.get(objects[1])).kind]).toEqual([undefined, "ConfigMap"]);
    await world.create(account("external"));
    await world.converge(objects);
  });

  scenario("a forbidden read is neither presence nor absence, but our own write is proof", async (world) => {
    const blind = (request: any) =>
      request.method === "GET" && request.path.includes("/serviceaccounts")
        ? Promise.resolve({ status: 403, body: "forbidden" })
        : world.backend.send(request);
    await world.create(account("external"));
    const outcome = await world.reconcile(
      [token("theirs", "external"), token("ours", "own"), account("own")],
      {},
      blind,
    );
    expect(verdict(outcome)).toEqual(["blocked", "forbidden app", "forbidden theirs"]);
    expect([await world.get(token("theirs", "")), (await world.get(token("ours", ""))).kind]).toEqual([
      undefined,
      "Secret",
    ]);
  });

  for (const policy of ["Background", "Foreground"]) {
    scenario(`${policy} deletion of the owner leaves nothing but what is kept`, async (world) => {
      const far = await world.addNamespace("far");
      const going = [configMap("near"), inNamespace(far, configMap("far")), clusterRole(world.ns)];
      await world.converge([...going, claim("data")]);
      await world.delete(world.owner, policy);
      await world.eventually(async () =>
        expect((await world.reconcile([...going, secret("never")])).state).toMatch(/converged|retry/),
      );
      await world.reconcile(going);
      await world.expectGone(world.owner, ...going, secret("never"));
      expect((await world.get(claim("data"))).metadata.labels?.[PART_OF]).toBeUndefined();
    });
  }

  scenario("teardown deletes only what garbage collection cannot reach, and survives every crash", async (world) => {
    for (let writes = 0, more = true; more; writes++) {
      const owner = await world.addOwner(`app-${writes}`);
      const spec = {
        owner,
        objects: [configMap(`near-${writes}`), clusterRole(`${world.ns}-a`), clusterRole(`${world.ns}-b`)],
      };
      await world.converge(spec);
      await world.delete(owner);
      more = await world.crash(spec, writes);
      expect(world.writes.filter(({ path }) => path.includes("configmaps"))).toEqual([]);
      if (more) expect((await world.reconcile(spec)).state).toBe("converged");
      await world.expectGone(owner, ...spec.objects);
    }
  });

  scenario("orphan deletion of the owner releases every member", async (world) => {
    const objects = [configMap("near"), clusterRole(world.ns)];
    await world.converge(objects);
    await world.delete(world.owner, "Orphan");
    await world.eventually(async () =>
      expect((await world.get(world.owner)).metadata.finalizers).toEqual(["kubeplan/teardown"]),
    );
    expect((await world.reconcile(objects)).state).toBe("converged");
    await world.expectGone(world.owner);
    for (const object of objects) expect((await world.get(object)).metadata.labels?.[PART_OF]).toBeUndefined();
  });

  scenario("a cluster-scoped owner needs no finalizer, and an owner without a uid is created", async (world) => {
    const owner = clusterRole(`${world.ns}-owner`);
    await world.converge({ owner, namespace: world.ns, objects: [configMap("a"), clusterRole(world.ns)] });
    const live = await world.get(owner);
    expect(live.metadata.finalizers).toBeUndefined();
    expect((await world.get(configMap("a"))).metadata.ownerReferences).toMatchObject([{ uid: live.metadata.uid }]);
  });

  scenario("another manager is refused the owner until it retires the first", async (world) => {
    await world.converge([configMap("a"), configMap("b")]);
    expect(verdict(await world.reconcile({ manager: "next", objects: [configMap("a")] }))).toEqual([
      "blocked",
      "other-manager app",
    ]);
    await world.converge({ manager: "next", retire: ["tester"], objects: [configMap("a")] });
    await world.expectGone(configMap("b"));
    for (const object of [world.owner, configMap("a")])
      expect(JSON.stringify((await world.get(object)).metadata)).not.toContain("tester");
  });
}
