// What a controller sends for each owner, where bench/controller has the figures.
import { expect, it } from "vitest";
import { deployment } from "../../support/manifests.js";
import { app, plain, setUp } from "./support.js";

it("writes a status that is only reworded at most every ten seconds, and any other at once", async () => {
  const { cluster, clock, start } = setUp({}, ["workloads"]);
  cluster.apply(app("a"));
  const { sent } = await start({
    render: (owner) => ({ ...plain(owner), objects: [deployment("a", { spec: { replicas: 9 } })] }),
  });
  const report = async (ready: number) => {
    const counts = { replicas: 9, updatedReplicas: 9, readyReplicas: ready, availableReplicas: ready };
    const conditions = [
      { type: "Available", status: "True" },
      { type: "Progressing", status: "True", reason: "NewReplicaSetAvailable" },
    ];
    cluster.patch(
      deployment("a"),
      { status: { observedGeneration: 1, ...counts, conditions } },
      { subresource: "status" },
    );
    await clock.advance(2000);
  };
  const seen = () => [
    sent.filter(({ path }) => path.includes("/status")).length,
    (cluster.get(app("a")) as any).status.conditions[0].message,
  ];
  for (const ready of [1, 2, 3, 4]) await report(ready);
  expect(seen()[0]).toBe(1);
  await clock.advance(3000);
  expect(seen()).toEqual([2, expect.stringContaining("4 of 9")]);
  await report(9);
  expect(seen()).toEqual([3, "everything is in place and ready"]);
});
