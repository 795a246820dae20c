// What a plan and a preview say about running pods. test/property/restarts.long.test.ts checks the common kinds against pods.
import { call, explain, explainPreview, type OwnerPreview } from "kubeplan";
import { preview, run } from "kubeplan/run";
import { converge, createCluster } from "kubeplan/testing";
import { expect, it } from "vitest";
import { configMap, deployment, job, secret, service, statefulSet } from "../../support/manifests.js";
import { image, withPods } from "../../support/pods.js";

const pod = (tag: string) => ({
  apiVersion: "v1",
  kind: "Pod",
  metadata: { name: "p" },
  spec: { containers: [{ name: "main", ...image(tag) }] },
});
const KEEP = configMap("keep");

async function planAfter(first: any, second: any, ms = 15_000) {
  const { world, cluster, pass } = await withPods({
    pods: { fate: (each) => (each.metadata.name.startsWith("long") ? "stalls" : "succeeds") },
  });
  await pass(first);
  cluster.advance(ms);
  return (await preview(await world.desired(second), cluster.send)).plan!;
}

it.each([
  ["a Pod's image", [pod("1")], [pod("2")], ["restart spec.containers[name=main].image"]],
  ["a suspended Job", [job("long")], [job("long", { spec: { suspend: true } })], ["remove spec.suspend"]],
  ["a Job that runs, and is dropped", [job("long")], [KEEP], ["remove "]],
  ["a Job that has ended, and is dropped", [job("short")], [KEEP], []],
  [
    "later ordinals",
    [statefulSet("s")],
    [statefulSet("s", { spec: { ordinals: { start: 1 } } })],
    ["remove spec.ordinals.start"],
  ],
  ["a new workload", [KEEP], [deployment("web")], []],
])("tells what becomes of the pods with %s", async (_, first, second, expected) => {
  const { steps } = await planAfter(first, second);
  expect(steps.flatMap(({ restarts }) => (restarts ? `${restarts.effect} ${restarts.fields.join()}` : []))).toEqual(
    expected,
  );
});

const two = (spec: any = {}, tag = "1") =>
  statefulSet("db", { container: { ...image(tag), args: ["-v"] }, spec: { replicas: 2, ...spec } });

it.each([
  ["the same template", two(), []],
  ["another image", two({}, "2"), ["restart spec.template.spec.containers[name=main].image"]],
  [
    "a field less",
    statefulSet("db", { container: image("1"), spec: { replicas: 2 } }),
    ["restart spec.template.spec.containers[name=main].args"],
  ],
  ["OnDelete", two({ updateStrategy: { type: "OnDelete" } }, "2"), []],
  ["a partition above them", two({ updateStrategy: { rollingUpdate: { partition: 2 } } }, "2"), []],
  ["fewer replicas", two({ replicas: 1 }), ["remove spec.replicas"]],
  ["later ordinals", two({ ordinals: { start: 1 } }), ["remove spec.ordinals.start"]],
])("tells what becomes of orphaned pods under a new StatefulSet with %s", async (_, set, expected) => {
  const { world, cluster, pods } = await withPods();
  await world.create(two());
  cluster.advance(60_000);
  await world.delete(two(), "Orphan");
  cluster.advance(5000);
  const before = pods().map(({ metadata }) => metadata.uid);
  const plan = (await preview(await world.desired([set]), cluster.send)).plan!;
  expect(
    plan.steps.flatMap(({ restarts }) => (restarts ? `${restarts.effect} ${restarts.fields.join()}` : [])),
  ).toEqual(expected);
  await run(plan, cluster.send);
  cluster.advance(400_000);
  const kept = pods().filter(({ metadata }) => before.includes(metadata.uid));
  expect([before.length, kept.length < 2]).toEqual([2, expected.length > 0]);
});

it("shows restarts in a section of their own, and in the summary", async () => {
  const next = statefulSet("db", { pod: { securityContext: { fsGroup: 26 } } });
  expect(explain(await planAfter([statefulSet("db")], [next]))).toMatch(
    /\nRunning pods\n\n {2}↻ StatefulSet \w+\/db restarts, because spec.template.spec.securityContext.fsGroup changes\n\nPlan: .*, pods of 1 workload to stop\.$/,
  );
});

it("names no field whose key has come from a Secret", async () => {
  const naming = (key: string) => ({
    derive: (live: any) => [
      deployment("web", {
        pod: { nodeSelector: { zone: "a", [live.generated({ secret: "s", key, alphabet: "xyz" })]: "on" } },
      }),
    ],
  });
  const fields = (await planAfter(naming("one"), naming("two"))).steps.flatMap(
    ({ restarts }) => restarts?.fields ?? [],
  );
  expect(fields.join()).toContain("spec.template.spec.nodeSelector");
  expect(fields.join()).not.toMatch(/[xyz]{8}/);
});

it("groups a preview, with deletes and blocked owners first", async () => {
  const cluster = createCluster();
  const owners: OwnerPreview[] = [];
  for (const name of "abcdefghij") {
    const [owner] = await converge(
      configMap(name),
      (live) => ({ manager: "m", owner: live, objects: [statefulSet(name), service(name)] }),
      { cluster },
    );
    const next = [statefulSet(name, { container: image("2") }), service(name), secret(name)];
    const objects =
      {
        h: [statefulSet(name)],
        i: [statefulSet(name, { spec: { serviceName: "x" } }), service(name)],
        j: [statefulSet(name), service(name)],
      }[name] ?? next;
    const { plan, ...outcome } = await preview({ manager: "m", owner: owner!, objects }, cluster.send);
    owners.push({ owner: owner!, outcome, plan });
  }
  expect(explainPreview({ owners })).toMatchInlineSnapshot(`
    "Deletes

      1 owner: Service is deleted
        ConfigMap default/h
        Service default/h: it left the spec

    Blocked

      1 owner: StatefulSet [immutable]
        ConfigMap default/i
        StatefulSet default/i: spec.serviceName cannot change once it exists

    Restarts

      7 owners: StatefulSet restarts, because spec.template.spec.containers[name=main].image changes
        ConfigMap default/a, ConfigMap default/b, ConfigMap default/c, ConfigMap default/d, ConfigMap default/e and 2 more

    Other changes

      7 owners: Secret is created
        ConfigMap default/a, ConfigMap default/b, ConfigMap default/c, ConfigMap default/d, ConfigMap default/e and 2 more

    10 owners: 1 with deletes, 1 blocked, 7 with restarts, 1 unchanged."
  `);
});

it("lists a call by its name alone, and an undo as a delete", async () => {
  const cluster = createCluster();
  const adding = (id: string) => (owner: any) => ({
    manager: "m",
    owner,
    objects: [service("db")],
    derive: () => [call("add", { id, input: "hunter2", undo: "drop" })],
  });
  const [owner] = await converge(configMap("a"), adding("ann"), { cluster, calls: { add: () => {}, drop: () => {} } });
  const { plan, ...outcome } = await preview(adding("bob")(owner), cluster.send);
  const text = explainPreview({ owners: [{ owner: owner!, outcome, plan }] });
  expect(text).toMatch(/^Deletes\n\n {2}1 owner: a call is undone with drop\n[^]*ann[^]*1 owner: the call add is made/);
  expect(text).not.toMatch(/hunter2/);
});
