// An object that is to be kept stays, with what its pods name.
import fc from "fast-check";
import { expect, test } from "vitest";
import { type Live } from "kubeplan";
import { REFUSALS } from "../../src/testing/faults/refusals.js";
import { annotated, configMap, deployment, job, ref, secret, service, statefulSet } from "../support/manifests.js";
import { BROKEN, withPods } from "../support/pods.js";
import { dependingOn, recreating, runOnce } from "../support/situations.js";
import { CHECK, crashingAfter, deleteOwner, deletions, KEEP } from "./obstacles.js";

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
    for (const writes of [writesBeforeCrash, Infinity, Infinity]) {
      const send = crashingAfter(writes, async (request) => {
        const reply = await cluster.send(request);
        references.push(...(live(at("b"))?.metadata.ownerReferences ?? []));
        return reply;
      });
      await world.reconcile([at("b")], { now: cluster.now, sleep: cluster.advance }, send);
      cluster.advance(1000);
    }
    expect(references).toEqual([]);
    expect(live(at("b")).metadata).toMatchObject({ uid: expect.not.stringMatching(uid), annotations: mark });
  });
  await fc.assert(property, CHECK);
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
    for (const writes of [writesBeforeCrash, Infinity]) {
      const send = crashingAfter(writes, cluster.send);
      if (cluster.get(world.owner)) await world.reconcile(next, { now: cluster.now, sleep: cluster.advance }, send);
      cluster.advance(40_000);
    }
    expect([sources.filter(live), cluster.get(world.owner) === undefined]).toEqual([named, ownerIsDeleted]);
    expect(live(service("peers"))).toBeDefined();
  });
  await fc.assert(property, CHECK);
});

test("a member stays once a pass has seen its mark, even if its update waits and the last render is empty", async () => {
  const situations = fc.record({
    kind: fc.constantFrom(statefulSet, configMap),
    deletion: deletions,
    hasFinalizer: fc.boolean(),
  });
  const property = fc.asyncProperty(situations, async ({ kind, deletion, hasFinalizer }) => {
    const setting = await withPods();
    const { world, runFor, live } = setting;
    const at = (container: object, marks: Record<string, string>) => [
      runOnce(job("migrate", { container })),
      hasFinalizer ? dependingOn(job("migrate"), world.ns, annotated(kind("db"), marks)) : annotated(kind("db"), marks),
    ];
    await runFor(30, at({}, {}));
    await runFor(10, at({ image: BROKEN }, KEEP));
    await deleteOwner(setting, deletion, []);
    expect(live(kind("db"))).toBeDefined();
  });
  await fc.assert(property, { ...CHECK, numRuns: CHECK.numRuns / 4 });
});
