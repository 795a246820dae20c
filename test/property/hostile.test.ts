// Every law over a few parts with pods, through `reconcile` and `startController`. `npm run laws` tries many more histories.
import { expect, test } from "vitest";
import { event, meddling, to } from "../support/rounds.js";
import { batchOf, checkBatch } from "./batches.js";
import { featuresOf, pairTable, type Feature } from "./features.js";
import { checkHostile } from "./hostile.js";

test("variations of a history are all different, and keep every law", async () => {
  const { setup, schedules } = batchOf("pods", 1, { parts: ["database", "password", "users"], variations: 12 });
  expect(new Set(schedules.map((each) => JSON.stringify(each))).size).toBe(13);
  expect((await checkBatch(setup, schedules)).schedules).toBe(13);
});

test("a whole controller keeps them through a rotation, a restart and a bad render, which the long run counts", async () => {
  const parts = { database: 0, password: 1, restarts: 0 };
  const history = [to(parts), to({ ...parts, password: 2 }, meddling("restart"), event("the render throws in derive"))];
  let features: Feature[] = [];
  await checkHostile({
    mode: "controller",
    examples: [history],
    runs: 0,
    onHistory: (...played) => void (features = featuresOf(...played)),
  });
  expect(features).toEqual(["derive", "generated", "rotation", "stamps", "restart", "bad render"]);
  expect(pairTable([features, ["derive", "hold"]])).toMatch(
    / derive +1000\n.* hold +500 500\n.* refusal +0 +0 +0\n.* generated +500 +0 +0 500\n/,
  );
});
