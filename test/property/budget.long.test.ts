// A bad change reaches no more members of a rollout than its budget allows, whatever else happens to their pods.
import fc from "fast-check";
import { expect, test } from "vitest";
import { annotated, ref, statefulSet } from "../support/manifests.js";
import { BROKEN, image, withPods } from "../support/pods.js";
import { CHECK } from "./obstacles.js";

const NAMES = ["a", "b", "c"];

const disturbances = fc.array(
  fc.record({ name: fc.constantFrom(...NAMES), how: fc.constantFrom("evicted", "scaled up", "scaled down") }),
  { maxLength: 3 },
);

test("a change that breaks the pods reaches only as many members as the budget", async () => {
  const situations = fc.record({
    before: disturbances,
    after: disturbances,
    maxUnavailable: fc.integer({ min: 1, max: 2 }),
    isReplaced: fc.boolean(),
  });
  const property = fc.asyncProperty(situations, async ({ before, after, maxUnavailable, isReplaced }) => {
    const { cluster, runFor, live, pods } = await withPods();
    const at = (container: object, serviceName: string) => {
      const objects = NAMES.map((name) =>
        annotated(statefulSet(name, { container, spec: { replicas: 3, serviceName } }), {
          "kubeplan/ignore": "spec.replicas",
        }),
      );
      return { objects, rollouts: [{ members: objects.map(ref), maxUnavailable }], policy: { recreate: true } };
    };
    const disturb = (all: typeof before) => {
      for (const [name, { how }] of new Map(all.map((each) => [each.name, each])))
        if (how === "evicted") cluster.delete(pods(name)[0], { gracePeriodSeconds: 0 });
        else
          cluster.patch(
            live(statefulSet(name)),
            { spec: { replicas: how === "scaled up" ? 4 : 2 } },
            { manager: "person" },
          );
    };
    await runFor(40, at(image("1"), "first"));
    const bad = at({ image: BROKEN }, isReplaced ? "second" : "first");
    for (const round of [before, after]) {
      disturb(round);
      await runFor(60, bad);
    }
    const reached = NAMES.filter((name) => JSON.stringify(live(statefulSet(name)).spec).includes(BROKEN));
    expect(reached).toHaveLength(maxUnavailable);
  });
  await fc.assert(property, { ...CHECK, numRuns: CHECK.numRuns / 2 });
});
