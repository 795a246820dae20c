// What the outcome says about a workload whose pods are not as wanted.
import { expect, it } from "vitest";
import { deployment, statefulSet } from "../../support/manifests.js";
import { BROKEN, image, withPods } from "../../support/pods.js";
import { notesOf } from "../../support/world.js";

const onDelete = { updateStrategy: { type: "OnDelete" } };

it("does not call an OnDelete StatefulSet ready once one of its pods has lost its readiness", async () => {
  const { cluster, pass, runFor, pods } = await withPods();
  const spec = [statefulSet("db", { spec: { replicas: 3, ...onDelete } })];
  expect((await runFor(40, spec)).unready).toEqual([]);
  cluster.patch(pods()[1], { status: { conditions: [{ type: "Ready", status: "False" }] } }, { subresource: "status" });
  expect((await pass(spec)).unready).toMatchObject([{ message: "2 of 3 pods are ready" }]);
});

it.each([
  ["a rolling", {}],
  ["an OnDelete", onDelete],
])("does not call %s StatefulSet ready within minReadySeconds", async (_, strategy) => {
  const { runFor } = await withPods();
  const spec = [statefulSet("db", { spec: { minReadySeconds: 60, ...strategy } })];
  expect((await runFor(30, spec)).unready).toMatchObject([{ message: "0 of 1 pods are available" }]);
  expect((await runFor(50, spec)).unready).toEqual([]);
});

it.each([
  ["its first pod never started", [], 3, "db-0"],
  ["its only pod was broken by an update", ["1"], 1, "db-0"],
  ["the last of three was broken by an update", ["1"], 3, "db-2"],
])("names the pod that a mended StatefulSet is stuck on, when %s", async (_, earlier, replicas, name) => {
  const { cluster, runFor, pods } = await withPods();
  const db = (container: object) => [statefulSet("db", { container, spec: { replicas } })];
  for (const container of [...earlier.map(image), { image: BROKEN }]) await runFor(60, db(container));
  for (let round = 0; round < 2; round++)
    expect((await runFor(30, db(image("2")))).notes).toMatchObject([
      { code: "stuck-pod", cause: expect.stringContaining(name), remedy: expect.stringContaining("delete it") },
    ]);
  cluster.delete(pods().find(({ metadata }) => metadata.name === name));
  expect(await runFor(150, db(image("2")))).toMatchObject({ notes: [], unready: [] });
});

it("reports a container that admission drops on every pass, and restores it once admission is mended", async () => {
  let isDropping = true;
  const dropSidecar = (object: any) => {
    if (object.kind !== "Deployment" || !isDropping) return undefined;
    const copy = structuredClone(object);
    copy.spec.template.spec.containers.length = 1;
    return copy;
  };
  const { world, runFor, live } = await withPods({ admission: [dropSidecar] });
  const web = deployment("web", { pod: { containers: ["main", "audit"].map((name) => ({ name, ...image("1") })) } });
  const spec = { objects: [web], standardConditions: true };
  const ready = () => live(world.owner).status.conditions.find(({ type }: any) => type === "Ready").status;
  for (let round = 0; round < 2; round++)
    expect([notesOf(await runFor(20, spec)), ready(), world.writes]).toEqual([["not-applied web"], "False", []]);
  isDropping = false;
  expect([notesOf(await runFor(60, spec)), ready()]).toEqual([[], "True"]);
  expect(live(web).spec.template.spec.containers).toHaveLength(2);
});

it("names a StatefulSet with a stopping pod although no status function asks", async () => {
  const { world, runFor, pass, pods } = await withPods();
  const db = statefulSet("db", { spec: { updateStrategy: { type: "OnDelete" } } });
  expect((await runFor(20, [db])).unready).toEqual([]);
  await world.delete(pods()[0]);
  expect((await pass([db])).unready).toMatchObject([
    { target: { name: "db" }, message: "one of its pods is stopping" },
  ]);
});
