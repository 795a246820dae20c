// Nothing is deleted while a pod or an undo needs it, or in the pass that has created it.
import fc from "fast-check";
import { expect, test } from "vitest";
import { call } from "kubeplan";
import { REFUSALS } from "../../src/testing/faults/refusals.js";
import { configMap, deployment, job, ref, secret, service, statefulSet } from "../support/manifests.js";
import { BROKEN, withPods } from "../support/pods.js";
import { CHECK, isWrite } from "./obstacles.js";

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

test("a key stays for a pod that no wanted workload counts", async () => {
  const container = { env: [{ name: "VALUE", valueFrom: { configMapKeyRef: { name: "settings", key: "old" } } }] };
  const changes = fc.constantFrom(
    [
      statefulSet("db", { container }),
      [statefulSet("db", { container: { image: BROKEN }, spec: { serviceName: "other" } })],
    ] as const,
    [job("once", { container }), []] as const,
    [deployment("web", { container }), []] as const,
  );
  const property = fc.asyncProperty(changes, fc.nat(4), async ([workload, next], rounds) => {
    const { runFor, live, pods } = await withPods({ pods: { startMs: 60_000 } });
    await runFor(5 * rounds, [configMap("settings", { old: "text" }), workload]);
    const isNamed = () => JSON.stringify(pods()).includes('"old"');
    const spec = { objects: [configMap("settings", { next: "text" }), ...next], policy: { recreate: true } };
    await runFor(60, spec, () => expect(!isNamed() || "old" in live(configMap("settings")).data).toBe(true));
    expect("old" in live(configMap("settings")).data).toBe(isNamed());
  });
  await fc.assert(property, { ...CHECK, numRuns: CHECK.numRuns / 4 });
});

test("what a CronJob's earlier Job names stays, also without the right to list pods", async () => {
  const situations = fc.record({
    seconds: fc.integer({ min: 5, max: 130 }),
    seesPods: fc.boolean(),
    lags: fc.boolean(),
  });
  const property = fc.asyncProperty(situations, async ({ seconds, seesPods, lags }) => {
    const { world, cluster, runFor, live, pods } = await withPods({ pods: { startMs: 100_000 } });
    const at = (name: string) => {
      const template = job("", { container: { envFrom: [{ configMapRef: { name } }] } });
      const spec = { schedule: "* * * * *", jobTemplate: { spec: template.spec } };
      return [configMap(name), { apiVersion: "batch/v1", kind: "CronJob", metadata: { name: "report" }, spec }];
    };
    await runFor(seconds, at("old"));
    let isFirstUpdate = lags;
    const send = async (request: any) => {
      // A Job may start between the plan and the update.
      if (isFirstUpdate && isWrite(request) && request.path.includes("/cronjobs")) {
        cluster.advance(60_000);
        isFirstUpdate = false;
      }
      return !seesPods && request.path.includes("/pods") ? REFUSALS.forbidden : cluster.send(request);
    };
    for (let round = 0; round < 10; round++) {
      await world.reconcile(at("new"), { now: cluster.now, waitMs: 0 }, send);
      expect(live(configMap("old")) !== undefined || !JSON.stringify(pods()).includes('"old"')).toBe(true);
      cluster.advance(20_000);
    }
    expect(live(configMap("old"))).toBeUndefined();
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
