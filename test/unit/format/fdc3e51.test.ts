// What commit fdc3e51 stored for the spec `shop`, before stamps were salted. The fixture is never regenerated.
import { readFileSync } from "node:fs";
import { reconcile } from "kubeplan/run";
import { createCluster, type Mutator } from "kubeplan/testing";
import { expect, it } from "vitest";
import { job, secret, statefulSet } from "../../support/manifests.js";
import { shop } from "../../support/shop.js";

const stored: any[] = JSON.parse(readFileSync(new URL("version-1/stored-by-fdc3e51.json", import.meta.url), "utf8"));
const app = stored.find(({ kind }) => kind === "App");

/** What a pod or a client would notice, by object. */
const contentOf = (objects: any[]): any =>
  Object.fromEntries(
    objects
      .filter(({ kind }) => /^(Secret|Deployment|StatefulSet|Job)$/.test(kind))
      .map(({ kind, metadata, spec, data }) => [`${kind} ${metadata.name}`, [metadata.uid, spec?.template ?? data]]),
  );

function upgraded(admission: Mutator[] = []) {
  const cluster = createCluster({ objects: stored, admission, without: ["workloads", "endpoints"] });
  async function pass(change = (spec: ReturnType<typeof shop>): object => spec, pin?: string) {
    const owner = cluster.get(app)!;
    const desired = { manager: "tester", owner, objects: [], ...change(shop(owner.metadata.labels!, pin)) };
    return reconcile(desired, cluster.send, { now: cluster.now, waitMs: 0 });
  }
  return { cluster, pass };
}

it("changes no pod template and no value, and runs no Job again", async () => {
  const { cluster, pass } = upgraded();
  expect((await pass()).state).toBe("converged");
  expect(await pass()).toMatchObject({ state: "converged", writes: [] });
  expect(contentOf(cluster.list())).toEqual(contentOf(stored));
});

it("keeps the old stamps and inherited labels through an update of each workload", async () => {
  const { cluster, pass } = upgraded();
  const scaled = (each: any) =>
    each.apiVersion === "apps/v1" ? { ...each, spec: { ...each.spec, replicas: 2 } } : each;
  const { writes } = await pass((spec) => ({ ...spec, objects: spec.objects.map(scaled) }));
  expect(writes.map(({ target }) => target.name)).toEqual(expect.arrayContaining(["db", "web"]));
  expect(contentOf(cluster.list())).toEqual(contentOf(stored));
});

const renamed = (spec: ReturnType<typeof shop>) => ({
  ...spec,
  objects: spec.objects.map((each) =>
    each.kind === "StatefulSet" ? { ...each, spec: { ...each.spec, serviceName: "peers" } } : each,
  ),
  policy: { recreate: true },
});

it("keeps the pod template through a replacement that leaves the pods running", async () => {
  const { cluster, pass } = upgraded();
  await pass(renamed);
  const [before, after] = [stored, cluster.list()].map((each) => contentOf(each)["StatefulSet db"]);
  expect([after[0] === before[0], after[1]]).toEqual([false, before[1]]);
});

it("keeps the pod template through a replacement whose create fails at first", async () => {
  let isDown = true;
  const { cluster, pass } = upgraded([
    (object): undefined => {
      if (isDown && object.kind === "StatefulSet" && !cluster.get(object)) throw new Error("the webhook is down");
    },
  ]);
  await pass(renamed);
  expect(cluster.get(statefulSet("db"))).toBeUndefined();
  isDown = false;
  await pass(renamed);
  expect(await pass(renamed)).toMatchObject({ state: "converged", writes: [] });
  expect(contentOf(cluster.list())["StatefulSet db"][1]).toEqual(contentOf(stored)["StatefulSet db"][1]);
});

it("leaves the unsalted stamp for good once its source has changed", async () => {
  const { cluster, pass } = upgraded();
  const stampIn = (objects: any[]) => contentOf(objects)["Deployment web"][1].metadata.annotations["example.com/login"];
  await pass(undefined, "4321");
  expect(cluster.get(job("seed"))).toBeDefined();
  await pass();
  expect(stampIn(cluster.list())).not.toBe(stampIn(stored));
});

it("runs finalize for that owner, and then keeps only the claim and the generated value", async () => {
  const { cluster, pass } = upgraded();
  await pass();
  cluster.delete(app);
  expect([(await pass()).state, cluster.get(secret("login"))?.kind]).toEqual(["waiting", "Secret"]);
  cluster.patch(
    job("backup"),
    { status: { conditions: [{ type: "Complete", status: "True" }] } },
    { subresource: "status" },
  );
  await pass();
  expect([cluster.get(app), Object.keys(contentOf(cluster.list()))]).toEqual([undefined, ["Secret root"]]);
});
