// What is deleted, and what is left to garbage collection, when a change meets an obstacle or a crash.
import fc from "fast-check";
import { call, hold, type Live } from "kubeplan";
import { expect, test } from "vitest";
import { REFUSALS } from "../../src/testing/faults/refusals.js";
import {
  annotated,
  claim,
  configMap,
  deployment,
  job,
  ref,
  secret,
  service,
  statefulSet,
} from "../support/manifests.js";
import { BROKEN, claimTemplate, withPods } from "../support/pods.js";
import { recreating, runOnce } from "../support/situations.js";

const CHECK = { seed: 1, numRuns: Number(process.env.KUBEPLAN_RUNS ?? 40), endOnFailure: true, unbiased: true };
const KEEP = { "kubeplan/keep": "true" };

const deletions = fc.constantFrom("Background", "Foreground");
const isWrite = ({ method, path }: any): boolean => method !== "GET" && !path.includes("dryRun");

/** Deletes the owner, and lets the reconciler and garbage collection finish. */
async function deleteOwner({ world, cluster, runFor }: any, propagationPolicy: string, spec: unknown): Promise<void> {
  cluster.delete(world.owner, { propagationPolicy });
  for (let round = 0; round < 20 && cluster.get(world.owner); round++) await runFor(10, spec);
  for (let round = 0; round < 4; round++) cluster.advance(40_000);
  expect(cluster.get(world.owner)).toBeUndefined();
}

test("a password stays with its retained claims, however `derive` has stopped asking for it", async () => {
  const situations = fc.record({
    isDeclared: fc.boolean(),
    held: fc.constantFrom(undefined, configMap("later"), secret("admin")),
    retains: fc.constantFrom("by policy", "by keep"),
    hasFinalizer: fc.boolean(),
    deletion: deletions,
  });
  const property = fc.asyncProperty(situations, async ({ isDeclared, held, retains, hasFinalizer, deletion }) => {
    const setting = await withPods();
    const { runFor, data, live } = setting;
    const set = (whenDeleted: string) =>
      statefulSet("db", { spec: { ...claimTemplate("1Gi"), persistentVolumeClaimRetentionPolicy: { whenDeleted } } });
    const others = isDeclared ? [secret("admin", { user: "ann" })] : [];
    const finalize = hasFinalizer ? { objects: [configMap("farewell")] } : undefined;
    const asking = (asked: Live) => (asked.generated({ secret: "admin", key: "password" }), []);
    await runFor(20, { objects: [set("Delete"), ...others], derive: asking, finalize });
    const kept = () => [data(), live(secret("admin"))?.data.password];
    const before = kept();
    const next = {
      objects: [retains === "by keep" ? annotated(set("Delete"), KEEP) : set("Retain"), ...others],
      derive: () => (held ? [hold(ref(held), "not yet")] : []),
      finalize,
    };
    await runFor(20, next);
    await deleteOwner(setting, deletion, next);
    expect(kept()).toEqual(before);
  });
  await fc.assert(property, CHECK);
});

test("an object that somebody marks to be kept outlives the owner, even if its release has to wait", async () => {
  const situations = fc.record({ waitsFor: fc.constantFrom("nothing", "a read", "its user"), deletion: deletions });
  const property = fc.asyncProperty(situations, async ({ waitsFor, deletion }) => {
    const setting = await withPods();
    const { world, cluster, runFor, live } = setting;
    const [settings, user] = [configMap("settings"), { envFrom: [{ configMapRef: { name: "settings" } }] }];
    await runFor(20, [settings, deployment("web", { container: user })]);
    await world.patch(settings, { metadata: { annotations: KEEP } });
    const refused = deployment("web", { spec: { selector: { matchLabels: { app: "other" } } } });
    const next = {
      objects: [waitsFor === "its user" ? refused : deployment("web")],
      derive: (asked: Live) => (waitsFor === "a read" && asked.get(ref(secret("unreadable"))), []),
    };
    const send = async (request: any) =>
      request.path.includes("/secrets") ? REFUSALS.forbidden : cluster.send(request);
    await world.reconcile(next, { now: cluster.now, waitMs: 0 }, send);
    await deleteOwner(setting, deletion, next);
    expect(live(settings)).toBeDefined();
  });
  await fc.assert(property, { ...CHECK, numRuns: CHECK.numRuns / 2 });
});

test("a kept object is never within the reach of garbage collection, wherever its replacement crashes", async () => {
  const situations = fc.record({
    mark: fc.constantFrom(KEEP, { "helm.sh/resource-policy": "keep" }),
    isMarkedByOthers: fc.boolean(),
    isStateful: fc.boolean(),
    writesBeforeCrash: fc.nat(4),
  });
  const property = fc.asyncProperty(situations, async ({ mark, isMarkedByOthers, isStateful, writesBeforeCrash }) => {
    const { world, cluster, runFor, live } = await withPods();
    const at = (text: string) => {
      const object = isStateful
        ? statefulSet("db", { spec: { serviceName: text } })
        : { ...configMap("db", { text }), immutable: true };
      return annotated(recreating(object), isMarkedByOthers ? {} : mark);
    };
    await runFor(15, [at("a")]);
    if (isMarkedByOthers) await world.patch(at("a"), { metadata: { annotations: mark } });
    await runFor(5, [at("a")]);
    const { uid } = live(at("a")).metadata;
    const references: unknown[] = [];
    for (let left of [writesBeforeCrash, Infinity, Infinity]) {
      const send = async (request: any) => {
        if (left < 0 || (isWrite(request) && --left < 0)) throw new Error("crash");
        const reply = await cluster.send(request);
        references.push(...(live(at("b"))?.metadata.ownerReferences ?? []));
        return reply;
      };
      await world.reconcile([at("b")], { now: cluster.now, sleep: cluster.advance }, send);
      cluster.advance(1000);
    }
    expect(references).toEqual([]);
    expect(live(at("b")).metadata).toMatchObject({ uid: expect.not.stringMatching(uid), annotations: mark });
  });
  await fc.assert(property, CHECK);
});

test("a claim stays if the spec wants it again while its pod still stops, whenever the StatefulSet is replaced", async () => {
  const situations = fc.record({
    reprieve: fc.constantFrom({ replicas: 2 }, { persistentVolumeClaimRetentionPolicy: { whenScaled: "Retain" } }),
    replaced: fc.constantFrom("before", "at once", "after"),
    writesBeforeCrash: fc.nat(6),
  });
  const property = fc.asyncProperty(situations, async ({ reprieve, replaced, writesBeforeCrash }) => {
    const { world, cluster, runFor, data, pods } = await withPods();
    const first = { ...claimTemplate("1Gi"), persistentVolumeClaimRetentionPolicy: { whenScaled: "Delete" } };
    const at = (edits: object) => [recreating(statefulSet("db", { spec: { ...first, replicas: 1, ...edits } }))];
    await runFor(30, at({ replicas: 2 }));
    const [before, renamed] = [data(), { serviceName: "other" }];
    await runFor(0, at({}));
    const last = { ...reprieve, ...renamed };
    for (const edits of { before: [renamed, last], "at once": [last], after: [reprieve, last] }[replaced])
      for (let left of [writesBeforeCrash, Infinity]) {
        const send = async (request: any) => {
          if (left < 0 || (isWrite(request) && --left < 0)) throw new Error("crash");
          return cluster.send(request);
        };
        await world.reconcile(at(edits), { now: cluster.now, sleep: cluster.advance, waitMs: 1000 }, send);
      }
    expect(pods().filter(({ metadata }) => metadata.deletionTimestamp)).toHaveLength(1);
    const outcome = await runFor(60, at(last));
    expect([data(), outcome.state, outcome.unready]).toEqual([before, "converged", []]);
  });
  await fc.assert(property, CHECK);
});

test("a deleted owner's server stays until an undo that needs it has succeeded", async () => {
  const situations = fc.record({ lost: fc.subarray([secret("login"), configMap("settings")]), failures: fc.nat(3) });
  const property = fc.asyncProperty(situations, async ({ lost, failures }) => {
    const { world, cluster, live } = await withPods();
    const [front, needed] = [service("front"), [secret("login"), configMap("settings")]];
    for (const each of needed) await world.create(each);
    const spec = {
      objects: [front],
      derive: () => [call("make", { after: [...needed, front].map(ref), undo: "drop" })],
    };
    const attempts: boolean[] = [];
    const drop = () =>
      attempts.push(live(front) !== undefined) > failures ? undefined : Promise.reject(new Error("reset"));
    const pass = () =>
      world.reconcile(spec, { now: cluster.now, sleep: cluster.advance, calls: { make: () => {}, drop } });
    await pass();
    for (const each of [...lost, world.owner]) await world.delete(each);
    for (let round = 0; round < 20 && cluster.get(world.owner); round++)
      await pass().then(() => cluster.advance(60_000));
    expect([attempts, live(front)]).toEqual([Array.from({ length: failures + 1 }, () => true), undefined]);
  });
  await fc.assert(property, { ...CHECK, numRuns: CHECK.numRuns / 2 });
});

test("no claim goes because a manifest has dropped `replicas`", async () => {
  const situations = fc.record({
    replicas: fc.integer({ min: 2, max: 3 }),
    ignored: fc.subarray(["before", "after"]),
    whenScaled: fc.constantFrom("Delete", "Retain"),
  });
  const property = fc.asyncProperty(situations, async ({ replicas, ignored, whenScaled }) => {
    const { runFor, data, pods } = await withPods();
    const at = (when: string, spec: object) => [
      annotated(
        statefulSet("db", {
          spec: { ...claimTemplate("1Gi"), persistentVolumeClaimRetentionPolicy: { whenScaled }, ...spec },
        }),
        ignored.includes(when) ? { "kubeplan/ignore": "spec.replicas" } : {},
      ),
    ];
    await runFor(40, at("before", { replicas }));
    const before = data();
    const { state, writes } = await runFor(80, at("after", {}));
    const staying = whenScaled === "Delete" || ignored.includes("after") ? replicas : 1;
    expect([data(), pods().length, state, writes]).toEqual([before, staying, "converged", []]);
  });
  await fc.assert(property, { ...CHECK, numRuns: CHECK.numRuns / 2 });
});

test("what a kept workload names stays with it, and nothing else does", async () => {
  const situations = fc.record({
    named: fc.subarray([configMap("settings"), secret("login")]),
    ownerIsDeleted: fc.boolean(),
    isStuck: fc.boolean(),
    writesBeforeCrash: fc.nat(4),
  });
  const property = fc.asyncProperty(situations, async ({ named, ownerIsDeleted, isStuck, writesBeforeCrash }) => {
    const { world, cluster, runFor, live } = await withPods();
    const sources = [configMap("settings"), secret("login")];
    const envFrom = named.map(({ kind, metadata }) => ({
      [kind === "Secret" ? "secretRef" : "configMapRef"]: metadata,
    }));
    const kept = (container: object) =>
      annotated(statefulSet("db", { container, spec: { replicas: 2, serviceName: "peers" } }), KEEP);
    await runFor(30, [...sources, service("peers"), kept({ envFrom })]);
    // Only its older pods name them then.
    const first = isStuck
      ? [service("peers"), kept({ image: BROKEN })]
      : [...sources, service("peers"), kept({ envFrom })];
    await runFor(5, first);
    const next = ownerIsDeleted ? first : [configMap("other")];
    if (ownerIsDeleted) cluster.delete(world.owner);
    for (let left of [writesBeforeCrash, Infinity]) {
      const send = async (request: any) => {
        if (left < 0 || (isWrite(request) && --left < 0)) throw new Error("crash");
        return cluster.send(request);
      };
      if (cluster.get(world.owner)) await world.reconcile(next, { now: cluster.now, sleep: cluster.advance }, send);
      cluster.advance(40_000);
    }
    expect([sources.filter(live), cluster.get(world.owner) === undefined]).toEqual([named, ownerIsDeleted]);
    expect(live(service("peers"))).toBeDefined();
  });
  await fc.assert(property, CHECK);
});

test("a key stays while a pod cannot start without it, and goes after that", async () => {
  const situations = fc.record({
    isSecret: fc.boolean(),
    use: fc.constantFrom("item", "subPath", "variable", "expansion"),
    isOptional: fc.boolean(),
    workload: fc.constantFrom(deployment, statefulSet),
  });
  const property = fc.asyncProperty(situations, async ({ isSecret, use, isOptional, workload }) => {
    const { runFor, live, pods } = await withPods();
    const [source, field] = isSecret ? [secret, "secret"] : [configMap, "configMap"];
    const at = (key: string) => {
      const named = { name: "settings", optional: isOptional };
      const files = isSecret ? { secretName: "settings", optional: isOptional } : named;
      const volumes = (more: object) => [{ name: "files", [field]: { ...files, ...more } }];
      const using = {
        item: { pod: { volumes: volumes({ items: [{ key, path: key }] }) } },
        subPath: {
          pod: { volumes: volumes({}) },
          container: { volumeMounts: [{ name: "files", mountPath: "/file", subPath: key }] },
        },
        variable: { container: { env: [{ name: "VALUE", valueFrom: { [`${field}KeyRef`]: { ...named, key } } }] } },
        expansion: {
          container: { envFrom: [{ prefix: "APP_", [`${field}Ref`]: named }], args: [`--value=$(APP_${key})`] },
        },
      }[use];
      return [source("settings", { [key]: "text" }), workload("web", { ...using, spec: { replicas: 2 } })];
    };
    const keys = () => Object.keys(live(source("settings")).data).toSorted();
    await runFor(30, at("before"));
    const first = await runFor(5, at("after"));
    expect(first.problems.map(({ code }) => code)).toEqual(isOptional ? [] : ["still-needed"]);
    const isUsed = () =>
      pods().some(({ metadata, spec }) => !metadata.deletionTimestamp && JSON.stringify(spec).includes("before"));
    const last = await runFor(150, at("after"), () =>
      expect(isOptional || !isUsed() || keys().includes("before")).toBe(true),
    );
    expect([keys(), last.state]).toEqual([["after"], "converged"]);
  });
  await fc.assert(property, { ...CHECK, numRuns: CHECK.numRuns / 2 });
});

test("a restart of a pod undoes no call and repeats no Job, however `derive` waits for that pod", async () => {
  const db = statefulSet("db");
  const isReady = ({ status }: any) =>
    status?.conditions?.some((each: any) => each.type === "Ready" && each.status === "True");
  const gates = fc.constantFrom(
    (asked: Live) => asked.readiness(ref(db)).state === "current",
    (asked: Live) => asked.get<any>(ref(db))?.status?.readyReplicas === 1,
    (asked: Live) =>
      asked
        .list<any>({ apiVersion: "apps/v1", kind: "StatefulSet", matchLabels: { tier: "data" } })
        .some(({ status }) => status?.availableReplicas > 0),
    (asked: Live) => asked.list({ apiVersion: "v1", kind: "Pod", matchLabels: { app: "db" } }).some(isReady),
  );
  const property = fc.asyncProperty(gates, fc.integer({ min: 1, max: 3 }), async (isOpen, restarts) => {
    const { world, cluster, pods } = await withPods();
    const migration = runOnce(job("migrate", { spec: { ttlSecondsAfterFinished: 0 } }));
    const spec = {
      objects: [{ ...db, metadata: { ...db.metadata, labels: { tier: "data" } } }],
      derive: (asked: Live) => (isOpen(asked) ? [migration, call("make", { undo: "drop" })] : []),
    };
    const done: string[] = [];
    const calls = { make: () => void done.push("make"), drop: () => void done.push("drop") };
    const settle = async () => {
      for (let round = 0; round < 12; round++) {
        const { writes } = await world.reconcile(spec, { now: cluster.now, waitMs: 0, calls });
        done.push(
          ...writes.flatMap(({ action, target }) => (action === "create" && target.kind === "Job" ? "run" : [])),
        );
        cluster.advance(5000);
      }
    };
    await settle();
    for (let count = 0; count < restarts; count++) {
      cluster.delete(pods("db")[0], { gracePeriodSeconds: 0 });
      await settle();
    }
    expect(done.toSorted()).toEqual(["make", "run"]);
  });
  await fc.assert(property, { ...CHECK, numRuns: CHECK.numRuns / 4 });
});

test("no claim is made that would outlive its password, whatever holds the Secret's update", async () => {
  const situations = fc.record({
    obstacle: fc.constantFrom("none", "refusal", "missing input"),
    isMountedByOthers: fc.boolean(),
    deletion: deletions,
  });
  const property = fc.asyncProperty(situations, async ({ obstacle, isMountedByOthers, deletion }) => {
    const setting = await withPods();
    const { world, cluster, runFor, data, live } = setting;
    const supplied = await world.create(secret("licence", { key: "given" }));
    const derive = (asked: Live) => (
      ["admin", "licence"].map((name) => asked.generated({ secret: name, key: "key" })),
      []
    );
    await runFor(15, { objects: [deployment("web")], derive });
    if (obstacle === "missing input") await world.delete(supplied);
    const volumes = [{ name: "disk", persistentVolumeClaim: { claimName: "theirs" } }];
    if (isMountedByOthers)
      await world
        .create(claim("theirs"))
        .then(() => world.patch(deployment("web"), { spec: { template: { spec: { volumes } } } }));
    const next = {
      objects: [deployment("web"), ...(isMountedByOthers ? [] : [statefulSet("db", { spec: claimTemplate("1Gi") })])],
      derive,
    };
    const isRefused = (request: any) =>
      obstacle === "refusal" && !isMountedByOthers && isWrite(request) && request.path.includes("/secrets");
    await world.reconcile(next, { now: cluster.now, waitMs: 0 }, async (request) =>
      isRefused(request) ? REFUSALS.forbidden : cluster.send(request),
    );
    cluster.advance(20_000);
    await deleteOwner(setting, deletion, next);
    const hasData = Object.keys(data()).length > 0;
    expect([hasData, live(secret("admin")) !== undefined]).toEqual(
      Array(2).fill(obstacle !== "refusal" || isMountedByOthers),
    );
  });
  await fc.assert(property, { ...CHECK, numRuns: CHECK.numRuns / 2 });
});

test("what a pod names outlasts it, however somebody has deleted its workload", async () => {
  const container = { envFrom: [{ configMapRef: { name: "settings" } }] };
  const deleted = fc.constantFrom(
    [statefulSet("db", { container }), "Orphan"] as const,
    [statefulSet("db", { container }), "Background"] as const,
    [deployment("web", { container }), "Background"] as const,
    [job("once", { container }), "Background"] as const,
  );
  const property = fc.asyncProperty(deleted, fc.nat(20), async ([workload, policy], seconds) => {
    const { world, cluster, runFor, live, pods } = await withPods({ pods: { startMs: 60_000 } });
    await runFor(5, [configMap("settings"), workload]);
    await world.delete(workload, policy);
    cluster.advance(seconds * 1000);
    const next = [configMap("other")];
    await runFor(40, next, () => expect(pods().length === 0 || live(configMap("settings")) !== undefined).toBe(true));
    for (const pod of pods()) cluster.delete(pod);
    expect([(await runFor(40, next)).state, live(configMap("settings"))]).toEqual(["converged", undefined]);
  });
  await fc.assert(property, { ...CHECK, numRuns: CHECK.numRuns / 2 });
});

test("a pass deletes nothing that it has created itself, whatever admission rewrites", async () => {
  const situations = fc.record({
    kind: fc.constantFrom(configMap, secret),
    dropped: fc.subarray(["annotations", "labels"]),
    isRandom: fc.boolean(),
  });
  const property = fc.asyncProperty(situations, async ({ kind, dropped, isRandom }) => {
    let seals = 0;
    const sealing = ({ immutable, metadata, ...rest }: any) =>
      immutable && {
        ...rest,
        immutable,
        data: { key: btoa(`seal ${isRandom ? ++seals : 0}`) },
        metadata: { ...metadata, ...Object.fromEntries(dropped.map((map) => [map, {}])) },
      };
    const { world, pass } = await withPods({ admission: [sealing] });
    await pass({ objects: [{ ...kind("x"), immutable: true }], policy: { recreate: true } });
    expect(world.writes.filter(({ method }) => method === "DELETE")).toEqual([]);
  });
  await fc.assert(property, { ...CHECK, numRuns: CHECK.numRuns / 2 });
});

test("what a running pod names is not pruned, whichever requests were refused when it left the spec", async () => {
  const situations = fc.record({
    isSecret: fc.boolean(),
    refused: fc.subarray(["/secrets", "/configmaps?", "/pods", "/replicasets"]),
    seesPodsLater: fc.boolean(),
  });
  const property = fc.asyncProperty(situations, async ({ isSecret, refused, seesPodsLater }) => {
    const { world, cluster, runFor, live, pods } = await withPods();
    const source = (isSecret ? secret : configMap)("old");
    const envFrom = [{ [isSecret ? "secretRef" : "configMapRef"]: { name: "old" } }];
    await runFor(20, [source, deployment("web", { container: { envFrom } })]);
    const [running] = pods();
    for (const paths of [refused, ...Array.from({ length: 3 }, () => (seesPodsLater ? [] : ["/pods"]))]) {
      const send = async (request: any) =>
        paths.some((each) => request.path.includes(each)) ? REFUSALS.forbidden : cluster.send(request);
      await world.reconcile(
        [deployment("web", { container: { image: BROKEN } })],
        { now: cluster.now, waitMs: 0 },
        send,
      );
      cluster.advance(5000);
    }
    expect([pods().map(({ metadata }) => metadata.uid), live(source)]).toEqual([
      expect.arrayContaining([running.metadata.uid]),
      expect.anything(),
    ]);
  });
  await fc.assert(property, CHECK);
});
