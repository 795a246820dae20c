// The database example's whole life on a real control plane and a real PostgreSQL, with the least rights, and with a
// crash before and after every write and every call.
import { readinessOf, snapshot, watchesFor, withList } from "kubeplan";
import { afterAll, expect, it } from "vitest";
import { Database } from "../../examples/database/crd.js";
import { postgresCalls } from "../../examples/database/postgres.js";
import { render } from "../../examples/database/render.js";
import { reconcile } from "kubeplan/run";
import { claim, deployment, job, secret, service, statefulSet } from "../support/manifests.js";
import { rightOf } from "../support/planning.js";
import { valuesOf } from "../support/situations.js";
import { verdict, World } from "../support/world.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane } from "./support/control-plane.js";
import { Crashes } from "./support/crashes.js";
import { startPostgres } from "./support/postgres.js";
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

it(
  "installs, rotates, upgrades, grows, drains, pauses and is deleted",
  { timeout: 900_000 },
  async ({ onTestFinished }) => {
    const world = await World.start(realBackend(plane));
    await Promise.all([world.define(Database.crd), provideStorage(world)]);
    const owner = await world.create({
      apiVersion: Database.apiVersion,
      kind: Database.kind,
      metadata: { name: "db" },
      spec: { version: "1", instances: 3, storage: "1Gi", users: ["ann", "bob"] },
    });
    const send = await sendWithLeastPrivilege(plane, world, [render(owner)], [Database.crd]);
    const events: string[] = [];
    const crashes = new Crashes();
    // One server stands for all the instances. It starts when the first pod does, with the password that the pod would get.
    let postgres: Awaited<ReturnType<typeof startPostgres>> | undefined;
    onTestFinished(() => postgres?.stop());
    const callsFor = (live: any) =>
      Object.fromEntries(
        Object.entries(postgresCalls(() => postgres!.address)).map(([name, call]) => [
          name,
          (given: any) => crashes.around("call", `${name} ${given.id}`, () => call(live, given, send)),
        ]),
      );
    const stored = async (name: string) => valuesOf(await world.get(secret(name)));
    const password = async () => (await stored("db-admin")).password!;
    const users = async () =>
      (
        await postgres!.query(
          "admin",
          await password(),
          "SELECT rolname FROM pg_roles WHERE rolcanlogin AND NOT rolsuper ORDER BY 1",
        )
      ).map(({ rolname }) => rolname);
    async function expectUsers(...names: string[]): Promise<void> {
      expect([await users(), Object.keys(await stored("db-users"))]).toEqual([names, names]);
      for (const name of names) await postgres!.query(name, (await stored("db-users"))[name]!, "SELECT");
    }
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
        else postgres ??= await startPostgres(await password());
        await world.patch({ ...POD, ...pod }, { status }, "kubelet", "status").catch(() => undefined);
      }
    }

    /** Pods start only when a pass has not crashed. */
    async function runUntil(expected: string[]): Promise<void> {
      crashes.forget();
      await world.eventually(async () => {
        for (let live = await world.get(owner); live !== undefined; live = await world.get(owner)) {
          const signal = crashes.newPass();
          const outcome = await reconcile(render(live), crashes.sending(send), {
            calls: callsFor(live),
            signal,
            waitMs: 0,
            concurrency: 1,
          });
          const unready = (await instances()).filter(
            (each) => readinessOf({ ...statefulSet(""), ...each }).state !== "current",
          );
          const app = imageOf(await world.get(deployment("db-app")));
          expect.soft(unready.length).toBeLessThanOrEqual(mayBeUnready);
          if (app !== undefined) expect.soft(events).toContain(app.replace("app", "migrate"));
          if (live.metadata.deletionTimestamp && (await users()).length > 0)
            expect.soft(await world.get(service("db-rw"))).toBeDefined();
          if (signal.aborted) continue;
          await playKubelet();
          expect([verdict(outcome), expected[0] === "converged" ? outcome.unready : []]).toEqual([expected, []]);
          return;
        }
      }, 20_000);
    }
    const change = (spec: object) => world.patch(owner, { spec }, "user");

    const url = async () => atob((await world.get(secret("db-connection"))).data.url);

    await runUntil(["waiting", `held db-in-${world.ns}`]);
    await world.create(secret("db-ca", { "ca.crt": "a certificate" }));
    await runUntil(["converged"]);
    mayBeUnready = 1;
    await expectUsers("ann", "bob");
    await postgres!.query("admin", await password(), "CREATE TABLE notes (); ALTER TABLE notes OWNER TO bob");
    const [first, { clusterIP }] = [await password(), (await world.get(service("db-rw"))).spec];
    expect(await url()).toBe(`postgres://admin:${first}@${clusterIP}:5432/app`);
    const webhook = {
      apiVersion: "admissionregistration.k8s.io/v1",
      kind: "ValidatingWebhookConfiguration",
      name: `db-in-${world.ns}`,
    };
    expect(atob((await world.get(webhook)).webhooks[0].clientConfig.caBundle)).toBe("a certificate");

    await change({ rotate: "2027", version: "2", users: ["ann", "cy"] });
    await runUntil(["converged"]);
    await expectUsers("ann", "cy");
    await expect(postgres!.query("admin", first, "SELECT")).rejects.toThrow(/authentication failed/);
    await postgres!.query("admin", await password(), "SELECT FROM notes");
    expect([await password(), await url()]).toEqual([
      expect.not.stringMatching(first),
      expect.stringContaining(await password()),
    ]);
    expect((await instances()).map(imageOf)).toEqual(Array(3).fill("example.com/database:2"));

    await world.eventually(async () =>
      expect((await world.list(claim(""))).map(({ status }) => status.phase)).toEqual(Array(3).fill("Bound")),
    );
    await change({ storage: "2Gi", rotate: "2028" });
    await runUntil(["converged"]);
    expect((await world.list(claim(""))).map(({ spec }) => spec.resources.requests.storage)).toEqual(
      Array(3).fill("2Gi"),
    );

    const busy = await postgres!.connect("ann", (await stored("db-users")).ann!);
    await busy.query("BEGIN");
    await change({ instances: 2 });
    await runUntil(["retry", "call-failed db", "held db-2"]);
    await busy.query("COMMIT");
    await runUntil(["converged"]);
    await expect(busy.query("SELECT")).rejects.toThrow(/not queryable|terminat/);
    await world.expectGone(statefulSet("db-2"), job("db-migrate"));

    await change({ paused: true, version: "3" });
    await runUntil(["waiting", "paused db"]);
    await change({ paused: false, version: "2" });
    await runUntil(["converged"]);

    // At rest, informers answer everything.
    const live = await world.get(owner);
    let cache = rightOf(snapshot([await world.get(Database.crd)], { listed: [] }));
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

    await expectUsers("ann", "cy");
    const last = await password();
    await world.delete(owner);
    await runUntil(["converged"]);
    await world.expectGone(owner, webhook, service("db-rw"), secret("db-connection"), job("db-backup"));
    expect(await password()).toBe(last);
    expect([await users(), events]).toEqual([
      [],
      ["example.com/migrate:1", "example.com/migrate:2", "example.com/backup:2"],
    ]);
    // Three changes of the password, three users made and dropped, and a drain in two stages, with two crashes for each.
    expect(crashes.counts).toEqual({ call: 2 * (3 + 3 + 3 + 2), write: expect.toSatisfy((count) => count > 100) });
  },
);
