// Passwords, claims and finished work last, when a change meets an obstacle or a crash.
import fc from "fast-check";
import { expect, test } from "vitest";
import { call, hold, type Live } from "kubeplan";
import { REFUSALS } from "../../src/testing/faults/refusals.js";
import { annotated, claim, configMap, deployment, job, ref, secret, statefulSet } from "../support/manifests.js";
import { claimTemplate, withPods } from "../support/pods.js";
import { recreating, runOnce } from "../support/situations.js";
import { CHECK, crashingAfter, deleteOwner, deletions, isWrite, KEEP } from "./obstacles.js";

test("a password stays with its retained claims, however `derive` has stopped asking for it", async () => {
  const situations = fc.record({
    isDeclared: fc.boolean(),
    held: fc.constantFrom(undefined, configMap("later"), secret("admin")),
    retains: fc.constantFrom("by policy", "by keep"),
    isMarkRefused: fc.boolean(),
    hasFinalizer: fc.boolean(),
    deletion: deletions,
  });
  const property = fc.asyncProperty(
    situations,
    async ({ isDeclared, held, retains, isMarkRefused, hasFinalizer, deletion }) => {
      const setting = await withPods();
      const { world, cluster, runFor, data, live } = setting;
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
      const refusesMark = async (request: any) =>
        request.path.includes("/secrets/") && request.body?.includes("kubeplan/keep")
          ? REFUSALS.forbidden
          : cluster.send(request);
      if (isMarkRefused) await world.reconcile(next, { now: cluster.now, waitMs: 0 }, refusesMark);
      await runFor(20, next);
      await deleteOwner(setting, deletion, next);
      expect(kept()).toEqual(before);
    },
  );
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
      for (const writes of [writesBeforeCrash, Infinity]) {
        const send = crashingAfter(writes, cluster.send);
        await world.reconcile(at(edits), { now: cluster.now, sleep: cluster.advance, waitMs: 1000 }, send);
      }
    expect(pods().filter(({ metadata }) => metadata.deletionTimestamp)).toHaveLength(1);
    const outcome = await runFor(60, at(last));
    expect([data(), outcome.state, outcome.unready]).toEqual([before, "converged", []]);
  });
  await fc.assert(property, CHECK);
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
