// The laws with derive, holds, generated values, run-once Jobs, rollouts, finalize and pause. `npm run laws` tries more.
import { checkLaws } from "kubeplan/testing";
import { expect, test } from "vitest";
import { DATABASE_FAULTS, databaseWorld } from "./database.js";

test.each(["reading", "caching"] as const)("the database keeps the laws, %s", async (mode) => {
  const { compared } = await checkLaws({ ...databaseWorld(mode), faults: DATABASE_FAULTS, seed: 1, runs: 6 });
  expect(compared).toBeGreaterThan(0);
});
