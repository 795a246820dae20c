// A StatefulSet's claims keep their data when it is replaced or pruned.
import { hold, type Live } from "kubeplan";
import { expect, it } from "vitest";
import { annotated, claim, configMap, ref, secret, statefulSet } from "../../support/manifests.js";
import { BROKEN, claimTemplate, withPods } from "../../support/pods.js";
import { recreating } from "../../support/situations.js";

const base = configMap("base");
const EXPANDABLE = {
  apiVersion: "storage.k8s.io/v1",
  kind: "StorageClass",
  metadata: { name: "elastic" },
  provisioner: "disk.test",
  allowVolumeExpansion: true,
};

function db(whenDeleted: string, spec: object): any {
  const policy = { persistentVolumeClaimRetentionPolicy: { whenDeleted } };
  return recreating(statefulSet("db", { spec: { ...claimTemplate("1Gi"), ...policy, ...spec } }));
}

it("keeps the claims above an unready pod when a StatefulSet is pruned right after a change to Retain", async () => {
  const { cluster, pass, runFor, pods, data } = await withPods();
  const spec = { replicas: 3, ordinals: { start: 5 } };
  await runFor(40, [base, db("Delete", spec)]);
  const before = data();
  cluster.patch(pods()[0], { status: { conditions: [{ type: "Ready", status: "False" }] } }, { subresource: "status" });
  await pass([base, db("Retain", spec)]);
  await runFor(120, [base]);
  expect([Object.keys(before).length, pods(), data()]).toEqual([3, [], before]);
});

it("keeps the claims of removed replicas when the owner goes after a change to Retain", async () => {
  const { world, cluster, runFor, pods, data } = await withPods();
  await runFor(40, [db("Delete", { replicas: 3 })]);
  const before = data();
  await runFor(70, [db("Delete", { replicas: 0, minReadySeconds: 1 })]);
  await runFor(100, [db("Retain", { replicas: 0, minReadySeconds: 1 })]);
  await world.delete(world.owner);
  await runFor(10, []);
  cluster.advance(120_000);
  expect([Object.keys(before).length, pods(), data()]).toEqual([3, [], before]);
});

it("keeps scaled replicas, their pods and their data when a StatefulSet gets another serviceName", async () => {
  const { world, runFor, pods, data } = await withPods();
  const policy = { persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete", whenDeleted: "Delete" } };
  await runFor(20, [db("", policy)]);
  await world.patch(db("", {}), { spec: { replicas: 3 } }, "autoscaler", "scale");
  await runFor(40, [db("", policy)]);
  const state = () => [data(), pods().map(({ metadata }) => metadata.uid)];
  const before = state();
  await runFor(90, [db("", { ...policy, serviceName: "peers" })]);
  expect([state(), pods().length]).toEqual([before, 3]);
});

it("reports a template's expansion that fails on every pass, and takes it back to a size that fits", async () => {
  const expansion = (claim: any) => (claim.spec.resources.requests.storage === "9Ti" ? "fails" : "succeeds");
  const { runFor, data } = await withPods({ objects: [EXPANDABLE], pods: { expansion } });
  const sized = (storage: string) => [db("Retain", claimTemplate(storage, { storageClassName: "elastic" }))];
  await runFor(20, sized("1Gi"));
  const before = data();
  for (let round = 0; round < 2; round++)
    expect((await runFor(30, sized("9Ti"))).unready).toMatchObject([
      { state: "failed", message: expect.stringContaining("disk-db-0") },
    ]);
  expect([await runFor(40, sized("2Gi")), data()]).toMatchObject([{ state: "converged", unready: [] }, before]);
});

it("reports the failed expansion of a kept StatefulSet to the next owner", async () => {
  const { world, runFor } = await withPods({ objects: [EXPANDABLE], pods: { expansion: () => "fails" } });
  const sized = (storage: string) => [
    annotated(db("Retain", claimTemplate(storage, { storageClassName: "elastic" })), { "kubeplan/keep": "true" }),
  ];
  await runFor(20, sized("1Gi"));
  await runFor(30, sized("9Ti"));
  await world.delete(world.owner);
  await runFor(10, sized("9Ti"));
  world.owner = await world.addOwner("app");
  expect((await runFor(30, sized("9Ti"))).unready).toMatchObject([{ state: "failed" }]);
});

it("keeps the claim of a pod that never started when a new selector and Retain come one after the other", async () => {
  const { pass, runFor, data } = await withPods();
  const { template } = statefulSet("db", { container: { image: BROKEN } }).spec;
  await runFor(20, [db("Delete", { template })]);
  const before = data();
  await pass([db("Retain", { template })]);
  const { selector, template: other } = statefulSet("other").spec;
  const { unready } = await runFor(90, [db("Retain", { selector, template: other })]);
  expect([unready, Object.keys(before), data()]).toEqual([[], ["disk-db-0"], before]);
});

it("is not ready while a pod still uses a small claim that somebody has deleted", async () => {
  const { world, cluster, runFor, pods } = await withPods({ objects: [EXPANDABLE] });
  const sized = (storage: string) => [db("Retain", claimTemplate(storage, { storageClassName: "elastic" }))];
  await runFor(20, sized("1Gi"));
  await world.delete(claim("disk-db-0"));
  for (let round = 0; round < 2; round++)
    expect((await runFor(30, sized("2Gi"))).unready).toMatchObject([{ message: expect.stringContaining("disk-db-0") }]);
  cluster.delete(pods()[0]);
  expect(await runFor(90, sized("2Gi"))).toMatchObject({ state: "converged", unready: [] });
});

it.each([
  ["adopted from kubectl", "kubectl-client-side-apply", { policy: { adopt: true } }],
  ["adopted from Helm", "helm", { policy: { adopt: true } }],
  ["taken from a retired manager", "earlier", { retire: ["earlier"] }],
])("keeps the replicas that the manifest leaves out, in a StatefulSet that is %s", async (_, manager, options) => {
  const { world, cluster, runFor, pods, data } = await withPods();
  const policy = { persistentVolumeClaimRetentionPolicy: { whenScaled: "Retain" } };
  await world.create(db("", { ...policy, replicas: 3 }), manager);
  cluster.advance(60_000);
  const before = data();
  const { state } = await runFor(90, { objects: [db("", policy)], ...options });
  expect([state, pods().length, data()]).toEqual(["converged", 3, before]);
});

it("keeps a held StatefulSet whose manifest has come to ask for that, when the owner is deleted", async () => {
  const { world, cluster, runFor, pods, data } = await withPods();
  await runFor(20, [db("Delete", {})]);
  const before = [data(), pods().map(({ metadata }) => metadata.uid)];
  const kept = annotated(db("Delete", {}), { "kubeplan/keep": "true" });
  const spec = { objects: [kept], derive: () => [hold(ref(kept), "it is not its turn")] };
  await runFor(10, spec);
  await world.delete(world.owner);
  if (cluster.get(world.owner)) await runFor(10, spec);
  cluster.advance(120_000);
  expect([cluster.get(world.owner), data(), pods().map(({ metadata }) => metadata.uid)]).toEqual([
    undefined,
    ...before,
  ]);
});

it.each(["utf8", "hex"] as const)(
  "does not replace a StatefulSet whose pods have somebody else's annotation with a password in %s",
  async (encoding) => {
    const { world, runFor, live } = await withPods();
    const derive = (asked: Live) => (asked.generated({ secret: "admin", key: "password" }), []);
    await runFor(20, { objects: [db("Retain", {})], derive });
    const password = Buffer.from(live(secret("admin")).data.password, "base64").toString(encoding);
    await world.patch(db("", {}), { spec: { template: { metadata: { annotations: { login: password } } } } });
    const { uid } = live(db("", {})).metadata;
    const { problems } = await runFor(90, { objects: [db("Retain", { serviceName: "peers" })], derive });
    expect([problems, live(db("", {})).metadata.uid]).toMatchObject([
      [{ cause: expect.stringContaining("annotations") }],
      uid,
    ]);
  },
);

it.each([
  ["PGPASSWORD", "hunter2", "blocked"],
  ["DSN", "postgres://ann:hunter2@db", "blocked"],
  ["LOGIN", "the password before the rotation", "blocked"],
  ["PGPASSWORD", "$(FROM_SECRET)", "converged"],
  ["TOKEN", "/var/run/token", "converged"],
  ["DSN", "postgres://ann@db:5432", "converged"],
])("ends a replacement of pods with somebody else's %s=%s as %s", async (name, text, state) => {
  const { world, cluster, runFor, live } = await withPods();
  const at = (rotate: string) => ({
    objects: [db("Retain", { serviceName: rotate })],
    derive: (asked: Live) => (asked.generated({ secret: "admin", key: "password", rotate }), []),
  });
  await runFor(20, at("a"));
  const value = name === "LOGIN" ? atob(live(secret("admin")).data.password) : text;
  const edited = structuredClone(live(db("", {})));
  edited.spec.template.spec.containers[0].env = [{ name, value }];
  cluster.update(edited, { manager: "kubectl-set" });
  await runFor(60, { ...at("b"), objects: at("a").objects });
  const outcome = await runFor(90, at("b"));
  const isNamed = outcome.problems.some(({ cause }: any) => cause.endsWith(`the password in ${name}`));
  expect([outcome.state, isNamed]).toEqual([state, state === "blocked"]);
  expect(JSON.stringify([outcome, live(world.owner)])).not.toContain(value);
});

it("never says Ready for an adopted StatefulSet before its small claim has grown", async () => {
  const { world, cluster, live } = await withPods({ objects: [EXPANDABLE], pods: { expansion: () => "fails" } });
  const set = db("Retain", claimTemplate("2Gi", { storageClassName: "elastic" }));
  const small = { storageClassName: "elastic", resources: { requests: { storage: "1Gi" } } };
  await world.create(claim("disk-db-0", { labels: set.spec.selector.matchLabels }, small));
  await world.create(set, "helm");
  cluster.advance(60_000);
  const said = new Set<string>();
  const send = async (request: any) => {
    const reply = await cluster.send(request);
    for (const { type, status } of live(world.owner).status?.conditions ?? []) if (type === "Ready") said.add(status);
    return reply;
  };
  const spec = { objects: [set], policy: { adopt: true }, standardConditions: true };
  for (let pass = 0; pass < 3; pass++) await world.reconcile(spec, { now: cluster.now, waitMs: 0 }, send);
  expect([[...said], live(claim("disk-db-0")).spec.resources.requests.storage]).toEqual([["False"], "2Gi"]);
});

it.each(["a member", "a source"])("copies no password to the owner from a Secret that is only %s", async (role) => {
  const { world, runFor, live } = await withPods();
  const login = secret("login", { password: "hunter2-x", host: "db.example.com" });
  if (role === "a source") await world.create(login);
  const at = (serviceName: string) => ({
    objects: [db("Retain", { serviceName }), ...(role === "a member" ? [login] : [])],
    stamps: role === "a source" ? [{ from: [ref(login)], to: ref(db("", {})), key: "login" }] : [],
  });
  const stateWith = async (theirs: string, serviceName: string) => {
    await world.patch(db("", {}), { spec: { template: { metadata: { annotations: { theirs } } } } });
    const { state } = await runFor(90, at(serviceName));
    return [state, live(db("", {})).spec.serviceName];
  };
  await runFor(20, at("a"));
  expect(await stateWith("db.example.com", "b")).toEqual(["converged", "b"]);
  expect(await stateWith("hunter2-x", "c")).toEqual(["blocked", "b"]);
});

it.each([
  ["grows", "true", "2Gi", 0],
  ["reports", "false", "1Gi", 1],
])("%s a small claim that somebody has made for a further replica", async (_, recreate, size, unready) => {
  const { world, runFor, live } = await withPods({ objects: [EXPANDABLE] });
  const at = (replicas: number) => [
    annotated(db("Retain", { replicas, ...claimTemplate("2Gi", { storageClassName: "elastic" }) }), {
      "kubeplan/recreate": recreate,
    }),
  ];
  await runFor(20, at(1));
  const restored = claim("disk-db-1", {}, { storageClassName: "elastic", resources: { requests: { storage: "1Gi" } } });
  await world.create(restored);
  const outcome = await runFor(60, at(2));
  expect([live(restored).status.capacity.storage, outcome.unready?.length]).toEqual([size, unready]);
});
