// The database example's whole life on a real control plane, with the least rights and a crash after every write.
import { readinessOf, snapshot, watchesFor, withList, type Send } from "kubeplan";
import { afterAll, expect, it } from "vitest";
import { DATABASE, DATABASE_CRD } from "../../examples/database/crd.js";
import { DRAINED, render } from "../../examples/database/render.js";
import { reconcile } from "kubeplan/run";
import { claim, deployment, job, secret, service, statefulSet } from "../support/manifests.js";
import { rightOf } from "../support/planning.js";
import { isWrite, verdict, World } from "../support/world.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane } from "./support/control-plane.js";
import { sendWithLeastPrivilege } from "./support/least-privilege.js";

const plane = await startControlPlane();
afterAll(plane.stop);
const POD = { apiVersion: "v1", kind: "Pod" };

async function provideStorage(world: World): Promise<void> {
  const annotations = { "storageclass.kubernetes.io/is-default-class": "true" };
  await world.create({
    apiVersion: "storage.k8s.io/v1",
    kind: "StorageClass",
    metadata: { name: "disk", annotations },
    provisioner: "disk.test",
    allowVolumeExpansion: true,
  });
  for (const name of ["a", "b", "c"]) {
    const spec = {
      storageClassName: "disk",
      accessModes: ["ReadWriteOnce"],
      capacity: { storage: "1Gi" },
      csi: { driver: "disk.test", volumeHandle: name },
    };
    await world.create({ apiVersion: "v1", kind: "PersistentVolume", metadata: { name }, spec });
  }
}

it("installs, rotates, upgrades, grows, shrinks, pauses and is deleted", { timeout: 600_000 }, async () => {
  const world = await World.start(realBackend(plane));
  await Promise.all([world.define(DATABASE_CRD), provideStorage(world)]);
  const owner = await world.create({
    ...DATABASE,
    metadata: { name: "db" },
    spec: { version: "1", instances: 3, storage: "1Gi" },
  });
  const send = await sendWithLeastPrivilege(plane, world, [render(owner)], [DATABASE_CRD]);
  const events: string[] = [];
  const calls = { deregister: async () => events.push("deregister") };
  const imageOf = (workload: any) => workload?.spec.template.spec.containers[0].image;
  const instances = () => world.list(statefulSet(""));
  let mayBeUnready = 3;

  async function playKubelet(): Promise<void> {
    for (const { metadata, spec, status } of await world.list(claim(""))) {
      const capacity = spec.resources.requests;
      if (status.phase === "Bound" && status.capacity.storage !== capacity.storage)
        await world.patch(claim(metadata.name), { status: { capacity } }, "resizer", "status");
    }
    for (const pod of await world.list(POD)) {
      if (pod.status.phase !== "Pending") continue;
      const isJob = pod.spec.restartPolicy === "Never";
      const status = isJob
        ? { phase: "Succeeded" }
        : { phase: "Running", conditions: [{ type: "Ready", status: "True" }] };
      if (isJob) events.push(pod.spec.containers[0].image);
      await world.patch({ ...POD, ...pod }, { status }, "kubelet", "status").catch(() => undefined);
    }
  }

  /** Each pass dies at its second write. Pods start only when a pass has nothing more to write. */
  async function runUntil(expected: string[]): Promise<void> {
    await world.eventually(async () => {
      for (let live = await world.get(owner); live !== undefined; live = await world.get(owner)) {
        let left = 1;
        const dying: Send = (request) =>
          left < 0 || (isWrite(request) && --left < 0) ? Promise.reject(new Error("crashed")) : send(request);
        const outcome = await reconcile(render(live), dying, { calls, waitMs: 0, concurrency: 1 });
        const unready = (await instances()).filter(
          (each) => readinessOf({ ...statefulSet(""), ...each }).state !== "current",
        );
        const app = imageOf(await world.get(deployment("db-app")));
        expect.soft(unready.length).toBeLessThanOrEqual(mayBeUnready);
        if (app !== undefined) expect.soft(events).toContain(app.replace("app", "migrate"));
        if (live.metadata.deletionTimestamp && !events.includes("deregister"))
          expect.soft(await world.get(service("db-rw"))).toBeDefined();
        if (left < 0) continue;
        await playKubelet();
        expect([verdict(outcome), expected[0] === "converged" ? outcome.unready : []]).toEqual([expected, []]);
        return;
      }
    }, 20_000);
  }
  const change = (spec: object) => world.patch(owner, { spec }, "user");
  const password = async () => atob((await world.get(secret("db-admin"))).data.password);
  const url = async () => atob((await world.get(secret("db-connection"))).data.url);

  await runUntil(["waiting", `held db-in-${world.ns}`]);
  await world.create(secret("db-ca", { "ca.crt": "a certificate" }));
  await runUntil(["converged"]);
  mayBeUnready = 1;
  const [first, { clusterIP }] = [await password(), (await world.get(service("db-rw"))).spec];
  expect(await url()).toBe(`postgres://admin:${first}@${clusterIP}:5432/app`);
  const webhook = {
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "ValidatingWebhookConfiguration",
    name: `db-in-${world.ns}`,
  };
  expect(atob((await world.get(webhook)).webhooks[0].clientConfig.caBundle)).toBe("a certificate");

  await change({ rotate: "2027", version: "2" });
  await runUntil(["converged"]);
  expect([await password(), await url()]).toEqual([
    expect.not.stringMatching(first),
    expect.stringContaining(await password()),
  ]);
  expect((await instances()).map(imageOf)).toEqual(Array(3).fill("example.com/database:2"));

  await world.eventually(async () =>
    expect((await world.list(claim(""))).map(({ status }) => status.phase)).toEqual(Array(3).fill("Bound")),
  );
  await change({ storage: "2Gi" });
  await runUntil(["converged"]);
  expect((await world.list(claim(""))).map(({ spec }) => spec.resources.requests.storage)).toEqual(
    Array(3).fill("2Gi"),
  );

  await change({ instances: 2 });
  await runUntil(["waiting", "held db-2"]);
  await world.patch(statefulSet("db-2"), { metadata: { annotations: { [DRAINED]: "true" } } });
  await runUntil(["converged"]);
  await world.expectGone(statefulSet("db-2"), job("db-migrate"));

  await change({ paused: true, version: "3" });
  await runUntil(["waiting", "paused db"]);
  await change({ paused: false, version: "2" });
  await runUntil(["converged"]);

  // At rest, informers answer everything.
  const live = await world.get(owner);
  let cache = rightOf(snapshot([await world.get(DATABASE_CRD)], { listed: [] }));
  for (const watch of rightOf(watchesFor(render(live), { snapshot: cache }))) {
    const selector = new URLSearchParams({ labelSelector: watch.labelSelector ?? "" });
    const { json } = await world.call("GET", `${await world.collection(watch)}?${selector.toString()}`);
    cache = rightOf(withList(cache, watch, json.items));
  }
  const sent: string[] = [];
  const outcome = await reconcile(render(live), (request) => (sent.push(request.path), send(request)), {
    snapshot: cache,
  });
  expect([verdict(outcome), sent]).toEqual([["converged"], []]);

  const last = await password();
  await world.delete(owner);
  await runUntil(["converged"]);
  await world.expectGone(owner, webhook, service("db-rw"), secret("db-connection"), job("db-backup"));
  expect(await password()).toBe(last);
  expect([...new Set(events)]).toEqual([
    "example.com/migrate:1",
    "example.com/migrate:2",
    "example.com/backup:2",
    "deregister",
  ]);
  expect(events.filter((each) => each !== "deregister")).toHaveLength(3);
});
