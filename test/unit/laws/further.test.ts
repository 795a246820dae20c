// What is asked for by name: presets, further laws and faults, and specs from a CRD.
import * as fc from "fast-check";
import { reconcile } from "kubeplan/run";
import { checkLaws, createCluster, fromCrd, LawError, type LawOptions, checkController } from "kubeplan/testing";
import { expect, test } from "vitest";
import { configMap, crd, deployment } from "../../support/manifests.js";

const owner = (spec: unknown) => configMap("owner", { spec: JSON.stringify(spec) });
const world = (render: (spec: any, now: string) => object, more: Partial<LawOptions<any>> = {}): LawOptions<any> => ({
  specs: fc.record({ colour: fc.constantFrom("red", "blue"), backup: fc.record({ days: fc.nat(2) }) }),
  owner,
  reconcile: (live: any, send, environment) =>
    reconcile(
      { manager: "m", owner: live, objects: [], ...render(JSON.parse(live.data.spec), environment.now()) },
      send,
      environment,
    ),
  runs: 2,
  seed: 1,
  ...more,
});
const under = (fault: any) => ({
  runs: 0,
  examples: [[{ change: { spec: { colour: "red" } }, passes: [[{ on: "write", at: 99, ...fault }]], recovers: true }]],
});

test("effective names a field that is ignored, unless it is inert", async () => {
  const options = world(({ colour }) => ({ objects: [configMap("c", { colour })] }), { laws: ["effective"] });
  await expect(checkLaws(options)).rejects.toMatchObject({
    law: "effective",
    message: expect.stringContaining("backup.days"),
  });
  expect((await checkLaws({ ...options, inert: ["backup"] })).schedules).toBe(2);
});

test("time-passes finds a certificate that is never renewed", async () => {
  const issuing = (annotations: object) => (_: unknown, now: string) => ({
    objects: [{ ...configMap("cert", { month: now.slice(0, 7) }), metadata: { name: "cert", annotations } }],
  });
  const invariants = {
    valid: (cluster: any) => cluster.get(configMap("cert")).data.month === cluster.now().slice(0, 7),
  };
  const more = { invariants, ...under({ kind: "time-passes", hours: 2400 }) };
  await expect(checkLaws(world(issuing({ "kubeplan/create-only": "true" }), more))).rejects.toThrow(
    /Broken: valid[^]*100 days pass/,
  );
  expect((await checkLaws(world(issuing({}), more))).compared).toBe(1);
});

test("a pod that fails comes back, and a Job does not", async () => {
  const template = { spec: { restartPolicy: "Never", containers: [{ name: "a", image: "a" }] } };
  const job = { apiVersion: "batch/v1", kind: "Job", metadata: { name: "once" }, spec: { template } };
  const storyOf = async (object: object, kind: string, cluster = {}): Promise<string> => {
    const invariants = { "no failure": (each: any) => !JSON.stringify(each.list()).includes("BackoffLimitExceeded") };
    const options = world(() => ({ objects: [object] }), { cluster, invariants, ...under({ kind, object: 0 }) });
    return (await checkLaws(options).catch((error) => error)).message;
  };
  expect(await storyOf(job, "job-failure", { pods: {} })).toContain("meanwhile, Job default/once fails");
  const options = world(() => ({ objects: [deployment("web")] }), under({ kind: "pod-failure", object: 0 }));
  const seen: unknown[] = [];
  const watcher = {
    name: "watcher",
    watches: ({ after }: any) => (after?.kind === "Deployment" && seen.push(after.status?.readyReplicas), false),
    react: () => {},
  };
  expect((await checkLaws({ ...options, cluster: { controllers: [watcher] } })).compared).toBe(1);
  expect(seen.slice(-3)).toEqual([1, undefined, 1]);
});

test("essential lets untidy habits pass, and the default laws do not", async () => {
  const untidy: LawOptions<any>["reconcile"] = async ({ data, metadata: { uid } }: any, send) => {
    const ownerReferences = [{ apiVersion: "v1", kind: "ConfigMap", name: "owner", uid }];
    const body = JSON.stringify({ ...configMap("copy", data), metadata: { name: "copy", ownerReferences } });
    for (const manager of ["one", "two"]) {
      const path = `/api/v1/namespaces/default/configmaps/copy?force=true&fieldManager=${manager}`;
      const { status } = await send({
        method: "PATCH",
        path,
        headers: { "content-type": "application/apply-patch+yaml" },
        body,
      });
      if (status >= 300) throw new Error("refused");
    }
  };
  const options = world(() => ({}), { reconcile: untidy, runs: 10 });
  await expect(checkLaws(options)).rejects.toBeInstanceOf(LawError);
  expect((await checkLaws({ ...options, preset: "essential" })).compared).toBeGreaterThan(0);
});

test("what is not modelled is the harness's limit, and not the reconciler's bug", async () => {
  const asking =
    (minds: boolean): LawOptions<any>["reconcile"] =>
    async (_, send) => {
      const { status } = await send({ method: "GET", path: "/api/v1/namespaces/default/pods/a/log", headers: {} });
      if (minds) throw new Error(`got ${status}`);
    };
  const error = await checkLaws(world(() => ({}), { reconcile: asking(true) })).catch((thrown) => thrown);
  expect(error).not.toBeInstanceOf(LawError);
  expect(error.message).toMatch(/limit of the harness[^]*log subresource/);
  expect((await checkLaws(world(() => ({}), { reconcile: asking(false) }))).unmodelled).toHaveLength(1);
});

test.for<[object, RegExp]>([
  [{ laws: ["wakes"] }, /wakes needs `checkController`/],
  [{ faults: ["watch-drop"] }, /watch-drop needs `checkController`/],
  [{ preset: "all" }, /no preset "all"/],
])("%j is refused", async ([more, message]) => {
  await expect(checkLaws(world(() => ({}), more))).rejects.toThrow(message);
});

test("specs from a CRD are accepted one after another, and overlap", () => {
  const text = { type: "string" };
  const properties = {
    replicas: { type: "integer", minimum: 3, maximum: 4 },
    mode: { ...text, enum: ["x", "y"] },
    code: { ...text, pattern: "^[A-Z]{3}-\\d$" },
    zone: { ...text, "x-kubernetes-validations": [{ rule: "self == oldSelf" }] },
    storage: { "x-kubernetes-int-or-string": true },
    labels: { type: "object", additionalProperties: text },
    users: {
      type: "array",
      minItems: 1,
      "x-kubernetes-list-type": "map",
      "x-kubernetes-list-map-keys": ["name"],
      items: { type: "object", properties: { name: text, admin: { type: "boolean" } } },
    },
  };
  const definition = crd("example.test", "Thing", { spec: { type: "object", required: ["replicas"], properties } });
  const { specs, owner: ownerOf, objects } = fromCrd(definition, { "users[].name": fc.constantFrom("ann", "bob") });
  const [cluster, samples] = [createCluster({ objects }), fc.sample(specs, { numRuns: 100, seed: 1 })];
  for (const spec of samples) {
    cluster.delete(ownerOf(spec));
    cluster.create(ownerOf(spec));
  }
  const valuesOf = (key: string) => new Set(samples.map((spec) => spec[key]));
  expect([valuesOf("replicas"), valuesOf("storage"), valuesOf("zone").size]).toEqual([
    new Set([3, 4]),
    new Set([undefined, "1Gi", "2Gi"]),
    1,
  ]);
  expect(() => fromCrd(definition, { nothing: fc.nat() })).toThrow("no field nothing");
});

/** A controller that polls its owner, and applies what `make` returns if that is not there. */
const polling = (make: () => any) =>
  checkController({
    specs: fc.constantFrom("a", "b"),
    owner,
    faults: ["crash"],
    restMs: 5000,
    runs: 3,
    seed: 1,
    start: ({ send, clock }) => {
      const poll = async (): Promise<void> => {
        const [object, path] = [make(), "/api/v1/namespaces/default/secrets"];
        const { status } = await send({ method: "GET", path: `${path}/${object?.metadata.name}`, headers: {} });
        if (object && status === 404) await send({ method: "POST", path, headers: {}, body: JSON.stringify(object) });
        clock.after(1000, () => void poll());
      };
      void poll();
    },
  });

test("a controller that does nothing, or is always refused, does not pass", async () => {
  await expect(polling(() => undefined)).rejects.toThrow("changed nothing for any spec");
  let calls = 0;
  const names = () => ({ metadata: { name: calls++ === 0 ? "fine" : "Not_A_Name" } });
  await expect(polling(names)).rejects.toThrow(/keeps sending POST default\/secrets -> 422/);
});

test("a password that is generated once is no difference from a fresh install", async () => {
  let count = 0;
  const { compared } = await polling(() => ({
    metadata: { name: "admin" },
    stringData: { password: `secret-${count++}` },
  }));
  expect(compared).toBeGreaterThan(0);
});
