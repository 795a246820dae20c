// A StatefulSet that is made again leaves its pods as they are.
import { plan, snapshot } from "kubeplan";
import { expect, it } from "vitest";
import { claim, configMap, secret, ref, statefulSet } from "../../support/manifests.js";
import { rightOf } from "../../support/planning.js";
import { claimTemplate, image, withPods } from "../../support/pods.js";
import { recreating } from "../../support/situations.js";
import { verdict, type World } from "../../support/world.js";

const db = (spec: object = {}, container: object = {}) =>
  recreating(statefulSet("db", { container, spec: { ...claimTemplate("1Gi"), ...spec } }));
const uids = (pods: any[]) => pods.map(({ metadata }) => metadata.uid);

it("counts the pods that were listed before an orphan deletion took their references off", async () => {
  const { world, cluster, runFor, pods, live } = await withPods();
  const at = (tag: string) => {
    const objects = ["a", "b"].map((name) => statefulSet(name, { container: image(tag) }));
    return { objects, rollouts: [{ members: objects.map(ref) }] };
  };
  const [first, second] = at("1").objects;
  await runFor(15, at("1"));
  const restarted = { metadata: { annotations: { "kubectl.kubernetes.io/restartedAt": "then" } } };
  await world.patch(first, { spec: { replicas: 3, template: restarted } });
  await runFor(120, at("1"));
  const listed = pods();
  for (const each of [first, second]) await world.delete(each, "Orphan");
  cluster.advance(1000);
  const cache = rightOf(snapshot([...cluster.list().filter(({ kind }) => kind !== "Pod"), ...listed]));
  await world.reconcile(at("2"), { snapshot: cache, now: cluster.now, waitMs: 0 });
  expect([live(first).spec, live(second)]).toMatchObject([{ replicas: 3, template: restarted }, undefined]);
});

it("keeps another tool's checksums off the owner, and takes them from the pods after a crash", async () => {
  const { world, cluster, runFor, pods, live } = await withPods();
  const checksum = "0123456789abcdef".repeat(4);
  await runFor(15, [db()]);
  const edited = structuredClone(live(db()));
  edited.spec.template.metadata.annotations = { "checksum/secret": checksum };
  edited.metadata.annotations["checksum/secret"] = checksum;
  edited.spec.template.spec.containers[0].env = [{ name: "STAKATER_LOGIN_SECRET", value: checksum }];
  cluster.update(edited, { manager: "reloader" });
  await runFor(60, [db()]);
  const [before, next] = [uids(pods()), { objects: [db({ serviceName: "other" })] }];
  await crashAfterDelete(world, next);
  // The stored form, which never changes.
  expect(live(world.owner).metadata.annotations["kubeplan/replacing"]).toContain(
    '"checksum/secret":"(as on the pods)"',
  );
  expect(JSON.stringify(live(world.owner))).not.toContain(checksum);
  await runFor(90, next);
  expect([uids(pods()), live(db()).spec.template]).toEqual([before, edited.spec.template]);
});

it("never links the replacement of a StatefulSet that somebody has marked to be kept to the owner", async () => {
  const { world, cluster, runFor, live } = await withPods();
  await runFor(15, [db()]);
  await world.patch(db(), { metadata: { annotations: { "kubeplan/keep": "true" } } });
  await runFor(15, [db()]);
  const next = { objects: [db({ serviceName: "other" })] };
  await crashAfterDelete(world, next);
  cluster.advance(1000);
  const references: unknown[] = [];
  const send = async (request: any) => {
    const reply = await cluster.send(request);
    references.push(...(live(db())?.metadata.ownerReferences ?? []));
    return reply;
  };
  for (let pass = 0; pass < 3; pass++) await world.reconcile(next, { now: cluster.now, waitMs: 0 }, send);
  expect([references, live(db()).spec.serviceName, live(db()).metadata.annotations["kubeplan/keep"]]).toEqual([
    [],
    "other",
    "true",
  ]);
});

it("reports a small claim when somebody orphans its StatefulSet, and a pass sees that go", async () => {
  const { world, cluster, runFor } = await withPods();
  const sized = (storage: string) => [statefulSet("db", { spec: claimTemplate(storage) })];
  await runFor(15, sized("1Gi"));
  await world.patch(db(), { metadata: { finalizers: ["example.com/slow"] } });
  await world.delete(db(), "Orphan");
  const sleep = (ms: number) => {
    if (cluster.get({ ...ref(db()), namespace: world.ns })?.metadata.deletionTimestamp)
      cluster.patch({ ...ref(db()), namespace: world.ns }, { metadata: { finalizers: null } });
    cluster.advance(ms);
  };
  await world.reconcile(sized("2Gi"), { now: cluster.now, sleep, waitMs: 10_000 });
  expect((await runFor(30, sized("2Gi"))).unready).toMatchObject([{ message: expect.stringContaining("disk-db-0") }]);
});

it("counts the pods that an orphan deletion has left", async () => {
  const { world, cluster, runFor, pods, data } = await withPods();
  const spec = [db({ persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" } })];
  await runFor(15, spec);
  await world.patch(db(), { spec: { replicas: 3 } }, "autoscaler", "scale");
  await runFor(30, spec);
  const before = [uids(pods()), data()];
  await world.delete(db(), "Orphan");
  cluster.advance(1000);
  await runFor(90, spec);
  expect([pods().length, uids(pods()), data()]).toEqual([3, ...before]);
});

it("keeps a restart's annotation through an orphan deletion", async () => {
  const { world, cluster, runFor, pods } = await withPods();
  const annotations = { "kubectl.kubernetes.io/restartedAt": "2026-01-01T00:00:00Z" };
  await runFor(15, [db({ replicas: 1 })]);
  await world.patch(db(), { spec: { template: { metadata: { annotations } } } }, "kubectl-rollout");
  await runFor(50, [db({ replicas: 1 })]);
  const before = uids(pods());
  await world.delete(db(), "Orphan");
  cluster.advance(1000);
  await runFor(90, [db({ replicas: 1 })]);
  expect(uids(pods())).toEqual(before);
});

it.for([0, 2])("keeps another's container in its place, with a crash after %i writes", async (writes) => {
  const { world, runFor, pods, live } = await withPods();
  await runFor(15, [db()]);
  await world.patch(db(), [
    { op: "add", path: "/spec/template/spec/containers/0", value: { name: "proxy", ...image("9") } },
  ]);
  await runFor(50, [db()]);
  const before = uids(pods());
  await world.crash([db({ serviceName: "other" })], writes);
  await runFor(60, [db({ serviceName: "other" })]);
  expect([live(db()).spec.serviceName, uids(pods())]).toEqual(["other", before]);
});

it("does not replace it while a partition keeps older pods", async () => {
  const { runFor } = await withPods();
  const canary = (partition: number, tag: string, serviceName = "db") => [
    db({ replicas: 2, serviceName, updateStrategy: { rollingUpdate: { partition } } }, image(tag)),
  ];
  await runFor(30, canary(1, "1"));
  await runFor(50, canary(1, "2"));
  expect(verdict(await runFor(5, canary(1, "2", "other")))).toEqual(["blocked", "immutable db"]);
  expect(verdict(await runFor(60, canary(0, "2", "other")))).toEqual(["converged"]);
});

const named = (name: string, set: any) => JSON.parse(JSON.stringify(set).replaceAll('"db"', `"${name}"`));

async function crashAfterDelete(world: World, spec: any): Promise<void> {
  let isDead = false;
  await world.reconcile(spec, {}, (request) => {
    if (isDead) return Promise.reject(new Error("crashed"));
    isDead = request.method === "DELETE" && !request.path.includes("dryRun");
    return world.backend.send(request);
  });
}

it("reports the pods of one that leaves the spec in the middle of its replacement, and keeps what they name", async () => {
  const { world, cluster, runFor, pods, live } = await withPods();
  const [base, settings] = [configMap("base"), configMap("settings")];
  const reading = (serviceName: string) => db({ serviceName }, { envFrom: [{ configMapRef: { name: "settings" } }] });
  await runFor(15, [base, settings, reading("db")]);
  await crashAfterDelete(world, [base, settings, reading("other")]);
  expect([verdict(await runFor(60, [base])), pods().length, live(settings)?.kind]).toEqual([
    ["waiting", "still-needed db"],
    1,
    "ConfigMap",
  ]);
  cluster.delete(pods()[0]);
  expect([verdict(await runFor(60, [base])), live(settings)]).toEqual([["converged"], undefined]);
});

it("assumes a stamp again for the pods that an orphan deletion has left", async () => {
  const { world, cluster, runFor, pods } = await withPods();
  const at = (value: string) => ({
    objects: [configMap("settings", { value }), db()],
    stamps: [{ from: [ref(configMap("settings"))], to: ref(db()), key: "checksum", assumeCurrent: true }],
  });
  await runFor(15, at("1").objects);
  const before = uids(pods());
  await runFor(15, at("1"));
  await world.delete(db(), "Orphan");
  cluster.advance(1000);
  await runFor(60, at("1"));
  expect(uids(pods())).toEqual(before);
  await runFor(60, at("2"));
  expect(uids(pods())).not.toEqual(before);
});

it.each([
  ["Background", {}, 0],
  ["Foreground", {}, 0],
  ["Orphan", {}, 1],
  ["Background", { "kubeplan/keep": "true" }, 1],
] as const)(
  "an owner's deletion (%s, %j) in the middle of a replacement leaves %i pods",
  async (policy, annotations, left) => {
    const { world, cluster, runFor, pods, live } = await withPods();
    const at = (serviceName: string) => {
      const set = db({ serviceName });
      return [{ ...set, metadata: { ...set.metadata, annotations: { ...set.metadata.annotations, ...annotations } } }];
    };
    await runFor(15, at("db"));
    await crashAfterDelete(world, at("other"));
    expect(pods()).toHaveLength(1);
    cluster.delete(world.owner, { propagationPolicy: policy });
    if (live(world.owner)) await runFor(60, at("other"));
    expect([live(world.owner), pods().length]).toEqual([undefined, left]);
  },
);

it("a rollout keeps its order when the spec changes in the middle of a replacement", async () => {
  const { world, runFor, pods } = await withPods();
  const at = (tag: string, serviceName: string) => {
    const objects = [named("replica", db({}, image(tag))), db({ serviceName }, image(tag))];
    return { objects, rollouts: [{ members: objects.map(ref) }] };
  };
  await runFor(30, at("1", "db"));
  await crashAfterDelete(world, at("1", "other"));
  const orders = new Set<string>();
  const upgraded = () => pods().filter(({ spec }) => spec.containers[0].image.endsWith("2"));
  await runFor(
    120,
    at("2", "other"),
    () =>
      void orders.add(
        upgraded()
          .map(({ metadata }): string => metadata.name)
          .toSorted()
          .join(),
      ),
  );
  expect([...orders]).toEqual(["", "replica-0", "db-0,replica-0"]);
});

it("pods restart for a source that changed just before their StatefulSet was deleted for a replacement", async () => {
  const { world, runFor, pods } = await withPods();
  const stamps = [{ from: [ref(configMap("config"))], to: ref(db()), key: "checksum", assumeCurrent: true }];
  const at = (size: string, serviceName: string) => ({
    objects: [configMap("config", { size }), db({ serviceName })],
    stamps,
  });
  await runFor(15, at("1", "db").objects);
  await runFor(15, at("1", "db"));
  const before = uids(pods());
  await crashAfterDelete(world, at("2", "other"));
  await runFor(60, at("2", "other"));
  expect([pods().length, uids(pods())]).toEqual([1, expect.not.arrayContaining(before)]);
});

it("says for as long as it lasts that a pod has its DNS name under an earlier serviceName", async () => {
  const { world, cluster, runFor, pods, live } = await withPods();
  const record = () => live(world.owner).metadata.annotations["kubeplan/survivors"];
  await runFor(15, [db()]);
  expect((await runFor(30, [db({ serviceName: "other" })])).notes).toMatchObject([
    { code: "outdated", cause: expect.stringContaining("db-0") },
  ]);
  expect(record()).toBe(`{"v":1,"items":["StatefulSet.apps/${world.ns}/db"]}`);
  cluster.delete(pods()[0]);
  expect([(await runFor(60, [db({ serviceName: "other" })])).notes, record()]).toEqual([[], undefined]);
});

it.for(["kubeplan", "somebody else"])(
  "is not ready while pods lack a new claim template, when %s has deleted the old one",
  async (by) => {
    const { world, cluster, runFor, pods } = await withPods();
    const [data] = claimTemplate("1Gi").volumeClaimTemplates;
    const next = [db({ replicas: 2, volumeClaimTemplates: [data, { ...data, metadata: { name: "log" } }] })];
    await runFor(30, [db({ replicas: 2 })]);
    if (by !== "kubeplan") await world.delete(db(), "Orphan");
    cluster.advance(1000);
    for (const [index, names] of ["db-0, db-1", "db-1"].entries()) {
      const { unready, notes } = await runFor(60, next);
      expect([unready![0]!.message, notes[0]!.code]).toEqual([
        expect.stringContaining(`mounted in ${names},`),
        "outdated",
      ]);
      cluster.delete(pods().find(({ metadata }) => metadata.name === `db-${index}`));
    }
    expect(await runFor(60, next)).toMatchObject({ state: "converged", unready: [], notes: [] });
  },
);

it("retains claims as soon as the spec does, although the update is blocked", async () => {
  const { world, cluster, runFor, data } = await withPods();
  const at = (size: string, replicas: number, whenDeleted: string) => [
    db({ ...claimTemplate(size), replicas, persistentVolumeClaimRetentionPolicy: { whenDeleted } }),
  ];
  await runFor(30, at("2Gi", 2, "Delete"));
  await runFor(30, at("2Gi", 1, "Delete"));
  const before = data();
  expect(verdict(await runFor(10, at("1Gi", 1, "Retain")))).toEqual(["blocked", "immutable db"]);
  await world.delete(world.owner, "Background");
  cluster.advance(60_000);
  expect([Object.keys(before).length, data()]).toEqual([2, before]);
});

it("restarts no pod of an orphan-deleted StatefulSet whose stamp was narrowed to some keys", async () => {
  const { world, cluster, runFor, pods } = await withPods();
  const at = (log: string, keys?: string[]) => ({
    objects: [configMap("settings", { size: "1", log }), db()],
    stamps: [{ from: [ref(configMap("settings"))], to: ref(db()), key: "checksum", keys }],
  });
  await runFor(15, at("info"));
  const before = uids(pods());
  await runFor(5, at("info", ["size"]));
  await runFor(5, at("debug", ["size"]));
  await world.delete(db(), "Orphan");
  cluster.advance(1000);
  await runFor(60, at("debug", ["size"]));
  expect(uids(pods())).toEqual(before);
});

it.for([
  ["/var/lib/postgresql", "converged"],
  ["Supplied-pw-123", "blocked"],
] as const)("keeps somebody's variable %s through a replacement, which is %s", async ([value, state]) => {
  const { world, cluster, runFor, pods, live } = await withPods();
  await world.create(secret("login", { user: "postgres", password: "Supplied-pw-123" }));
  const at = (serviceName: string) => ({
    objects: [db({ serviceName })],
    derive: (asked: any) => (asked.get(ref(secret("login"))), []),
  });
  await runFor(15, at("db"));
  const edited = structuredClone(live(db()));
  edited.spec.template.spec.containers[0].env = [{ name: "ADDED", value }];
  cluster.update(edited, { manager: "somebody" });
  await runFor(60, at("db"));
  const before = uids(pods());
  if (state === "converged") await crashAfterDelete(world, at("other"));
  expect([(await runFor(60, at("other"))).state, uids(pods())]).toEqual([state, before]);
});

it("is not ready while somebody else's partition keeps a pod on an older revision", async () => {
  const { world, runFor } = await withPods();
  const at = (tag: string) => [statefulSet("db", { container: { image: `registry.invalid/app:${tag}` } })];
  const partition = (value: number) =>
    world.patch(at("1")[0], { spec: { updateStrategy: { rollingUpdate: { partition: value } } } });
  await runFor(15, at("1"));
  await partition(1);
  expect((await runFor(60, at("2"))).unready).toMatchObject([{ message: expect.stringContaining("partition to 1") }]);
  await partition(0);
  expect((await runFor(60, at("2"))).unready).toEqual([]);
});

it("is not ready over an earlier claim that is too small, and grows it once that is allowed", async () => {
  const { world, cluster, runFor } = await withPods();
  const elastic = { metadata: { name: "elastic" }, provisioner: "example.com/disk", allowVolumeExpansion: true };
  await world.create({ apiVersion: "storage.k8s.io/v1", kind: "StorageClass", ...elastic });
  const at = (size: string) => statefulSet("db", { spec: claimTemplate(size, { storageClassName: "elastic" }) });
  await runFor(15, [at("1Gi")]);
  await world.delete(at("1Gi"));
  cluster.advance(60_000);
  expect((await runFor(30, [at("2Gi")])).unready).toMatchObject([{ message: expect.stringContaining("disk-db-0") }]);
  expect((await runFor(60, [recreating(at("2Gi"))])).unready).toEqual([]);
  expect((await world.get(claim("disk-db-0"))).status.capacity.storage).toBe("2Gi");
});

it("tells a new owner too that a pod lacks the volume of a claim template", async () => {
  const { world, cluster, runFor } = await withPods();
  const spec = [recreating(statefulSet("db", { spec: claimTemplate("1Gi") }))];
  await runFor(15, [recreating(statefulSet("db"))]);
  await runFor(30, spec);
  await world.delete(world.owner, "Orphan");
  cluster.advance(5000);
  if (cluster.get(world.owner)) await runFor(10, spec);
  world.owner = await world.addOwner("app");
  expect((await runFor(30, spec)).unready).toMatchObject([{ message: expect.stringContaining("db-0") }]);
});

it.each([
  ["what others have set", "1", "1", true],
  ["that they have to restart for a changed source", "1", "2", false],
])("a new owner learns from the pods of an unfinished replacement %s", async (_, before, after, podsStay) => {
  const { world, cluster, runFor, pods, live } = await withPods();
  const stamp = { from: [ref(configMap("config"))], to: ref(db()), key: "checksum" };
  const at = (size: string, serviceName: string, assumeCurrent: boolean) => ({
    objects: [configMap("config", { size }), db({ serviceName })],
    stamps: [{ ...stamp, assumeCurrent }],
  });
  await runFor(15, at(before, "db", true).objects);
  await world.patch(db(), { spec: { template: { metadata: { annotations: { theirs: "yes" } } } } });
  await runFor(60, at(before, "db", true));
  const [running, next] = [uids(pods()), at(after, "other", !podsStay)];
  await crashAfterDelete(world, next);
  cluster.delete(world.owner, { propagationPolicy: "Orphan" });
  await runFor(10, next);
  // The stored form, which never changes.
  expect(pods()[0].metadata.annotations).toMatchObject({
    "kubeplan/replacing": expect.stringMatching(/^{"v":1,"items":\[{"key":"StatefulSet.apps\/.*"theirs":"yes"/),
    "kubeplan/assumed": expect.stringMatching(/^{"v":1,"items":\[\["StatefulSet.apps\/[^"]+","checksum","\w*"]]}$/),
  });
  await world.addOwner("app");
  await runFor(90, next);
  expect([pods().length, uids(pods())[0] === running[0]]).toEqual([1, podsStay]);
  expect(live(db()).spec.template.metadata.annotations.theirs).toBe("yes");
});

it("a stamp with assumeCurrent restarts the pods of a released workload whose source has changed meanwhile", async () => {
  const { world, cluster, runFor, pods } = await withPods();
  const at = (size: string) => ({
    objects: [configMap("config", { size }), db()],
    stamps: [{ from: [ref(configMap("config"))], to: ref(db()), key: "checksum", assumeCurrent: true }],
    finalize: { objects: [configMap("farewell")] },
  });
  await runFor(15, at("1"));
  const before = uids(pods());
  cluster.delete(world.owner, { propagationPolicy: "Orphan" });
  await runFor(10, at("1"));
  await world.patch(configMap("config"), { data: { size: "2" } });
  await world.addOwner("app");
  await runFor(90, at("2"));
  expect([pods().length, uids(pods())]).toEqual([1, expect.not.arrayContaining(before)]);
});

it.each([
  ["begins with assumeCurrent while a key that counts changes", undefined, { m: "2", z: "1" }, false],
  ["gets keys while another key changes", {}, { m: "1", z: "2" }, true],
  ["loses a key that changes", { keys: ["m", "z"] }, { m: "1", z: "2" }, true],
])("in either order of the objects, a stamp %s", async (_, before, data, podsStay) => {
  for (const order of [
    [0, 1],
    [1, 0],
  ]) {
    const { runFor, pods } = await withPods();
    const at = (values: object, options: object | undefined) => ({
      objects: order.map((index) => [configMap("config", values), db()][index]),
      stamps: options && [{ from: [ref(configMap("config"))], to: ref(db()), key: "checksum", ...options }],
    });
    await runFor(15, at({ m: "1", z: "1" }, before));
    const [running] = uids(pods());
    await runFor(60, at(data, { keys: ["m"], assumeCurrent: before === undefined }));
    expect([pods().length, uids(pods())[0] === running]).toEqual([1, podsStay]);
  }
});

it("the items that two fragments add to a pod keep their order when a label is added, and not when one fragment reorders", async () => {
  const { runFor, live } = await withPods();
  const [{ name }] = db().spec.template.spec.containers;
  const part = (names: string[], labels?: object) => ({
    apiVersion: "apps/v1",
    kind: "StatefulSet",
    metadata: { name: "db", labels },
    spec: { template: { spec: { containers: [{ name, env: names.map((each) => ({ name: each, value: "1" })) }] } } },
  });
  const orderWith = async (second: object) => {
    await runFor(60, [db(), part(["A"]), second]);
    return live(db())
      .spec.template.spec.containers[0].env.map((each: any) => each.name)
      .join("");
  };
  expect([await orderWith(part(["B", "C"])), await orderWith(part(["B", "C"], { team: "x" }))]).toEqual(["ABC", "ABC"]);
  expect(await orderWith(part(["C", "B"]))).toBe("ACB");
});

it("shows no change for the null creationTimestamp that an older server writes into a template", async () => {
  const { world, runFor, live } = await withPods();
  await runFor(15, [db()]);
  const old = structuredClone(live(db()));
  for (const { metadata } of [old.spec.template, ...old.spec.volumeClaimTemplates]) metadata.creationTimestamp = null;
  const desired = await world.desired([db({}, image("2"))]);
  const { steps } = rightOf(plan(rightOf(snapshot([desired.owner, old])), desired));
  expect(steps.flatMap((step: any) => step.changes ?? []).map(({ path }) => path)).toEqual([
    expect.stringMatching(/\.image$/),
  ]);
});
