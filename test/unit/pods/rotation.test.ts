// What follows a Secret restarts or runs again when its content changes, and shows nothing of it.
import { createHash } from "node:crypto";
import { call, explainOutcome, hold, maskPlan, type Live } from "kubeplan";
import { preview } from "kubeplan/run";
import { expect, it } from "vitest";
import { REFUSALS } from "../../../src/testing/faults/refusals.js";
import { annotated, configMap, crd, deployment, job, OPEN, ref, secret } from "../../support/manifests.js";
import { withPods } from "../../support/pods.js";
import { dependingOn, exported, runOnce, valuesOf } from "../../support/situations.js";

const [web, admin] = [deployment("web"), secret("admin")];
const KEY = "example.com/stamp";
const stamp = (source: any, to: any, more: object = {}) => [{ from: [ref(source)], to: ref(to), key: KEY, ...more }];
const password = (live: Live, rotate = "") => live.generated({ secret: "admin", key: "password", rotate, length: 12 });
const migrate = (parts: object = {}) => runOnce(job("migrate", { ...parts, spec: { ttlSecondsAfterFinished: 0 } }));
const createsJob = ({ writes }: any) =>
  writes.some(({ action, target }: any) => action === "create" && target.kind === "Job");

it("restarts nothing when a plain source comes back, or when the source with a short password is held", async () => {
  const { world, runFor, live } = await withPods();
  const [plain, quoting] = [configMap("plain", { a: "1" }), configMap("quoting")];
  const at = (isHeld: boolean) => ({
    objects: [web, plain],
    stamps: [{ from: [plain, quoting].map(ref), to: ref(web), key: KEY }],
    derive: (each: Live) => {
      const data = { dsn: password(each) };
      return [isHeld ? hold(ref(quoting), "not now") : { ...quoting, data }];
    },
  });
  await runFor(15, at(false));
  await world.delete(plain);
  await runFor(15, at(false));
  // A stamp that seemed to change would have the workload wait for its held source.
  const { problems } = await runFor(15, at(true));
  expect(problems).toEqual([expect.not.objectContaining({ holds: expect.anything() })]);
  await runFor(15, at(false));
  expect([live(plain).data, live(web).metadata.generation]).toEqual([{ a: "1" }, 1]);
});

it("salts the record of a Job that quotes a member's password, and runs it again only for a new password", async () => {
  const at = (value: string, ...names: string[]) => [
    ...names.map((name) => secret(name, { password: value })),
    migrate({ container: { args: [`postgres://app:${value}@db`] } }),
  ];
  const { world, pass, runFor, live } = await withPods();
  await runFor(30, at("hunter2", "login"));
  const [[, record]] = JSON.parse(live(world.owner).metadata.annotations["kubeplan/completed"]).items;
  expect(record.split(" ")).toHaveLength(3);
  for (let round = 0; round < 2; round++) expect(createsJob(await pass(at("hunter2", "another", "login")))).toBe(false);
  const forbidding = (request: any) =>
    request.path.includes("/secrets") ? Promise.resolve(REFUSALS.forbidden) : world.backend.send(request);
  expect(createsJob(await world.reconcile(at("hunter2", "login"), {}, forbidding))).toBe(false);
  expect(createsJob(await pass(at("hunter2", "login")))).toBe(false);
  expect(createsJob(await pass(at("hunter3", "login")))).toBe(true);
});

it.each([
  ["ConfigMap", configMap, "data"],
  ["Secret", secret, "stringData"],
])(
  "restarts nothing when a %s with another's key is adopted or released, and follows that key afterwards",
  async (_, make, field) => {
    const { world, cluster, runFor, pods, live } = await withPods();
    const source = annotated(make("source", { a: "1" }), { "kubeplan/keep": "true", "kubeplan/adopt": "true" });
    const lasting = runOnce(job("load"));
    const workloads = [web, migrate(), lasting];
    const at = (...sources: any[]) => ({
      objects: [...workloads, ...sources],
      stamps: workloads.flatMap((each) => stamp(source, each)),
    });
    const runs = new Set<string>();
    const noteRun = () => live(migrate()) && runs.add(live(migrate()).metadata.uid);
    await world.create(make("source", { a: "1", b: "2" }), "somebody");
    await runFor(60, at(), noteRun);
    const state = () => [pods("web").map(({ metadata }) => metadata.uid), live(lasting).metadata.uid, runs.size];
    const before = state();
    for (const spec of [at(source), at(), at(source), at()]) {
      expect([(await runFor(60, spec, noteRun)).state, state()]).toEqual(["converged", before]);
    }
    cluster.patch(live(source), { [field]: { b: "3" } }, { manager: "somebody" });
    await runFor(90, at(), noteRun);
    for (const [index, each] of state().entries()) expect(each).not.toEqual(before[index]);
  },
);

it("restarts the pods when an adoption removes a key that an installer had put in their source", async () => {
  const { world, runFor, live } = await withPods();
  const source = annotated(configMap("source", { a: "1" }), { "kubeplan/adopt": "true" });
  await world.create(configMap("source", { a: "1", b: "2" }), "helm");
  await runFor(15, { objects: [web], stamps: stamp(source, web) });
  const { template } = live(web).spec;
  await runFor(15, { objects: [web, source], stamps: stamp(source, web) });
  expect([live(source).data, live(web).spec.template]).toEqual([{ a: "1" }, expect.not.objectContaining(template)]);
});

it.each([
  ["a hash", (value: string) => createHash("md5").update(`${value}ann`).digest("hex")],
  ["an SQL literal", (value: string) => `'${value.replaceAll("'", "''")}'`],
])(
  "salts the record of a Job that has a password as %s, and only with the Secret of that password",
  async (_, formOf) => {
    const { world, pass, runFor, live } = await withPods();
    await world.create(secret("other", { key: "unrelated" }));
    const at = (readsOther: boolean) => ({
      objects: [configMap("c")],
      derive: (each: Live) => {
        if (readsOther) each.get(ref(secret("other")));
        return [migrate({ container: { args: [formOf(each.generated({ secret: "admin", key: "password" }))] } })];
      },
    });
    const recordWithNewSecret = async () => {
      if (live(admin)) await world.delete(admin);
      await world.create(secret("admin", { password: "o'hunter@22" }));
      await runFor(30, at(true));
      return live(world.owner).metadata.annotations["kubeplan/completed"];
    };
    expect(await recordWithNewSecret()).not.toBe(await recordWithNewSecret());
    expect(createsJob(await pass(at(false)))).toBe(false);
  },
);

it("runs no Job again and restarts nothing when a supplied password that looks generated is taken over", async () => {
  const { world, pass, runFor, live } = await withPods();
  const [plain, quoting] = [configMap("plain"), configMap("quoting")];
  const at = (...objects: any[]) => ({
    objects: [web, plain, ...objects],
    stamps: [{ from: [plain, quoting].map(ref), to: ref(web), key: KEY }],
    derive: (each: Live) => [
      migrate({ container: { args: [password(each)] } }),
      { ...quoting, data: { dsn: password(each) } },
    ],
  });
  await world.create(secret("admin", { password: "Xk3pQ9zLm2Vb7Rt5Yw8NcJ4h" }));
  await runFor(30, at());
  const { template } = live(web).spec;
  for (let round = 0; round < 3; round++)
    expect(createsJob(await pass(at(annotated(secret("admin", {}), { "kubeplan/adopt": "true" }))))).toBe(false);
  expect([Object.keys(live(admin).metadata.annotations), live(web).spec.template]).toEqual([
    expect.arrayContaining(["kubeplan/generated"]),
    template,
  ]);
});

it.each([true, false])(
  "restarts a kept workload that moves to another owner only if its source changes too: %s",
  async (changes) => {
    const { world, runFor, live } = await withPods();
    const [source, moving] = [
      configMap("source", { a: "1" }),
      annotated(web, { "kubeplan/keep": "true", "kubeplan/adopt": "true" }),
    ];
    await runFor(15, { objects: [moving, source], stamps: stamp(source, web) });
    const { template } = live(web).spec;
    await runFor(15, [configMap("other"), source]);
    await world.delete(world.owner, "Orphan");
    world.owner = await world.addOwner("second");
    if (changes) await world.patch(source, { data: { a: "2" } });
    expect((await runFor(15, { objects: [moving], stamps: stamp(source, web) })).state).toBe("converged");
    expect(JSON.stringify(live(web).spec.template) !== JSON.stringify(template)).toBe(changes);
  },
);

it("masks the whole of a password with a quotation mark that the server refuses as a key", async () => {
  const { world } = await withPods();
  await world.create(secret("admin", { password: 'Tr0ub"4dor&3/x y' }));
  const derive = (each: Live) => [configMap("c", { [password(each)]: "a" })];
  const reject = (request: any) => {
    const message = `ConfigMap "c" is invalid: data[Tr0ub"4dor&3/x y]: Invalid value`;
    const body = JSON.stringify({ kind: "Status", code: 422, reason: "Invalid", message });
    return request.method === "PATCH" && request.path.includes("configmaps/c")
      ? Promise.resolve({ status: 422, body })
      : world.backend.send(request);
  };
  expect((await world.reconcile({ derive }, {}, reject)).problems[0]?.cause).toContain("data[***]");
});

it("restarts nothing when a generated Secret loses its annotations, and says that it cannot tell a rotation", async () => {
  const { world, pass, runFor, live } = await withPods();
  const at = (rotate: string) => ({
    objects: [web],
    stamps: stamp(admin, web),
    derive: (each: Live) => (password(each, rotate), []),
  });
  await runFor(15, at("1"));
  await world.patch(admin, { stringData: { note: "theirs" } });
  await runFor(15, at("1"));
  const before = [live(admin).data, live(web).spec.template];
  await world.patch(admin, { metadata: { annotations: null } });
  expect((await pass(at("2"))).notes).toMatchObject([{ code: "unproven", target: { name: "admin" } }]);
  await runFor(15, at("2"));
  expect([live(admin).data, live(web).spec.template]).toEqual(before);
  expect(live(admin).metadata.annotations["kubeplan/generated"]).toBe('{"password":"2"}');
});

it("restarts nothing when a Secret with another's key stays only for its value", async () => {
  const { world, runFor, live } = await withPods();
  const spec = { objects: [web], stamps: stamp(admin, web) };
  await runFor(15, { ...spec, derive: (each: Live) => (password(each), []) });
  await world.patch(admin, { stringData: { other: "theirs" } });
  const { template } = live(web).spec;
  await runFor(15, spec);
  expect(live(web).spec.template).toEqual(template);
});

it("holds a rotation for a held workload, although another member uses the value", async () => {
  const { runFor, live } = await withPods();
  const spec = (rotate: string, isHeld: boolean) => ({
    derive: (each: Live) => [
      secret("url", { url: password(each, rotate) }),
      isHeld ? hold(ref(web), "maintenance") : web,
    ],
    stamps: stamp(admin, web),
  });
  await runFor(15, spec("a", false));
  const before = valuesOf(live(admin));
  await runFor(5, spec("b", true));
  expect(valuesOf(live(admin))).toEqual(before);
  await runFor(5, spec("b", false));
  expect(valuesOf(live(admin))).not.toEqual(before);
});

it("runs an expired Job again when the source of its resourceVersion stamp changes", async () => {
  const { pass, runFor } = await withPods();
  const spec = (mode: string) => ({
    objects: [configMap("c", { mode }), migrate()],
    stamps: stamp(configMap("c"), migrate(), { value: "resourceVersion" }),
  });
  await runFor(30, spec("a"));
  expect([createsJob(await pass(spec("a"))), createsJob(await pass(spec("b")))]).toEqual([false, true]);
});

it("does not run an expired Job again after a restore has given its Secret another uid", async () => {
  const { world, cluster, pass, runFor, live } = await withPods();
  const spec = { objects: [configMap("c"), migrate()], stamps: stamp(admin, migrate()) };
  await world.create(admin);
  await runFor(30, spec);
  const backup = [live(world.owner), live(admin)].map(exported);
  for (const each of backup) await world.delete(each);
  cluster.advance(1000);
  for (const each of backup) await world.create(each, "restorer");
  expect(createsJob(await pass(spec))).toBe(false);
  await world.patch(admin, { stringData: { password: "another" } });
  expect(createsJob(await pass(spec))).toBe(true);
});

it("salts the stamp of a ConfigMap that quotes a Secret, and masks the salt", async () => {
  const { world, runFor, live } = await withPods();
  await world.create(admin);
  const spec = (host: string) => ({
    objects: [web],
    derive: (each: Live) => [configMap("url", { url: `${valuesOf(each.get(ref(admin))).password}@${host}` })],
    stamps: stamp(configMap("url"), web),
  });
  const stampOf = () => live(web).spec.template.metadata.annotations[KEY];
  await runFor(5, spec("a"));
  const first = stampOf();
  await world.delete(configMap("url"));
  await runFor(5, spec("a"));
  expect(stampOf()).not.toBe(first);
  const { plan } = await preview(await world.desired(spec("b")), world.backend.send);
  const { uid } = live(configMap("url")).metadata;
  expect([plan, maskPlan(plan!)].map((each) => JSON.stringify(each).includes(uid))).toEqual([true, false]);
});

it("masks the uid of a Secret in a plan", async () => {
  const { world, runFor, live } = await withPods();
  await runFor(5, [admin]);
  const { plan } = await preview(await world.desired([secret("admin", { password: "another" })]), world.backend.send);
  expect([plan, maskPlan(plan!)].map((each) => JSON.stringify(each).includes(live(admin).metadata.uid))).toEqual([
    true,
    false,
  ]);
});

it("masks the value before a rotation in a member's older message", async () => {
  const { world, runFor, live } = await withPods();
  await world.define(crd("example.com", "User", { spec: OPEN, status: OPEN }));
  const user = (spec: object) => ({ apiVersion: "example.com/v1", kind: "User", metadata: { name: "u" }, spec });
  const spec = (rotate: string) => ({
    objects: [dependingOn(user({}), world.ns, web)],
    derive: (each: Live) => [user({ password: password(each, rotate) })],
  });
  await runFor(5, spec("a"));
  const old = valuesOf(live(admin)).password!;
  const conditions = [{ type: "Ready", status: "False", message: `cannot connect with ${old}` }];
  await world.patch(user({}), { status: { conditions } }, "operator", "status");
  const text = explainOutcome(await runFor(5, spec("b")));
  expect([text.includes("cannot connect with"), text.includes(old)]).toEqual([true, false]);
});

it.each([
  ["a member", "supplied"],
  ["an object of finalize", "supplied"],
  ["an object of finalize", "generated"],
])("masks in the message of %s a %s password that no manifest of it holds", async (role, origin) => {
  const { world, runFor, live } = await withPods();
  await world.define(crd("example.com", "Backup", { spec: OPEN, status: OPEN }));
  if (origin === "supplied") await world.create(secret("admin", { password: "s3cret-x" }));
  const backup = { apiVersion: "example.com/v1", kind: "Backup", metadata: { name: "b" }, spec: {} };
  const spec = {
    objects: [secret("base"), ...(role === "a member" ? [backup] : [])],
    finalize: role === "a member" ? undefined : { objects: [backup] },
    derive: (each: Live) => (each.generated({ secret: "admin", key: "password" }), []),
  };
  await runFor(5, spec);
  if (role !== "a member") await world.delete(world.owner);
  await runFor(5, spec);
  const value = valuesOf(live(admin)).password!;
  const conditions = [{ type: "Ready", status: "False", message: `cannot log in with ${value}` }];
  await world.patch(backup, { status: { conditions } }, "operator", "status");
  const text = JSON.stringify(await runFor(5, spec));
  expect([text.includes("cannot log in with ***"), text.includes(value)]).toEqual([true, false]);
});

it("remembers a supplied Secret through a pass in which derive waits for a missing object", async () => {
  const { world, pass, live } = await withPods();
  await world.create(secret("admin", { password: "s3cret-x" }));
  const objects = [secret("base")];
  const asking = { objects, derive: (each: Live) => (each.generated({ secret: "admin", key: "password" }), []) };
  await pass(asking);
  await pass({ objects, derive: (each: Live) => (each.readiness(ref(web)), []) });
  await world.delete(admin);
  expect([(await pass(asking)).problems[0]?.code, live(admin)]).toEqual(["reference-missing", undefined]);
});

it("leaves kubeplan's own words readable although a Secret that the member names contains them", async () => {
  const { pass } = await withPods();
  const login = secret("login", { user: "Certificate" });
  const spec = { secretName: "login" };
  const { problems } = await pass([
    login,
    { apiVersion: "a.test/v1", kind: "Certificate", metadata: { name: "c" }, spec },
  ]);
  expect(problems.map(({ cause }) => cause)).toEqual(["nothing defines Certificate in a.test/v1"]);
});

it.for([
  ["has no generated value yet", () => []],
  ["has one already", (each: Live) => (password(each), [])],
] as const)("keeps a key that derive asks for only after a call, in a Secret that %s", async ([, derive]) => {
  const { world, cluster, runFor, live, pods } = await withPods();
  const stamps = stamp(admin, web);
  const first =
    derive.length === 0 ? { password: "first-password", later: "second-password" } : { later: "second-password" };
  await runFor(20, { objects: [web, secret("admin", first)], stamps, derive });
  const [before, [pod]] = [valuesOf(live(admin)), pods()];
  const staged = (each: Live) => {
    const prepare = call("prepare", { input: password(each), after: [ref(admin)] });
    if (each.result(prepare)) each.generated({ secret: "admin", key: "later" });
    return [prepare];
  };
  const options = { now: cluster.now, calls: { prepare: () => true } };
  const { state } = await world.reconcile({ objects: [web], stamps, derive: staged }, options);
  cluster.advance(60_000);
  expect([state, valuesOf(live(admin)), pods()]).toEqual(["converged", before, [pod]]);
});

it("prunes no Secret while derive holds an object, since it may yet ask for its value", async () => {
  const { pass, live } = await withPods();
  await pass([web, admin]);
  await pass({ objects: [web], derive: () => [hold(ref(configMap("later")), "not yet")] });
  expect(valuesOf(live(admin))).toEqual({ password: "hunter2-hunter2" });
});

it("does not replace a Secret for a rotation that has to keep the previous value", async () => {
  const { world, cluster, live } = await withPods();
  const spec = (rotate: string) => ({
    objects: [{ ...secret("admin", {}), immutable: true }],
    policy: { recreate: true },
    derive: (each: Live) => [
      call("set", { input: [password(each, rotate), each.previous({ secret: "admin", key: "password" }) ?? null] }),
    ],
  });
  const options = { now: cluster.now, calls: { set: () => {} } };
  await world.reconcile(spec("a"), options);
  const before = live(admin);
  const { problems } = await world.reconcile(spec("b"), options);
  expect([problems.map(({ code }) => code), live(admin)]).toEqual([["immutable"], before]);
});

it("restarts nothing when a stamp loses assumeCurrent, until its source changes", async () => {
  const { runFor, pods } = await withPods();
  const uids = () => pods().map(({ metadata }) => metadata.uid);
  await runFor(20, [web, admin]);
  const before = uids();
  await runFor(5, { objects: [web, admin], stamps: stamp(admin, web, { assumeCurrent: true }) });
  await runFor(60, { objects: [web, admin], stamps: stamp(admin, web) });
  expect(uids()).toEqual(before);
  await runFor(60, { objects: [web, secret("admin", { password: "another" })], stamps: stamp(admin, web) });
  expect(uids()).not.toContain(before[0]);
});

it("lets a rollout drop a field on its way to the member that an awaited call comes after", async () => {
  const { world, cluster, live } = await withPods();
  const at = (container: object, input: number) => {
    const objects = ["a", "b", "c"].map((name) => deployment(name, { container }));
    const change = call("change", { input, after: [ref(objects[2])] });
    const derive = (each: Live) => [change, ...(each.result(change)?.value === "done" ? [configMap("after")] : [])];
    return { objects, derive, rollouts: [{ members: objects.map(ref) }] };
  };
  const inputs: unknown[] = [];
  const calls = { change: ({ input }: any) => (inputs.push(input), Promise.resolve("done")) };
  for (const spec of [at({ args: ["--old"] }, 1), at({}, 2)])
    for (let pass = 0; pass < 20; pass++) {
      await world.reconcile(spec, { now: cluster.now, waitMs: 0, calls });
      cluster.advance(15_000);
    }
  expect([inputs, live(deployment("c")).spec.template.spec.containers[0].args]).toEqual([[1, 2], undefined]);
});
