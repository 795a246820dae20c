// A plan that creates a StatefulSet over orphaned pods says that they restart if and only if the real controller finds them outdated.
import { preview, run } from "kubeplan/run";
import { afterAll, expect, it } from "vitest";
import { statefulSet } from "../support/manifests.js";
import { image } from "../support/pods.js";
import { World } from "../support/world.js";
import { realBackend } from "./support/backend.js";
import { startControlPlane } from "./support/control-plane.js";

const plane = await startControlPlane();
afterAll(plane.stop);

const db = (tag: string) => statefulSet("db", { container: { ...image(tag), resources: { limits: { cpu: "0.5" } } } });
const POD = { apiVersion: "v1", kind: "Pod", metadata: { name: "db-0" } };

it.each([
  ["1", []],
  ["2", ["spec.template.spec.containers[name=main].image"]],
])("knows what becomes of a pod of image 1 under image %s", async (tag, fields) => {
  const world = await World.start(realBackend(plane));
  await world.create(db("1"));
  await world.eventually(async () => expect(await world.get(POD)).toBeDefined());
  await world.delete(db("1"), "Orphan");
  await world.expectGone(db("1"));
  const revision = (await world.get(POD)).metadata.labels["controller-revision-hash"];

  const plan = (await preview(await world.desired([db(tag)]), plane.send)).plan!;
  expect(plan.steps.flatMap(({ restarts }) => restarts?.fields ?? [])).toEqual(fields);
  await run(plan, plane.send);
  await world.eventually(async () => expect((await world.get(db(tag))).status.updateRevision).toBeDefined());
  expect((await world.get(db(tag))).status.updateRevision === revision).toBe(fields.length === 0);
});
