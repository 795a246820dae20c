// The records of `maxRestarting`, as they were first stored. These texts never change.
import { expect, it } from "vitest";
import { deployment } from "../../support/manifests.js";
import { image, withPods } from "../../support/pods.js";
import { verdict } from "../../support/world.js";

const AT_ONE = { "kubeplan/rolled-out": '{"v":1,"items":["1"]}' };

it.each([
  ["a spec that is rolled out", AT_ONE, ["waiting", "awaiting-turn app"]],
  ["a first spec that is under way", { "kubeplan/rolled-out": '{"v":1,"items":["none"]}' }, ["converged"]],
  ["a turn", { ...AT_ONE, "kubeplan/restart-turn": '{"v":1,"items":["taken"]}' }, ["converged"]],
])("reads the record of %s", async (_, annotations, expected) => {
  const { world, pass } = await withPods();
  await pass([deployment("web")]);
  await world.patch(world.owner, { metadata: { annotations } });
  const outcome = await world.reconcile([deployment("web", { container: image("2") })], {
    maxRestarting: 1,
    waitMs: 0,
  });
  expect(verdict(outcome)).toEqual(expected);
});
