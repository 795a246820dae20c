import { expect, test } from "vitest";
import { FOUND_FAULTS } from "./found-faults.js";
import { checkHostile } from "./hostile.js";

test.for(Object.entries(FOUND_FAULTS))("%s stays fixed", async ([, { law: _, example, ...driver }]) => {
  expect((await checkHostile({ ...driver, examples: [example], runs: 0 })).schedules).toBe(1);
});
