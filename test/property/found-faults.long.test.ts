import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { checkBatch, type Case } from "./batches.js";
import { FOUND_FAULTS } from "./found-faults.js";
import { checkHostile } from "./hostile.js";

test.for(Object.entries(FOUND_FAULTS))("%s stays fixed", async ([, { law: _, example, ...driver }]) => {
  expect((await checkHostile({ ...driver, examples: [example], runs: 0 })).schedules).toBe(1);
});

/** As the long run printed them. Each showed a fault of kubeplan's or a mistake of an oracle's. */
const PRINTED = readFileSync(new URL("found-histories.jsonl", import.meta.url), "utf8")
  .trim()
  .split("\n");

test.for(PRINTED)("the long run's history %# keeps every law", async (line) => {
  const { setup, schedule }: Case = JSON.parse(line);
  expect((await checkBatch(setup, [schedule])).schedules).toBe(1);
});
